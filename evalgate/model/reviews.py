"""A reviewer's verdict on a finding in an unlabelled case."""

import msgspec


class Verdict(msgspec.Struct, frozen=True):
    """An entry of the file of reviews. It holds no text from the input."""

    finding: str
    """The finding's identity."""
    case: str
    label: str | None
    is_true: bool
    by: str
    reason: str = ""
