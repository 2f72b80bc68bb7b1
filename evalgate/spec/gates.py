"""Reads the `gates` section."""

from collections.abc import Callable, Collection
from fractions import Fraction

from evalgate.detectors.python.kind import names_function
from evalgate.metrics.metric import Metric, Need, Subject
from evalgate.metrics.registry import EXAMPLES, UnknownMetric, metric_named, why_not_by_label
from evalgate.model.reported.figures import RATE, SIGNED_RATE, Scale
from evalgate.model.settings import (
    SAMPLED_PRECISION,
    CommandGate,
    DeterminismGate,
    Gate,
    InvarianceGate,
    MetricGate,
    OwnMetricGate,
    Threshold,
)
from evalgate.spec.section import SpecSection
from evalgate.support.errors import EvalgateError, suggest

_COMMON = {"severity", "requirement"}
_TEXTS = ("requirement", "each", "average", "where", "gap")
_METRIC_KEYS = {"metric", "min", "max", "max_drop", "min_gain", "confidence", "each", "average", "where", *_COMMON}
# A baseline's findings have no sample to compare with.
_SAMPLE_KEYS = (_METRIC_KEYS | {"sample"}) - {"max_drop", "min_gain", "average"}
_OWN_METRIC_KEYS = {"metric", "min", "max", "where", *_COMMON}
_ANY_NUMBER = Scale("number", lowest=-1)
_COMMAND_KEYS = {"command", "runs", "min_tests", "timeout", *_COMMON}
_DETERMINISM_KEYS = {"metric", "runs", "ignore_order", "tolerance", "sample", *_COMMON}
_INVARIANCE_KEYS = {"metric", "under", "max", *_COMMON}
# The keys that derive another figure from a metric, and what a gate may have beside each.
_GOES_WITH = {
    "at": {"min", "max", "each", "where"},
    "prevalence": {"min", "max", "each", "where", "confidence"},
    "gap": {"max", "where"},
}
_ON_A_CURVE = ("precision", "recall", "false_positive_rate")


def read_gates(section: SpecSection, constraints: Collection[str]) -> tuple[Gate, ...]:
    """Returns the spec's gates, with `errors: {max: 0}` added unless a gate already fails the run for errors."""
    gates = [_gate(name, section.child(name, f"gate '{name}'"), constraints) for name in section.values]
    if not any(gate.guards_errors for gate in gates):
        name = "errors"
        while name in section:
            name += " (default)"
        gates.append(MetricGate(name=name, line=section.line, metric="errors", max=Threshold(Fraction(0), "0")))
    return tuple(gates)


def _gate(name: str, section: SpecSection, constraints: Collection[str]) -> Gate:
    if "command" in section:
        return _command(name, section)
    metric = section.values.get("metric", name)
    if metric in _NAMED_KINDS:
        return _NAMED_KINDS[metric](name, section)
    if "metric" in section and names_function(metric):
        return _own_metric(name, section)
    return _metric_gate(name, section, metric, constraints)


def _own_metric(name: str, section: SpecSection) -> OwnMetricGate:
    section.allow_only(_OWN_METRIC_KEYS, "a metric of your own")
    least, most = _any_amount("min", section), _any_amount("max", section)
    if not (least or most):
        section.lint(None, "it has no threshold.", fix="Add 'min' or 'max'.", code="invalid-threshold")
    if least and most and least.value > most.value:
        section.lint("min", "'min' is above 'max', so nothing can pass.", fix="Swap them.", code="invalid-threshold")
    return section.build(OwnMetricGate, texts=_TEXTS, name=name, line=section.line, min=least, max=most)


def _any_amount(key: str, section: SpecSection) -> Threshold | None:
    """Returns a limit on a figure whose scale is unknown: a number of either sign, or a percentage."""
    if str(section.values.get(key)).strip().endswith("%"):
        return section.amount(key, SIGNED_RATE)
    try:
        return section.amount(key, _ANY_NUMBER)
    except EvalgateError:
        fix = "Write it like 100, -0.5 or 95%."
        raise section.refuse(key, f"'{key}' is not a number.", fix=fix, code="invalid-threshold") from None


