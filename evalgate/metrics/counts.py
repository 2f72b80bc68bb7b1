"""Counts and times."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial

from evalgate.metrics.record import Measured, Metric, Subject, total
from evalgate.model.figures import COUNT, SECONDS
from evalgate.scoring.bootstrap import quantiles
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.sample import CaseSample
from evalgate.scoring.table import Floats
from evalgate.support.errors import plural


def _corpus_size(sample: CaseSample, _: Evidence) -> Measured:
    cases, positive = sample.total(sample.columns.labelled), sample.total(sample.columns.positive)
    if sample.table.task.name == "classification":
        return Measured(Fraction(cases), shown=plural(cases, "case"))
    return Measured(
        Fraction(cases), aside=f" ({positive} positive, {cases - positive} clean)", shown=plural(cases, "case")
    )


def _unique_inputs(sample: CaseSample, _: Evidence) -> Measured:
    return Measured(Fraction(sample.count_inputs(sample.members[sample.per_case(lambda c: c.labelled) > 0])))


def _latency(name: str, statistic: Callable[[Floats], float]) -> Metric:
    def measure(sample: CaseSample, _: Evidence) -> Measured:
        timed, cases = len(sample.seconds), len(sample.members)
        aside = f" (only {timed:,} of {cases:,} cases timed)" if timed < cases else ""
        return Measured(round(Fraction(statistic(sample.seconds)), 12), aside=aside) if timed else Measured(None)

    return Metric(name, measure, SECONDS, Subject.RUN, (), higher_is_worse=True, why_undefined="no case was timed")


_mistakes = partial(total, higher_is_worse=True, is_best_when_perfect=True, why_undefined="no case is labelled")
COUNTS = (
    Metric("corpus_size", _corpus_size, COUNT, Subject.CORPUS, needs=()),
    Metric("unique_inputs", _unique_inputs, COUNT, Subject.CORPUS),
    total("positives", lambda c: c.positive, subject=Subject.CORPUS, by_label=True),
    total("negatives", lambda c: c.labelled - c.positive, subject=Subject.CORPUS, by_label=True),
    total("errors", lambda c: c.error, subject=Subject.RUN, needs=(), higher_is_worse=True, is_best_when_perfect=True),
    _mistakes("false_positives", lambda c: c.fp, counted_among=lambda c: c.completed, by_label=True),
    _mistakes("false_negatives", lambda c: c.fn, counted_among=lambda c: c.labelled, by_label=True),
    _mistakes("duplicate_findings", lambda c: c.duplicates, counted_among=lambda c: c.completed),
)
TIMES = (
    _latency("mean_latency", lambda seconds: float(seconds.mean())),
    _latency("p95_latency", lambda seconds: (quantiles(seconds, 0.95) or [0])[0]),
)
