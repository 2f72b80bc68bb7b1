"""The counts of what has changed since the baseline: findings, mistakes, cases and edits."""

import numpy as np
import pytest
from harness import raised
from judged import ERROR, case, journal, lines_of, on, scored
from msgspec.structs import replace

from evalgate.gates.judge import judge_gate
from evalgate.model.run_records import BASELINE_PASS, SCORED_PASS, BaselineRecord
from evalgate.scoring.by_finding.known_failures import Failures, KnownFailures
from evalgate.scoring.by_finding.regressions import regressions


def judged(gate, *cases, compared=None, record=None, tag="at", **keys):
    """Each case is what it expects, the baseline's answer and this run's. Its tag is its position."""
    before, rows = ([case(each[0], each[side], **{tag: str(at)}) for at, each in enumerate(cases)] for side in (1, 2))
    evidence, ours, theirs = scored(rows, gate, before=before, **keys), *map(lines_of, map(journal, (rows, before)))
    known = KnownFailures(evidence.spec, evidence.table.cases)
    evidence = replace(
        evidence,
        passes={SCORED_PASS: ours, BASELINE_PASS: theirs},
        failures=Failures(known, evidence.table, ours),
        baseline_failures=Failures(known, evidence.baseline, theirs),
        regressions=lambda table=evidence.table, baseline=evidence.baseline: regressions(table, ours, baseline, theirs),
        baseline_errors=np.flatnonzero([each[1] == ERROR for each in cases]),
        compared=compared and np.array(compared),
        baseline_record=record,
    )
    return judge_gate(gate, evidence)


def outcome(result):
    return result.status, result.value, result.cases


# The first case loses b and gains y. The second loses a and b, and gains y and z. The last stays wrong.
CHANGED = (["a", "b"], ["a", "b"], ["a", "y"]), (["a", "b"], ["a", "b"], ["y", "z"]), (["a"], ["x"], ["x"])
PER_FINDING = ["added_findings", "removed_findings", "lost_findings", "new_false_findings"]


@pytest.mark.parametrize("metric", PER_FINDING)
def test_findings_are_counted_one_by_one(metric):
    assert outcome(judged(on(metric, max=2), *CHANGED)) == ("fail", 3, ["c1", "c0"])
    assert outcome(judged(on(metric, max=3), *CHANGED)) == ("pass", 3, [])
    assert outcome(judged(on(metric, max=1, each="at"), *CHANGED)) == ("fail", 2, ["c1"])


@pytest.mark.parametrize("metric", [*PER_FINDING, "broken_cases"])
def test_a_case_that_is_not_compared_counts_for_nothing(metric):
    assert outcome(judged(on(metric, max=0), *CHANGED, compared=[True, False, True])) == ("fail", 1, ["c0"])


@pytest.mark.parametrize("metric", [*PER_FINDING, "broken_cases", "edited_cases", "edited_gates", "loosened_gates"])
def test_without_a_baseline_there_is_no_verdict(metric):
    error = raised(judge_gate, on(metric, max=0), scored([case(True, True)]))
    assert error.code == "gate-cannot-be-judged" and "this run has none" in str(error)


@pytest.mark.parametrize("metric", PER_FINDING)
def test_findings_cannot_be_compared_without_the_answers(metric):
    rows = [case(True, True)]
    assert "needs a baseline" in str(raised(judge_gate, on(metric, max=0), scored(rows, before=rows)))


def test_changed_findings_are_named_by_label():
    assert judged(on("added_findings", max=0), *CHANGED).detail == "3 added findings, none allowed (2 y, 1 z)"
    assert judged(on("removed_findings", max=0), (None, True, False)).detail == "1 removed finding, none allowed"


def test_every_label_of_either_run_is_judged():
    result = judged(on("added_findings", max=0, average="label"), *CHANGED)
    assert (result.value, result.cases) == (3 / 5, ["c1", "c0"])


@pytest.mark.parametrize(
    ("second", "compared", "status"),
    [
        ((None, [], []), True, "pass"),
        ((None, [], []), False, "pass"),
        ((None, [], ERROR), True, "fail"),
        ((None, ERROR, []), True, "fail"),
    ],
)
def test_a_slice_without_an_answer_in_both_runs_fails_unless_it_is_new(second, compared, status):
    assert (
        judged(on("added_findings", max=0, each="at"), (None, [], []), second, compared=[True, compared]).status
        == status
    )


