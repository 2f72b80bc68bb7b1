"""What part of a gate can be judged for good while passes, commands or the baseline are still to run."""

from collections.abc import Container

from msgspec.structs import replace

from evalgate.metrics.registry import metric_named
from evalgate.model.saved import SCORED_PASS
from evalgate.model.settings import CommandGate, DeterminismGate, Gate, InvarianceGate, MetricGate
from evalgate.model.text_changes import pass_under


def settled_part(gate: Gate, passes: Container[str], commands: Container[str]) -> Gate | None:
    """If it fails, so will the whole gate."""
    if isinstance(gate, CommandGate):
        return gate if gate.name in commands else None
    if isinstance(gate, DeterminismGate):
        runs = sum(str(run) in passes for run in range(1, gate.runs + 1))
        return replace(gate, runs=runs) if runs > 1 else None
    if isinstance(gate, InvarianceGate):
        return gate if all(pass_under(change) in passes for change in gate.under) else None
    assert isinstance(gate, MetricGate)
    has_own_limit = (gate.min or gate.max) and not metric_named(gate.metric).needs_baseline
    return replace(gate, max_drop=None) if has_own_limit and SCORED_PASS in passes else None
