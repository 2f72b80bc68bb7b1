"""Judges the gate that asks for the same answer after a change of text that should not matter."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from evalgate.gates.kind import Finished, GateKind, verdict_of, with_cases
from evalgate.model.passes import under
from evalgate.model.reported.figures import percent
from evalgate.model.reported.report import GateResult
from evalgate.model.run_records import SCORED_PASS
from evalgate.model.settings import InvarianceGate
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.flips import flipped_cases
from evalgate.support.errors import join_first
from evalgate.support.lines import Indices


class _Flips(NamedTuple):
    change: str
    altered: int
    cases: Indices

    @property
    def share(self) -> Fraction:
        return Fraction(len(self.cases), self.altered)


def judge_invariance(gate: InvarianceGate, evidence: Evidence) -> GateResult:
    """Passes if no change flips more than `max` of the cases that it alters."""
    results = [_flips_under(change, gate, evidence) for change in gate.under]
    idle = ", ".join(each.change for each in results if not each.altered)
    worst_first = sorted((each for each in results if each.altered), key=lambda each: -each.share)
    if not worst_first:
        return verdict_of(gate, False, None, f"undefined, since no case was altered by {idle}")
    share, limit = worst_first[0].share, gate.max.value
    parts = [_describe(each, evidence) for each in worst_first]
    if idle:
        parts.append(f"no case was altered by {idle}")
    if share or limit:
        allowed = f"at most {gate.max.text} allowed" if limit else "none allowed"
        detail = f"{percent(share, [limit])} of answers changed, {allowed}"
    else:
        detail = "no answer changed"
    result = replace(verdict_of(gate, share <= limit, float(share), f"{detail} ({'; '.join(parts)})"), max=float(limit))
    flipped = dict.fromkeys(case for each in worst_first for case in each.cases.tolist())
    return with_cases(result, evidence.table.cases, np.array(list(flipped), np.int64))


def _flips_under(change: str, gate: InvarianceGate, evidence: Evidence) -> _Flips:
    answers = evidence.passes.get(under(change).name)
    if answers is None:
        raise evidence.cannot_answer(gate, f"the saved run did not try the change '{change}'. Run again.")
    flipped = flipped_cases(evidence.table, evidence.passes[SCORED_PASS], answers)
    return _Flips(change, int(np.count_nonzero(answers.lengths)), flipped)


def _describe(flips: _Flips, evidence: Evidence) -> str:
    counts = f"{flips.change} flipped {len(flips.cases):,} of {flips.altered:,}"
    names = evidence.table.cases.names(flips.cases)
    return f"{counts}: {join_first(names)}" if names else counts


def _settled_part(gate: InvarianceGate, finished: Finished) -> InvarianceGate | None:
    return gate if finished.has_passes_of(gate) else None


def _is_upheld(old: InvarianceGate, later: Sequence[InvarianceGate]) -> bool:
    return any(set(new.under) >= set(old.under) and new.max.value <= old.max.value for new in later)


KIND = GateKind(judge_invariance, _settled_part, _is_upheld)
