"""Defines the counts of what is new: cases, edits and mistakes since the baseline, and failures that are not known."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from evalgate.metrics.metric import Measured, Metric, Need, Subject, Unmeasurable
from evalgate.model.figures import COUNT
from evalgate.model.known_failures import Kind, Mistake
from evalgate.model.run_records import BaselineRecord
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.outcomes import Columns
from evalgate.scoring.sample import CaseSample, exactness_change
from evalgate.support.errors import join_first, plural
from evalgate.support.lines import Indices

_NAMED_CASES, _NAMED_FINDINGS = 5, 3


def counted(count: int, names: Sequence[str]) -> Measured:
    """Returns a count with the first few names of what it counts."""
    return Measured(Fraction(count), aside=f" ({join_first(names, 10)})" if names else "")


def _broken_cases(sample: CaseSample, evidence: Evidence) -> Measured:
    assert evidence.baseline
    broken = sample.indices[exactness_change(evidence.baseline, sample.table, sample.indices) < 0]
    measured, task = counted(len(broken), sample.table.cases.names(broken)), sample.table.task
    if task.traits.is_ranked and not task.is_declared:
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


def _counted_mistakes(
    sample: CaseSample, counts: Indices, mistakes_in: Callable[[Indices], Mapping[int, list[Mistake]]]
) -> Measured:
    """Returns a count with the mistakes of its first few cases.

    A case of which `mistakes_in` knows nothing has errored.
    """
    cases = sample.table.cases
    failing = cases.shown(sample.indices[counts[sample.indices] > 0])
    mistakes, parts = mistakes_in(failing[:_NAMED_CASES]), []
    for case in failing[:_NAMED_CASES].tolist():
        described = join_first([each.describe() for each in mistakes.get(case, ())], _NAMED_FINDINGS)
        parts.append(f"{cases.ids[case]}: {described or 'error'}")
    if len(failing) > _NAMED_CASES:
        parts.append(f"and {plural(len(failing) - _NAMED_CASES, 'more case')}")
    return Measured(Fraction(int(counts[sample.indices].sum())), aside=f" ({'; '.join(parts)})" if parts else "")


def _since_baseline(name: str, kind: Kind, among: Callable[[Columns], Any]) -> Metric:
    def measure(sample: CaseSample, evidence: Evidence) -> Measured:
        if not evidence.regressions:
            raise Unmeasurable(Need.BASELINE)
        counts, mistakes = evidence.regressions()[kind]
        return _counted_mistakes(sample, counts, lambda _: mistakes)

    return _mistake_metric(name, measure, Subject.REGRESSIONS, Need.BASELINE, among)


def _new_failures(sample: CaseSample, evidence: Evidence) -> Measured:
    failures, table = evidence.failures, sample.table
    if failures and table is failures.table:
        return _counted_mistakes(
            sample, failures.new, lambda cases: {at: each.new for at, each in failures.standings(cases)}
        )
    if failures and table is evidence.baseline and evidence.baseline_failures:
        counts = evidence.baseline_failures.new
    elif failures and evidence.supposed_threshold is not None:
        counts = failures.new_at(evidence.supposed_threshold, table)
    elif evidence.known and not failures:
        counts = evidence.known.fewest_new(table)
    else:
        raise Unmeasurable(Need.KNOWN_FAILURES)
    return Measured(Fraction(int(counts[sample.indices].sum())))


def _mistake_metric(
    name: str,
    measure: Callable[[CaseSample, Evidence], Measured],
    subject: Subject,
    need: Need,
    among: Callable[[Columns], Any],
) -> Metric:
    why = "no case is labelled"
    return Metric(name, measure, COUNT, subject, (need,), higher_is_worse=True, why_undefined=why, counted_among=among)


NEW_FAILURES = replace(
    _mistake_metric("new_failures", _new_failures, Subject.ANSWERS, Need.KNOWN_FAILURES, lambda c: c.labelled),
    is_best_when_perfect=True,
)
BY_FINDING = (
    _since_baseline("lost_findings", "missed", lambda c: c.labelled),
    _since_baseline("new_false_findings", "false_finding", lambda c: c.completed),
    NEW_FAILURES,
)
