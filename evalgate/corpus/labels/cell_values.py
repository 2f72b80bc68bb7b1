"""Reads a list or a mapping in a table's cell, as JSON, Python or numpy writes it."""

import ast
import re
import warnings
from typing import Any

import msgspec

_QUOTED = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""")
_NUMPY_NUMBERS = re.compile(r"\[[-\d.\s]+\]")
_TWO_IN_A_ROW = re.compile(r"''\s*''")
_LONGEST_LITERAL = 2**20


def cell_value(text: str) -> list[Any] | dict[str, Any] | None:
    """Returns the list or mapping that a text spells, or None where it is not plainly one."""
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    try:
        value = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        value = _python_literal(text) if len(text) <= _LONGEST_LITERAL else None
    return value if isinstance(value, list | dict) else None


def _python_literal(text: str) -> Any:
    outline = _QUOTED.sub("''", text)
    if _NUMPY_NUMBERS.fullmatch(text):
        text = f"[{','.join(text[1:-1].split())}]"
    elif _TWO_IN_A_ROW.search(outline):
        # numpy writes ['a' 'b'], which Python would read as ['ab'].
        if outline[1:-1].replace("''", "").strip():
            return None
        text = f"[{','.join(_QUOTED.findall(text))}]"
    # Bytes and sets are no JSON, and would be turned into something else.
    if re.search(r"[bB]''|\{[^:]*\}", outline):
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return msgspec.json.decode(msgspec.json.encode(ast.literal_eval(text)))
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError, msgspec.MsgspecError):
        return None
