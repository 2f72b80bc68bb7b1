"""Defines the counts of what is new: cases, edits and mistakes since the baseline, and failures that are not known."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

from evalgate.metrics.metric import Measured, Metric, Need, Subject, Unmeasurable
from evalgate.metrics.reviewed import has_unlabelled, review_in
from evalgate.model.decisions.known_failures import Kind, Mistake
from evalgate.model.reported.figures import COUNT
from evalgate.model.run_records import BaselineRecord
from evalgate.scoring.by_finding.regressions import Regressions
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.outcomes import Columns
from evalgate.scoring.sample import CaseSample, exactness_change
from evalgate.support.errors import join_first, plural
from evalgate.support.lines import Indices

if TYPE_CHECKING:
    from evalgate.scoring.by_finding.found import Found

_NAMED_CASES, _NAMED_FINDINGS = 5, 3


def counted(count: int, names: Sequence[str]) -> Measured:
    """Returns a count with the first few names of what it counts."""
    return Measured(Fraction(count), aside=f" ({join_first(names, 10)})" if names else "")


def _is_broken(sample: CaseSample, evidence: Evidence) -> Any:
    assert evidence.baseline
    is_broken = exactness_change(evidence.baseline, sample.table, sample.indices) < 0
    return is_broken if evidence.compared is None else is_broken & evidence.compared[sample.indices]


def _broken_cases(sample: CaseSample, evidence: Evidence) -> Measured:
    broken = sample.indices[_is_broken(sample, evidence)]
    measured, task = counted(len(broken), sample.table.cases.names(broken)), sample.table.task
    if task.traits.is_ranked and not task.is_declared:
        return measured._replace(aside=f"{measured.aside} (by exact match; set 'task: ranking' to go by first place)")
    return measured


def _edits(name: str, noun: str, listed: Callable[[BaselineRecord], list[str] | None], *needs: Need) -> Metric:
    def measure(_: CaseSample, evidence: Evidence) -> Measured:
        edits = listed(evidence.baseline_record) if evidence.baseline_record else None
        if edits is None:
            raise Unmeasurable(Need.GIT_BASELINE)
        return counted(len(edits), list(filter(None, edits)))

    needs = (Need.BASELINE, *needs)
    return Metric(name, measure, COUNT, Subject.EDITS, needs, higher_is_worse=True, by_stratum=False, counted=noun)


CHANGES = (
    Metric(
        "broken_cases",
        _broken_cases,
        COUNT,
        needs=(Need.BASELINE,),
        higher_is_worse=True,
        why_undefined="no case is labelled",
        counted_among=lambda c: c.labelled,
        costs=_is_broken,
        counted="broken case",
    ),
    _edits("edited_cases", "edited case", lambda record: record.edited_cases),
    _edits("edited_gates", "edited gate", lambda record: record.edited_gates, Need.GIT_BASELINE),
    _edits("loosened_gates", "loosened gate", lambda record: record.loosened_gates, Need.GIT_BASELINE),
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


_mistakes = partial(Metric, scale=COUNT, higher_is_worse=True, why_undefined="no case is labelled")


def _as_mistakes(kind: Kind, found: "Found", case: int) -> list[Mistake]:
    return [Mistake(kind, each.label, each.line) for each in found.take(found.case == case).listed()]


def _since_baseline(name: str, noun: str, kind: Kind, among: Callable[[Columns], Any]) -> Metric:
    def found(evidence: Evidence) -> Regressions:
        if not evidence.regressions:
            raise Unmeasurable(Need.BASELINE)
        every = evidence.regressions()[kind]
        return every if evidence.compared is None else every._replace(counts=every.counts * evidence.compared)

    def measure(sample: CaseSample, evidence: Evidence) -> Measured:
        counts, mistakes = found(evidence)
        if not has_unlabelled(evidence):
            return _counted_mistakes(sample, counts, lambda _: mistakes)
        reviewed, waiting = review_in(evidence).regressions(kind)

        def mistakes_in(cases: Indices) -> dict[int, list[Mistake]]:
            return {case: mistakes.get(case) or _as_mistakes(kind, reviewed, case) for case in cases.tolist()}

        measured = _counted_mistakes(sample, counts + reviewed.per_case(), mistakes_in)
        if count := len(waiting.in_cases(sample.indices)):
            changed = plural(count, "removed finding" if kind == "missed" else "added finding")
            return measured._replace(aside=f"{measured.aside}. That leaves out {changed} with no verdict")
        return measured

    def costs(sample: CaseSample, evidence: Evidence) -> Indices:
        counts = found(evidence).counts
        if has_unlabelled(evidence):
            counts = counts + review_in(evidence).regressions(kind)[0].per_case()
        return counts[sample.indices]

    return _mistakes(
        name,
        measure,
        subject=Subject.REGRESSIONS,
        needs=(Need.BASELINE,),
        counted_among=among,
        costs=costs,
        counted=noun,
    )


def _new_failures(sample: CaseSample, evidence: Evidence) -> Measured:
    failures = evidence.failures
    if failures and sample.table is failures.table:
        return _counted_mistakes(
            sample, failures.new, lambda cases: {at: each.new for at, each in failures.standings(cases)}
        )
    return Measured(Fraction(int(_new_in_each_case(sample, evidence).sum())))


def _new_in_each_case(sample: CaseSample, evidence: Evidence) -> Indices:
    failures, table = evidence.failures, sample.table
    if failures and table is failures.table:
        counts = failures.new
    elif failures and table is evidence.baseline and evidence.baseline_failures:
        counts = evidence.baseline_failures.new
    elif failures and evidence.supposed_threshold is not None:
        counts = failures.new_at(evidence.supposed_threshold, table)
    elif evidence.known and not failures:
        counts = evidence.known.fewest_new(table)
    else:
        raise Unmeasurable(Need.KNOWN_FAILURES)
    return counts[sample.indices]


NEW_FAILURES = _mistakes(
    "new_failures",
    _new_failures,
    needs=(Need.KNOWN_FAILURES,),
    counted_among=lambda c: c.labelled,
    costs=_new_in_each_case,
    counted="new failure",
    is_best_when_perfect=True,
)
BY_FINDING = (
    _since_baseline("lost_findings", "lost finding", "missed", lambda c: c.all),
    _since_baseline("new_false_findings", "new false positive", "false_finding", lambda c: 1 - c.error),
    NEW_FAILURES,
)
