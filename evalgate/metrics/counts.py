"""Defines the times, and the counts of cases, mistakes, weak spots of a spec, and rules left untested."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial

from evalgate.metrics.metric import Measured, Metric, Need, Subject, total
from evalgate.metrics.since_baseline import counted
from evalgate.model.findings import Finding
from evalgate.model.reported.figures import COUNT, SECONDS
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.intervals.bootstrap import quantiles
from evalgate.scoring.sample import CaseSample
from evalgate.scoring.score_table import Floats


def _corpus_size(sample: CaseSample, _: Evidence) -> Measured:
    cases, positive = sample.total(sample.columns.labelled), sample.total(sample.columns.positive)
    if sample.table.task.traits.has_one_class:
        return Measured(Fraction(cases))
    return Measured(Fraction(cases), breakdown=f"{positive:,} positive, {cases - positive:,} negative")


def _unique_inputs(sample: CaseSample, _: Evidence) -> Measured:
    return Measured(Fraction(sample.count_inputs(sample.indices[sample.per_case(lambda c: c.labelled) > 0])))


def _latency(name: str, statistic: Callable[[Floats], float]) -> Metric:
    def measure(sample: CaseSample, _: Evidence) -> Measured:
        timed, cases = len(sample.seconds), len(sample.indices)
        aside = f" (only {timed:,} of {cases:,} cases timed)" if timed < cases else ""
        return Measured(round(Fraction(statistic(sample.seconds)), 12), aside=aside) if timed else Measured(None)

    def slowest(sample: CaseSample, _: Evidence) -> Floats:
        return sample.seconds_from(statistic(sample.seconds) if len(sample.seconds) else 0)

    why = "no case was timed"
    return Metric(name, measure, SECONDS, Subject.RUN, (), higher_is_worse=True, why_undefined=why, costs=slowest)


_mistakes = partial(total, higher_is_worse=True, is_best_when_perfect=True, why_undefined="no case is labelled")
COUNTS = (
    Metric("corpus_size", _corpus_size, COUNT, Subject.CORPUS, needs=(), counted="case"),
    Metric("unique_inputs", _unique_inputs, COUNT, Subject.CORPUS, counted="unique input"),
    total("positives", lambda c: c.positive, counted="positive case", subject=Subject.CORPUS, by_label=True),
    total(
        "negatives", lambda c: c.labelled - c.positive, counted="negative case", subject=Subject.CORPUS, by_label=True
    ),
    total(
        "errors",
        lambda c: c.error,
        counted="error",
        subject=Subject.RUN,
        needs=(),
        higher_is_worse=True,
        is_best_when_perfect=True,
    ),
    _mistakes(
        "false_positives", lambda c: c.fp, counted="false positive", counted_among=lambda c: c.completed, by_label=True
    ),
    _mistakes(
        "false_negatives", lambda c: c.fn, counted="false negative", counted_among=lambda c: c.labelled, by_label=True
    ),
    _mistakes(
        "duplicate_findings", lambda c: c.duplicates, counted="duplicate finding", counted_among=lambda c: c.completed
    ),
)
TIMES = (
    _latency("mean_latency", lambda seconds: float(seconds.mean())),
    _latency("p95_latency", lambda seconds: (quantiles(seconds, 0.95) or [0])[0]),
)


def _trivial_passes(_: CaseSample, evidence: Evidence) -> Measured:
    names = [each.name for each in evidence.trivial if each.passes]
    return counted(len(names), names)


def _warnings(_: CaseSample, evidence: Evidence) -> Measured:
    codes, allowed = [notice.code for notice in evidence.warnings()], evidence.spec.allow_warnings
    if counting := [code for code in codes if code not in allowed]:
        return counted(len(counting), list(dict.fromkeys(counting)))
    return Measured(Fraction(0), breakdown=f"allowed: {', '.join(dict.fromkeys(codes))}" if codes else "")


STRENGTH = (
    total(
        "ignored_expected",
        lambda c: c.ignored,
        counted="ignored expected finding",
        subject=Subject.SPEC,
        higher_is_worse=True,
    ),
    Metric(
        "trivial_passes",
        _trivial_passes,
        COUNT,
        Subject.SPEC,
        needs=(),
        higher_is_worse=True,
        by_stratum=False,
        counted="passing dummy detector",
    ),
    Metric(
        "warnings",
        _warnings,
        COUNT,
        Subject.SPEC,
        needs=(),
        higher_is_worse=True,
        by_stratum=False,
        shown_by_default=False,
        counted="warning",
    ),
)


def _untested_rules(sample: CaseSample, evidence: Evidence) -> Measured:
    if not evidence.declared_rules:
        return Measured(None)
    task, table = sample.table.task, sample.table
    expected = set(table.cases.vocabulary.labels)
    if task.scopes:
        expected.update(*(task.scopes[case] or () for case in table.cases_with(table.columns.positive).tolist()))
    tested = tuple(expected)
    rules = [Finding(rule, cwe=weaknesses) for rule, weaknesses in sorted(evidence.declared_rules.items())]
    untested = [
        str(rule.label) for rule in rules if task.matcher.scored(rule) and not task.matcher.in_scope(rule, tested)
    ]
    return counted(len(untested), untested)


SUITES = (
    total(
        "unjudged_findings",
        lambda c: c.unjudged,
        counted="unjudged finding",
        needs=(Need.LABELLED, Need.SCOPE),
        higher_is_worse=True,
        subject=Subject.SPEC,
    ),
    Metric(
        "untested_rules",
        _untested_rules,
        COUNT,
        Subject.SPEC,
        (Need.DECLARED_RULES,),
        higher_is_worse=True,
        by_stratum=False,
        why_undefined="the detector declared no rule in SARIF",
        counted="untested rule",
    ),
)
