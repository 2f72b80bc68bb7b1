"""What a detector that answers case by case gets for a binary file or a folder."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from evalgate.detectors.base import CaseError
from evalgate.detectors.registry import kind_of
from evalgate.detectors.staging import stage
from evalgate.model.contents import file_bytes, is_binary
from evalgate.model.detector_settings import Job

_PREFIX = "evalgate-copy-"


class Copies:
    def __init__(self, job: Job, scratch: Path) -> None:
        self.job, self.scratch = job, scratch
        self.path: re.Pattern[str] | None = None
        """Matches that of any copy, once there was one."""

    @contextmanager
    def of(self, value: Any) -> Iterator[object]:
        kind = kind_of(self.job)
        if kind.name == "command" and self.job.role == "detector":
            yield value
        elif is_binary(value):
            if kind.name != "python":
                raise CaseError(f"this case is a binary file, which a '{kind.name}' {self.job.role} cannot be given")
            yield file_bytes(value)
        elif kind.is_model:
            raise CaseError("this case is a folder, which a model cannot be given")
        else:
            self.path = re.compile(rf"{re.escape(str(self.scratch))}/{_PREFIX}\w+(/?)")
            with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=self.scratch, ignore_cleanup_errors=True) as folder:
                yield str(stage(Path(folder), value, ""))

    def relative(self, text: str) -> str:
        """Each copy has a new name, which must not look like a change of answer."""
        return self.path.sub(lambda found: "" if found[1] else ".", text) if self.path else text
