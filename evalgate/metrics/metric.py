"""Defines what a metric is, and builds the common kinds: ratios, totals and estimates."""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np

from evalgate.model.reported.figures import COUNT, RATE, SECONDS, Scale
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.intervals.estimates import Estimate, Ratio
from evalgate.scoring.outcomes import Columns
from evalgate.scoring.sample import CaseSample, Sample
from evalgate.scoring.score_table import Floats

if TYPE_CHECKING:
    from evalgate.scoring.by_finding.found import Found

Parts = Callable[[Columns], tuple[Any, Any]]
"""What each outcome adds to a numerator and to a denominator."""


class Subject(Enum):
    """What a metric says something about."""

    ANSWERS = auto()
    RANKING = auto()
    SCORES = auto()
    CORPUS = auto()
    RUN = auto()
    EDITS = auto()
    REGRESSIONS = auto()
    """Single findings against the baseline's, which only the answers as given can show."""
    REVIEWS = auto()
    """Verdicts on findings in unlabelled cases, which no dummy detector and no other threshold has."""
    SPEC = auto()


class Need(Enum):
    """What a run must have for a metric to apply. The value says so, after "needs"."""

    LABELLED = "labelled cases"
    NAMED_LABELS = "labels, and the corpus has only yes and no. Use precision, recall, f1 or balanced_accuracy"
    CLASSES = "one class a case, or yes and no. Set 'task: classification' if each case has one class"
    LABEL_SETS = "a yes or no for each label. Set 'task: multilabel', or use accuracy"
    STEPS = "'steps', and no expected finding has any. Add them"
    SPANS = "expected spans, with start and end, and their text. A redacted run has that only for its own gates"
    SCOPE = "scoring.scope, since without it every finding is judged"
    DECLARED_RULES = "a scanner that declares its rules"
    SCORES = "scores"
    KNOWN_FAILURES = "the answers and known failures of one run"
    VERDICTS = "the answers and verdicts of one run on unlabelled cases"
    BASELINE = "a baseline"
    GIT_BASELINE = "a git baseline whose corpus can be read. Run again with --baseline-ref"


class Measured(NamedTuple):
    """A metric's value on one sample, which is None if it is undefined."""

    value: Fraction | None
    estimate: Estimate | None = None
    aside: str = ""
    """Follows the gate's thresholds."""
    breakdown: str = ""
    """Follows the figure, in brackets."""
    is_lost_to_errors: bool = False
    """Whether it is undefined only because cases errored."""
    awaits: str = ""
    """What a review must still supply, if only that leaves it undefined."""

    @classmethod
    def estimated(cls, estimate: Estimate) -> "Measured":
        return cls(estimate.value, estimate)


class Unmeasurable(Exception):
    """The run lacks what this metric needs."""

    def __init__(self, need: Need) -> None:
        super().__init__(f"it needs {need.value}.")


