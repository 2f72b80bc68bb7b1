"""Counts of what changed since the baseline."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from evalgate.metrics.record import Measured, Metric, Need, Subject, Unmeasurable
from evalgate.model.figures import COUNT
from evalgate.model.saved import BaselineRecord
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.sample import CaseSample, exactness_change
from evalgate.support.errors import some


def counted(count: int, names: Sequence[str]) -> Measured:
    return Measured(Fraction(count), aside=f" ({some(names, 10)})" if names else "")


def _broken_cases(sample: CaseSample, evidence: Evidence) -> Measured:
    assert evidence.baseline
    broken = sample.members[exactness_change(evidence.baseline, sample.table, sample.members) < 0]
    measured, task = counted(len(broken), sample.table.cases.names(broken)), sample.table.task
    if task.name == "ranking" and not task.is_declared:
        return measured._replace(aside=f"{measured.aside} (by exact match; set 'task: ranking' to go by first place)")
    return measured


def _edits(name: str, listed: Callable[[BaselineRecord], list[str] | None]) -> Metric:
    def measure(_: CaseSample, evidence: Evidence) -> Measured:
        edits = listed(evidence.baseline_record) if evidence.baseline_record else None
        if edits is None:
            raise Unmeasurable(Need.GIT_BASELINE)
        return counted(len(edits), list(filter(None, edits)))

    needs = (Need.BASELINE, Need.GIT_BASELINE)
    return Metric(name, measure, COUNT, Subject.EDITS, needs, higher_is_worse=True, by_stratum=False)


CHANGES = (
    Metric(
        "broken_cases",
        _broken_cases,
        COUNT,
        needs=(Need.BASELINE,),
        higher_is_worse=True,
        why_undefined="no case is labelled",
        counted_among=lambda c: c.labelled,
    ),
    _edits("edited_cases", lambda record: record.edited_cases),
    _edits("edited_gates", lambda record: record.edited_gates),
    _edits("loosened_gates", lambda record: record.loosened_gates),
)
