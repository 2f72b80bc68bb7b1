"""Judges each gate by its kind."""

from evalgate.gates.command import describe_runs, judge_command
from evalgate.gates.corpus_drop import judge_corpus_drop
from evalgate.gates.determinism import describe_repeats, judge_determinism
from evalgate.gates.invariance import judge_invariance
from evalgate.gates.metric import judge_metric
from evalgate.model.report import GateResult, Repeat
from evalgate.model.settings import CommandGate, DeterminismGate, Gate, InvarianceGate, MetricGate
from evalgate.scoring.evidence import Evidence


def judge_gate(gate: Gate, evidence: Evidence) -> GateResult:
    if isinstance(gate, CommandGate):
        return judge_command(gate, evidence)
    if not len(evidence.table.cases):
        raise evidence.cannot_answer(gate, "the saved run ran only commands, and no case. Run again.")
    if isinstance(gate, DeterminismGate):
        return judge_determinism(gate, evidence)
    if isinstance(gate, InvarianceGate):
        return judge_invariance(gate, evidence)
    assert isinstance(gate, MetricGate)
    return judge_corpus_drop(gate, evidence) or judge_metric(gate, evidence)


def repeats_of(gate: Gate, evidence: Evidence) -> list[Repeat]:
    if isinstance(gate, CommandGate):
        return describe_runs(gate, evidence)
    return describe_repeats(gate, evidence) if isinstance(gate, DeterminismGate) else []
