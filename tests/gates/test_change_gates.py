"""Gates on the change from a baseline: `min_gain`, `confidence`, and which slices and cases are compared."""

import numpy as np
import pytest
from harness import echoed, raised
from harness import yes_no as yes_no_cases
from judged import ERROR, case, on, scored, spec_with, verdict, yes_no
from msgspec.structs import replace

from evalgate.gates.judge import judge_gate
from evalgate.gates.loosened import loosened_gates


def found(hits, of):
    return yes_no(hits=hits, misses=of - hits)


@pytest.mark.parametrize(
    ("count", "lost", "status"), [(18, 0, "fail"), (2000, 0, "pass"), (2000, 10, "pass"), (2000, 38, "fail")]
)
@pytest.mark.parametrize("metric", ["recall", "f1"])
def test_a_drop_with_confidence_must_be_ruled_out(metric, count, lost, status):
    gate = on(metric, max_drop="2%" if metric == "recall" else "1%", confidence="95%")
    assert verdict(found(count - lost, count), gate, before=found(count, count)).status == status


@pytest.mark.parametrize(
    ("hits", "keys", "status"),
    [(52, {}, "pass"), (51, {}, "fail"), (53, {"confidence": "95%"}, "fail"), (80, {"confidence": "95%"}, "pass")],
)
def test_a_required_gain(hits, keys, status):
    assert verdict(found(hits, 100), on("recall", min_gain="2%", **keys), before=found(50, 100)).status == status


@pytest.mark.parametrize(("alarms", "status"), [(10, "pass"), (49, "fail"), (90, "fail")])
@pytest.mark.parametrize(
    "gate", [on("false_positives", min_gain=2), on("false_positive_rate", min_gain="2%", confidence="95%")]
)
def test_a_gain_is_a_fall_where_higher_is_worse(gate, alarms, status):
    assert verdict(yes_no(alarms=alarms, quiet=100 - alarms), gate, before=yes_no(alarms=50, quiet=50)).status == status


@pytest.mark.parametrize("keys", [{}, {"each": "label"}, {"average": "label"}, {"average": "part"}, {"each": "part"}])
@pytest.mark.parametrize(("count", "status"), [(10, "fail"), (400, "pass")])
def test_confidence_works_on_slices_and_labels(keys, count, status):
    rows = [case([label], [label], part=label) for label in "ab"] * count
    assert verdict(rows, on("recall", max_drop="2%", confidence="95%", **keys), before=rows).status == status


@pytest.mark.parametrize("over", ["part", "label"])
def test_a_slice_that_goes_silent_fails_the_average(over):
    kept = [case(["a"], ["a"], part="a")]
    before = [*kept, case(["b"], ["b"], part="b"), case([], ["b"], part="b")]
    now = [*kept, case(["b"], [], part="b"), case([], [], part="b")]
    assert verdict(now, on("precision", average=over, max_drop="0%"), before=before).status == "fail"


@pytest.mark.parametrize("key", ["each", "average"])
@pytest.mark.parametrize("over", ["part", "label"])
@pytest.mark.parametrize(("answer", "status"), [([], "pass"), (ERROR, "fail")])
def test_fixing_the_only_false_finding_passes_unless_it_became_an_error(key, over, answer, status):
    kept = [case(["a"], ["a"], part="a"), case([], [], part="b")]
    gate, before = on("precision", max_drop="1%", **{key: over}), [*kept, case([], ["b"], part="b")]
    assert verdict([*kept, case([], answer, part="b")], gate, before=before).status == status


def test_a_slice_that_leaves_the_average_does_not_hide_a_drop_in_another():
    before = yes_no(hits=3, quiet=1, part="a") + yes_no(alarms=1, part="b")
    now = yes_no(hits=3, alarms=1, part="a") + yes_no(quiet=1, part="b")
    assert verdict(now, on("precision", average="part", max_drop="1%"), before=before).status == "fail"


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        ({"max_drop": "0%"}, "pass"),
        ({"max_drop": "0%", "average": "part"}, "pass"),
        ({"max_drop": "0%", "each": "part", "min": "0%"}, "pass"),
        ({"max_drop": "0%", "min": "90%"}, "fail"),
        ({"max_drop": "0%", "where": {"part": "new"}}, "fail"),
    ],
)
def test_added_cases_count_only_for_the_gates_own_limits(keys, status):
    old, gate = yes_no(hits=2, part="old"), on("recall", **keys)
    evidence = scored(old + yes_no(misses=1, part="new"), gate, before=old + yes_no(hits=1, part="new"))
    assert judge_gate(gate, replace(evidence, compared=np.array([True, True, False]))).status == status


