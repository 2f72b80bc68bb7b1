"""Lists every kind of detector. A new one is a folder with a `kind` module, and an entry here."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module

import msgspec

from evalgate.detectors.contract import Detector, RunContext
from evalgate.detectors.kind import ByCase, Kind
from evalgate.model.detector_settings import DetectorSettings, Job

# For each key of the spec: the module, and the name of the Kind in it.
_RECORDS = {
    "python": ("python.kind", "PYTHON_KIND"),
    "command": ("programs.kinds", "COMMAND_KIND"),
    "stream": ("programs.kinds", "STREAM_KIND"),
    "scanner": ("scanners.kinds", "SCANNER_KIND"),
    "sarif": ("scanners.kinds", "SARIF_KIND"),
    "predictions": ("predictions.kind", "PREDICTIONS_KIND"),
    "gguf": ("llm.gguf.kind", "GGUF_KIND"),
    "openai": ("llm.openai.kind", "OPENAI_KIND"),
}


@cache
def _load(name: str) -> Kind:
    module, record = _RECORDS[name]
    kind: Kind = getattr(import_module(f"evalgate.detectors.{module}"), record)
    return kind


class _Kinds(Mapping[str, Kind]):
    """Imports each kind when it is first looked up, so that a worker loads only its own."""

    def __getitem__(self, name: str) -> Kind:
        return _load(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_RECORDS)

    def __len__(self) -> int:
        return len(_RECORDS)


KINDS: Mapping[str, Kind] = _Kinds()


def kind_of(job: Job) -> Kind:
    """Returns the kind that all members of a job share."""
    return KINDS[job.members[0].kind]


def build(settings: DetectorSettings, context: RunContext) -> Detector:
    """Builds the detector that these settings describe, in a worker."""
    asked = KINDS[settings.kind].asked
    assert isinstance(asked, ByCase)
    return asked.build(settings, context)


def decode_job(data: bytes) -> Job:
    """Returns a job from its JSON, with each member as the settings of its own kind."""
    fields = msgspec.json.decode(data)
    members = tuple(msgspec.convert(member, KINDS[member["kind"]].settings) for member in fields["members"])
    return msgspec.structs.replace(msgspec.convert(fields, Job), members=members)
