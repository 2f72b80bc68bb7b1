"""Tells a file's state cheaply, without reading it. Workers import this."""

import os
from os import stat
from pathlib import Path
from stat import S_ISDIR

MISSING = "missing"
_STANDARD_LIBRARY = f"{Path(os.__file__).parent}/"


def stamp(path: str | Path) -> str:
    """Returns a text that changes with every write to a file, even one that puts the old content and time back."""
    try:
        status = stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return MISSING
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def presence(path: str | Path) -> str:
    """Returns "file", "folder" or MISSING."""
    try:
        return "folder" if S_ISDIR(stat(path).st_mode) else "file"  # noqa: PTH116
    except (OSError, ValueError):
        return MISSING


def is_installed(path: str | Path) -> bool:
    """Says whether a path belongs to an installed package or to the standard library."""
    return in_packages(path) or f"{path}/".startswith(_STANDARD_LIBRARY)


def in_packages(path: str | Path) -> bool:
    """Says whether a path belongs to an installed package."""
    text = f"/{path}/"
    return "/site-packages/" in text or "/dist-packages/" in text
