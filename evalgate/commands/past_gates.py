"""Reads from a saved run how each gate fared, on what scale, and which way is better."""

from functools import cache
from typing import Any

import msgspec

from evalgate.metrics.registry import metric_named
from evalgate.model.reported.history import PastGate
from evalgate.model.settings import CommandGate, DeterminismGate, Gate, InvarianceGate, MetricGate, OwnMetricGate
from evalgate.spec.load import parse_spec
from evalgate.store.saved_run import SavedRun


def past_gates(saved: SavedRun, report: dict[str, Any]) -> dict[str, PastGate]:
    """Returns the results in a run's saved report. The spec says what a gate measures where the report does not."""
    gates = _gates_of(saved.spec_text, saved.manifest.spec_name)
    return {
        result["name"]: msgspec.convert(result | _traits(gates.get(result["name"]), result), PastGate)
        for result in report["gates"]
    }


@cache
def _gates_of(text: str, name: str) -> dict[str, Gate]:
    return {gate.name: gate for gate in parse_spec(text, name, is_new=False).gates}


def _traits(gate: Gate | None, result: dict[str, Any]) -> dict[str, Any]:
    if isinstance(gate, InvarianceGate):
        return {"scale": "rate", "higher_is_worse": True}
    if isinstance(gate, DeterminismGate):
        return {"scale": "count", "higher_is_worse": True}
    if isinstance(gate, CommandGate):
        return {"scale": "count"}
    if isinstance(gate, OwnMetricGate):
        return {"higher_is_worse": _by_threshold(gate)}
    if not isinstance(gate, MetricGate):
        has_scale = result["metric"] and not result.get("is_derived")
        return {"scale": metric_named(result["metric"]).scale.name} if has_scale else {}
    metric = metric_named(gate.metric)
    # A figure of the corpus or the run, such as its size, is better on the side that its gate asks for.
    asked = None if metric.judges_answers else _by_threshold(gate)
    higher_is_worse = bool(gate.gap) or (metric.higher_is_worse if asked is None else asked)
    return {"scale": metric.scale.name, "higher_is_worse": higher_is_worse}


def _by_threshold(gate: MetricGate | OwnMetricGate) -> bool | None:
    """Says whether higher is worse, for a gate with only one of `min` and `max`."""
    return None if (gate.min is None) == (gate.max is None) else gate.max is not None
