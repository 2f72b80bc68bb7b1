"""What `history` and `explain` show."""

from fractions import Fraction
from typing import Any, Literal

from evalgate.model.answers import Answer, Exchange
from evalgate.model.cases import Expected
from evalgate.model.json_record import JsonRecord
from evalgate.model.reported.figures import CORRELATION, COUNT, RATE, SECONDS, SIGNED_RATE, UNDEFINED, figure
from evalgate.model.reported.listed_cases import CaseRow
from evalgate.model.reported.report import Status
from evalgate.model.run_records import Decision

_SCALES = {scale.name: scale for scale in (RATE, SIGNED_RATE, CORRELATION, COUNT, SECONDS)}
Direction = Literal["better", "worse", "level"]


class PastGate(JsonRecord, frozen=True, kw_only=True):
    """How one gate fared in a past run. Git notes store it, so its fields are part of their format."""

    status: Status
    value: float | None = None
    min: float | None = None
    max: float | None = None
    metric: str | None = None
    scale: Literal["rate", "signed rate", "correlation", "count", "seconds", "number"] = "number"
    higher_is_worse: bool | None = None
    """None where neither way is better, as with a figure that must stay within a range."""

    def written(self, value: float | None, marks: tuple[float | None, ...] = ()) -> str:
        """Writes a value on this gate's scale, and keeps it on its side of each mark."""
        if self.scale == "number":
            if value is None:
                return UNDEFINED
            return (
                f"{value:,}".removesuffix(".0") if float(f"{value:.6g}") in marks or not value % 1 else f"{value:,.6g}"
            )
        return figure(value, _SCALES[self.scale], [Fraction(str(mark)) for mark in marks if mark not in (None, value)])

    @property
    def text(self) -> str:
        """The value as a table prints it, with ! if it missed the gate."""
        if self.status == "pass":
            return "pass" if self.value is None else self.written(self.value)
        return self.written(self.value, (self.min, self.max)) + "!"


class PastRun(JsonRecord, frozen=True, kw_only=True):
    """One row of `history`."""

    folder: str
    """Empty for a run that was read from a git note."""
    state: str
    """`pass` or `fail`; with no verdict, `unfinished`, `shard` or `damaged`."""
    started: str = ""
    name: str = ""
    commit: str | None = None
    corpus_sha256: str = ""
    marks: list[str] = []
    figures: dict[str, float | None] = {}
    texts: dict[str, str] = {}
    """The figures as a report prints them."""
    decisions: list[Decision] = []
    subject: str = ""
    """The first line of the commit's message, where git knows the commit."""
    tags: list[str] = []
    gates: dict[str, PastGate] = {}
    corpus_changed: bool = False
    """Whether its corpus differs from that of the run before it in its trend."""


class Trend(JsonRecord, frozen=True, kw_only=True):
    """How one gate's figure moved, from the first run shown to the last."""

    spec: str
    gate: str
    first: float | None
    last: float | None
    direction: Direction
    failing_since: str | None
    """The commit that began the current streak of failures."""
    reserved: bool = False
    """Whether these are the runs on the reserved cases."""
    runs: list[int] = []
    """The positions in `History.runs` of the runs that have this gate, oldest first."""
    failing_run: PastRun | None = None
    """The run that began the current streak of failures. It may be older than the runs shown."""

    @property
    def title(self) -> str:
        """Names the runs that it follows."""
        return f"{self.spec}, reserved cases" if self.reserved else self.spec


class History(JsonRecord, frozen=True):
    """The runs under a folder, oldest first."""

    runs: list[PastRun]
    reserved_uses: dict[str, int]
    """For each spec, how many runs used its reserved cases."""
    trends: list[Trend] = []
    warnings: list[str] = []

    def points(self, trend: Trend) -> list[tuple[PastRun, PastGate]]:
        """Returns each run of a trend with the gate's result in it, oldest first."""
        return [(self.runs[position], self.runs[position].gates[trend.gate]) for position in trend.runs]


class StageView(JsonRecord, frozen=True):
    """One stage's answer to the case that `explain` shows."""

    title: str
    answer: Answer
    seconds: float | None
    cached: bool
    exchanges: list[Exchange]
    stderr: str | None
    input: Any = None
    """Where the pass changed it."""


class Explanation(JsonRecord, frozen=True):
    """One case with its input, its expected answer and each stage's answer."""

    case: CaseRow
    input: Any
    expected: Expected
    stages: list[StageView]
