"""`average` on a gate: the plain mean of a metric over the strata or labels that have something to measure."""

from fractions import Fraction

from evalgate.metrics.classes import over_labels
from evalgate.metrics.record import Measured, Metric
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.linear import mean_of_strata
from evalgate.scoring.means import mean_of_ratios
from evalgate.scoring.sample import CaseSample
from evalgate.support.errors import some


def _described(mean: Measured, over: str, count: int, empty: list[str]) -> Measured:
    aside = f" (the mean of {count:,} by {over}"
    if empty:
        aside += f"; nothing to measure in {some(empty)}"
    return mean._replace(aside=aside + ")")


def _lost_in(names: list[str]) -> Measured:
    return Measured(None, aside=f" in {some(names)}", is_lost_to_errors=True)


def average_of(by_name: dict[str, Measured], over: str) -> Measured:
    if lost := [name for name, each in by_name.items() if each.is_lost_to_errors]:
        return _lost_in(lost)
    defined = [each for each in by_name.values() if each.value is not None]
    if not defined:
        return Measured(None)
    if estimates := [each.estimate for each in defined if each.estimate]:
        mean = Measured.estimated(mean_of_strata(estimates))
    else:
        mean = Measured(sum((each.value or Fraction(0) for each in defined), Fraction(0)) / len(defined))
    return _described(mean, over, len(defined), [name for name, each in by_name.items() if each.value is None])


def average_over_labels(metric: Metric, sample: CaseSample, evidence: Evidence) -> Measured:
    labels = sample.by_label
    if not metric.parts:
        return average_of(
            {name: metric.measure(sample.of_label(name), evidence) for name in labels.label_counts}, "label"
        )
    # Labels share their cases, so they are no independent strata.
    grouped, occurs = over_labels(metric, sample)
    is_defined = grouped.totals()[1] > 0
    empty = [name for name, is_empty in zip(labels.names, occurs & ~is_defined, strict=True) if is_empty]
    if lost := [name for name in empty if metric.measure_for_gate(sample.of_label(name), evidence).is_lost_to_errors]:
        return _lost_in(lost)
    mean = Measured.estimated(mean_of_ratios(grouped, occurs & is_defined))
    return _described(mean, "label", int((occurs & is_defined).sum()), empty)
