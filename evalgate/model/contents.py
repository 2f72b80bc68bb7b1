"""Encodes an input that is a binary file or a folder as the JSON that is hashed, cached and saved.

Bytes are `{KEY: "base64"}`, and a folder is `{KEY: {"relative/path": "base64"}}`. No record of a corpus may use KEY.
"""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import Any

import msgspec

from evalgate.support.errors import plural

KEY = "$evalgate:content"


def binary_input(data: bytes) -> dict[str, Any]:
    """Returns the input that stands for a binary file."""
    return {KEY: b64encode(data).decode()}


def folder_input(files: Mapping[str, bytes]) -> dict[str, Any]:
    """Returns the input that stands for a folder, given its files by relative path."""
    return {KEY: {name: b64encode(files[name]).decode() for name in sorted(files)}}


def is_binary(value: Any) -> bool:
    """Says whether an input stands for a binary file."""
    return type(value) is dict and type(value.get(KEY)) is str


def is_folder(value: Any) -> bool:
    """Says whether an input stands for a folder."""
    return type(value) is dict and type(value.get(KEY)) is dict


def file_bytes(value: Any) -> bytes:
    """Returns an input as one file: text as UTF-8, bytes as they are, and anything else as JSON."""
    if isinstance(value, str):
        return value.encode()
    return b64decode(value[KEY]) if is_binary(value) else msgspec.json.encode(value)


def folder_files(value: Any) -> dict[str, bytes]:
    """Returns each file of a folder under its relative path, which has `/` and never `..`."""
    return {name: b64decode(data) for name, data in value[KEY].items()}


def describe(value: Any) -> str | None:
    """Returns what a report shows in place of a binary file or a folder, or None for any other input."""
    if is_binary(value):
        return f"(a binary file of {plural(len(file_bytes(value)), 'byte')})"
    if is_folder(value):
        names = list(value[KEY])
        shown = ", ".join(names[:5]) + (", ..." if len(names) > 5 else "")
        return f"(a folder of {plural(len(names), 'file')}: {shown})"
    return None
