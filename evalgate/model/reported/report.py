"""The Report and its parts. Every format is rendered from it, and `--format json` prints it."""

from typing import Literal

from msgspec import UNSET, UnsetType

from evalgate.model.json_record import JsonRecord
from evalgate.model.notices import ReportedNotice
from evalgate.model.reported.comparisons import Comparison
from evalgate.model.reported.finding_changes import FindingChanges, ReviewStatus
from evalgate.model.reported.listed_cases import CaseRow
from evalgate.model.run_records import Decision, Git
from evalgate.model.tasks import TaskName

REPORT_FORMAT = 1
MOST_GATE_CASES = 100
Status = Literal["pass", "fail", "warn"]


class Count(JsonRecord, frozen=True):
    """A metric that is a number of things."""

    value: int | None


class Rate(JsonRecord, frozen=True):
    """A metric that is a share or a correlation, with its confidence interval."""

    value: float | None
    count: int
    ci_low: float | None
    ci_high: float | None
    reliability: Literal["LOW_N", "EXTREME_P"] | None
    text: str
    """The value as every report prints it."""
    fraction: str


Metrics = dict[str, Rate | Count]


class GateResult(JsonRecord, frozen=True, kw_only=True):
    """How one gate fared."""

    name: str
    status: Status
    value: float | None
    detail: str
    requirement: str | None = None
    line: int = 1
    metric: str | None = None
    min: float | None = None
    max: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    note: str | None = None
    output: str | None = None
    """The end of a failed command's output."""
    threshold: float | None = None
    """With `at`: the threshold that gives the value. `thresholds` has one for each label."""
    thresholds: dict[str, float] | None = None
    is_derived: bool = False
    """Whether it has `at`, `prevalence`, `gap` or the user's own metric, so that no table holds its figure."""
    cases: list[str] = []
    """The ids of up to 100 cases that count against a gate that did not pass, those made worse by the change first."""
    case_count: int = 0
    """How many cases count against it in all, reserved ones included."""
    each: str | None = None
    """The tag whose slices the gate judges one by one, or `label`."""
    missed_in: list[str] = []
    """The slices or labels that miss the gate, weakest first, as keys of `by_stratum` or `by_label`.

    It is empty if those tables do not hold the figures that the gate judged, as with both `where` and `each`.
    """


class FindingCounts(JsonRecord, frozen=True):
    """True positives, false positives and false negatives, counted by finding."""

    tp: int
    fp: int
    fn: int


class CaseCounts(JsonRecord, frozen=True):
    """The confusion matrix, counted by case."""

    tp: int
    tn: int
    fp: int
    fn: int


class Counts(JsonRecord, frozen=True):
    """The totals of a corpus or a slice."""

    cases: int
    unique_inputs: int
    errors: int
    findings: FindingCounts
    case_level: CaseCounts


class Stratum(JsonRecord, frozen=True):
    """The figures of one slice."""

    counts: Counts
    metrics: Metrics


class SpanErrors(JsonRecord, frozen=True):
    """Wrong spans, counted by what is wrong with them."""

    wrong_label: int
    wrong_boundary: int
    missed: int
    spurious: int


class ClassRow(JsonRecord, frozen=True):
    """How one class fared."""

    name: str
    cases: int
    predicted: int
    right: int


class LabelRow(JsonRecord, frozen=True, kw_only=True):
    """How one label of a multi-label model fared, on the cases in which it is known."""

    name: str
    known: int
    unknown: int
    """The labelled cases that say neither yes nor no for it."""
    positives: int
    precision: float | None
    recall: float | None
    f1: float | None
    average_precision: float | None
    threshold: float | None


class Confusion(JsonRecord, frozen=True):
    """How often one class was taken for another."""

    expected: str
    got: str
    count: int


class Composition(JsonRecord, frozen=True):
    """What the corpus holds, whatever the detector answered."""

    cases: int
    unique_inputs: int
    positive: int
    clean: int
    unlabelled: int
    labels: dict[str, int]
    """The number of expected findings of each label."""
    tags: dict[str, dict[str, tuple[int, int, int]]]
    """For each value of each tag: its cases, positive cases and negative cases."""
    ignored: dict[str, int] = {}
    """The expected findings of each label that `scoring` leaves out."""
    unlisted_tags: dict[str, int] = {}
    """Tags with too many values to be slices, and how many."""


class DummyResult(JsonRecord, frozen=True):
    """How a dummy detector, such as one that flags everything, would fare against the gates."""

    name: str
    passes: bool
    stopped_by: list[str]
    advice: str | None = None


class Runtime(JsonRecord, frozen=True):
    """How long the run and its cases took."""

    wall_s: float
    mean_s: float | None
    p50_s: float | None
    p95_s: float | None
    max_s: float | None
    stage_s: dict[str, float]
    tokens: dict[str, tuple[int, int]]
    """For each stage with a model: tokens of prompts and of replies."""


