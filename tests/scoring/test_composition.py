"""The warnings about a corpus that need no answers."""

import dataclasses

import pytest
from judged import case, cases_of, on, scored, spec_with

from evalgate.metrics.applicable import task_for
from evalgate.model.settings import Scoring
from evalgate.scoring.composition import compose, corpus_warnings
from evalgate.scoring.matching import Matcher

NEGATIVE = case([], [])


def warnings(rows, *gates, **keys):
    table = scored(rows, *gates, **keys).table
    notices = corpus_warnings(table.cases, compose(table.cases, table.task.matcher), table.task)
    return dict(notices)


def test_expected_findings_that_count_as_one_are_counted_and_their_cases_named():
    text = warnings([NEGATIVE, case(["a", "b"], []), case(["a", "a"], []), case(["b"] * 3, [])])["merged-expected"]
    assert "3 expected findings in 2 cases (c2, c3)" in text


@pytest.mark.parametrize("keys", [{"scoring": Scoring(match="label")}, {"task": "ranking"}, {"task": "multilabel"}])
def test_repeats_are_not_warned_of_where_they_are_meant_to_count_as_one(keys):
    assert warnings([NEGATIVE, case(["a", "a"], [])], **keys) == {}


@pytest.mark.parametrize("place", [{"line": 1}, {"start": 0, "end": 2}])
def test_the_rest_of_a_case_with_places_is_negative(place):
    assert warnings([case([{"label": "a", **place}], [])]) == {}


@pytest.mark.parametrize(("labels", "is_offered"), [("ab", True), ("abc", False)])
def test_one_of_two_classes_is_offered_as_the_positive_one(labels, is_offered):
    text = warnings([case([label], []) for label in labels])["no-negative-cases"]
    assert ("'positive: a' or 'positive: b'" in text) == is_offered


def test_a_corpus_without_a_positive_case_and_labels_that_differ_in_letter_case():
    assert list(warnings([NEGATIVE])) == ["no-positive-cases"]
    assert list(warnings([NEGATIVE, case(["a", "A"], [])])) == ["letter-case-twins"]


def test_accuracy_is_not_warned_of_where_no_case_has_several_labels():
    assert warnings([NEGATIVE, case(["a"], []), case(["b"], [])], on("accuracy", min=0)) == {}


@pytest.mark.parametrize(("unknown", "warns"), [([0, 1], True), ([0], False)])
def test_a_label_that_is_never_expected_needs_a_known_0(unknown, warns):
    corpus = {"classes": ("a", "b"), "unknown_labels": dict.fromkeys(unknown, ("b",))}
    found = warnings([case(["a"], []), NEGATIVE, case(None, [])], task="multilabel", corpus=corpus)
    assert list(found) == ["label-without-negatives"] * warns


@pytest.mark.parametrize("scoring", [Scoring(), Scoring(match="line")])
def test_spans_apart_are_no_repeats_nor_are_findings_that_cannot_be_matched(scoring):
    cases = cases_of([case([[0, 2, "a"], [4, 6, "a"]], [])])
    task = dataclasses.replace(
        task_for(spec_with(), cases), matcher=Matcher(scoring, cases.vocabulary, reads_sarif=False)
    )
    assert corpus_warnings(cases, compose(cases, task.matcher), task) == []


def test_repeated_labels_without_a_place_are_warned_of_in_a_corpus_of_spans():
    assert list(warnings([case([[0, 2, "a"]], []), case(["a", "a"], [])])) == ["merged-expected"]
