"""The record that describes a kind of gate, and the result that every kind gives."""

from collections.abc import Callable, Container, Sequence
from typing import Generic

import msgspec
from msgspec.structs import replace

from evalgate.model.cases import Cases
from evalgate.model.reported.report import MOST_GATE_CASES, GateResult, Repeat, Status
from evalgate.model.settings import AnyGate, Gate, MetricGate, OwnMetricGate
from evalgate.scoring.evidence import Evidence
from evalgate.support.lines import Indices


class Finished(msgspec.Struct, frozen=True, eq=False):
    """The names of the passes and command gates that have finished so far."""

    passes: Container[str]
    commands: Container[str]

    def has_passes_of(self, gate: Gate) -> bool:
        return all(each.name in self.passes for each in gate.passes)


class GateKind(msgspec.Struct, Generic[AnyGate], frozen=True, eq=False):
    """How one kind of gate is judged. Its settings class, in `model/settings.py`, says which passes it needs."""

    judge: Callable[[AnyGate, Evidence], GateResult]
    settled_part: Callable[[AnyGate, Finished], AnyGate | None]
    """Returns the part of the gate that can already be judged for good. If that fails, so will the whole gate."""
    is_upheld: Callable[[AnyGate, Sequence[AnyGate]], bool]
    """Says whether later gates of this kind ask at least as much as an earlier one."""
    repeats: Callable[[AnyGate, Evidence], list[Repeat]] = lambda gate, evidence: []
    """Returns a row for each run, where the gate asks for several."""


def verdict_of(gate: Gate, passed: bool, value: float | None, detail: str, output: str | None = None) -> GateResult:
    """Returns a gate's result. One that did not pass has its severity as its status."""
    status: Status = "pass" if passed else gate.severity
    return GateResult(
        name=gate.name,
        status=status,
        value=value,
        detail=detail,
        requirement=gate.requirement,
        line=max(gate.line, 1),  # Annotations need a line, even for a spec that has none.
        output=output,
    )


def metric_result(gate: MetricGate | OwnMetricGate, passed: bool, value: float | None, detail: str) -> GateResult:
    """Returns the result of a gate on a metric, which also names the metric and its limits."""
    return replace(
        verdict_of(gate, passed, value, detail),
        metric=gate.metric,
        min=float(gate.min.value) if gate.min else None,
        max=float(gate.max.value) if gate.max else None,
        each=gate.each if isinstance(gate, MetricGate) else None,
        is_derived=gate.is_derived if isinstance(gate, MetricGate) else True,
    )


def with_cases(result: GateResult, cases: Cases, against: Indices) -> GateResult:
    """Returns the result with the first of the cases that count against it. Reserved cases are only counted."""
    return replace(result, cases=cases.names(against[:MOST_GATE_CASES]), case_count=len(against))
