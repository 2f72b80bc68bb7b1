"""What a sample says about each of its cases."""

import dataclasses

import pytest
from judged import ERROR, case, measured, on, scored, whole

from evalgate.scoring.sample import exactness_change


def test_a_tie_counts_as_half_a_wrong_pair():
    rows = [case(label, [{"score": score}]) for label, score in ((True, 0.9), (True, 0.5), (False, 0.5))]
    assert whole(scored(rows)).misordered().tolist() == [0, 0.5, 0.25]


def test_a_case_that_took_just_the_limit_counts_as_slow():
    rows = [case(True, True, record={"seconds": seconds}) for seconds in (1.0, 2.0, 3.0)]
    assert whole(scored(rows)).seconds_from(2).tolist() == [0, 2, 3]


@pytest.mark.parametrize(
    ("task", "is_declared", "change"), [("ranking", 1, -1), ("ranking", 0, 0), ("detection", 1, 0)]
)
def test_only_a_declared_ranking_is_broken_by_a_lower_rank(task, is_declared, change):
    evidence = scored([case(["a"], ["b", "a"])], on("mrr", min=0), before=[case(["a"], ["a", "b"])], task=task)
    for table in evidence.baseline, evidence.table:
        table.task = dataclasses.replace(table.task, is_declared=is_declared)
    assert exactness_change(evidence.baseline, evidence.table, table.cases.everything()).tolist() == [change]


def test_a_sum_over_labels_counts_those_that_a_case_neither_expects_nor_got():
    rows = [case(["a"], ["a"]), case([], []), case(["a"], ["b"]), case(None, []), case([], ERROR)]
    quiet = whole(scored(rows)).by_label.per_case(lambda columns: columns.quiet, ["a", "b", "c"])
    assert quiet.tolist() == [2, 3, 1, 0, 0]


def test_a_label_with_only_missed_and_unknown_cases_has_no_precision():
    corpus = {"classes": ("a", "b"), "unknown_labels": {2: ("a",)}}
    evidence = scored([case(["a"], []), case(["a"], ["a"]), case([], ["a"])], task="multilabel", corpus=corpus)
    assert measured(evidence, "precision", "a").value is None
    counts = whole(evidence).by_label.label_counts["a"]
    assert (counts.tp, counts.fp, counts.fn) == (1, 0, 1)


def test_an_error_counts_for_a_label_only_where_that_is_known():
    corpus = {"classes": ("a", "b"), "unknown_labels": {0: ("b",)}}
    by_label = whole(scored([case([], ERROR), case([], [])], task="multilabel", corpus=corpus)).by_label
    assert by_label.per_case(lambda columns: columns.error, ["a", "b"]).tolist() == [1, 0]
    assert by_label.per_case(lambda columns: columns.answered, ["a", "b"]).tolist() == [2, 2]


def test_an_unlabelled_case_has_no_known_label():
    evidence = scored([case(["a"], ["b"]), case(None, [])], task="multilabel", corpus={"classes": ("a", "b")})
    assert whole(evidence).per_case(lambda columns: columns.known_labels).tolist() == [2, 0]
