"""Reads what a program wrote, to stdout or to {output}."""

from pathlib import Path
from typing import Any

import msgspec

from evalgate.detectors.contract import CaseError
from evalgate.support import limits
from evalgate.support.bom import decode_utf8
from evalgate.support.errors import brief


def read_output(path: Path, limit: int) -> bytes:
    """Returns the file that a program wrote to {output}, if it is within `limit` bytes."""
    if not path.is_file():
        raise CaseError("it wrote nothing to {output}")
    if path.stat().st_size > limit:
        raise CaseError(f"it wrote more than the limit of {limits.size(limit)}")
    return path.read_bytes()


def json_output(output: bytes, subject: str) -> Any:
    """Returns the one JSON value that a program wrote. `subject` names the program in an error."""
    try:
        return msgspec.json.decode(decode_utf8(output))
    except (UnicodeDecodeError, msgspec.DecodeError, RecursionError):
        raise CaseError(
            f"{subject}'s output is not one JSON value (for other forms, set 'output')", excerpt(output)
        ) from None


def excerpt(output: bytes) -> str:
    """Returns the start of a program's output, quoted for an error."""
    return brief(output[:200].decode(errors="replace"))
