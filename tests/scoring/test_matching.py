from fractions import Fraction

import numpy as np
import pytest
from harness import codes, echoed, errors_of, refusal, said, tp_fp_fn
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

import evalgate
from evalgate.scoring.span_matching import match_overlapping

SPANS = st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 25), st.integers(0, 9)), max_size=24).map(
    lambda drawn: list({(label, start, start + length): None for label, start, length in drawn})
)


@pytest.mark.slow
@given(SPANS, SPANS, st.sampled_from([None, Fraction(1, 3), Fraction(1, 2), Fraction(1)]))
def test_an_overlap_matching_is_a_maximum_one(found, wanted, least):
    def fits(one, other):
        ours, theirs = set(range(*one[1:])), set(range(*other[1:]))
        return (
            one[0] == other[0]
            and bool(ours & theirs)
            and Fraction(len(ours & theirs), len(ours | theirs)) >= (least or 0)
        )

    edges = np.array([[fits(one, other) for other in wanted] for one in found], int).reshape(len(found), len(wanted))
    best = edges[linear_sum_assignment(edges, maximize=True)].sum()
    assert list(map(len, match_overlapping(found, wanted, least))) == [best, best]


@pytest.mark.parametrize("least", [None, Fraction(1, 4)])
@pytest.mark.parametrize("length", [3, 6000])
def test_thousands_of_findings_in_one_case(least, length):
    wanted = [("x", 2 * at, 2 * at + length) for at in range(3000)]
    found = [("x", start + 1, end + 1) for _, start, end in reversed(wanted)]
    assert len(match_overlapping(found, wanted, least)[0]) == 3000


def span(label, start, end, **more):
    return {"label": label, "start": start, "end": end, **more}


@pytest.mark.parametrize(
    ("scoring", "counts"),
    [
        ({}, (1, 3, 2)),
        ({"match": "label"}, (2, 1, 0)),
        ({"match": "overlap"}, (3, 1, 0)),
        ({"match": "overlap", "min_overlap": "50%"}, (2, 2, 1)),
        ({"labels": ["a"]}, (1, 1, 1)),
        ({"ignore": ["b", "note*"]}, (1, 1, 1)),
        ({"ignore_levels": ["NOTE"]}, (1, 2, 2)),
        ({"aliases": {"*.style": "b"}}, (2, 2, 1)),
    ],
)
def test_scoring_settings(scoring, counts):
    expected = [span("a", 0, 4), span("a", 10, 14), span("b", 20, 24)]
    answer = [
        span("a", 0, 4),
        span("a", 0, 4),
        span("a", 10, 12),
        span("b", 23, 30),
        span("note.style", 20, 24, level="note"),
    ]
    assert tp_fp_fn(echoed([said("c", expected, answer)], scoring=scoring)) == counts


def test_a_yes_or_no_case_counts_once():
    report = echoed([said("yes", True, ["a", "b"]), said("no", False, ["a", "b"]), said("none", [], ["a", "b"])])
    assert tp_fp_fn(report) == (1, 3, 0)


def test_a_finding_that_lacks_what_the_match_needs_is_an_error():
    cases = [said("place", [span("a", 0, 1)], ["a"]), said("label", ["a"], True), said("clean", [], ["a"])]
    report = echoed(cases)
    assert set(errors_of(report)) == {"place", "label", "clean"} and report.metrics["recall"].fraction == "0/2"
    assert "in the case 'label'" in refusal(echoed, cases, scoring={"match": "span"})


def test_a_classifier_may_answer_with_the_name_of_the_clean_class(box):
    pairs = [("spam", "spam"), ("spam", "Ham"), ("ham", "ham"), ("ham", {"label": "ham", "score": 0.9})]
    box.project(
        [said(f"c{at}", *pair) for at, pair in enumerate(pairs)], corpus={"path": "cases.jsonl", "positive": "spam"}
    )
    assert tp_fp_fn(box.report(output="out")) == tp_fp_fn(evalgate.analyze("out")) == (1, 0, 1)
    report = echoed([said("a", True, "benign"), said("b", False, "benign")])
    assert "all-flagged" in codes(report)
