"""Judges a gate with `at`: the best value that any threshold gives while another metric meets its limit."""

from evalgate.model.reported.report import GateResult
from evalgate.model.settings import MetricGate
from evalgate.scoring.evidence import Evidence


def judge_at(gate: MetricGate, evidence: Evidence) -> GateResult:
    raise NotImplementedError
