"""Chosen metrics of several runs, side by side for each stratum."""

from collections.abc import Sequence

from evalgate.gates.scope import LABEL
from evalgate.metrics.averages import average_of
from evalgate.metrics.record import Measured, Metric
from evalgate.model.comparisons import Figure, Scorecard, ScorecardRow
from evalgate.model.figures import figure
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.sample import CaseSample, Sample


def scorecards(runs: Sequence[Evidence], by: str | None, metrics: Sequence[Metric]) -> list[Scorecard]:
    """The runs hold the same cases in the same order."""
    cases = runs[0].table.cases
    wholes = [CaseSample(run.table, cases.everything()) for run in runs]
    strata: dict[str, Sequence[Sample]] = {}
    if by == LABEL:
        strata = {label: [whole.of_label(label) for whole in wholes] for label in sorted(cases.vocabulary.labels)}
    elif by:
        strata = {
            value: [CaseSample(run.table, members) for run in runs] for value, members in cases.strata(by).items()
        }

    def size(sample: Sample) -> int:
        return sample.total(sample.columns.positive if by == LABEL and sample not in wholes else sample.columns.all)

    def card(metric: Metric) -> Scorecard:
        def figures(measured: Sequence[Measured]) -> list[Figure]:
            return [Figure(metric.as_number(each.value), figure(each.value, metric.scale)) for each in measured]

        measured = {name: list(map(metric.measure_for_gate, samples, runs)) for name, samples in strata.items()}
        means = [average_of({name: row[at] for name, row in measured.items()}, by or "") for at in range(len(runs))]
        return Scorecard(
            metric.name,
            by,
            [ScorecardRow(name, size(strata[name][0]), figures(row)) for name, row in measured.items()],
            figures(means) if by else None,
            ScorecardRow("all cases", len(cases), figures(list(map(metric.measure, wholes, runs)))),
        )

    return list(map(card, metrics))
