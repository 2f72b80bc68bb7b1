"""Looks a message up by its code. A released code keeps its meaning, since users name it in `allow_warnings`."""

from collections.abc import Container
from functools import cache
from importlib import import_module
from typing import Literal

from evalgate.messages.message import Message

AREAS = ("spec", "files", "corpus", "detectors", "running", "runs", "judging", "cli", "scoring")
# A run that a later release saved may hold a code that this one does not know.
_UNKNOWN = Message("warning", "")


@cache
def all_messages() -> dict[str, Message]:
    """Returns every message by its code."""
    return {code: each for area in AREAS for code, each in import_module(f"evalgate.messages.{area}").MESSAGES.items()}


def level_of(code: str, allowed: Container[str] = ()) -> Literal["warning", "note"]:
    """Returns the level of a notice. A warning whose code is `allowed` becomes a note."""
    is_note = code in allowed or all_messages().get(code, _UNKNOWN).level == "note"
    return "note" if is_note else "warning"


def is_caveat(code: str) -> bool:
    """Says whether the JSON report lists a notice's text under `caveats`, and not under `warnings`."""
    return all_messages().get(code, _UNKNOWN).is_caveat
