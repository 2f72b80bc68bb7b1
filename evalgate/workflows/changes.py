"""What changed between two scored passes over the same cases."""

from typing import NamedTuple

import msgspec

from evalgate.detectors.fingerprint import differences
from evalgate.model.cases import Cases
from evalgate.model.report import Comparison
from evalgate.model.settings import Spec
from evalgate.scoring.case_rows import case_row
from evalgate.scoring.outcomes import CaseScorer
from evalgate.scoring.paired import Pair, delta
from evalgate.scoring.summary import metric_names, reported_strata
from evalgate.scoring.table import Scores, score
from evalgate.support.errors import EvalgateError, plural, some
from evalgate.support.lines import Lines


class Side(NamedTuple):
    name: str
    scores: Scores
    settings: dict[str, str]
    wall_s: float | None = None


def score_without_errors(cases: Cases, records: Lines, scorer: CaseScorer, subject: str) -> Scores:
    """Scores the cases that have a record. Errors on one side would pass for a change in quality."""
    scores, answered = score(cases, records.blocks(), scorer), records.lengths.nonzero()[0]
    errors = answered[scores.column("error")[answered] > 0] if len(answered) else answered
    if not len(errors):
        return scores
    problem = f"{subject} has {plural(len(errors), 'error')}"
    if names := cases.names(errors):
        problem += (
            f" ({some(names)}; the first is {case_row(cases, errors[0], records.line(errors[0]), scorer, None).got})"
        )
    raise EvalgateError(f"{problem}. Only runs without errors can be compared.")


def compare_sides(before: Side, after: Side, spec: Spec) -> Comparison:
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
        **msgspec.structs.asdict(whole.describe(names, spec.statistics)),
        before=before.name,
        after=after.name,
        by_stratum={
            key: Pair(before.scores, after.scores, members).describe(names, spec.statistics)
            for key, members in reported_strata(spec, cases).items()
        },
        timing={key: each for key, each in timing.items() if each.before is not None or each.after is not None},
        settings={
            name: (before.settings.get(name), after.settings.get(name))
            for name in differences(before.settings, after.settings)
        },
    )
