"""Holds everything that gates are judged on."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from numpy.typing import NDArray

from evalgate.model.cases import Cases
from evalgate.model.decisions.known_failures import Kind
from evalgate.model.decisions.reviews import Verdict
from evalgate.model.notices import Notice
from evalgate.model.reported.report import DummyResult
from evalgate.model.run_records import BASELINE_PASS, SCORED_PASS, BaselineRecord, CommandResult
from evalgate.model.settings import DeterminismGate, Gate, Spec
from evalgate.scoring.by_finding.known_failures import Failures, KnownFailures
from evalgate.scoring.by_finding.regressions import Regressions
from evalgate.scoring.repeats import Repeated
from evalgate.scoring.score_table import Table
from evalgate.support.errors import EvalgateError
from evalgate.support.lines import Indices, Lines

if TYPE_CHECKING:
    from evalgate.scoring.by_finding.found import FindingDiff, Found
    from evalgate.scoring.by_finding.review import Review


class Evidence(msgspec.Struct, frozen=True, eq=False, dict=True):
    """The scored answers of a run, its baseline, and the results of its other passes and commands."""

    spec: Spec
    table: Table
    baseline: Table | None = None
    baseline_record: BaselineRecord | None = None
    commands: dict[str, CommandResult] = {}
    repeated: Callable[[DeterminismGate], list[Repeated]] = lambda _: []
    """For each further run of the corpus, the cases that it asked and those that differ from the first."""
    detector_was_replayed: bool = False
    declared_rules: dict[str, list[str]] = {}
    trivial: list[DummyResult] = msgspec.field(default_factory=list)
    passes: Mapping[str, Lines] = {}
    """The final answers of each. A partial pass has them for just the cases that it asked."""
    regressions: Callable[[], dict[Kind, Regressions]] | None = None
    known: KnownFailures | None = None
    failures: Failures | None = None
    """None where the table has no answers behind it."""
    baseline_failures: Failures | None = None
    supposed_threshold: float | None = None
    """Where `table` is what another threshold would have given."""
    warnings: Callable[[], list[Notice]] = list
    """Returns the run's warnings, those in `allow_warnings` included."""
    compared: NDArray[np.bool_] | None = None
    """Which cases are compared with the baseline, where that is not all of them."""
    baseline_errors: Indices = msgspec.field(default_factory=lambda: np.empty(0, np.int64))
    """The cases on which the baseline errored. `baseline` has them right, and `passes` has its real answers."""
    verdicts: Mapping[str, Verdict] = {}
    """The reviewers' verdicts, by the identity of their finding."""

    @cached_property
    def found(self) -> "Found | None":
        """The run's findings, or None where the table has no answers behind it."""
        if self.failures is None or SCORED_PASS not in self.passes:
            return None
        from evalgate.scoring.by_finding.found import found_in

        return found_in(self.table.cases, self.passes[SCORED_PASS], self.table.task.matcher, self.supposed_threshold)

    @cached_property
    def finding_diff(self) -> "FindingDiff | None":
        """The findings against the baseline's real answers, or None without a baseline or answers."""
        if self.baseline is None or BASELINE_PASS not in self.passes or self.found is None:
            return None
        from evalgate.scoring.by_finding.found import diff_of, found_in

        before = found_in(self.table.cases, self.passes[BASELINE_PASS], self.table.task.matcher)
        return diff_of(before, self.found, self.compared)

    @cached_property
    def review(self) -> "Review | None":
        """The findings on unlabelled cases with their verdicts, or None where the table has no answers behind it."""
        if self.found is None:
            return None
        from evalgate.scoring.by_finding.review import Review

        return Review(self.found, self.finding_diff, self.verdicts, self.spec.statistics.seed)

    def cannot_answer(self, gate: Gate, reason: str, *, fix: str = "") -> EvalgateError:
        """Returns the error for a gate that this run has too little data to judge."""
        cause = f"gate '{gate.name}': {reason}"
        return EvalgateError(cause, code="gate-cannot-be-judged", place=self.spec.at(gate.line), fix=fix)


def compared_cases(record: BaselineRecord | None, cases: Cases) -> NDArray[np.bool_] | None:
    """Returns which cases are compared with the baseline, or None if all are."""
    if not record or not record.added_cases:
        return None
    is_compared = np.ones(len(cases), bool)
    is_compared[record.added_cases] = False
    return is_compared
