"""Defines what precision would be if another share of the cases were positive."""

from fractions import Fraction

from msgspec.structs import replace

from evalgate.metrics.metric import Measured, Metric
from evalgate.metrics.registry import metric_named
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.intervals.prevalence import PrecisionAtPrevalence
from evalgate.scoring.sample import Sample

_CASES_SEEN, _FEWEST_POSITIVES = 1_000_000, 100


def precision_at(prevalence: Fraction) -> Metric:
    """Returns the metric that a gate with this `prevalence` judges."""

    def measure(sample: Sample, _: Evidence) -> Measured:
        c = sample.columns
        hits, positives, alarms, quiet = map(sample.total, (c.hit, c.positive, c.false_alarm, c.quiet))
        if not positives or not alarms + quiet:
            return Measured(None)
        estimate = PrecisionAtPrevalence(prevalence, hits, positives, alarms, alarms + quiet)
        breakdown = f"at a prevalence of {float(prevalence * 100):g}%"
        return Measured(estimate.value, estimate, f". {_in_words(estimate)}", breakdown)

    why = "it needs both positive and negative cases"
    return replace(metric_named("case_precision"), measure=measure, why_undefined=why)


def _in_words(estimate: PrecisionAtPrevalence) -> str:
    total = _CASES_SEEN
    while total * estimate.prevalence < _FEWEST_POSITIVES:
        total *= 1000
    positives = total * estimate.prevalence
    caught, flagged = round(positives * estimate.recall), round((total - positives) * estimate.false_positive_rate)
    missed = round(positives) - caught
    return f"Of {total:,} cases, {caught:,} are caught, {missed:,} missed and {flagged:,} wrongly flagged"
