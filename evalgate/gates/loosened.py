"""Which of an earlier spec's demands a later one has dropped or eased."""

import math
from collections.abc import Iterator, Sequence

from evalgate.gates.metric import LABEL
from evalgate.metrics.registry import metric_named
from evalgate.model.figures import COUNT
from evalgate.model.settings import CommandGate, DeterminismGate, Gate, InvarianceGate, MetricGate, Spec, comparable


def edited_gates(earlier: Spec, now: Spec) -> list[str]:
    gates = {gate.name: comparable(gate) for gate in now.gates}
    return [gate.name for gate in earlier.gates if gates.get(gate.name) != comparable(gate)] + list(
        _rules(earlier, now)
    )


def loosened_gates(earlier: Spec, now: Spec, *, classes_changed: bool) -> list[str]:
    """A gate stands if today's gates, under whatever names, ask at least as much."""
    loosened = [gate.name for gate in earlier.gates if not _stands(gate, now.gates)]
    has_baseline = [bool(spec.baseline.ref or spec.baseline.run) for spec in (earlier, now)]
    others = {"classes": classes_changed, "baseline": has_baseline == [True, False]}
    return [*loosened, *_rules(earlier, now), *(name for name, applies in others.items() if applies)]


def _rules(earlier: Spec, now: Spec) -> Iterator[str]:
    if earlier.task != now.task:
        yield "task"
    if (now.case_timeout or math.inf) > (earlier.case_timeout or math.inf):
        yield "case_timeout"
    yield from (f"allow_warnings.{code}" for code in now.allow_warnings if code not in earlier.allow_warnings)
    before, after = comparable(earlier.scoring), comparable(now.scoring)
    yield from (f"scoring.{key}" for key in before if before[key] != after[key])


def _stands(old: Gate, gates: Sequence[Gate]) -> bool:
    as_severe = [new for new in gates if type(new) is type(old) and new.severity in ("fail", old.severity)]
    if not isinstance(old, MetricGate):
        return any(_asks_as_much(new, old) for new in as_severe)
    alike = [
        new for new in as_severe if isinstance(new, MetricGate) and (new.metric, new.where) == (old.metric, old.where)
    ]
    limits = [limit for limit in ("min", "max", "max_drop") if getattr(old, limit)]
    return all(any(_holds_limit(new, old, limit) for new in alike) for limit in limits)


def _asks_as_much(new: Gate, old: Gate) -> bool:
    if isinstance(new, CommandGate) and isinstance(old, CommandGate):
        is_as_strict = new.runs >= old.runs and new.min_tests >= old.min_tests and new.timeout <= old.timeout
        return new.argv == old.argv and is_as_strict
    if isinstance(new, DeterminismGate) and isinstance(old, DeterminismGate):
        repeats_as_much = new.runs >= old.runs and (new.sample or math.inf) >= (old.sample or math.inf)
        return repeats_as_much and new.ignore_order <= old.ignore_order and new.tolerance <= old.tolerance
    assert isinstance(new, InvarianceGate) and isinstance(old, InvarianceGate)
    return set(new.under) >= set(old.under) and new.max.value <= old.max.value


def _holds_limit(new: MetricGate, old: MetricGate, limit: str) -> bool:
    if not getattr(new, limit):
        return False
    now, then = getattr(new, limit).value, getattr(old, limit).value
    is_as_sure = not old.confidence or (new.confidence is not None and new.confidence.value >= old.confidence.value)
    return (now >= then if limit == "min" else now <= then) and is_as_sure and _covers(new, old, limit)


def _covers(new: MetricGate, old: MetricGate, limit: str) -> bool:
    """What holds in each stratum holds for their mean, and for the whole if that is a weighted mean of them."""
    if (new.each, new.average) == (old.each, old.average):
        return True
    if old.each or new.average or not new.each or limit == "max_drop":
        return False
    metric = metric_named(old.metric)
    if old.average or metric.scale is COUNT:
        return old.average == new.each or (not old.average and limit == "min" and new.each != LABEL)
    return metric.unit == "findings" if new.each == LABEL else metric.parts is not None
