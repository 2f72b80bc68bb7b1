"""Helpers for the commands that record a decision in a file beside the spec."""

import os
from pathlib import Path

from evalgate.store.saved_run import SavedRun
from evalgate.support.errors import EvalgateError


def spec_beside(saved: SavedRun, given: Path | None) -> Path:
    """Returns the path of the run's spec. Its name in the current folder may be another project's."""
    path = given or Path(os.path.normpath(saved.folder.resolve() / saved.manifest.spec_path))
    if not path.is_file():
        raise EvalgateError(
            f"decisions are kept beside the spec, and {os.path.relpath(path)} is not there.",
            code="spec-not-beside-run",
            fix="Name it with --spec.",
        )
    return path


def check_reason(reason: str) -> None:
    """Rejects a reason that is not one line of text."""
    if not reason.strip() or not reason.isprintable():
        raise EvalgateError(
            "--reason must be one line of text.", code="invalid-flag", fix="Say why, for those who read the file later."
        )
