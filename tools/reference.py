"""Writes the pages of the manual that come from the source. A test fails when one of them is stale."""

import textwrap
from collections.abc import Callable
from pathlib import Path

from evalgate.messages.catalogue import all_messages

FOLDER = Path(__file__).resolve().parent.parent / "docs/reference"
HEADER = "<!-- Written by tools/reference.py. Change the source, and run that script. -->\n\n"

MESSAGES_INTRODUCTION = """\
# Messages

evalgate prints a code in brackets with each error, warning and note, and this page explains each code.

- A **warning** says that a figure or the verdict may mislead. A sound project gets none.
- A **note** states a fact about the run, for example that it used the cache.
- An **error** stops the command with exit code 2, so there is no verdict. In Python, it is an `EvalgateError`
  with a `code`.

This spec fails on any warning except one that you have looked into:

```yaml
gates:
  warnings: {max: 0}
allow_warnings: [repeated-inputs]   # these become notes
```

Adding a code to `allow_warnings` counts in `loosened_gates`. Codes are stable, but the wording of a message may change.
"""


def messages_page() -> str:
    """Returns the page with an entry for each message code."""
    parts = [MESSAGES_INTRODUCTION]
    for level in ("warning", "note", "error"):
        parts.append(f"## {level.capitalize()}s\n")
        for code, message in sorted(all_messages().items()):
            if message.level == level:
                parts.append(f"### {code}\n\n{textwrap.fill(message.meaning, 120, break_on_hyphens=False)}\n")
    return "\n".join(parts)


PAGES: dict[str, Callable[[], str]] = {"messages.md": messages_page}


def pages() -> dict[Path, str]:
    """Returns the text that each generated page should have."""
    return {FOLDER / name: HEADER + write() for name, write in PAGES.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
