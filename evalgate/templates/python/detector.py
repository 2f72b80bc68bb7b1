"""A small secret finder. Put your own detector in its place."""

import re

PATTERNS = {
    "api-key": re.compile(r"\bkey-[0-9a-f]{16}\b"),
    "password": re.compile(r"""(?i)password\s*[=:]\s*["'][^"'$]{4,}["']"""),
}


def detect(text: str) -> list[str]:
    """Returns the labels of the secrets in one case's input. An empty list means that there are none.

    The answer must be of the same kind as `expected` in cases.jsonl. If you write true or false there, return a bool.
    """
    return [label for label, pattern in PATTERNS.items() if pattern.search(text)]
