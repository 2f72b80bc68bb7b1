"""A reviewer's verdict on a finding in an unlabelled case."""

from collections.abc import Iterable

import msgspec

from evalgate.model.decisions.edits import REMOVED, STATE_DIGITS, Edit
from evalgate.support.hashing import sha256


class Verdict(msgspec.Struct, frozen=True):
    """An entry of the file of reviews. It holds no text from the input."""

    finding: str
    """The finding's identity."""
    case: str
    """The case's id, or its input's hash if the id is only a row number."""
    label: str | None
    is_true: bool
    by: str
    reason: str = ""


def verdict_edits(earlier: Iterable[Verdict], now: Iterable[Verdict]) -> list[Edit]:
    """Returns an edit for each earlier verdict that is gone or reversed. Another name or reason is no edit."""
    current = {verdict.finding: verdict for verdict in now}
    pairs = ((before, current.get(before.finding)) for before in earlier)
    return [
        Edit(f"{before.case} (verdict on {before.finding})", _state(before), _state(after) if after else REMOVED)
        for before, after in pairs
        if not after or after.is_true != before.is_true
    ]


def _state(verdict: Verdict) -> str:
    """Returns the hash that stands for a verdict in the file of intended edits. Changing it voids users' entries."""
    return sha256(msgspec.json.encode(["verdict", verdict.finding, verdict.is_true]))[:STATE_DIGITS]
