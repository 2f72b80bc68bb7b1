"""What changed between two scored passes over the same cases."""

from typing import NamedTuple

import msgspec

from evalgate.detectors.fingerprint import differences
from evalgate.model.report import Comparison
from evalgate.model.settings import Spec
from evalgate.scoring.paired import Namer, Pair, delta
from evalgate.scoring.summary import metric_names, reported_strata
from evalgate.scoring.table import Scores


class Side(NamedTuple):
    name: str
    scores: Scores
    settings: dict[str, str]
    wall_s: float | None = None


def compare_sides(before: Side, after: Side, spec: Spec, namer: Namer) -> Comparison:
    cases, theirs = after.scores.cases, metric_names(spec, before.scores)
    names = [name for name in metric_names(spec, after.scores) if name in theirs]
    whole = Pair(before.scores, after.scores, cases.everything())
    timing = {"wall_s": delta(before.wall_s, after.wall_s)}
    for key, metric in (("mean_s", "mean_latency"), ("p95_s", "p95_latency")):
        first, second = (
            None if (time := side.amount(metric)) is None else float(time) for side in (whole.before, whole.after)
        )
        timing[key] = delta(first, second)
    return Comparison(
        **msgspec.structs.asdict(whole.describe(names, spec.statistics, namer)),
        before=before.name,
        after=after.name,
        by_stratum={
            key: Pair(before.scores, after.scores, members).describe(names, spec.statistics, namer)
            for key, members in reported_strata(spec, cases).items()
        },
        timing={key: each for key, each in timing.items() if each.before is not None or each.after is not None},
        settings={
            name: (before.settings.get(name), after.settings.get(name))
            for name in differences(before.settings, after.settings)
        },
    )
