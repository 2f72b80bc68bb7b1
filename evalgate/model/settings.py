"""The settings of a validated spec, as frozen records.

Their field names are part of fingerprints and saved runs, so they cannot be renamed.
"""

from fractions import Fraction
from typing import Any, ClassVar, Literal, TypeVar

import msgspec

from evalgate.model.corpus_settings import CorpusSettings
from evalgate.model.detector_settings import Stage
from evalgate.model.passes import SCORED, Purpose, repeats, under
from evalgate.model.tasks import TaskName as TaskName

NO_LINE = 0
"""The line of every part of a spec that was given as Python values."""


class Threshold(msgspec.Struct, frozen=True):
    """A gate's limit as an exact fraction, with the text that the user wrote."""

    value: Fraction
    text: str


class Gate(msgspec.Struct, frozen=True, kw_only=True):
    """What every kind of gate has."""

    kind: ClassVar[str]
    """The key of this kind's reader in `spec/gates.py`, and of its `GateKind` in `gates/judge.py`."""
    needs_cases: ClassVar[bool] = True
    asks_again: ClassVar[bool] = False
    """Whether the detector must run again for it, which recorded predictions cannot."""

    name: str
    line: int = 1
    severity: Literal["fail", "warn"] = "fail"
    requirement: str | None = None

    @property
    def guards_errors(self) -> bool:
        """Whether this gate can fail the run for errors anywhere in the corpus."""
        return False

    @property
    def passes(self) -> list[Purpose]:
        """The passes over the corpus that this gate is judged on, apart from a baseline's."""
        return [SCORED] if self.needs_cases else []


AnyGate = TypeVar("AnyGate", bound=Gate)


SAMPLED_PRECISION, DEFAULT_SAMPLE = "sampled_precision", 100


class MetricGate(Gate, frozen=True, kw_only=True):
    """A gate that holds a metric to a minimum, a maximum, or a largest drop or least gain from the baseline."""

    kind: ClassVar[str] = "metric"

    metric: str
    min: Threshold | None = None
    max: Threshold | None = None
    max_drop: Threshold | None = None
    min_gain: Threshold | None = None
    confidence: Threshold | None = None
    each: str | None = None
    average: str | None = None
    at: dict[str, Threshold] = {}
    """One metric and its limit. The gate then judges the best threshold that meets the limit."""
    prevalence: Threshold | None = None
    """The share of positive cases at which precision is judged."""
    gap: str | None = None
    """A tag. The gate then judges its highest slice's value less its lowest's."""
    sample: int | None = None
    """For `sampled_precision`: how many findings are sampled."""
    where: dict[str, str] = {}

    @property
    def is_derived(self) -> bool:
        """Says whether `at`, `prevalence` or `gap` makes this other than a plain threshold on its metric."""
        return bool(self.at or self.prevalence or self.gap)

    @property
    def compares_with_baseline(self) -> bool:
        """Says whether the gate limits the change in its metric, by `max_drop` or `min_gain`."""
        return self.least_gain is not None

    @property
    def least_gain(self) -> Fraction | None:
        """The least improvement on the baseline that passes. An allowed drop is a negative one."""
        if self.min_gain:
            return self.min_gain.value
        return -self.max_drop.value if self.max_drop else None

    @property
    def sample_size(self) -> int | None:
        """How many findings the gate samples for review, or None if it samples none."""
        return (self.sample or DEFAULT_SAMPLE) if self.metric == SAMPLED_PRECISION else None

    def by_slice_of_gap(self) -> "MetricGate":
        """Returns the plain gate whose slices are those that `gap` compares."""
        return msgspec.structs.replace(self, gap=None, each=self.gap)

    def without_comparison(self) -> "MetricGate":
        """Returns the gate with only its `min` and `max`."""
        return msgspec.structs.replace(self, max_drop=None, min_gain=None)

    @property
    def guards_errors(self) -> bool:
        whole = not (self.each or self.average or self.where or self.gap)
        return self.metric == "errors" and self.max is not None and whole and self.severity == "fail"

    @property
    def counts_warnings(self) -> bool:
        """Says whether this is a gate on the run's warnings, which only the finished run can decide."""
        return self.metric == "warnings"


class OwnMetricGate(Gate, frozen=True, kw_only=True):
    """A gate that holds the number from one of the user's functions to a minimum or a maximum."""

    kind: ClassVar[str] = "own_metric"

    metric: str
    """As module:function."""
    min: Threshold | None = None
    max: Threshold | None = None
    where: dict[str, str] = {}

    @property
    def call(self) -> tuple[str, ...]:
        """The function, then each tag and value that selects its cases. A saved value holds only for the same."""
        return (self.metric, *(word for pair in sorted(self.where.items()) for word in pair))


class CommandGate(Gate, frozen=True, kw_only=True):
    """A gate that passes if a command, such as a linter or a test suite, succeeds."""

    kind: ClassVar[str] = "command"
    needs_cases: ClassVar[bool] = False

    argv: tuple[str, ...]
    runs: int = 1
    min_tests: int = 1
    timeout: float = 3600

    @property
    def writes_junit(self) -> bool:
        return any("{junit}" in word for word in self.argv)


