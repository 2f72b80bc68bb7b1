"""Inputs that are a binary file or a folder, as the JSON that is hashed, cached and saved.

Bytes are `{KEY: "base64"}`, and a folder is `{KEY: {"relative/path": "base64"}}`. No record of a corpus may use KEY.
"""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import Any

import msgspec

from evalgate.support.errors import plural

KEY = "$evalgate:content"


def binary_input(data: bytes) -> dict[str, Any]:
    return {KEY: b64encode(data).decode()}


def folder_input(files: Mapping[str, bytes]) -> dict[str, Any]:
    return {KEY: {name: b64encode(files[name]).decode() for name in sorted(files)}}


def is_binary(value: Any) -> bool:
    return type(value) is dict and type(value.get(KEY)) is str


def is_folder(value: Any) -> bool:
    return type(value) is dict and type(value.get(KEY)) is dict


def file_bytes(value: Any) -> bytes:
    """An input that is one file: text as UTF-8, bytes as they are, and anything else as JSON."""
    if isinstance(value, str):
        return value.encode()
    return b64decode(value[KEY]) if is_binary(value) else msgspec.json.encode(value)


def folder_files(value: Any) -> dict[str, bytes]:
    """Each file of a folder, under its relative path, which has `/` and never `..`."""
    return {name: b64decode(data) for name, data in value[KEY].items()}


def describe(value: Any) -> str | None:
    """What a report shows in place of a binary file or a folder. None for any other input."""
    if is_binary(value):
        return f"(a binary file of {plural(len(file_bytes(value)), 'byte')})"
    if is_folder(value):
        names = list(value[KEY])
        return f"(a folder of {plural(len(names), 'file')}: {', '.join(names[:5])}{', ...' if names[5:] else ''})"
    return None
