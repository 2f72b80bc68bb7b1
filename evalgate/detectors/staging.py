"""Writes cases to disk for a program to read, and tells which file a path in its results means."""

import posixpath
from collections.abc import Container
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from evalgate.detectors.base import CaseError
from evalgate.model.contents import file_bytes, folder_files, is_folder

Parts = tuple[str, ...]


def staged_name(file_name: str | None, suffix: str | None) -> str:
    name = file_name or "case"
    if suffix and not PurePosixPath(name).suffix:
        name += suffix if "." in suffix else f".{suffix}"
    return name


def stage(folder: Path, value: Any, name: str) -> Path:
    """Gives the path of the copy. A case that is a folder becomes `folder` itself, since its name may be a label."""
    if not is_folder(value):
        return _write(folder, name, file_bytes(value))
    folder.mkdir(parents=True, exist_ok=True)
    for inner, data in folder_files(value).items():
        _write(folder, inner, data)
    return folder


def contents_of(value: Any) -> list[bytes]:
    return list(folder_files(value).values()) if is_folder(value) else [file_bytes(value)]


def _write(folder: Path, name: str, data: bytes) -> Path:
    if name.startswith("/") or ".." in name.split("/") or "\0" in name:
        raise CaseError(f"a path would leave the case's folder: {name!r}")
    path = folder / name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise CaseError(f"a file cannot be staged: {name}: {error.strerror}") from None
    return path


def spellings(uri: str) -> list[str]:
    """The paths that a URI may stand for: some tools encode it, and some do not."""
    path = uri.removeprefix("file://").removeprefix("file:")
    forms = [unquote(path), path, unquote(path).replace("\\", "/")]
    return [posixpath.normpath(form) for form in dict.fromkeys(forms)]


def file_below(uri: str, marker: str, files: Container[str]) -> str:
    """The path within a case that is a folder, whose copy's path ends in `marker`."""
    paths = [path.partition(marker)[2].lstrip("/") if marker in path else path for path in spellings(uri)]
    return next((path for path in paths if path in files), paths[0] or ".")
