"""Reads the `gates` section."""

from collections.abc import Collection
from fractions import Fraction

from evalgate.model import metrics
from evalgate.model.settings import CommandGate, DeterminismGate, Gate, MetricGate, Threshold
from evalgate.spec.section import Section
from evalgate.support.errors import suggest

_COMMON = {"severity", "requirement"}
_TEXTS = ("requirement", "each", "where")
_METRIC_KEYS = {"metric", "min", "max", "max_drop", "confidence", "each", "where", *_COMMON}
_COMMAND_KEYS = {"command", "runs", "min_tests", "timeout", *_COMMON}
_DETERMINISM_KEYS = {"metric", "runs", "ignore_order", "tolerance", *_COMMON}


def read_gates(section: Section, constraints: Collection[str]) -> tuple[Gate, ...]:
    gates = [_gate(name, section.child(name, f"gate '{name}'"), constraints) for name in section.values]
    if not any(gate.guards_errors for gate in gates):
        name = "errors"
        while name in section:
            name += " (default)"
        gates.append(MetricGate(name=name, line=section.line, metric="errors", max=Threshold(Fraction(0), "0")))
    return tuple(gates)


def _gate(name: str, section: Section, constraints: Collection[str]) -> Gate:
    if "command" in section:
        section.allow_only(_COMMAND_KEYS, "a command gate")
        argv = section.argv("command", section.values["command"])
        command = section.build(CommandGate, texts=_TEXTS, name=name, line=section.line, argv=argv)
        if "min_tests" in section and not command.writes_junit:
            raise section.refuse("min_tests", "'min_tests' needs {junit} in the command, to count tests from.")
        return command
    metric = section.values.get("metric", name)
    if metric == "determinism":
        section.allow_only(_DETERMINISM_KEYS, "determinism")
        if section.values.get("runs", 0) < 2:
            raise section.refuse("runs", "determinism needs 'runs' of 2 or more, such as {runs: 3}.")
        return section.build(DeterminismGate, texts=_TEXTS, name=name, line=section.line)
    _check_name(metric, section, constraints)
    section.allow_only(_METRIC_KEYS, "a gate on a metric")
    kind = metrics.kind_of(metric)
    gate = section.build(
        MetricGate,
        texts=_TEXTS,
        name=name,
        line=section.line,
        metric=metric,
        confidence=section.amount("confidence", proportion=True),
        max_drop=_max_drop(section, kind),
        min=section.amount("min", proportion=kind.is_proportion),
        max=section.amount("max", proportion=kind.is_proportion),
    )
    _check_combination(gate, kind, section)
    return gate


def _check_name(metric: str, section: Section, constraints: Collection[str]) -> None:
    if not metrics.is_metric(metric):
        hint = suggest(metric, [*metrics.KINDS, *metrics.RANKED_EXAMPLES, "determinism"])
        other = "" if "metric" in section else " A gate with a name of your own needs 'metric' or 'command'."
        raise section.refuse("metric", f"'{metric}' is not a metric. {hint}{other}")
    ranked = metrics.parse_ranked(metric)
    if ranked and ranked.constraint and ranked.constraint not in constraints:
        hint = suggest(ranked.constraint, constraints)
        raise section.refuse("metric", f"'{ranked.constraint}' is not in scoring.constraints. {hint}")


def _max_drop(section: Section, kind: metrics.Kind) -> Threshold | None:
    drop = section.amount("max_drop", proportion=kind.is_proportion)
    if drop and drop.value and kind.is_proportion and not drop.text.endswith("%"):
        raise section.refuse("max_drop", "'max_drop' on a rate is in percentage points. Write it like 1%.")
    return drop


def _check_combination(gate: MetricGate, kind: metrics.Kind, section: Section) -> None:
    if not (gate.min or gate.max or gate.max_drop):
        raise section.refuse(None, "it has no threshold. Add 'min', 'max' or 'max_drop'.")
    if gate.min and gate.max and gate.min.value > gate.max.value:
        raise section.refuse("min", "'min' is above 'max', so nothing can pass. Swap them.")
    if gate.confidence and (gate.max_drop or not kind.is_proportion):
        raise section.refuse("confidence", "'confidence' is for 'min' or 'max' on a rate. Remove it.")
    if gate.confidence and not 0.5 <= gate.confidence.value <= 0.999999:
        raise section.refuse("confidence", "'confidence' must be from 50% to 99.9999%, such as 95%.")
    if gate.max_drop and kind.family == "change":
        raise section.refuse("max_drop", f"{gate.metric} is already a change from the baseline. Use 'max'.")
    if gate.metric in ("edited_cases", "edited_gates"):
        section.allow_only(_METRIC_KEYS - {"each", "where"}, gate.metric)
    if gate.each == "label" and not kind.by_label:
        usable = ", ".join(name for name, other in metrics.KINDS.items() if other.by_label)
        raise section.refuse("each", f"{gate.metric} has no value for one label. These have: {usable}.")
