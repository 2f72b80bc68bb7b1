"""Hands a binary file or a folder to a detector that answers case by case."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from evalgate.detectors.contract import CaseError
from evalgate.detectors.registry import kind_of
from evalgate.model.contents import file_bytes, is_binary
from evalgate.model.detector_settings import Job

_PREFIX = "evalgate-copy-"


class Copies:
    """Makes the temporary copies of a job's folder cases."""

    def __init__(self, job: Job, scratch: Path | None) -> None:
        self.job, self.scratch = job, scratch
        self.path: re.Pattern[str] | None = None
        """Matches that of any copy, once there was one."""

    @contextmanager
    def of(self, value: Any) -> Iterator[object]:
        """Yields what the detector gets for such a case: its stored form, its bytes, or the path of a copy."""
        kind = kind_of(self.job)
        if kind.takes_file_cases and self.job.role == "detector":
            yield value
        elif is_binary(value):
            if not kind.takes_bytes:
                raise CaseError(f"this case is a binary file, which a '{kind.name}' {self.job.role} cannot be given")
            yield file_bytes(value)
        elif kind.is_model:
            raise CaseError("this case is a folder, which a model cannot be given")
        else:
            from tempfile import TemporaryDirectory

            from evalgate.detectors.programs.launch import stage

            with TemporaryDirectory(prefix=_PREFIX, dir=self.scratch, ignore_cleanup_errors=True) as folder:
                self.path = re.compile(rf"{re.escape(str(Path(folder).parent))}/{_PREFIX}\w+(/?)")
                yield str(stage(Path(folder), value, ""))

    def relative(self, text: str) -> str:
        """Returns the text without the path of any copy.

        Each copy has a new name, which must not look like a change of answer.
        """
        return self.path.sub(lambda found: "" if found[1] else ".", text) if self.path else text