class Repeat(JsonRecord, frozen=True):
    """One run of the corpus or of a command, where a gate asks for several."""

    gate: str
    run: int
    result: str


class ModuleTests(JsonRecord, frozen=True):
    """The tests of one module, from a command gate's JUnit file."""

    gate: str
    module: str
    passed: int
    failed: int
    skipped: int
    tests: list[tuple[str, str]] = []
    """The name and status of each, with --verbose."""


class ThresholdRow(JsonRecord, frozen=True):
    """The figures that one threshold would give."""

    threshold: float
    is_current: bool
    precision: str
    recall: str
    f1: str
    false_positive_rate: str
    failed_gates: list[str] | None
    """None where no gate depends on the threshold."""
    advised_as: list[str] = []
    """Its keys in `threshold_advice`."""
    text: str = ""
    """The shortest decimal that keeps the same findings as `threshold`."""


class ThresholdAdvice(JsonRecord, frozen=True):
    """The thresholds that would pass the gates, and the one with the best F1."""

    lowest_passing: float | None
    highest_passing: float | None
    best_f1: float | None
    safe: float | None
    exact: bool
    """False where there was too much to try every score."""
    left_out: list[str] = []
    """The gates that can fail the run and that the advice did not judge, such as `invariance` or `roc_auc`."""
    still_failing: list[str] = []
    """Those of `left_out` that fail now, so that an advised threshold may not be enough to pass."""


class Provenance(JsonRecord, frozen=True, kw_only=True):
    """What ran, where and when."""

    evalgate: str
    started: str
    finished: str
    platform: str
    git: Git | None
    spec: str
    spec_sha256: str
    corpus_sha256: str
    detector_sha256: str
    fingerprint: dict[str, str]
    method: str
    partial: bool
    replay: bool
    reserved: bool
    cached_answers: int
    shards: int


class Report(JsonRecord, frozen=True, kw_only=True):
    """The verdict of a run, with all its figures."""

    format: int
    verdict: Literal["pass", "fail"]
    name: str
    caveats: list[str]
    """What a reader must know before trusting the verdict: a partial run, a replay, a dirty tree, a cache."""
    gates: list[GateResult]
    counts: Counts
    metrics: Metrics
    by_stratum: dict[str, Stratum]
    by_label: dict[str, FindingCounts]
    by_signal: dict[str, dict[str, int]]
    stages: dict[str, int]
    runtime: Runtime
    warnings: list[str]
    digest: str
    composition: Composition
    cases: list[CaseRow]
    """Failures first, up to a limit."""
    failed_cases: int
    ranked: bool
    """Whether the gates judge a ranking. A case is then right if its first valid finding is."""
    known_failures: dict[str, str]
    repeats: list[Repeat]
    tests: list[ModuleTests]
    thresholds: list[ThresholdRow]
    precision_recall_curve: list[tuple[float, float]]
    """Points of (recall, precision) over cases."""
    baseline: Comparison | None
    provenance: Provenance
    notes: dict[str, str]
    open_items: list[str]
    notices: list[ReportedNotice] = []
    """Every warning and note, with its code. `caveats` and `warnings` hold the same texts."""
    task: TaskName = "detection"
    shown_metrics: list[str] = []
    """The rates that say something for this task and these gates."""
    classes: list[ClassRow] = []
    """Where each case has a class: the weakest first."""
    labels: list[LabelRow] = []
    """Under `task: multilabel`: the weakest first."""
    confusions: list[Confusion] = []
    trivial: list[DummyResult] = []
    threshold_advice: ThresholdAdvice | None = None
    span_errors: SpanErrors | None = None
    finding_changes: FindingChanges | None = None
    findings_by_label: dict[str, int] = {}
    """How many findings each label gave on the unlabelled cases."""
    review: ReviewStatus | None = None
    decisions: list[Decision] | UnsetType = UNSET
    """The run's sign-offs, oldest first. Only the HTML page is given them, since they come after the saved report."""

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    @property
    def gates_by_urgency(self) -> list[GateResult]:
        return sorted(self.gates, key=lambda gate: ("fail", "warn", "pass").index(gate.status))

    @property
    def headline(self) -> str:
        passed, warned = (sum(gate.status == status for gate in self.gates) for status in ("pass", "warn"))
        if self.passed:
            tally = f"{passed} of {len(self.gates)}"
        else:
            tally = f"{len(self.gates) - passed - warned} of {len(self.gates)} failed"
        tally += f", {warned} warned" if warned else ""
        parts = [f"{self.verdict.upper()} ({tally})"]
        if self.provenance.partial:
            parts.append("PARTIAL RUN")
        if self.provenance.replay:
            parts.append("REPLAY")
        return ", ".join(parts)
