"""`max_drop` on a count of the corpus compares the two whole corpora."""

import pytest
from harness import raised
from judged import case, cases_of, on, scored
from msgspec.structs import replace

from evalgate.gates.corpus_shrink import groups_of
from evalgate.gates.judge import judge_gate
from evalgate.model.run_records import BaselineRecord
from evalgate.model.settings import Scoring

BEFORE = [
    case(["a"], [], set="x"),
    case(["a", "b"], [], set="x"),
    case(["b"], [], set="y"),
    case([], [], set="y"),
    case([], [], set="y", same_as=3),
    case(None, [], set="y"),
]


def judged(gate, now, before=BEFORE, **keys):
    corpus = before if isinstance(before, str) else groups_of(cases_of(before))
    evidence = scored(now, gate, before=now, **keys)
    return judge_gate(gate, replace(evidence, baseline_record=BaselineRecord("main", corpus=corpus)))


def without(position):
    return [row | {"same_as": None} for at, row in enumerate(BEFORE) if at != position]


@pytest.mark.parametrize(
    ("metric", "keys", "removed", "status", "value"),
    [
        ("corpus_size", {}, 0, "fail", 4),
        ("corpus_size", {}, 5, "pass", 5),
        ("unique_inputs", {}, 4, "pass", 4),
        ("positives", {}, 0, "fail", 2),
        ("positives", {}, 4, "pass", 3),
        ("negatives", {}, 4, "fail", 1),
        ("negatives", {}, 0, "pass", 2),
        ("positives", {"where": {"set": "y"}}, 0, "pass", 1),
        ("positives", {"where": {"set": "x"}}, 0, "fail", 1),
        ("positives", {"where": {"label": "b"}}, 0, "pass", 2),
        ("positives", {"where": {"label": "a"}}, 0, "fail", 1),
        ("positives", {"each": "set"}, 2, "fail", 0),
        ("positives", {"each": "label"}, 2, "fail", 1),
        ("positives", {"each": "label", "where": {"label": "a"}}, 2, "pass", 2),
        ("corpus_size", {"average": "set"}, 0, "fail", 2),
    ],
)
def test_a_removed_case_fails_only_the_counts_that_held_it(metric, keys, removed, status, value):
    result = judged(on(metric, max_drop=0, **keys), without(removed))
    assert (result.status, result.value) == (status, value)


def test_a_case_that_repeats_another_in_place_of_its_own_input_is_a_drop():
    now = [*BEFORE[:2], BEFORE[2] | {"same_as": 0}, *BEFORE[3:]]
    result = judged(on("unique_inputs", max_drop=0), now)
    assert (result.status, result.value) == ("fail", 3) and "down 1 from 4" in result.detail


@pytest.mark.parametrize(("keys", "value"), [({"each": "set"}, 0), ({"average": "set"}, 1.5)])
def test_a_slice_that_is_gone_counts_as_0(keys, value):
    result = judged(on("corpus_size", max_drop=0, **keys), without(0)[1:])
    assert (result.status, result.value) == ("fail", value)


def test_a_label_that_scoring_ignores_makes_no_positive_case():
    assert judged(on("positives", max_drop=0), without(2), scoring=Scoring(ignore=("b",))).status == "pass"


@pytest.mark.parametrize(
    ("limits", "status"),
    [({"min": 4, "max_drop": 1}, "pass"), ({"min": 5, "max_drop": 1}, "fail"), ({"min": 4, "max_drop": 0}, "fail")],
)
def test_a_minimum_beside_the_drop_must_hold_too(limits, status):
    result = judged(on("corpus_size", **limits), without(0)[:-1])
    assert (result.status, result.value) == (status, 4) and "needs" in result.detail and "from 5" in result.detail


@pytest.mark.parametrize("metric", ["positives", "corpus_size"])
def test_the_slices_of_a_tag_named_label_count_beside_the_labels(metric):
    before = [case(["a"], [], label="p"), case(["a"], [], label="q")]
    retagged, relabelled = [before[0], before[0]], [before[0], case(["b"], [], label="q")]
    gate = on(metric, max_drop=0, each="label")
    assert judged(gate, retagged, before).status == "fail"
    assert judged(gate, relabelled, before).status == ("fail" if metric == "positives" else "pass")


def test_no_label_on_either_side_cannot_pass():
    rows = [case(True, [])]
    result = judged(on("positives", max_drop=0, each="label"), rows, rows)
    assert (result.status, result.value) == ("fail", None)


def test_a_baseline_whose_corpus_cannot_be_read_gives_no_verdict():
    assert "could not be read" in str(raised(judged, on("corpus_size", max_drop=0), BEFORE, "unreadable"))
