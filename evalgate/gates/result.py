"""The result that every kind of gate gives."""

from evalgate.model.report import GateResult, Status
from evalgate.model.settings import Gate


def verdict_of(gate: Gate, passed: bool, value: float | None, detail: str, output: str | None = None) -> GateResult:
    status: Status = "pass" if passed else gate.severity
    return GateResult(
        name=gate.name,
        status=status,
        value=value,
        detail=detail,
        requirement=gate.requirement,
        line=max(gate.line, 1),
        output=output,
    )
