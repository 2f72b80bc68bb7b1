"""The byte order mark (BOM), which Windows programs put at the start of UTF-8 text."""

from typing import AnyStr

BOM = "\ufeff"
BOM_BYTES = BOM.encode()
OPTIONAL_BOM = b"(?:" + BOM_BYTES + b")?"
"""A piece of a regular expression over bytes."""


def without_bom(text: AnyStr) -> AnyStr:
    """Returns text or UTF-8 bytes without a BOM at the start."""
    if isinstance(text, str):
        return text.removeprefix(BOM)
    return text.removeprefix(BOM_BYTES)


def decode_utf8(data: bytes) -> str:
    """Returns UTF-8 bytes as text without a BOM. Raises UnicodeDecodeError for other bytes."""
    return without_bom(data).decode()
