"""Judges a gate on the user's own metric by its saved value. No user code runs here."""

from collections.abc import Sequence
from fractions import Fraction

from msgspec.structs import replace

from evalgate.gates.kind import GateKind, metric_result
from evalgate.model.reported.report import GateResult
from evalgate.model.settings import OwnMetricGate
from evalgate.scoring.evidence import Evidence


def _saved_value(gate: OwnMetricGate, evidence: Evidence) -> float | None:
    # Its own name comes first, since callables that were given to `evaluate` may share theirs.
    for result in (evidence.commands.get(gate.name), *evidence.commands.values()):
        if result and not result.runs and result.argv == gate.call:
            return result.value
    reason = f"the saved run did not compute '{gate.metric}' on these cases, and judging it runs none of your code."
    raise evidence.cannot_answer(gate, reason, fix="Run again. --candidates-from RUN reuses the saved answers.")


def _judge(gate: OwnMetricGate, evidence: Evidence) -> GateResult:
    if (value := _saved_value(gate, evidence)) is None:
        return metric_result(replace(gate, severity="warn"), False, None, "not judged, as none of its cases ran")
    # As it is printed, so that 0.1 meets a maximum of 0.1.
    exact = Fraction(repr(value))
    passed = (not gate.min or exact >= gate.min.value) and (not gate.max or exact <= gate.max.value)
    place = "".join(f"{tag}={each}: " for tag, each in gate.where.items())
    parts = [
        f"{place}{value:,} from {gate.metric}",
        f"needs {gate.min.text}" if gate.min else "",
        f"at most {gate.max.text} allowed" if gate.max else "",
    ]
    return metric_result(gate, passed, value, ", ".join(filter(None, parts)))


def _is_upheld(old: OwnMetricGate, later: Sequence[OwnMetricGate]) -> bool:
    alike = [new for new in later if new.call == old.call]
    holds_min = not old.min or any(new.min and new.min.value >= old.min.value for new in alike)
    return holds_min and (not old.max or any(new.max and new.max.value <= old.max.value for new in alike))


# The function is called only when all else is done, so nothing settles its gate early.
KIND = GateKind(_judge, lambda gate, finished: None, _is_upheld)
