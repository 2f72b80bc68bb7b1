"""Trivial detectors, and seeded corpora for them: yes or no, label sets, spans, and 1,000 classes."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

PATTERN = re.compile(r"(?P<key>key-[0-9a-f]{16})|(?P<email>\w+@example\.com)")


def flags(text: str) -> bool:
    return PATTERN.search(text) is not None


def labels(text: str) -> list[str | None]:
    return [found.lastgroup for found in PATTERN.finditer(text)]


def spans(text: str) -> list[dict[str, Any]]:
    return [{"label": found.lastgroup, "start": found.start(), "end": found.end()} for found in PATTERN.finditer(text)]


def classes(text: str) -> int:
    return int(text.partition(" ")[0])


def busy(text: str) -> bool:
    """A few milliseconds of arithmetic a case."""
    return sum(number * number for number in range(100_000)) > 0 and flags(text)


DETECTORS: dict[str, Callable[[str], Any]] = {
    "flags": flags,
    "labels": labels,
    "spans": spans,
    "classes": classes,
    "busy": busy,
}


def write_project(folder: Path, kind: str, size: int) -> None:
    """Every input is different, and the detector misses about one finding in twenty."""
    import random

    draw = random.Random(1)
    with (folder / "cases.jsonl").open("w") as cases:
        for number in range(size):
            text, found = f"line {number}: " + "config " * draw.randrange(8), []
            for label, secret in (("key", f"key-{draw.getrandbits(64):016x}"), ("email", f"user{number}@example.com")):
                if draw.random() < 0.3:
                    # Varied places make most span answers distinct, so that few are scored from memory.
                    text += " " * draw.randrange(1, 400 if kind == "spans" else 12)
                    found.append({"label": label, "start": len(text), "end": len(text) + len(secret)})
                    text += secret.upper() if draw.random() < 0.05 else secret
            expected: object = {"labels": [each["label"] for each in found], "spans": found}.get(kind, bool(found))
            if kind == "classes":
                # A third of the answers are any class at all, so that there are very many distinct confusions.
                expected = draw.randrange(1000)
                text = f"{expected if draw.random() < 2 / 3 else draw.randrange(1000)} {text}"
            cases.write(json.dumps({"id": f"case-{number}", "input": text + " end", "expected": expected}) + "\n")
    spec = {
        "corpus": "cases.jsonl",
        "detector": {"python": f"{Path(__file__).resolve()}:{kind}"},
        "gates": {"precision": {"min": "90%"}, "recall": {"min": "80%"}},
    }
    if kind == "classes":
        spec |= {"task": "classification", "gates": {"macro_f1": {"min": "40%"}}}
    (folder / "gates.yaml").write_text(json.dumps(spec))
