"""Every metric that applies, with its interval, for the whole corpus and each stratum."""

from collections.abc import Hashable
from fractions import Fraction
from typing import Literal

from evalgate.model import metrics
from evalgate.model.cases import Cases
from evalgate.model.figures import percent
from evalgate.model.report import Count, Metrics, Rate
from evalgate.model.settings import Spec
from evalgate.scoring.estimates import Estimate
from evalgate.scoring.matching import Matcher
from evalgate.scoring.outcomes import CaseScorer, Ranking
from evalgate.scoring.sample import RATES, CaseSample
from evalgate.scoring.table import Scores
from evalgate.support.lines import Indices

DEFAULT_KS = (1, 5, 10, 50)
DEFAULT_DEPTHS = (1, 2, 3)
MOST_TAG_VALUES = 50
_COUNTS = [name for name, kind in metrics.KINDS.items() if kind.family == "count"]
_WITHOUT_LABELS = ("completion_rate", "errors", "valid_", "corpus_size")


def ranked_names(spec: Spec, cases: Cases) -> list[str]:
    gated = [gate.metric for gate in spec.metric_gates if metrics.parse_ranked(gate.metric)]
    statistics = spec.statistics
    if not (gated or statistics.ks or statistics.prefix_depths):
        return []
    ks = sorted(set(statistics.ks or DEFAULT_KS))
    depths = sorted(set(statistics.prefix_depths or DEFAULT_DEPTHS)) if cases.vocabulary.has_steps else []
    plain = [
        "valid_rate",
        "valid_mrr",
        "mrr",
        *(f"top_{k}" for k in ks),
        *(f"prefix_{d}_top_{k}" for d in depths for k in ks),
    ]
    constrained = [f"{name}@{constraint}" for constraint in spec.scoring.constraints for name in plain]
    return list(dict.fromkeys([*plain, *constrained, *gated]))


def scorer_for(spec: Spec, cases: Cases) -> CaseScorer:
    ranked = [parsed for name in ranked_names(spec, cases) if (parsed := metrics.parse_ranked(name))]
    depths = tuple(sorted({parsed.depth for parsed in ranked if parsed.depth}))
    reads_sarif = any(member.output == "sarif" for member in spec.detector.members)
    matcher = Matcher(spec.scoring, cases.vocabulary, reads_sarif=reads_sarif)
    families = {metrics.kind_of(gate.metric).family for gate in spec.metric_gates if gate.metric != "completion_rate"}
    ranking = Ranking(tuple(spec.scoring.constraints), depths) if ranked else None
    return CaseScorer(matcher, ranking, by_rank="ranked" in families and "rate" not in families)


def metric_names(spec: Spec, scores: Scores) -> list[str]:
    of_scores = ["roc_auc", "average_precision"] if scores.has_scores else []
    names = [*RATES, *ranked_names(spec, scores.cases), *of_scores, *_COUNTS]
    has_labels = any(outcome.labelled for outcome in scores.outcomes)
    return names if has_labels else [name for name in names if name.startswith(_WITHOUT_LABELS)]


def reported_strata(spec: Spec, cases: Cases) -> dict[str, Indices]:
    named = {tag for gate in spec.metric_gates for tag in (gate.each, *gate.where)}
    strata: dict[str, Indices] = {}
    for tag, values in cases.tag_values.items():
        if tag in named or len(values) <= MOST_TAG_VALUES:
            members = cases.strata(tag)
            if tag in named or tag == "depth" or len(members) > 1:
                strata |= {f"{tag}={value}": indices for value, indices in members.items()}
    return strata


def rate_marks(spec: Spec) -> list[Fraction]:
    """The thresholds that no rate may be rounded onto. One figure often stands under several names."""
    gates = [gate for gate in spec.metric_gates if metrics.kind_of(gate.metric).is_proportion]
    return [mark.value for gate in gates for mark in (gate.min, gate.max) if mark]


def summarize(spec: Spec, samples: list[CaseSample], names: list[str], workers: int = 1) -> list[Metrics]:
    marks = rate_marks(spec)
    intervals: dict[Hashable, tuple[float, float]] = {}

    def rate(estimate: Estimate) -> Rate:
        if estimate.value is None:
            return Rate(None, 0, None, None, "LOW_N", percent(None), estimate.fraction)
        identity = estimate.identity
        if identity not in intervals:
            intervals[identity] = estimate.bounds(spec.statistics, method=spec.statistics.interval)
        value, text = float(estimate.value), percent(estimate.value, marks)
        return Rate(value, estimate.count, *intervals[identity], _reliability(estimate), text, estimate.fraction)

    def measure(task: tuple[CaseSample, str]) -> Rate | Count:
        sample, name = task
        if metrics.kind_of(name).is_proportion:
            return rate(sample.estimate(name))
        return Count(int(sample.amount(name) or 0))

    tasks = [(sample, name) for sample in samples for name in names]
    if workers > 1:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(workers) as threads:
            measured = iter(list(threads.map(measure, tasks)))
    else:
        measured = map(measure, tasks)
    return [{name: next(measured) for name in names} for _ in samples]


def _reliability(estimate: Estimate) -> Literal["LOW_N", "EXTREME_P"] | None:
    if estimate.count < 30:
        return "LOW_N"
    value = estimate.value or 0
    return "EXTREME_P" if min(value, 1 - value) * estimate.count < 5 else None
