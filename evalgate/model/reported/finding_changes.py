"""The records of how the findings changed since a baseline, and of their review."""

from typing import Literal

from evalgate.model.json_record import JsonRecord


class ListedFinding(JsonRecord, frozen=True):
    """One finding, as a report lists it or a review asks about it."""

    finding: str
    """Its identity, which outlasts moved lines."""
    case: str
    label: str | None
    line: int | None
    text: str | None
    """What it points at, cut to a readable length. None under `redact`."""
    change: Literal["added", "removed"] | None = None
    verdict: bool | None = None
    context: list[tuple[int, str]] = []
    """The numbered lines around it, where it is to be reviewed."""
    message: str | None = None
    """What the detector said of it, where it is to be reviewed. None under `redact`."""


class LabelChange(JsonRecord, frozen=True):
    """How the findings with one label changed."""

    before: int
    after: int
    added: int
    removed: int


class FindingChanges(JsonRecord, frozen=True):
    """How the findings changed between two runs, on labelled and unlabelled cases alike."""

    cases: int
    before: int
    after: int
    added_count: int
    removed_count: int
    by_label: dict[str, LabelChange]
    added: list[ListedFinding]
    """Up to 100, spread over the labels, or all with --verbose. So is `removed`."""
    removed: list[ListedFinding]


class ReviewStatus(JsonRecord, frozen=True):
    """How far the review of findings on unlabelled cases has come."""

    unreviewed_changes: int
    unreviewed_in_sample: int
    reviewed_true: int
    reviewed_false: int
    queue: list[ListedFinding] = []
    """The first findings to review. Only the HTML report has them."""
