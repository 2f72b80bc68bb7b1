"""The gate that asks for the same findings in every run of the corpus."""

import numpy as np
from msgspec.structs import replace

from evalgate.gates.result import verdict_of
from evalgate.model.report import GateResult, Repeat
from evalgate.model.settings import DeterminismGate
from evalgate.scoring.evidence import Evidence
from evalgate.support.errors import plural, some


def judge_determinism(gate: DeterminismGate, evidence: Evidence) -> GateResult:
    by_run = evidence.differing(gate)
    if len(by_run) + 1 < gate.runs:
        raise evidence.cannot_answer(
            gate, f"the saved run holds {plural(len(by_run) + 1, 'run')} of the corpus, not {gate.runs}. Run again."
        )
    runs = f"{gate.runs} runs of the validator" if evidence.detector_was_replayed else f"{gate.runs} runs"
    if differing := sorted({index for cases in by_run for index in cases}):
        names = evidence.table.cases.names(np.array(differing))
        detail = f"{plural(len(differing), 'case')} differed in {runs}" + (f": {some(names, 10)}" if names else "")
        return replace(verdict_of(gate, False, len(differing), detail), cases=names[:100])
    if evidence.table.columns.error[evidence.table.outcome_of_case].all():
        return verdict_of(gate, False, None, "every case is an error, so nothing was compared")
    return verdict_of(gate, True, 0, f"no difference in {runs}")


def describe_repeats(gate: DeterminismGate, evidence: Evidence) -> list[Repeat]:
    later = [f"{plural(len(cases), 'case')} differed" if cases else "the same" for cases in evidence.differing(gate)]
    results = [
        f"{plural(len(evidence.table.cases), 'case')}, scored",
        *(f"new processes, hash seed and order: {each}" for each in later),
    ]
    return [Repeat(gate.name, number, result) for number, result in enumerate(results, 1)]
