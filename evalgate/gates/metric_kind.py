"""The `GateKind` of gates on a metric: which judge takes one, when it is settled, and what loosens it."""

from collections.abc import Sequence

from evalgate.gates.kind import Finished, GateKind
from evalgate.gates.metric import judge_metric
from evalgate.gates.scope import LABEL
from evalgate.metrics.registry import metric_named
from evalgate.model.reported.report import GateResult
from evalgate.model.settings import MetricGate
from evalgate.scoring.evidence import Evidence


def _judge(gate: MetricGate, evidence: Evidence) -> GateResult:
    if gate.at:
        from evalgate.gates.at_threshold import judge_at

        return judge_at(gate, evidence)
    if gate.gap:
        from evalgate.gates.gap import judge_gap

        return judge_gap(gate, evidence)
    if not gate.compares_with_baseline:
        return judge_metric(gate, evidence)
    from evalgate.gates.corpus_shrink import judge_corpus_drop

    return judge_corpus_drop(gate, evidence) or judge_metric(gate, evidence)


def _settled_part(gate: MetricGate, finished: Finished) -> MetricGate | None:
    if gate.counts_warnings or metric_named(gate.metric).needs_baseline or not (gate.min or gate.max):
        return None
    return gate.without_comparison() if finished.has_passes_of(gate) else None


def _is_upheld(old: MetricGate, later: Sequence[MetricGate]) -> bool:
    """Says whether each limit of the gate is still held, by one later gate or by several."""
    alike = [new for new in later if _figure_of(new) == _figure_of(old)]
    alike = [new for new in alike if (new.sample_size or 0) >= (old.sample_size or 0)]
    limits = [limit for limit in ("min", "max", "least_gain") if getattr(old, limit) is not None]
    return all(any(_holds_limit(new, old, limit) for new in alike) for limit in limits)


def _figure_of(gate: MetricGate) -> tuple[object, ...]:
    """Returns what decides which figure a gate judges."""
    at = {name: limit.value for name, limit in gate.at.items()}
    return gate.metric, gate.where, at, gate.prevalence and gate.prevalence.value, gate.gap


def _holds_limit(new: MetricGate, old: MetricGate, limit: str) -> bool:
    now, then = getattr(new, limit), getattr(old, limit)
    if now is None:
        return False
    if limit != "least_gain":
        now, then = now.value, then.value
    is_as_sure = not old.confidence or (new.confidence is not None and new.confidence.value >= old.confidence.value)
    return (now <= then if limit == "max" else now >= then) and is_as_sure and _covers(new, old, limit)


def _covers(new: MetricGate, old: MetricGate, limit: str) -> bool:
    """Says whether a limit on the new gate's slices implies that limit on the old gate's.

    What holds in each stratum holds for their mean, and for the whole if that is a weighted mean of them.
    """
    if (new.each, new.average) == (old.each, old.average):
        return True
    if old.is_derived or old.each or new.average or not new.each or limit == "least_gain":
        return False
    metric = metric_named(old.metric)
    if old.average:
        return old.average == new.each
    if metric.is_count:
        return limit == "min" and new.each != LABEL
    return metric.pools_labels if new.each == LABEL else metric.parts is not None


KIND = GateKind(_judge, _settled_part, _is_upheld)
