"""One entry of the catalogue of messages."""

from typing import Literal

import msgspec

Level = Literal["error", "warning", "note"]


class Message(msgspec.Struct, frozen=True):
    """What a code means.

    An error stops the command. A warning says that a figure or the verdict may mislead, so a sound project gets none.
    A note states a fact about the run.
    """

    level: Level
    meaning: str
    """The manual's entry, in Markdown: what happened, and what to do about it."""
    is_caveat: bool = False
    """Whether the JSON report lists its text under `caveats`. Otherwise it is under `warnings`."""