@pytest.mark.parametrize(
    ("old", "new", "is_loosened"),
    [
        ({"min_gain": "2%"}, {"min_gain": "1%"}, True),
        ({"min_gain": "1%"}, {"max_drop": "1%"}, True),
        ({"min_gain": "0%"}, {"min": "1%"}, True),
        ({"max_drop": "1%"}, {"min_gain": "0%"}, False),
        ({"max_drop": "1%", "confidence": "95%"}, {"max_drop": "1%"}, True),
        ({"max_drop": "1%"}, {"max_drop": "1%", "confidence": "95%"}, False),
    ],
)
def test_what_loosens_a_limit_on_the_change(old, new, is_loosened):
    specs = (spec_with(on("recall", **keys)) for keys in (old, new))
    assert loosened_gates(*specs, classes_changed=False) == ["recall"] * is_loosened


@pytest.mark.parametrize(
    ("gates", "code"),
    [
        ({"recall": {"min_gain": 0.5}}, "invalid-threshold"),
        ({"recall": {"min_gain": "1%", "max_drop": "1%"}}, "conflicting-settings"),
        ({"broken_cases": {"min_gain": 1}}, "invalid-threshold"),
        ({"false_positives": {"min_gain": 1, "confidence": "95%"}}, "invalid-threshold"),
    ],
)
def test_a_gain_that_means_nothing_is_refused(gates, code):
    assert raised(echoed, yes_no_cases(hits=1), gates).code == code


@pytest.mark.parametrize("keys", [{}, {"confidence": "95%"}])
@pytest.mark.parametrize("over", ["part", "label"])
@pytest.mark.parametrize(("false", "true", "status"), [(["b"], [], "fail"), ([], ["b"], "pass"), ([], [], "pass")])
def test_a_silent_slice_that_gets_only_false_positives_lowers_the_average(keys, over, false, true, status):
    kept = [case(["a"], ["a"], part="a")] * 100
    before = [*kept, case([], [], part="b"), case(["b"], [], part="b")]
    now = [*kept, case([], false, part="b"), case(["b"], true, part="b")]
    result = verdict(now, on("precision", average=over, max_drop="10%", **keys), before=before)
    assert result.status == status
    assert ("down 50.0 points from 100.0%" in result.detail) == (status == "fail")


@pytest.mark.parametrize("metric", ["precision", "false_discovery_rate"])
@pytest.mark.parametrize(("answer", "status"), [([], "pass"), (ERROR, "fail")])
@pytest.mark.parametrize(
    "keys", [{"each": "label"}, {"each": "label", "average": "part"}, {"each": "part", "average": "label"}]
)
def test_a_label_that_only_the_baseline_found_is_mended_unless_its_case_errored(metric, answer, status, keys):
    kept = [case(["a"], ["a"], part="x"), case([], [], part="y")]
    gate, before = on(metric, max_drop="1%", **keys), [*kept, case([], ["b"], part="y")]
    assert verdict([*kept, case([], answer, part="y")], gate, before=before).status == status


def test_a_mean_is_not_mended_while_one_of_its_slices_lost_true_findings():
    kept = [case(["a"], ["a"], part="x")]
    before = [*kept, case([], ["b"], part="x"), case(["b"], ["b"], part="y")]
    now = [*kept, case([], [], part="x"), case(["b"], [], part="y")]
    assert verdict(now, on("precision", max_drop="1%", each="label", average="part"), before=before).status == "fail"


@pytest.mark.parametrize("keys", [{}, {"average": "part"}])
def test_a_label_is_compared_with_itself_and_not_with_the_whole(keys):
    before, now = ([case(["a"], a, part="x"), case(["b"], b, part="x")] for a, b in ((["a"], []), ([], ["b"])))
    result = verdict(now, on("recall", max_drop="10%", each="label", **keys), before=before)
    assert (result.status, result.cases) == ("fail", ["c0"])


@pytest.mark.parametrize(("keys", "status"), [({"max_drop": "2%"}, "fail"), ({"max_drop": "40%"}, "pass")])
def test_a_rise_with_confidence_must_be_ruled_out(keys, status):
    rows = yes_no(alarms=2, quiet=18)
    assert verdict(rows, on("false_positive_rate", confidence="95%", **keys), before=rows).status == status


@pytest.mark.parametrize(
    ("metric", "keys", "compared", "is_quoted"),
    [
        ("recall", {"min": 1}, [True, True], True),
        ("recall", {"min": 1}, [True, False], False),
        ("recall", {"min": 0}, [True, True], False),
        ("recall", {"max_drop": 0}, [True, True], False),
        ("positives", {"min": 3}, [True, True], False),
    ],
)
def test_a_failed_gate_quotes_the_baseline_only_for_the_same_cases(metric, keys, compared, is_quoted):
    gate = on(metric, **keys)
    evidence = replace(scored(found(1, 2), gate, before=found(2, 2)), compared=np.array(compared))
    assert ("It was" in judge_gate(gate, evidence).detail) == is_quoted
