"""Every kind of detector. A new one is a folder with a `kind` module, and an entry here."""

import msgspec

from evalgate.detectors.contract import Detector, RunContext
from evalgate.detectors.kind import ByCase, Kind
from evalgate.detectors.llm.gguf.kind import GGUF_KIND
from evalgate.detectors.llm.openai.kind import OPENAI_KIND
from evalgate.detectors.predictions.kind import PREDICTIONS_KIND
from evalgate.detectors.programs.kinds import COMMAND_KIND, STREAM_KIND
from evalgate.detectors.python.kind import PYTHON_KIND
from evalgate.detectors.scanners.kinds import SARIF_KIND, SCANNER_KIND
from evalgate.model.detector_settings import DetectorSettings, Job

_ALL = (PYTHON_KIND, COMMAND_KIND, STREAM_KIND, SCANNER_KIND, SARIF_KIND, PREDICTIONS_KIND, GGUF_KIND, OPENAI_KIND)
KINDS: dict[str, Kind] = {kind.name: kind for kind in _ALL}


def kind_of(job: Job) -> Kind:
    return KINDS[job.members[0].kind]


def build(settings: DetectorSettings, surroundings: RunContext) -> Detector:
    asked = KINDS[settings.kind].asked
    assert isinstance(asked, ByCase)
    return asked.build(settings, surroundings)


def decode_job(data: bytes) -> Job:
    """A job from its JSON, each member as the settings of its own kind."""
    fields = msgspec.json.decode(data)
    members = tuple(msgspec.convert(member, KINDS[member["kind"]].settings) for member in fields["members"])
    return msgspec.structs.replace(msgspec.convert(fields, Job), members=members)
