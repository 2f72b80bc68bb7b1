"""Guesses from its first words that a model refused, where the server does not say so."""

import re

_REFUSAL = re.compile(
    r"\W*(sorry|unfortunately|(my )?apologies|unable to|not able to|cannot|as an ai"
    r"|i(\W?m| am)? (sorry|afraid|unable|not able|can\W?t|can ?not|won\W?t|will not|apologi[sz]e"
    r"|(must |have to )?(decline|refuse)))\b",
    re.IGNORECASE,
)


def sounds_like_refusal(text: str) -> bool:
    """Says whether a reply opens as an English refusal does. A match makes the case an error, never a negative."""
    return _REFUSAL.match(text) is not None