def _command(name: str, section: SpecSection) -> CommandGate:
    section.allow_only(_COMMAND_KEYS, "a command gate")
    argv = section.argv("command", section.values["command"])
    gate = section.build(CommandGate, texts=_TEXTS, name=name, line=section.line, argv=argv)
    if "min_tests" in section and not gate.writes_junit:
        section.lint(
            "min_tests", "'min_tests' needs {junit} in the command, to count tests from.", code="conflicting-settings"
        )
    return gate


def _determinism(name: str, section: SpecSection) -> DeterminismGate:
    section.allow_only(_DETERMINISM_KEYS, "determinism")
    if section.values.get("runs", 0) < 2:
        section.lint("runs", "determinism needs 'runs' of 2 or more, such as {runs: 3}.")
    return section.build(DeterminismGate, texts=_TEXTS, name=name, line=section.line)


def _invariance(name: str, section: SpecSection) -> InvarianceGate:
    section.allow_only(_INVARIANCE_KEYS, "invariance")
    under, most = list(dict.fromkeys(section.listed("under"))), section.amount("max", RATE)
    if not under or not most:
        raise section.refuse(
            None, "invariance needs 'under' and 'max', such as {under: [lowercase], max: 1%}.", code="missing-key"
        )
    from evalgate.model.text_changes import BUILT_IN

    for change in under:
        if change not in BUILT_IN and not names_function(change):
            problem = f"'{change}' is neither a built-in change nor module:function."
            raise section.refuse("under", problem, fix=suggest(change, BUILT_IN))
    return section.build(InvarianceGate, texts=_TEXTS, name=name, line=section.line, under=under, max=most)


# The kinds that a spec names where it would name a metric.
_NAMED_KINDS: dict[str, Callable[[str, SpecSection], Gate]] = {
    DeterminismGate.kind: _determinism,
    InvarianceGate.kind: _invariance,
}


def _metric_gate(name: str, section: SpecSection, metric_name: str, constraints: Collection[str]) -> MetricGate:
    metric = _find_metric(metric_name, section, constraints)
    if metric.name == SAMPLED_PRECISION:
        section.allow_only(_SAMPLE_KEYS, metric.name)
    else:
        section.allow_only(_METRIC_KEYS | set(_GOES_WITH), "a gate on a metric")
    gate = section.build(
        MetricGate,
        texts=_TEXTS,
        name=name,
        line=section.line,
        metric=metric_name,
        confidence=section.amount("confidence", RATE),
        max_drop=_change("max_drop", section, metric.scale),
        min_gain=_change("min_gain", section, metric.scale),
        min=section.amount("min", metric.scale),
        max=section.amount("max", metric.scale),
        at={key: section.child("at", section.title).amount(key, RATE) for key in section.values.get("at", ())},
        prevalence=section.amount("prevalence", RATE),
    )
    _check_derived(gate, section)
    _check_thresholds(gate, metric, section)
    _check_scope(gate, metric, section)
    return gate


def _find_metric(name: str, section: SpecSection, constraints: Collection[str]) -> Metric:
    try:
        metric = metric_named(name)
    except UnknownMetric:
        fix = suggest(name, [*EXAMPLES, *_NAMED_KINDS, "warnings"])
        if "metric" not in section:
            fix += " A gate with a name of your own needs 'metric' or 'command'."
        raise section.refuse("metric", f"'{name}' is not a metric.", fix=fix, code="unknown-metric") from None
    constraint = metric.ranked.constraint if metric.ranked else None
    if constraint and constraint not in constraints:
        raise section.refuse(
            "metric",
            f"'{constraint}' is not in scoring.constraints.",
            fix=suggest(constraint, constraints),
            code="unknown-metric",
        )
    return metric


def _change(key: str, section: SpecSection, scale: Scale) -> Threshold | None:
    change = section.amount(key, scale._replace(lowest=0))
    if change and change.value and scale.is_percent and not change.text.endswith("%"):
        problem = f"'{key}' on a rate is in percentage points."
        section.lint(key, problem, fix="Write it like 1%.", code="invalid-threshold")
    return change


