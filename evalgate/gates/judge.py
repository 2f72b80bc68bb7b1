"""Judges each gate by its kind.

What part of a gate can be judged for good while passes, commands or the baseline are still to run.
"""

from collections.abc import Container

from msgspec.structs import replace

from evalgate.gates.command import describe_runs, judge_command
from evalgate.gates.corpus_shrink import judge_corpus_drop
from evalgate.gates.determinism import describe_repeats, judge_determinism
from evalgate.gates.invariance import judge_invariance
from evalgate.gates.metric import judge_metric
from evalgate.metrics.registry import metric_named
from evalgate.model.report import GateResult, Repeat
from evalgate.model.run_records import SCORED_PASS
from evalgate.model.settings import CommandGate, DeterminismGate, Gate, InvarianceGate, MetricGate
from evalgate.model.text_changes import pass_under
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


def settled_part(gate: Gate, passes: Container[str], commands: Container[str]) -> Gate | None:
    """If it fails, so will the whole gate."""
    if isinstance(gate, CommandGate):
        return gate if gate.name in commands else None
    if isinstance(gate, DeterminismGate):
        runs = sum(str(run) in passes for run in range(1, gate.runs + 1))
        return replace(gate, runs=runs) if runs > 1 else None
    if isinstance(gate, InvarianceGate):
        return gate if all(pass_under(change) in passes for change in gate.under) else None
    assert isinstance(gate, MetricGate)
    if gate.counts_warnings:
        return None
    has_own_limit = (gate.min or gate.max) and not metric_named(gate.metric).needs_baseline
    return replace(gate, max_drop=None) if has_own_limit and SCORED_PASS in passes else None
