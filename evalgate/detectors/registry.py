"""Every kind of detector. A new one is a module in kinds/ and a line here."""

from importlib import import_module

import msgspec

from evalgate.detectors.base import Detector, Surroundings
from evalgate.detectors.kind import ByCase, Kind
from evalgate.model.detector_settings import DetectorSettings, Job

_MODULES = (
    "python_kind",
    "command_kind",
    "stream_kind",
    "scanner_kind",
    "sarif_kind",
    "predictions_kind",
    "gguf_kind",
    "openai_kind",
)
KINDS: dict[str, Kind] = {
    kind.name: kind for kind in (import_module(f"evalgate.detectors.kinds.{module}").KIND for module in _MODULES)
}


def kind_of(job: Job) -> Kind:
    return KINDS[job.members[0].kind]


def build(settings: DetectorSettings, surroundings: Surroundings) -> Detector:
    asked = KINDS[settings.kind].asked
    assert isinstance(asked, ByCase)
    return asked.build(settings, surroundings)


def decode_job(data: bytes) -> Job:
    """A job from its JSON, each member as the settings of its own kind."""
    fields = msgspec.json.decode(data)
    members = tuple(msgspec.convert(member, KINDS[member["kind"]].settings) for member in fields["members"])
    return msgspec.structs.replace(msgspec.convert(fields, Job), members=members)
