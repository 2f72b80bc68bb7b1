"""Judges any gate, through the `GateKind` of its kind."""

from collections.abc import Container
from importlib import import_module
from typing import Any

from evalgate.gates.kind import Finished, GateKind
from evalgate.model.reported.report import GateResult, Repeat
from evalgate.model.settings import Gate
from evalgate.scoring.evidence import Evidence

# Each has a `KIND`, and is imported only if a spec has such a gate.
_MODULES = {
    "metric": "evalgate.gates.metric_kind",
    "own_metric": "evalgate.gates.own_metric",
    "command": "evalgate.gates.command",
    "determinism": "evalgate.gates.determinism",
    "invariance": "evalgate.gates.invariance",
}


def kind_of(gate: Gate) -> GateKind[Any]:
    """Returns the record that says how this gate is judged."""
    kind: GateKind[Any] = import_module(_MODULES[gate.kind]).KIND
    return kind


def judge_gate(gate: Gate, evidence: Evidence) -> GateResult:
    """Returns the gate's result, or raises an error if the run lacks what the gate needs."""
    if gate.needs_cases and not len(evidence.table.cases):
        raise evidence.cannot_answer(gate, "the saved run ran only commands, and no case. Run again.")
    return kind_of(gate).judge(gate, evidence)


def repeats_of(gate: Gate, evidence: Evidence) -> list[Repeat]:
    """Returns a row for each run of the corpus or of a command, where the gate asks for several."""
    return kind_of(gate).repeats(gate, evidence)


def settled_part(gate: Gate, passes: Container[str], commands: Container[str]) -> Gate | None:
    """Returns the part of a gate that these finished passes and commands decide. If it fails, the gate will."""
    return kind_of(gate).settled_part(gate, Finished(passes, commands))
