"""The records of the cases that a report lists."""

from typing import Any, Literal

import msgspec

from evalgate.model.json_record import JsonRecord

Change = Literal["broken", "fixed"]
MarkKind = Literal["matched", "missed", "false", "found", "uncovered"]


class Excerpt(JsonRecord, frozen=True):
    """A missed or false finding in its place in the text."""

    title: str
    before: str
    text: str
    after: str


class Mark(JsonRecord, frozen=True):
    """A finding as it was judged. `found` is for an unlabelled case. `uncovered` is text that none covers."""

    kind: MarkKind
    title: str
    span: tuple[int, int] | None
    line: int | None


class Flip(JsonRecord, frozen=True):
    """The other answer that a case got once an invariance gate had changed its input."""

    change: str
    got: str
    input: str | None
    """The changed input. None where the run does not keep it, as with `redact`."""


class Review(JsonRecord, frozen=True, kw_only=True):
    """What only the HTML report needs of a case."""

    marks: list[Mark]
    labels: list[str]
    classes: tuple[str, str] | None
    """Expected and predicted."""
    is_text: bool
    """Whether the marks point into the row's input."""
    is_described: bool
    """Whether the row's input is our words for a binary file or a folder, or a hash."""
    cut: int = 0
    """The characters left off the end of the input."""
    has_false_positive: bool = False
    has_miss: bool = False
    flips: list[Flip] = []


class CaseRow(JsonRecord, frozen=True, kw_only=True):
    """One case as a report lists it: what was expected, and what the detector answered."""

    id: str
    outcome: str
    """`correct`, `unlabelled`, or the case's key in `stages`. In a ranked report: `ranked_lower`, `not_found`."""
    expected: str
    got: str
    input: str
    note: str | None
    known_failure: str | None
    tags: dict[str, str]
    excerpts: list[Excerpt]
    stderr: str | None = None
    expected_findings: list[dict[str, Any]] | None = None
    """None for an unlabelled case."""
    findings: list[dict[str, Any]] = []
    score: float | None = None
    """The highest, before any threshold or validator."""
    change: Change | None = None
    origin: str | None = None
    """The file that the case is, from the spec's folder."""
    line: int | None = None
    """Of its first missed or false finding."""
    review: Review | msgspec.UnsetType = msgspec.UNSET

    @property
    def is_failure(self) -> bool:
        return self.outcome not in ("correct", "unlabelled")
