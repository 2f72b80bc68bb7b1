"""The records of what differs between runs, against a baseline and in `compare`."""

from evalgate.model.decisions.edits import AcceptedEdit
from evalgate.model.json_record import JsonRecord
from evalgate.model.notices import ReportedNotice
from evalgate.model.reported.finding_changes import FindingChanges
from evalgate.model.reported.listed_cases import CaseRow
from evalgate.model.tasks import TaskName


class Delta(JsonRecord, frozen=True):
    """A figure before and after, with the interval of its change."""

    before: float | None
    after: float | None
    delta: float | None
    ci_low: float | None
    ci_high: float | None


class StratumChange(JsonRecord, frozen=True):
    """How one slice changed. `p_value` is McNemar's, on its fixed and broken cases."""

    cases: int
    """The labelled cases, since only they can be fixed or broken."""
    metrics: dict[str, Delta]
    fixed: list[str]
    broken: list[str]
    fixed_count: int
    broken_count: int
    p_value: float


class Comparison(StratumChange, frozen=True):
    """How the whole corpus changed between two runs."""

    before: str
    after: str
    by_stratum: dict[str, StratumChange]
    timing: dict[str, Delta]
    settings: dict[str, tuple[str | None, str | None]]
    edited_cases: list[str] | None = None
    edited_gates: list[str] | None = None
    loosened_gates: list[str] | None = None
    task: TaskName = "detection"
    shown_metrics: list[str] = []
    examples: list[CaseRow] = []
    """The first broken and fixed cases, as the later run answered them."""
    finding_changes: FindingChanges | None = None
    newly_accepted: list[str] = []
    broken_known: int = 0
    """How many of the broken cases have only known or accepted failures."""
    accepted_edits: list[AcceptedEdit] = []
    """The edits of cases since the baseline that were accepted as intended."""
    notices: list[ReportedNotice] = []
    """In `compare`: what the errors of either run mean for the figures."""


class Figure(JsonRecord, frozen=True):
    """A value, with the text that reports print for it."""

    value: float | None
    text: str


class ScorecardRow(JsonRecord, frozen=True):
    """One slice of a scorecard."""

    name: str
    cases: int
    figures: list[Figure]
    """One for each run."""


class Scorecard(JsonRecord, frozen=True):
    """One metric of several runs, side by side for each slice."""

    metric: str
    by: str | None
    strata: list[ScorecardRow]
    mean: list[Figure] | None
    whole: ScorecardRow


class Comparisons(JsonRecord, frozen=True):
    """All that `compare` reports."""

    format: int
    runs: list[str]
    comparisons: list[Comparison]
    scorecards: list[Scorecard] = []
    errors: list[int] = []
    """Of each run."""
