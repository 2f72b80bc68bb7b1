"""Looks a metric up by its name."""

from functools import cache

from evalgate.metrics import ranking
from evalgate.metrics.classification import CLASS_METRICS
from evalgate.metrics.counts import COUNTS, STRENGTH, SUITES, TIMES
from evalgate.metrics.detection import COVERAGE, CURVES, RATES, f_measure
from evalgate.metrics.finding_changes import FINDING_CHANGES
from evalgate.metrics.metric import Metric
from evalgate.metrics.reviewed import REVIEWED
from evalgate.metrics.since_baseline import BY_FINDING, CHANGES

_OF_CHANGES = CHANGES, BY_FINDING, FINDING_CHANGES, REVIEWED
_GROUPS = RATES, COVERAGE, CLASS_METRICS, CURVES, COUNTS, STRENGTH, SUITES, *_OF_CHANGES, TIMES
METRICS = {each.name: each for group in _GROUPS for each in group}
_FAMILIES = (ranking.ranked_metric, f_measure)
"""Each makes the metric of a name that carries parameters, such as top_5 or f2."""
EXAMPLES = (*METRICS, *ranking.EXAMPLES, "f2", "f0.5")


class UnknownMetric(LookupError):
    """No metric has this name."""


@cache
def metric_named(name: str) -> Metric:
    """Returns the metric of this name, or raises UnknownMetric."""
    found = METRICS.get(name) or next(filter(None, (family(name) for family in _FAMILIES)), None)
    if not found:
        raise UnknownMetric(name)
    return found


def why_not_by_label(metric: Metric) -> str | None:
    """Returns why a metric cannot be measured for one label, or None if it can."""
    usable = ", ".join(name for name, other in METRICS.items() if other.by_label)
    return None if metric.by_label else f"{metric.name} has no value for one label. These have: {usable}."