@pytest.mark.parametrize("keys", [{}, {"each": "label"}, {"where": {"label": "a"}}, {"average": "label"}])
def test_a_count_of_changes_over_nothing_but_errors_is_undefined(keys):
    assert outcome(judged(on("added_findings", max=0, **keys), (None, ["a"], ERROR))) == ("fail", None, ["c0"])


@pytest.mark.parametrize(
    ("metric", "only", "value"),
    [
        ("broken_cases", (None, [], []), None),
        ("new_failures", (None, [], []), None),
        ("new_false_findings", (["a"], ["a"], ERROR), None),
        ("lost_findings", (["a"], ["a"], ERROR), 1),
    ],
)
def test_none_among_no_cases_that_could_show_one_does_not_pass(metric, only, value):
    assert outcome(judged(on(metric, max=0), only))[:2] == ("fail", value)


def test_new_mistakes_are_named_for_the_first_five_cases():
    lost = (["a", "b", "c", "d"], ["a", "b", "c", "d"], [])
    five, six = (judged(on("lost_findings", max=0), CHANGED[2], lost, *[CHANGED[0]] * more).detail for more in (4, 5))
    assert five.startswith("8 lost findings, none allowed (c1: missed a, missed b, missed c and 1 more; c2: missed b;")
    assert five.endswith("c5: missed b)") and six.endswith("c5: missed b; and 1 more case)")


def test_an_error_is_one_new_failure():
    result = judged(on("new_failures", max=0), (["a", "b"], [], ERROR), CHANGED[2])
    assert outcome(result) == ("fail", 3, ["c1", "c0"])
    assert "(c0: error; c1: " in result.detail


@pytest.mark.parametrize(("most", "status"), [(5, "fail"), (6, "pass")])
def test_new_failures_can_be_compared_with_the_baselines(most, status):
    assert judged(on("new_failures", max_drop=most), *CHANGED).status == status


@pytest.mark.parametrize("metric", ["edited_cases", "edited_gates", "loosened_gates"])
def test_edits_are_counted_from_the_record_of_the_baseline(metric):
    result = judged(on(metric, max=1), *CHANGED, record=BaselineRecord("main", **{metric: ["x", ""]}))
    assert outcome(result) == ("fail", 2, []) and result.detail.endswith("(x)")
    assert judged(on(metric, max=0), *CHANGED, record=BaselineRecord("main", **{metric: []})).status == "pass"
    for record in (None, BaselineRecord("saved")):
        assert "git baseline" in str(raised(judged, on(metric, max=0), *CHANGED, record=record))


def test_each_label_can_be_averaged_over_slices():
    result = judged(on("added_findings", max=0, each="label", average="at"), *CHANGED)
    assert (result.value, result.cases) == (2 / 3, ["c1", "c0"])


def test_a_label_of_a_slice_that_errored_does_not_count_as_zero():
    gate = on("added_findings", max=0, each="at", where={"label": "a"})
    assert outcome(judged(gate, (None, [], []), (None, [], ERROR))) == ("fail", None, ["c1"])


def test_a_mean_of_new_failures_can_be_compared_with_the_baselines():
    assert [judged(on("new_failures", max_drop=most, average="at"), *CHANGED).status for most in (1, 2)] == [
        "fail",
        "pass",
    ]


def test_a_count_of_nothing_names_nothing():
    assert judged(on("lost_findings", max=0), CHANGED[2]).detail == "no lost findings"
    assert judged(on("broken_cases", max=0), CHANGED[2]).detail == "no broken cases"


def test_new_failures_at_another_threshold_are_counted_from_its_table():
    rows, gate = [case(True, {"score": 0.4}), case(True, {"score": 0.9})], on("new_failures", max=0)
    evidence = scored(rows, gate)
    known = KnownFailures(evidence.spec, evidence.table.cases)
    failures, table = Failures(known, evidence.table, lines_of(journal(rows))), scored([case(True, []), rows[1]]).table
    other = replace(evidence, table=table, known=known, failures=failures)
    assert outcome(judge_gate(gate, replace(other, supposed_threshold=0.5))) == ("fail", 1, ["c0"])
    assert "known failures of one run" in str(raised(judge_gate, gate, other))


def test_the_slices_of_a_tag_named_label_are_judged_beside_the_labels():
    result = judged(on("added_findings", max=1, each="label"), (None, [], ["a", "b"]), tag="label")
    assert outcome(result) == ("fail", 2, ["c0"])
