"""Judges the gate that asks for the same findings in every run of the corpus."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from evalgate.gates.kind import Finished, GateKind, verdict_of, with_cases
from evalgate.model.reported.report import GateResult, Repeat
from evalgate.model.settings import DeterminismGate
from evalgate.scoring.evidence import Evidence
from evalgate.support.errors import join_first, plural


def judge_determinism(gate: DeterminismGate, evidence: Evidence) -> GateResult:
    """Passes if no case differs between the runs, and at least one of them is not an error."""
    by_run, table = evidence.repeated(gate), evidence.table
    if len(by_run) + 1 < gate.runs:
        raise evidence.cannot_answer(
            gate, f"the saved run holds {plural(len(by_run) + 1, 'run')} of the corpus, not {gate.runs}. Run again."
        )
    asked = min((each.asked for each in by_run), key=len)
    if len(asked) < min(gate.sample or len(table.cases), len(table.cases)):
        raise evidence.cannot_answer(gate, f"the saved run repeated only {plural(len(asked), 'case')}. Run again.")
    runs = f"{gate.runs} runs of the validator" if evidence.detector_was_replayed else f"{gate.runs} runs"
    if len(asked) < len(table.cases):
        runs += f", on a sample of {len(asked):,} of {len(table.cases):,} cases"
    if differing := sorted({index for each in by_run for index in each.differing}):
        names = table.cases.names(np.array(differing))
        detail = f"{plural(len(differing), 'case')} differed in {runs}"
        if names:
            detail += f": {join_first(names, 10)}"
        return with_cases(verdict_of(gate, False, len(differing), detail), table.cases, np.array(differing))
    if table.columns.error[table.outcome_of_case[asked]].all():
        which = "case" if len(asked) == len(table.cases) else "sampled case"
        return verdict_of(gate, False, None, f"every {which} is an error, so nothing was compared")
    return verdict_of(gate, True, 0, f"no difference in {runs}")


def describe_repeats(gate: DeterminismGate, evidence: Evidence) -> list[Repeat]:
    """Returns a row for each run of the corpus, saying how many cases differed from the first."""
    total = len(evidence.table.cases)
    results = [f"{plural(total, 'case')}, scored"]
    for asked, differing in evidence.repeated(gate):
        sample = f"{len(asked):,} of them, in " if len(asked) < total else ""
        result = f"{plural(len(differing), 'case')} differed" if differing else "the same"
        results.append(f"{sample}new processes, hash seed and order: {result}")
    return [Repeat(gate.name, number, result) for number, result in enumerate(results, 1)]


def _settled_part(gate: DeterminismGate, finished: Finished) -> DeterminismGate | None:
    runs = sum(each.name in finished.passes for each in gate.passes)
    return replace(gate, runs=runs) if runs > 1 else None


def _is_upheld(old: DeterminismGate, later: Sequence[DeterminismGate]) -> bool:
    def asks_as_much(new: DeterminismGate) -> bool:
        repeats_as_much = new.runs >= old.runs and (new.sample or math.inf) >= (old.sample or math.inf)
        return repeats_as_much and new.ignore_order <= old.ignore_order and new.tolerance <= old.tolerance

    return any(map(asks_as_much, later))


KIND = GateKind(judge_determinism, _settled_part, _is_upheld, describe_repeats)
