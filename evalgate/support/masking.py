"""Replaces the values of secret variables in text with `${NAME}`."""

import json
from collections.abc import Mapping
from urllib.parse import quote


def secret_spellings(secrets: Mapping[str, str]) -> dict[str, str]:
    """Maps each way of writing a secret (plain, in JSON, in a URL) to `${NAME}`, given the value of each variable.

    Longer values come first, since one secret may contain another.
    """
    spellings: dict[str, str] = {}
    for name, value in sorted(secrets.items(), key=lambda item: -len(item[1])):
        in_json = json.dumps(value, ensure_ascii=False)[1:-1]
        for spelling in (in_json, in_json.replace("/", "\\/"), value, quote(value, safe="")):
            spellings.setdefault(spelling, f"${{{name}}}")
    return spellings


def masked(text: str, spellings: Mapping[str, str]) -> str:
    """Returns the text with each of `secret_spellings` replaced. Mask before shortening, which could split a secret."""
    for spelling, reference in spellings.items():
        text = text.replace(spelling, reference)
    return text
