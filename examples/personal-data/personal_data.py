"""Find email addresses, phone numbers, IBANs and card numbers in text."""

import re
from collections.abc import Callable
from typing import TypedDict


class Span(TypedDict):
    label: str
    start: int
    end: int


def digits(text: str) -> list[int]:
    return [int(character) for character in text if character.isdecimal()]


def is_iban(text: str) -> bool:
    """The mod 97 check: the first four characters move to the end, and letters count from 10."""
    compact = text.replace(" ", "")
    number = "".join(str(int(character, 36)) for character in compact[4:] + compact[:4])
    return 15 <= len(compact) <= 34 and int(number) % 97 == 1


def is_card(text: str) -> bool:
    """The Luhn check: every second digit from the right is doubled."""
    values = (digit * (1 + place % 2) for place, digit in enumerate(reversed(digits(text))))
    return sum(value // 10 + value % 10 for value in values) % 10 == 0


def is_phone(text: str) -> bool:
    return 9 <= len(digits(text)) <= 15


# Where two matches overlap, the earlier rule wins.
RULES: list[tuple[str, re.Pattern[str], Callable[[str], bool] | None]] = [
    ("EMAIL", re.compile(r"(?<![\w.+-])[\w.+-]+@(?:[\w-]+\.)+[A-Za-z]{2,}"), None),
    ("IBAN", re.compile(r"\b[A-Z]{2}[0-9]{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b"), is_iban),
    ("CARD", re.compile(r"\b[2-6](?:[ -]?\d){12,18}\b"), is_card),
    ("PHONE", re.compile(r"(?<![\w+])\+\d(?:[ .-]?\d)+\b"), is_phone),
    ("PHONE", re.compile(r"(?<![\w-])(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}\b"), None),
    ("PHONE", re.compile(r"(?<!\d )\b0\d{2,4}(?: \d{3,6}){1,2}\b"), is_phone),
]


def detect(text: str) -> list[Span]:
    """Pasted text has no-break and doubled spaces, so the rules see each run of spaces as one plain space."""
    pieces = list(re.finditer(r"([ \u00a0]+)|.", text, re.DOTALL))
    plain = "".join(" " if piece[1] else piece[0] for piece in pieces)
    return [
        {"label": span["label"], "start": pieces[span["start"]].start(), "end": pieces[span["end"] - 1].end()}
        for span in find_spans(plain)
    ]


def find_spans(text: str) -> list[Span]:
    spans: list[Span] = []
    for label, pattern, check in RULES:
        for match in pattern.finditer(text):
            start, end = match.span()
            taken = any(start < span["end"] and span["start"] < end for span in spans)
            if not taken and (check is None or check(match.group())):
                spans.append({"label": label, "start": start, "end": end})
    return sorted(spans, key=lambda span: span["start"])