class DeterminismGate(Gate, frozen=True, kw_only=True):
    """A gate that needs the same findings in several runs of the corpus."""

    kind: ClassVar[str] = "determinism"
    asks_again: ClassVar[bool] = True

    runs: int = 2
    ignore_order: bool = False
    tolerance: float = 0
    sample: int | None = None

    @property
    def passes(self) -> list[Purpose]:
        return [SCORED, *repeats(self.runs)]


class InvarianceGate(Gate, frozen=True, kw_only=True):
    """A gate that needs the same answers after changes to the text that should not matter."""

    kind: ClassVar[str] = "invariance"
    asks_again: ClassVar[bool] = True

    under: tuple[str, ...]
    """Each is the name of a built-in change, or module:function."""
    max: Threshold

    @property
    def passes(self) -> list[Purpose]:
        return [SCORED, *map(under, self.under)]


class Scoring(msgspec.Struct, frozen=True):
    """The `scoring` section: which findings count, and how they are matched."""

    match: Literal["label", "span", "overlap", "line", "token"] | None = None
    min_overlap: Fraction | None = None
    labels: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()
    ignore_levels: tuple[str, ...] = ()
    aliases: dict[str, str] = {}
    constraints: dict[str, str] = {}
    top: int | None = None
    scope: str | None = None


class Statistics(msgspec.Struct, frozen=True):
    """The `statistics` section: how intervals are computed, and which ranks are reported."""

    interval: Literal["auto", "bootstrap"] = "auto"
    n_boot: int = 10_000
    seed: int = 42
    ks: tuple[int, ...] | None = None
    prefix_depths: tuple[int, ...] | None = None


class Baseline(msgspec.Struct, frozen=True):
    """The `baseline` section: a git ref or a saved run to compare with."""

    ref: str | None = None
    run: str | None = None


class Spec(msgspec.Struct, frozen=True, kw_only=True):
    """A whole spec, read and validated."""

    source: str
    """The file's name, for messages."""
    text: str
    name: str = ""
    task: TaskName | None = None
    corpus: CorpusSettings
    detector: Stage
    gates: tuple[Gate, ...]
    gates_left_out: tuple[Gate, ...] = ()
    """By --only."""
    validator: Stage | None = None
    setup: tuple[tuple[str, ...], ...] = ()
    scoring: Scoring = Scoring()
    statistics: Statistics = Statistics()
    baseline: Baseline = Baseline()
    known_failures: dict[str, str] = {}
    notes: dict[str, str] = {}
    open_items: tuple[str, ...] = ()
    allow_warnings: tuple[str, ...] = ()
    """The codes of the warnings that count as notes."""
    redact: bool = False
    case_timeout: float | None = None

    def gates_of(self, kind: type[AnyGate]) -> list[AnyGate]:
        """Returns the gates of one kind, in the spec's order."""
        return [gate for gate in self.gates if isinstance(gate, kind)]

    @property
    def metric_gates(self) -> list[MetricGate]:
        return self.gates_of(MetricGate)

    @property
    def command_gates(self) -> list[CommandGate]:
        return self.gates_of(CommandGate)

    def sample_in_run(self, run: int) -> int | None:
        """Returns how many cases that run of the corpus must repeat, or None if a gate asks for all."""
        sizes = [gate.sample for gate in self.gates_of(DeterminismGate) if gate.runs >= run]
        return None if None in sizes else max(filter(None, sizes))

    @property
    def repeats(self) -> int:
        """How many times the corpus is run."""
        return max((gate.runs for gate in self.gates_of(DeterminismGate)), default=1)

    @property
    def changes(self) -> list[str]:
        """The changes of text that the gates ask for, each once."""
        return list(dict.fromkeys(change for gate in self.gates_of(InvarianceGate) for change in gate.under))

    def at(self, line: int) -> str:
        """Returns the place of a line of this spec, for an error."""
        return place_in(self.source, line)


def place_in(source: str, line: int) -> str:
    """Returns "file:line", or the source alone for a spec that has no lines."""
    return source if line == NO_LINE else f"{source}:{line}"


def comparable(settings: msgspec.Struct) -> dict[str, Any]:
    """Returns settings as plain values, without their line or the way a number was written."""

    def bare(value: Any) -> Any:
        if isinstance(value, Threshold):
            return str(value.value)
        if isinstance(value, dict) and any(isinstance(each, Threshold) for each in value.values()):
            return {key: bare(each) for key, each in value.items()}
        if isinstance(value, tuple) and value and isinstance(value[0], CorpusSettings):
            return list(map(comparable, value))
        return str(value) if isinstance(value, Fraction) else msgspec.to_builtins(value)

    return {key: bare(value) for key, value in msgspec.structs.asdict(settings).items() if key != "line"}
