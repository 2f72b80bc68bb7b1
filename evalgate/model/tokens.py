"""Reads tokens and their tags. An entity's offsets count characters in the tokens joined by single spaces."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from evalgate.model.findings import Finding
from evalgate.support.errors import brief

OUTSIDE = "O"
_TAG = re.compile(r"([BIESLU])(?:-(\S.*))?")


class BadTags(ValueError):
    """A list of tags does not fit its tokens or any scheme. The message may quote a tag."""


def is_token_list(value: Any) -> bool:
    """Says whether a value is a list of strings."""
    return type(value) is list and all(type(token) is str for token in value)


def tokens_of(value: Any) -> list[str] | None:
    """Returns an input's tokens: the list itself, or the parts of a text between single spaces."""
    if isinstance(value, str):
        return value.split(" ")
    return value if is_token_list(value) else None


def text_of(value: Any) -> str | None:
    """Returns the text that an input's offsets count in, or None if it is neither text nor tokens."""
    if isinstance(value, str):
        return value
    # A no-break space keeps a token whole.
    return " ".join(token.replace(" ", "\u00a0") for token in value) if is_token_list(value) else None


def is_tag(text: str) -> bool:
    """Says whether a text is a tag such as O or B-PER."""
    return text == OUTSIDE or _TAG.fullmatch(text) is not None


def entities(tags: Sequence[str], tokens: Sequence[str]) -> list[Finding]:
    """Returns the spans that tags mark.

    It reads IOB1, IOB2, BIOES and BILOU as conlleval does: a tag that cannot go on with an entity starts one.
    """
    if len(tags) != len(tokens):
        raise BadTags(f"there are {len(tags):,} tags for {len(tokens):,} tokens")
    found: list[Finding] = []
    is_open = False
    for tag, token, start in zip(tags, tokens, accumulate((len(each) + 1 for each in tokens), initial=0), strict=False):
        if tag == OUTSIDE:
            is_open = False
            continue
        parts = _TAG.fullmatch(tag)
        if not parts:
            raise BadTags(f"the tag {brief(tag, 40)} is in no scheme. Write O, or B-, I-, E- or S- before a label")
        place, label = parts.groups()
        goes_on = is_open and place in "IEL" and found[-1].label == label
        found.append(Finding(label, found.pop().start if goes_on else start, start + len(token)))
        is_open = place in "BI"
    return found


def outline_of(text: str) -> str:
    """Returns a text of the same length that shows where this one has white space, and nothing else of it."""
    return re.sub(r"[^\S \n]", "\t", re.sub(r"\S", "x", text))