def _check_derived(gate: MetricGate, section: SpecSection) -> None:
    """Rejects an `at`, a `prevalence` or a `gap` that does not suit the gate's metric or its other keys."""
    code = "conflicting-settings"
    if gate.at and gate.confidence:
        problem = "'at' tunes the threshold on these cases, so a bound at some 'confidence' would not hold."
        fix = "Put the threshold that it finds in the spec, and use 'confidence' in a plain gate on other cases."
        section.lint("confidence", problem, fix=fix, code=code)
    for key, others in _GOES_WITH.items():
        if key in section:
            section.allow_only({key, "metric", *others, *_COMMON}, f"a gate with '{key}'")
    if gate.at and (gate.metric not in _ON_A_CURVE or gate.metric in gate.at):
        problem = "'at' trades one of precision, recall and false_positive_rate against another."
        section.lint("at", problem, fix="Write it like recall: {min: 60%, at: {false_positive_rate: 1%}}.", code=code)
    if gate.prevalence and gate.metric not in ("precision", "case_precision"):
        problem = f"'prevalence' is for precision and case_precision, not for {gate.metric}."
        section.lint("prevalence", problem, fix="Remove it.", code=code)
    if gate.prevalence and not 0 < gate.prevalence.value < 1:
        problem = "'prevalence' must be above 0% and below 100%."
        section.lint("prevalence", problem, fix="Write it like 0.5%.", code="invalid-threshold")
    if "gap" in section and not (gate.gap and gate.max):
        fix = "Write it like {gap: language, max: 5%}."
        section.lint("gap", "'gap' needs a tag and 'max'.", fix=fix, code="missing-key")
    if gate.gap in gate.where:
        section.lint("gap", f"'where' leaves one slice of '{gate.gap}', so it has no gap.", fix="Keep one.", code=code)


def _check_thresholds(gate: MetricGate, metric: Metric, section: SpecSection) -> None:
    if not (gate.min or gate.max or gate.compares_with_baseline):
        section.lint(
            None, "it has no threshold.", fix="Add 'min', 'max', 'max_drop' or 'min_gain'.", code="invalid-threshold"
        )
    if gate.min and gate.max and gate.min.value > gate.max.value:
        section.lint("min", "'min' is above 'max', so nothing can pass.", fix="Swap them.", code="invalid-threshold")
    if gate.confidence and not metric.scale.has_interval:
        section.lint("confidence", "'confidence' is for a gate on a rate.", fix="Remove it.", code="invalid-threshold")
    if gate.confidence and not 0.5 <= gate.confidence.value <= 0.999999:
        section.lint("confidence", "'confidence' must be from 50% to 99.9999%, such as 95%.", code="invalid-threshold")
    if gate.max_drop and gate.min_gain:
        problem = "'min_gain' already allows no drop."
        section.lint("max_drop", problem, fix="Remove 'max_drop' or 'min_gain'.", code="conflicting-settings")
    if gate.compares_with_baseline and (reason := _why_not_compared(gate, metric)):
        section.lint("min_gain" if gate.min_gain else "max_drop", reason, fix="Use 'max'.", code="invalid-threshold")
    if gate.min_gain and metric.subject is Subject.CORPUS:
        problem = f"{gate.metric} counts the corpus, which a better detector does not change."
        section.lint("min_gain", problem, fix="Use 'min' or 'max_drop'.", code="invalid-threshold")


def _why_not_compared(gate: MetricGate, metric: Metric) -> str | None:
    """Returns why a metric cannot be compared with the baseline's, or None if it can."""
    if gate.counts_warnings:
        return "a baseline's warnings are not counted, so they cannot be compared."
    if Need.DECLARED_RULES in metric.needs:
        return "the rules that a baseline declares are not saved, so they cannot be compared."
    if metric.needs_baseline:
        return f"{gate.metric} is already a change from the baseline."
    # What lies outside the scope depends on the answers too.
    if metric.subject is Subject.SPEC and Need.SCOPE not in metric.needs:
        return f"{gate.metric} depends only on the current spec and cases, so the baseline's is the same."
    return None


def _check_scope(gate: MetricGate, metric: Metric, section: SpecSection) -> None:
    if not (metric.by_stratum or gate.sample_size):
        section.allow_only(_METRIC_KEYS - {"each", "average", "where"}, gate.metric)
    if gate.average and gate.average == gate.each:
        section.lint(
            "average",
            "'each' judges every slice, and 'average' their mean.",
            fix="Make them two gates.",
            code="conflicting-settings",
        )
    # `each: label` may name a tag, which only the corpus can show.
    if gate.average == "label" and (problem := why_not_by_label(metric)):
        section.lint("average", problem)
