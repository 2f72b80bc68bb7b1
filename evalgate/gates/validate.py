"""Whether a spec's gates and scoring fit the cases, known before any of them runs."""

from collections.abc import Mapping

import msgspec

from evalgate.gates.command import shell_warnings
from evalgate.gates.metric import LABEL, scope_of, split_where
from evalgate.metrics.applicable import KNOWN_FROM_THE_CORPUS, met_by_corpus, task_for
from evalgate.metrics.metric import Subject
from evalgate.metrics.registry import metric_named, why_not_by_label
from evalgate.model.cases import NO_VALUE, Cases
from evalgate.model.figures import SECONDS
from evalgate.model.findings import Finding
from evalgate.model.notices import Notice
from evalgate.model.run_records import RunFlags
from evalgate.model.settings import CommandGate, Gate, MetricGate, Spec
from evalgate.scoring.matching import Matcher, Unmatchable
from evalgate.scoring.scopes import ANNOTATED, tags_in
from evalgate.support.errors import EvalgateError, plural, suggest


def check_fit(spec: Spec, cases: Cases) -> None:
    task = task_for(spec, cases)
    unmet = KNOWN_FROM_THE_CORPUS - met_by_corpus(task, cases)
    for gate in spec.metric_gates:
        place = f"{spec.at(gate.line)}: gate '{gate.name}'"
        tags, label = split_where(gate, cases)
        check_where(tags, cases, place)
        if label is not None:
            _check_label(gate, label, task.matcher, place)
        for key, tag in (("each", gate.each), ("average", gate.average)):
            if tag == LABEL and not cases.vocabulary.labels:
                raise EvalgateError(
                    f"{place}: '{key}: label' needs labelled findings, and the corpus has none. Name a tag."
                )
            if tag and tag != LABEL:
                _check_tag(tag, cases, place)
        for need in metric_named(gate.metric).needs:
            if need in unmet:
                raise EvalgateError(f"{place}: {gate.metric} needs {need.value}.")
    if spec.scoring.scope:
        _check_scope(spec.scoring.scope, cases, f"{spec.source}: scoring.scope")
    if spec.scoring.match == "token" and not cases.has_tokens:
        raise EvalgateError(
            f"{spec.source}: 'match: token' needs a corpus of tokens and tags. Use 'span' or 'overlap'."
        )
    if spec.scoring.match not in (None, "label"):
        _check_match(spec, cases, task.matcher)


def _check_scope(scope: str, cases: Cases, place: str) -> None:
    if scope == ANNOTATED:
        if not cases.named_rules:
            raise EvalgateError(f"{place}: no file has a comment that names a rule. Add 'ruleid:' or 'ok:' comments.")
        return
    if not tags_in(scope):
        raise EvalgateError(f"{place}: '{scope}' names no tag. Write a template such as CWE-{{cwe}}, or {ANNOTATED}.")
    for tag in tags_in(scope):
        _check_tag(tag, cases, place)
        if len(lacking := cases.where({tag: NO_VALUE})):
            named = "".join(f", first '{name}'" for name in cases.names(lacking[:1]))
            raise EvalgateError(
                f"{place}: the tag '{tag}' is missing from {plural(len(lacking), 'case')}{named}. Add it."
            )


def _check_label(gate: MetricGate, label: str, matcher: Matcher, place: str) -> None:
    labels = matcher.vocabulary.labels
    if label not in labels:
        raise EvalgateError(f"{place}: no case expects the label '{label}'. {suggest(label, sorted(labels))}")
    if not matcher.wanted([Finding(label)]):
        raise EvalgateError(f"{place}: 'scoring' leaves out the label '{label}'. Score it, or remove the gate.")
    if problem := why_not_by_label(metric_named(gate.metric)):
        raise EvalgateError(f"{place}: {problem}")
    if gate.average == LABEL:
        raise EvalgateError(f"{place}: one label has no average over labels. Remove 'average'.")


def check_where(wanted: Mapping[str, str], cases: Cases, place: str) -> None:
    for tag, value in wanted.items():
        _check_tag(tag, cases, place)
        if value not in cases.tag_values[tag] and not (value == NO_VALUE and len(cases.where({tag: value}))):
            raise EvalgateError(f"{place}: no case has {tag}={value}. {suggest(value, sorted(cases.tag_values[tag]))}")
    if len(wanted) > 1 and not len(cases.where(wanted)):
        raise EvalgateError(f"{place}: no case has all of these tags at once. Remove one.")


