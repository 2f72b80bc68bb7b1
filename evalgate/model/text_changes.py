"""Changes to the text of an input, which should not change a detector's answer."""

import re
from collections.abc import Callable
from typing import Any

from evalgate.model.contents import KEY
from evalgate.model.tokens import is_token_list, tokens_of

TextChange = Callable[[str], str]

BUILT_IN: dict[str, TextChange] = {
    "lowercase": str.lower,
    "uppercase": str.upper,
    "spaces": lambda text: text.replace(" ", "  "),
    "nbsp": lambda text: text.replace(" ", "\u00a0"),
    "crlf": lambda text: text.replace("\r\n", "\n").replace("\n", "\r\n"),
    "padding": lambda text: f"\n{text}\n",
}
_WHITE_SPACE = re.compile(r"\s")


def changed_input(value: Any, change: TextChange, *, has_tokens: bool) -> Any:
    """Returns the input with each of its texts changed, or None if that alters nothing.

    Files and folders are left alone, and so are tokens that the change would split or join.
    """
    if type(value) is dict and KEY in value:
        return None
    is_words = is_token_list(value) and not any(map(_WHITE_SPACE.search, value))
    tokens = tokens_of(value) if has_tokens or is_words else None
    if tokens is None:
        changed = _with_texts_changed(value, change)
    else:
        changed = list(map(change, tokens))
        if not all(map(_is_still_one_token, tokens, changed)):
            return None
        if isinstance(value, str):
            changed = " ".join(changed)
    return None if changed == value else changed


def _with_texts_changed(value: Any, change: TextChange) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [_with_texts_changed(item, change) for item in value]
    if isinstance(value, dict):
        return {key: _with_texts_changed(item, change) for key, item in value.items()}
    return value


def _is_still_one_token(token: str, changed: str) -> bool:
    return bool(token) == bool(changed) and len(_WHITE_SPACE.findall(token)) == len(_WHITE_SPACE.findall(changed))
