"""Decides which task a spec has, which metrics apply to it, and how a gate's `average` combines their values."""

from fractions import Fraction

from evalgate.detectors.registry import KINDS
from evalgate.metrics.classification import over_labels
from evalgate.metrics.metric import Measured, Metric, Need, Subject
from evalgate.metrics.registry import METRICS, metric_named
from evalgate.model.cases import Cases
from evalgate.model.settings import SAMPLED_PRECISION, Spec
from evalgate.model.tasks import traits_of
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.intervals.linear import mean_of_strata
from evalgate.scoring.intervals.means import mean_of_ratios
from evalgate.scoring.matching import Matcher
from evalgate.scoring.outcomes import RankLayout
from evalgate.scoring.sample import CaseSample
from evalgate.scoring.scopes import scopes_of
from evalgate.scoring.score_table import Scores
from evalgate.scoring.task_kinds import TASKS, Ranking
from evalgate.scoring.tasks import Task
from evalgate.support.errors import EvalgateError, join_first, plural

DEFAULT_KS = (1, 5, 10, 50)
DEFAULT_DEPTHS = (1, 2, 3)
KNOWN_FROM_THE_CORPUS = frozenset(
    {Need.NAMED_LABELS, Need.CLASSES, Need.LABEL_SETS, Need.STEPS, Need.SPANS, Need.SCOPE}
)


def gated_metrics(spec: Spec) -> list[Metric]:
    """Returns the metric of each of the spec's metric gates."""
    return [metric_named(gate.metric) for gate in spec.metric_gates]


def needs_texts(spec: Spec, cases: Cases) -> bool:
    """Says whether a gate's figure depends on where the white space of the inputs is."""
    return cases.has_tokens or _gates_coverage(spec)


def _gates_coverage(spec: Spec) -> bool:
    return any(Need.SPANS in metric.needs for metric in gated_metrics(spec))


def _gates_accuracy(spec: Spec) -> bool:
    gates = (gate for gate in spec.metric_gates if gate.metric == "accuracy")
    return any("label" not in (gate.each, gate.average, *gate.where) for gate in gates)


def task_for(spec: Spec, cases: Cases) -> Task:
    """Returns the task that the spec declares or its gates imply, set up for these cases."""
    kind = TASKS[spec.task] if spec.task else _implied_task(spec)
    ranked = [metric.ranked for metric in _ranked_metrics(spec, cases) if metric.ranked]
    depths = tuple(sorted({each.depth for each in ranked if each.depth}))
    matcher = Matcher(
        spec.scoring,
        cases.vocabulary,
        reads_sarif=any(KINDS[member.kind].reads_sarif(member) for member in spec.detector.members),
        top=1 if kind.traits.has_one_class else spec.scoring.top,
    )
    layout = RankLayout(tuple(spec.scoring.constraints), depths) if ranked else None
    has_classes = kind.traits.has_one_class or (not spec.task and cases.has_classes)
    scopes = scopes_of(cases, spec.scoring.scope) if spec.scoring.scope else None
    if scopes and kind.traits.has_label_sets:
        raise EvalgateError(
            "scoring.scope does not work with 'task: multilabel'.",
            code="scope-of-label-sets",
            fix="Remove it, and leave a label blank in the cases that cannot judge it.",
        )
    task = kind(
        matcher,
        layout,
        has_classes,
        scopes,
        is_declared=bool(spec.task),
        gates_coverage=_gates_coverage(spec),
        gates_accuracy=_gates_accuracy(spec),
    )
    return task.for_cases(cases)


def _implied_task(spec: Spec) -> type[Task]:
    subjects = {each.subject for each in gated_metrics(spec) if each.scale.has_interval and (each.needs or each.ranked)}
    return Ranking if Subject.RANKING in subjects and Subject.ANSWERS not in subjects else Task


def _ranked_metrics(spec: Spec, cases: Cases) -> list[Metric]:
    gated, statistics = [metric.name for metric in gated_metrics(spec) if metric.ranked], spec.statistics
    if not (gated or statistics.ks or statistics.prefix_depths or traits_of(spec.task).is_ranked):
        return []
    ks = sorted(set(statistics.ks or DEFAULT_KS))
    depths = sorted(set(statistics.prefix_depths or DEFAULT_DEPTHS)) if cases.vocabulary.has_steps else []
    plain = ["valid_rate", "valid_mrr", "mrr", *(f"top_{k}" for k in ks)]
    plain += [f"prefix_{depth}_top_{k}" for depth in depths for k in ks]
    constrained = [f"{name}@{constraint}" for constraint in spec.scoring.constraints for name in plain]
    return list(map(metric_named, dict.fromkeys([*plain, *constrained, *gated])))