class Metric(msgspec.Struct, frozen=True, eq=False):
    """A figure that a gate can judge: its formula, its direction, and what it needs."""

    name: str
    measure: Callable[[Any, Evidence], Measured]
    """Takes a CaseSample, or any Sample if `by_label` is set and `measure_labels` is not."""
    scale: Scale = RATE
    subject: Subject = Subject.ANSWERS
    needs: tuple[Need, ...] = (Need.LABELLED,)
    higher_is_worse: bool = False
    by_label: bool = False
    by_stratum: bool = True
    measure_labels: Callable[[CaseSample, Evidence], Mapping[str, Measured]] | None = None
    """For a metric whose labels are those of the findings, on labelled cases or not: its value for each."""
    findings: "Callable[[Evidence], list[Found]] | None" = None
    """For such a metric that is a count: the findings that it counts. They lead a failed gate to its cases."""
    parts: Parts | None = None
    """For a ratio of sums, which can then be resampled exactly and averaged over labels."""
    column: Callable[[Columns], Any] | None = None
    """For a count: what each outcome adds."""
    mean_of: str | None = None
    """For a plain mean over labels: of which metric."""
    unit: str = ""
    """What its fraction counts, for display only."""
    pools_labels: bool = False
    """Whether its numerator and denominator are the sums of each label's, so that it is a weighted mean over labels."""
    shown_by_default: bool = True
    """Whether every report to which it applies lists it. Otherwise a report lists it only if a gate names it."""
    nouns: tuple[str, str] = ("case", "failure")
    """What it is measured on, and what lowers it."""
    why_undefined: str = "0/0"
    is_best_when_perfect: bool = False
    """Whether no answer to a case can serve it better than the expected one. Only such a gate can stop a run early."""
    twin: str | None = None
    """A metric that often has the very same fraction, and is then the one to show."""
    is_for_classes: bool = False
    """Of other detectors, a report shows it only if a gate names it."""
    ranked: "Ranked | None" = None
    counted_among: Callable[[Columns], Any] | None = None
    """For a count of mistakes: the cases that could show one. To a gate, none among none is undefined."""
    costs: Callable[[CaseSample, Evidence], Any] | None = None
    """How much each case worsens it, where `parts` and `column` cannot say. It leads a failed gate to its cases."""
    counted: str = ""
    """For a count: what it counts, in the singular."""

    @property
    def needs_baseline(self) -> bool:
        return Need.BASELINE in self.needs

    @property
    def judges_answers(self) -> bool:
        """Says whether it measures how good the answers are, and not the corpus, the run or the spec."""
        return self.subject in (Subject.ANSWERS, Subject.RANKING, Subject.SCORES)

    @property
    def is_count(self) -> bool:
        """Says whether its value is a number of things, which adds up over slices."""
        return self.scale is COUNT

    @property
    def is_latency(self) -> bool:
        """Says whether its value is a time, which differs from run to run."""
        return self.scale is SECONDS

    def measure_for_gate(self, sample: Sample, evidence: Evidence) -> Measured:
        """Measures a sample, and notes whether the value is undefined only because cases errored."""
        if self.counted_among and not sample.total(self.counted_among(sample.columns)):
            answered = sample.without_errors()
            return Measured(None, is_lost_to_errors=bool(answered.total(self.counted_among(answered.columns))))
        measured = self.measure(sample, evidence)
        if measured.value is not None or self.measure_labels or not sample.total(sample.columns.error):
            return measured
        return measured._replace(is_lost_to_errors=self.measure(sample.without_errors(), evidence).value is not None)

    def shortfall(self, columns: Columns) -> Any:
        """Returns how far each outcome falls short of a perfect one, for a ratio or a count of mistakes."""
        if self.parts:
            top, bottom = self.parts(columns)
            return top if self.higher_is_worse else bottom - top
        return self.column(columns) if self.column and self.higher_is_worse else 0 * columns.all

    def cost_of_each_case(self, sample: CaseSample, evidence: Evidence) -> Any:
        """Returns how much each case of a sample worsens the metric. It is 0 where no case is to blame."""
        return self.costs(sample, evidence) if self.costs else sample.per_case(self.shortfall)

    def as_number(self, value: Fraction | None) -> float | None:
        """Returns a value as the JSON report has it."""
        if value is None:
            return None
        return int(value) if self.is_count and value.denominator == 1 else float(value)


class Ranked(msgspec.Struct, frozen=True):
    """The parameters in a ranked metric's name."""

    depth: int | None
    constraint: str | None


def as_matrix(parts: Parts, columns: Columns) -> Floats:
    """Returns each outcome's numerator and denominator as a row."""
    return np.column_stack(parts(columns)).astype(np.float64)


def ratio(
    name: str, parts: Parts, *, trials: Callable[[Columns], Any] | None = None, unit: str = "cases", **traits: Any
) -> Metric:
    """Returns a metric that divides one sum over cases by another.

    `trials` is for a ratio whose denominator weighs some outcomes more than others.
    """

    def measure(sample: Sample, _: Evidence) -> Measured:
        count = sample.total(trials(sample.columns)) if trials else None
        return Measured.estimated(Ratio(as_matrix(parts, sample.columns), sample.weights, count))

    return Metric(name, measure, parts=parts, unit=unit, **traits)


def total(name: str, column: Callable[[Columns], Any], **traits: Any) -> Metric:
    """Returns a metric that adds up a column over cases."""
    return Metric(
        name, lambda sample, _: Measured(Fraction(sample.total(column(sample.columns)))), COUNT, column=column, **traits
    )


def estimated(name: str, estimator: Callable[[CaseSample], Estimate], **traits: Any) -> Metric:
    """Returns a metric whose value and interval come from an estimator."""
    return Metric(name, lambda sample, _: Measured.estimated(estimator(sample)), **traits)
