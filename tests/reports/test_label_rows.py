"""The table of labels, and the thresholds to paste."""

from types import SimpleNamespace

from evalgate.model.reported.report import GateResult, LabelRow
from evalgate.reports.gate_notes import operating_point_notes
from evalgate.reports.labels import label_set_blocks


def gate(**keys):
    return GateResult(name="recall", status="pass", value=1, detail="", **keys)


def test_thresholds_are_written_as_yaml():
    gates = [gate(thresholds={"hate": 0.25, "no": 1e-07, "a: b": 1.0}), gate(threshold=0.0), gate()]
    assert [note.partition("line: ")[2] for note in operating_point_notes(SimpleNamespace(gates=gates))] == [
        'threshold: {hate: 0.25, "no": 0.0000001, "a: b": 1.0}',
        "threshold: 0.0",
    ]


def test_a_rate_is_not_rounded_onto_its_gate():
    rates = {"precision": None, "recall": 0.79999, "f1": 0.5, "average_precision": 0.25}
    labels = [LabelRow(name="hate", known=9, unknown=1, positives=4, threshold=0.5, **rates)]
    report = SimpleNamespace(labels=labels, gates=[gate(metric="recall", min=0.8)], by_label={})
    table, _ = label_set_blocks(report, None)
    assert table.rows == [["hate", "9", "1", "n/a", "79.999%", "50.0%", "25.0%", "0.5"]]
