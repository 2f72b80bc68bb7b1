"""What the adapters that start a program share."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from evalgate.detectors.base import CannotStart, CaseError
from evalgate.support import limits
from evalgate.support.errors import brief


def find_program(name: str, folder: Path, search_path: str | None = None) -> Path | None:
    found = shutil.which(folder / name if os.sep in name else name, path=search_path)
    return Path(found) if found else None


def require_program(name: str, folder: Path, search_path: str | None = None) -> None:
    if not find_program(name, folder, search_path):
        beside = (folder / name).is_file()
        cure = "Make it executable and write it as ./NAME, or name its interpreter" if beside else "Install it"
        raise CannotStart(f"'{name}' is not a program that can be run. {cure}, or correct the command.")


def mentions(argv: Sequence[str], placeholder: str) -> bool:
    return any(f"{{{placeholder}}}" in word for word in argv)


def filled(argv: Sequence[str], paths: Mapping[str, Path]) -> list[str]:
    return [re.sub(r"\{(\w+)\}", lambda name: str(paths.get(name[1], name[0])), word) for word in argv]


def json_output(output: bytes, subject: str) -> Any:
    try:
        return msgspec.json.decode(output.decode("utf-8-sig"))
    except (UnicodeDecodeError, msgspec.DecodeError, RecursionError):
        shown = brief(output[:200].decode(errors="replace"))
        raise CaseError(f"{subject}'s output is not one JSON value (for other forms, set 'output'): {shown}") from None


def read_output(path: Path, limit: int) -> bytes:
    if not path.is_file():
        raise CaseError("it wrote nothing to {output}")
    if path.stat().st_size > limit:
        raise CaseError(f"it wrote more than the limit of {limits.size(limit)}")
    return path.read_bytes()
