"""What a gate's result says about the gate itself, and the misfits that are rejected before a run."""

import pytest
from harness import echoed, gate, raised, said, yes_no
from judged import case, cases_of, on, spec_with

from evalgate.gates.validate import check_fit

CASES = [each | {"tags": {"half": "ab"[at % 2]}} for at, each in enumerate(yes_no(hits=4, alarms=2, quiet=2))]


@pytest.mark.parametrize(
    ("keys", "is_derived"),
    [
        ({"metric": "precision", "max": "90%"}, False),
        ({"metric": "precision", "max": "90%", "prevalence": "1%"}, True),
        ({"metric": "precision", "max": "90%", "gap": "half"}, True),
        ({"metric": "precision", "max": "90%", "at": {"recall": "50%"}}, True),
        ({"metric": len, "max": 0.9}, True),
    ],
)
def test_a_result_names_its_metric_and_limit(keys, is_derived):
    result = gate(echoed(CASES, {"g": keys}), "g")
    assert result.metric.endswith("len" if callable(keys["metric"]) else "precision")
    assert (result.max, result.is_derived) == (0.9, is_derived)


def test_a_count_of_no_warnings_names_those_that_were_allowed():
    report = echoed(
        yes_no(hits=3, alarms=1), {"recall": {"min": "50%"}, "warnings": {"max": 0}}, allow_warnings=["all-flagged"]
    )
    assert gate(report, "warnings").detail == "no warnings (allowed: all-flagged)"


def test_hamming_loss_needs_the_multilabel_task():
    error = raised(echoed, [said("a", ["x"], ["y"])], {"hamming_loss": {"max": "10%"}})
    assert error.code == "gate-does-not-fit" and "task: multilabel" in str(error)


def test_a_gate_on_changes_names_a_class_where_the_classes_are_all_known():
    cases = cases_of([case(["spam"], [])], classes=("spam", "ham"))

    def spec(label):
        return spec_with(on("added_findings", max=0, where={"label": label}), task="classification")

    assert check_fit(spec("ham"), cases) is None
    error = raised(check_fit, spec("spma"), cases)
    assert error.code == "empty-slice" and "spam" in error.fix