def met_by_corpus(task: Task, cases: Cases) -> set[Need]:
    """Returns the needs of metrics that the corpus and the spec meet, before any answer is known."""
    vocabulary = cases.vocabulary
    met = {
        Need.NAMED_LABELS: bool(vocabulary.labels or task.labels),
        Need.CLASSES: task.has_classes or (vocabulary.is_yes_no and not task.labels),
        Need.LABEL_SETS: task.traits.has_label_sets,
        Need.SPANS: vocabulary.has_spans and cases.has_texts,
        Need.SCOPE: task.scopes is not None,
        Need.STEPS: vocabulary.has_steps,
    }
    return {need for need, is_met in met.items() if is_met}


def reported_metrics(spec: Spec, scores: Scores) -> list[Metric]:
    """Returns the metrics of one pass that the JSON lists.

    Times are under `runtime`, and changes need a second pass.
    """
    gated, met = gated_metrics(spec), met_by_corpus(scores.task, scores.cases)
    if scores.columns.labelled.any():
        met.add(Need.LABELLED)
    if scores.has_scores:
        met.add(Need.SCORES)
    # In a ranking, labels are the names of answers, and a mean over them says nothing.
    telling = met - {Need.NAMED_LABELS, Need.CLASSES} if scores.task.traits.is_ranked else met
    usual = [
        metric
        for metric in METRICS.values()
        if metric.shown_by_default or metric in gated or metric.name in scores.task.key_metrics
    ]
    candidates = dict.fromkeys([*usual, *_ranked_metrics(spec, scores.cases), *gated])

    def applies(metric: Metric) -> bool:
        if metric.name == SAMPLED_PRECISION:
            # Only a gate on the whole corpus has its sample reviewed.
            return any(gate.sample_size and not (gate.each or gate.where) for gate in spec.metric_gates)
        return (met if metric in gated else telling).issuperset(metric.needs)

    listed = [metric for metric in candidates if applies(metric) and not metric.is_latency]
    return sorted(listed, key=lambda metric: (not metric.scale.has_interval, metric.subject is Subject.SCORES))


def _described(mean: Measured, over: str, count: int, empty: list[str]) -> Measured:
    aside = (
        f" (the mean of {plural(count, 'label')}"
        if over == "label"
        else f" (the mean of {plural(count, 'slice')} by {over}"
    )
    if empty:
        aside += f"; nothing to measure in {join_first(empty)}"
    return mean._replace(aside=aside + ")")


def _lost_in(names: list[str]) -> Measured:
    return Measured(None, aside=f" in {join_first(names)}", is_lost_to_errors=True)


def average_of(by_name: dict[str, Measured], over: str) -> Measured:
    """Returns the plain mean over the slices or labels that have something to measure."""
    if lost := [name for name, each in by_name.items() if each.is_lost_to_errors]:
        return _lost_in(lost)
    defined = [each for each in by_name.values() if each.value is not None]
    if not defined:
        return Measured(None)
    if estimates := [each.estimate for each in defined if each.estimate]:
        mean = Measured.estimated(mean_of_strata(estimates))
    else:
        mean = Measured(sum((each.value or Fraction(0) for each in defined), Fraction(0)) / len(defined))
    return _described(mean, over, len(defined), [name for name, each in by_name.items() if each.value is None])


def average_over_labels(metric: Metric, sample: CaseSample, evidence: Evidence) -> Measured:
    """Returns the plain mean of a metric over the labels that have something to measure."""
    labels = sample.by_label
    if not metric.parts:
        return average_of(
            {name: metric.measure(sample.of_label(name), evidence) for name in labels.label_counts}, "label"
        )
    # Labels share their cases, so they are no independent strata.
    grouped, occurs = over_labels(metric, sample)
    is_defined = grouped.totals()[1] > 0
    empty = [name for name, is_empty in zip(labels.names, occurs & ~is_defined, strict=True) if is_empty]
    if lost := [name for name in empty if metric.measure_for_gate(sample.of_label(name), evidence).is_lost_to_errors]:
        return _lost_in(lost)
    mean = Measured.estimated(mean_of_ratios(grouped, occurs & is_defined))
    return _described(mean, "label", int((occurs & is_defined).sum()), empty)