def _check_tag(tag: str, cases: Cases, place: str) -> None:
    if tag not in cases.tag_values:
        raise EvalgateError(f"{place}: no case has the tag '{tag}'. {suggest(tag, cases.tag_values)}")


def _check_match(spec: Spec, cases: Cases, matcher: Matcher) -> None:
    for text, expected in cases.distinct_expected():
        try:
            matcher.pair(expected, [])
        except Unmatchable as error:
            name = cases.ids[cases.expected.index(text)]
            raise EvalgateError(
                f"{spec.source}: in the case '{name}', {error}. Add it, or change scoring.match."
            ) from None


def spec_warnings(spec: Spec) -> list[Notice]:
    return _backwards_gates(spec) + _tiny_floors(spec) + _latency_of_batches(spec) + shell_warnings(spec)


def _latency_of_batches(spec: Spec) -> list[Notice]:
    return [
        Notice(
            "latency-of-batches",
            f"The gate '{gate.name}' judges each case's share of its batch's time. A case that comes alone takes longer.",
        )
        for gate in spec.metric_gates
        if metric_named(gate.metric).scale is SECONDS and any((each.batch or 1) > 1 for each in spec.detector.members)
    ]


def _tiny_floors(spec: Spec) -> list[Notice]:
    return [
        Notice(
            "tiny-minimum",
            f"The gate '{gate.name}' asks for only {floor.text}. Did you mean {float(floor.value * 10_000):g}%?",
        )
        for gate in spec.metric_gates
        if (floor := gate.min) and floor.text.endswith("%") and 0 < floor.value * 100 < 1
        if not metric_named(gate.metric).higher_is_worse
    ]


def _backwards_gates(spec: Spec) -> list[Notice]:
    """Warnings about a gate that a worse detector passes more easily."""
    warnings = []
    for gate in spec.metric_gates:
        metric = metric_named(gate.metric)
        has, lacks = ("min", "max") if metric.higher_is_worse else ("max", "min")
        if (metric.scale.has_interval or metric.higher_is_worse) and getattr(gate, has) and not getattr(gate, lacks):
            warnings.append(
                Notice(
                    "backwards-gate",
                    f"The gate '{gate.name}' has only '{has}', so a worse detector passes it. Did you mean '{lacks}'?",
                )
            )
    return warnings


def only(spec: Spec, names: tuple[str, ...]) -> Spec:
    """The named gates. If any of them needs the detector, the gate on errors stays too."""
    known = [gate.name for gate in spec.gates]
    for name in names:
        if name not in known:
            raise EvalgateError(f"--only: {spec.source} has no gate '{name}'. {suggest(name, known)}")
    runs_detector = any(gate.name in names and not isinstance(gate, CommandGate) for gate in spec.gates)
    kept = [gate for gate in spec.gates if not names or gate.name in names or (runs_detector and gate.guards_errors)]
    return msgspec.structs.replace(
        spec, gates=tuple(kept), gates_left_out=tuple(gate for gate in spec.gates if gate not in kept)
    )


def within(spec: Spec, cases: Cases, choices: RunFlags) -> Spec:
    """The gates for the cases that `--where` and `--sample` leave. A stratum may be gone, and sizes say little."""
    if not (choices.where or choices.sample):
        return spec

    def has_cases(gate: Gate) -> bool:
        if not isinstance(gate, MetricGate):
            return True
        scope = scope_of(gate, cases)
        return not gate.where or (len(scope.indices) > 0 and scope.label in (None, *cases.vocabulary.labels))

    def eased(gate: Gate) -> Gate:
        is_size = (
            isinstance(gate, MetricGate)
            and metric_named(gate.metric).subject in (Subject.CORPUS, Subject.SPEC)
            and (choices.sample or not (gate.where or gate.each) or (gate.each == LABEL and bool(cases.classes)))
        )
        return msgspec.structs.replace(gate, severity="warn") if is_size else gate

    return msgspec.structs.replace(
        spec,
        gates=tuple(map(eased, filter(has_cases, spec.gates))),
        gates_left_out=tuple(filter(has_cases, spec.gates_left_out)),
    )
