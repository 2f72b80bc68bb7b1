"""Threshold advice and dummy detectors claim nothing about a gate that they did not judge."""

import pytest

from evalgate.reports.gate_notes import advice_notes, gate_notes
from evalgate.reports.tables import threshold_blocks
from tests.harness import echoed, gate, said

CASES = [
    said(f"{team}{n}", n > 1, {"score": score}, team=team)
    for team, scores in {"x": [0.1, 0.2, 0.8, 0.9], "y": [0.1, 0.2, 0.6, 0.7]}.items()
    for n, score in enumerate(scores)
]
QUICK = {"statistics": {"n_boot": 100}}


def always_one(cases):
    return 1


@pytest.mark.parametrize(
    ("other", "status"),
    [
        ({"metric": "recall", "at": {"precision": "90%"}, "min": "90%"}, "pass"),
        ({"metric": "precision", "prevalence": "1%", "min": "90%"}, "fail"),
        ({"metric": "recall", "gap": "team", "max": "1%"}, "pass"),
        ({"metric": always_one, "max": 0}, "fail"),
    ],
    ids=["at", "prevalence", "gap", "own"],
)
def test_advice_names_the_gate_and_promises_only_the_others(other, status):
    report = echoed(CASES, {"precision": {"min": "60%"}, "other": other}, **QUICK)
    advice = report.threshold_advice
    assert gate(report, "other").status == status
    assert "other" in advice.left_out
    assert advice.still_failing == ["other"] * (status == "fail")
    (note,) = advice_notes(report)
    assert "the gates that could be tried" in note and "other" in note
    verdicts = [row[-1] for row in threshold_blocks(report)[0].rows if row[-1].startswith("meets")]
    assert verdicts and all(each.startswith("meets the gates tried") for each in verdicts)


def test_flagging_everything_is_stopped_by_the_limit_of_at_although_its_recall_is_perfect():
    report = echoed(CASES, {"recall": {"at": {"precision": "90%"}, "min": "90%"}}, **QUICK)
    assert report.passed
    assert {each.name: each.stopped_by for each in report.trivial} == {"never": ["recall"], "everything": ["recall"]}


def test_a_dummy_that_passes_is_said_not_to_have_been_tried_on_an_own_metric():
    report = echoed(CASES, {"recall": {"min": "90%"}, "cost": {"metric": always_one, "max": 1}}, **QUICK)
    (note,) = gate_notes(report)
    assert "(cost), which were not tried" in note
