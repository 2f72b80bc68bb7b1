"""Says where a line of an input ends, and converts offsets that count bytes or UTF-16 units to characters."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import Literal

from msgspec.structs import replace

from evalgate.model.findings import Finding

Unit = Literal["characters", "utf-16", "bytes"]
LINE_END = re.compile(r"\r\n?|\n")
"""Unlike `str.splitlines`, it ends no line at a form feed or a Unicode separator."""
_ENCODINGS = {"utf-16": ("utf-16-le", 2), "bytes": ("utf-8", 1)}


def in_characters(findings: list[Finding], text: str, unit: Unit) -> list[Finding]:
    """Returns the findings with their offsets in characters.

    A span that cuts a character takes all of it. One that passes the end of the text passes it by as much.
    """
    if unit == "characters" or text.isascii() or all(found.start is None for found in findings):
        return findings
    encoding, size = _ENCODINGS[unit]
    starts = list(accumulate((len(each.encode(encoding, "surrogatepass")) // size for each in text), initial=0))

    def converted(offset: int | None, *, is_end: bool) -> int | None:
        if offset is None:
            return None
        if offset >= starts[-1]:
            return offset - starts[-1] + len(text)
        return bisect_left(starts, offset) if is_end else bisect_right(starts, offset) - 1

    return [
        replace(found, start=converted(found.start, is_end=False), end=converted(found.end, is_end=True))
        for found in findings
    ]


def unit_that_fits(found: Finding, quoted: str, text: str) -> Unit | None:
    """Returns the unit in which a span's offsets mark the text that it quotes, if there is one."""
    units: tuple[Unit, ...] = ("characters", "utf-16", "bytes")
    spans = ((unit, in_characters([found], text, unit)[0]) for unit in units)
    return next((unit for unit, span in spans if text[span.start : span.end] == quoted), None)
