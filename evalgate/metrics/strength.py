"""Counts that show a spec to be weaker than it looks."""

from evalgate.metrics.changes import counted
from evalgate.metrics.record import Measured, Metric, Subject, total
from evalgate.model.figures import COUNT
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.sample import CaseSample


def _trivial_passes(_: CaseSample, evidence: Evidence) -> Measured:
    names = [each.name for each in evidence.trivial if each.passes]
    return counted(len(names), names)


STRENGTH = (
    total("ignored_expected", lambda c: c.ignored, subject=Subject.SPEC, higher_is_worse=True),
    Metric("trivial_passes", _trivial_passes, COUNT, Subject.SPEC, needs=(), higher_is_worse=True, by_stratum=False),
)
