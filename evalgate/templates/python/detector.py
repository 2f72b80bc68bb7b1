"""A small secret finder. Put your own detector in its place."""

import re

PATTERNS = {
    "api-key": re.compile(r"\bkey-[0-9a-f]{16}\b"),
    "password": re.compile(r"""(?i)password\s*[=:]\s*["'][^"'$]{4,}["']"""),
}


def detect(text: str) -> list[str]:
    """Gets a case's input, and answers with labels. True, False or findings would do too."""
    return [label for label, pattern in PATTERNS.items() if pattern.search(text)]
