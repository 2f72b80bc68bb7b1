"""The table that shows which thresholds would meet the gates."""

from evalgate.gates.metric import judge_metric
from evalgate.judging.summary import rate_marks
from evalgate.metrics.record import Subject
from evalgate.metrics.registry import metric_named
from evalgate.metrics.selection import needs_texts
from evalgate.model.figures import percent
from evalgate.model.report import ThresholdRow
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.sample import CaseSample
from evalgate.scoring.sweep import tables_at, thresholds_to_try
from evalgate.support.lines import Lines

_SHOWN = ("precision", "recall", "f1", "false_positive_rate")


def threshold_table(evidence: Evidence, whole: CaseSample, records: Lines) -> list[ThresholdRow]:
    spec = evidence.spec
    in_use = {member.threshold for member in spec.detector.members}
    current = in_use.pop() if len(in_use) == 1 else None
    thresholds = thresholds_to_try(whole, current)
    # What a validator would make of candidates that it never saw is unknown, so then no gate is judged.
    gates = [
        gate
        for gate in spec.metric_gates
        if metric_named(gate.metric).subject is Subject.ANSWERS and not spec.validator
    ]
    rows = []
    for threshold, table in zip(
        thresholds,
        tables_at(whole, records.blocks(), thresholds, with_texts=needs_texts(spec, whole.table.cases)),
        strict=True,
    ):
        sample = CaseSample(table, whole.members)
        supposed = Evidence(spec, table, evidence.baseline, evidence.baseline_record)
        failed = [gate.name for gate in gates if judge_metric(gate, supposed, in_full=False).status == "fail"]
        precision, recall, f1, rate = (
            percent(metric_named(name).measure(sample, supposed).value, rate_marks(spec)) for name in _SHOWN
        )
        rows.append(
            ThresholdRow(threshold, threshold == current, precision, recall, f1, rate, failed if gates else None)
        )
    return rows
