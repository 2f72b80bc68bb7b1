"""Gates on a metric: over the whole corpus, one stratum, or each stratum or label."""

from collections.abc import Iterator
from fractions import Fraction

import msgspec
import numpy as np

from evalgate.gates.evidence import Evidence, verdict_of
from evalgate.gates.thresholds import Judgement, Measured
from evalgate.model import metrics
from evalgate.model.report import GateResult
from evalgate.model.settings import MetricGate
from evalgate.scoring.paired import Pair
from evalgate.scoring.sample import CaseSample
from evalgate.support.errors import some
from evalgate.support.lines import Indices

_SHOWN_STRATA = 5


def needs_baseline(gate: MetricGate) -> bool:
    return gate.max_drop is not None or metrics.kind_of(gate.metric).family == "change"


def judge_metric(gate: MetricGate, evidence: Evidence, *, in_full: bool = True) -> GateResult:
    """Without `in_full`, only the status is worked out."""
    if needs_baseline(gate) and evidence.baseline is None:
        return _without_baseline(gate, evidence)
    judgements = dict(_judgements(gate, evidence))
    unjudged = [name for name, each in judgements.items() if gate.each and each.has_nothing_to_measure]
    ranked = sorted(judgements.keys() - set(unjudged), key=lambda name: (judgements[name].margin, name))
    if not ranked:
        return verdict_of(gate, False, None, f"nothing to measure for any {gate.each}, so it cannot pass")
    failed = [name for name in ranked if not judgements[name].passed]
    weakest = judgements[ranked[0]]
    value = weakest.now.value
    is_count = weakest.kind.family in ("count", "change")
    result = verdict_of(gate, not failed, None if value is None else int(value) if is_count else float(value), "")
    if not in_full:
        return result
    detail = "; ".join(
        f"{name and name + ': '}{judgements[name].text}" for name in failed[:_SHOWN_STRATA] or ranked[:1]
    )
    if len(failed) > _SHOWN_STRATA:
        detail += f"; also failing: {some(failed[_SHOWN_STRATA:], 20)}"
    if gate.each:
        detail = (
            f"fails in {len(failed)} of {len(ranked)}. {detail}"
            if failed
            else f"holds in {len(ranked)} of {len(ranked)}. Weakest is {detail}"
        )
        detail += f". Nothing to measure in {some(unjudged, 20)}" if unjudged else ""
    estimate, statistics = weakest.now.estimate, evidence.spec.statistics
    method = "auto" if gate.confidence else statistics.interval
    low, high = estimate.bounds(statistics, method=method) if estimate and value is not None else (None, None)
    return msgspec.structs.replace(
        result,
        detail=detail,
        metric=gate.metric,
        min=float(gate.min.value) if gate.min else None,
        max=float(gate.max.value) if gate.max else None,
        ci_low=low,
        ci_high=high,
        note=None if failed else next(filter(None, (judgements[name].caution(name) for name in ranked)), None),
    )


def _without_baseline(gate: MetricGate, evidence: Evidence) -> GateResult:
    record = evidence.baseline_record
    if not record:
        raise evidence.cannot_answer(
            gate, "it needs a baseline, and this run has none. Run again with --baseline-ref or --baseline."
        )
    detail = f"not compared: {record.name} has no spec yet"
    if gate.max_drop and (gate.min or gate.max):
        absolute = judge_metric(msgspec.structs.replace(gate, max_drop=None), evidence)
        status = "warn" if absolute.status == "pass" else absolute.status
        return msgspec.structs.replace(absolute, status=status, detail=f"{absolute.detail}; {detail}")
    return verdict_of(msgspec.structs.replace(gate, severity="warn"), False, None, detail)


def _judgements(gate: MetricGate, evidence: Evidence) -> Iterator[tuple[str, Judgement]]:
    cases, statistics = evidence.table.cases, evidence.spec.statistics
    scope = cases.where(gate.where) if gate.where else cases.everything()
    title = [f"{tag}={value}" for tag, value in gate.where.items()]
    baseline = evidence.baseline if gate.max_drop else None
    if gate.each == "label":
        now, before = CaseSample(evidence.table, scope), CaseSample(baseline, scope) if baseline else None
        for label in dict.fromkeys([*now.labels, *(before.labels if before else ())]):
            earlier = Measured.of(before.of_label(label), gate.metric) if before else None
            yield (
                ", ".join([*title, label]),
                Judgement(gate, statistics, Measured.of(now.of_label(label), gate.metric), earlier),
            )
        return
    groups = {", ".join(title): scope}
    if gate.each:
        in_scope = np.zeros(len(cases), bool)
        in_scope[scope] = True
        strata = {value: members[in_scope[members]] for value, members in cases.strata(gate.each).items()}
        groups = {
            ", ".join([*title, f"{gate.each}={value}"]): members for value, members in strata.items() if len(members)
        }
    for name, members in groups.items():
        earlier = Measured.of(CaseSample(baseline, members), gate.metric) if baseline else None
        yield name, Judgement(gate, statistics, _measure(gate, evidence, members), earlier)


def _measure(gate: MetricGate, evidence: Evidence, members: Indices) -> Measured:
    if metrics.kind_of(gate.metric).family != "change":
        return Measured.of(CaseSample(evidence.table, members), gate.metric)
    assert evidence.baseline and evidence.baseline_record
    if gate.metric == "broken_cases":
        broken = Pair(evidence.baseline, evidence.table, members).broken
        count, names = len(broken), evidence.table.cases.names(broken)
    else:
        edits = getattr(evidence.baseline_record, gate.metric)
        if edits is None:
            raise evidence.cannot_answer(
                gate, "it needs a git baseline whose corpus can be read. Run again with --baseline-ref."
            )
        count, names = len(edits), list(filter(None, edits))
    return Measured(Fraction(count), aside=f" ({some(names, 10)})" if names else "")
