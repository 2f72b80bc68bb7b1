"""Computes a multi-label report's row for each label."""

from evalgate.metrics.registry import metric_named
from evalgate.model.detector_settings import DEFAULT_LABEL
from evalgate.model.reported.report import LabelRow
from evalgate.model.settings import Spec
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.sample import CaseSample
from evalgate.scoring.score_table import Scores


def label_rows(whole: CaseSample, scores: Scores, evidence: Evidence) -> list[LabelRow]:
    """Returns how each label fared on the cases in which it is known, the lowest F1 first."""
    labelled = whole.total(whole.columns.labelled)

    def row(label: str) -> LabelRow:
        sample = whole.of_label(label)
        known = sample.total(sample.columns.labelled)

        def value(name: str) -> float | None:
            metric = metric_named(name)
            return metric.as_number(metric.measure(sample, evidence).value)

        return LabelRow(
            name=label,
            known=known,
            unknown=labelled - known,
            positives=sample.total(sample.columns.positive),
            precision=value("precision"),
            recall=value("recall"),
            f1=value("f1"),
            average_precision=value("average_precision") if scores.has_scores else None,
            threshold=_threshold(evidence.spec, label) if scores.has_scores else None,
        )

    return sorted(map(row, whole.table.task.labels), key=lambda each: (each.f1 is None, each.f1 or 0))


def _threshold(spec: Spec, label: str) -> float | None:
    """Returns a label's threshold, or None if it has none or the detectors differ in it."""
    own = {
        each.get(label, each.get(DEFAULT_LABEL)) if isinstance(each, dict) else each
        for each in (member.threshold for member in spec.detector.members)
    }
    return own.pop() if len(own) == 1 else None
