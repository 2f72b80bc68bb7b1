"""Whether a spec's gates and scoring fit the cases, known before any of them runs."""

from collections.abc import Mapping

import msgspec

from evalgate.model import metrics
from evalgate.model.cases import NO_VALUE, Cases
from evalgate.model.settings import CommandGate, Gate, MetricGate, Spec
from evalgate.scoring.matching import Matcher, Unmatchable
from evalgate.support.errors import EvalgateError, suggest

_SIZES = ("corpus_size", "unique_inputs", "positives", "negatives")


def check_fit(spec: Spec, cases: Cases) -> None:
    for gate in spec.metric_gates:
        place = f"{spec.at(gate.line)}: gate '{gate.name}'"
        check_where(gate.where, cases, place)
        if gate.each == "label" and not cases.vocabulary.labels:
            raise EvalgateError(f"{place}: 'each: label' needs labelled findings, and the corpus has none. Name a tag.")
        if gate.each and gate.each != "label":
            _check_tag(gate.each, cases, place)
        if (ranked := metrics.parse_ranked(gate.metric)) and ranked.depth and not cases.vocabulary.has_steps:
            raise EvalgateError(f"{place}: {gate.metric} compares 'steps', and no expected finding has any. Add them.")
    if spec.scoring.match not in (None, "label"):
        _check_match(spec, cases)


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


def _check_match(spec: Spec, cases: Cases) -> None:
    matcher = Matcher(spec.scoring, cases.vocabulary, reads_sarif=False)
    for text, expected in cases.distinct_expected():
        try:
            matcher.pair(expected, [])
        except Unmatchable as error:
            name = cases.ids[cases.expected.index(text)]
            raise EvalgateError(
                f"{spec.source}: in the case '{name}', {error}. Add it, or change scoring.match."
            ) from None


def backwards_gates(spec: Spec) -> list[str]:
    """Warnings about a gate that a worse detector passes more easily."""
    warnings = []
    for gate in spec.metric_gates:
        kind = metrics.kind_of(gate.metric)
        has, lacks = ("min", "max") if kind.higher_is_worse else ("max", "min")
        if (kind.is_proportion or kind.higher_is_worse) and getattr(gate, has) and not getattr(gate, lacks):
            warnings.append(
                f"The gate '{gate.name}' has only '{has}', so a worse detector passes it. Did you mean '{lacks}'?"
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
    return msgspec.structs.replace(spec, gates=tuple(kept))


def within(spec: Spec, cases: Cases) -> Spec:
    """The gates for the cases that `--where` leaves. A stratum may be gone, and the corpus is meant to be small."""

    def has_cases(gate: Gate) -> bool:
        return not isinstance(gate, MetricGate) or not gate.where or len(cases.where(gate.where)) > 0

    def eased(gate: Gate) -> Gate:
        is_size = isinstance(gate, MetricGate) and gate.metric in _SIZES and not gate.where and not gate.each
        return msgspec.structs.replace(gate, severity="warn") if is_size else gate

    return msgspec.structs.replace(spec, gates=tuple(map(eased, filter(has_cases, spec.gates))))
