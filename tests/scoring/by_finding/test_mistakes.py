"""How a case's misses and false positives are named, and paired with those of another run."""

from fractions import Fraction

import numpy as np
import pytest
from judged import ERROR, case, journal, lines_of, scored

from evalgate.model.decisions.known_failures import Mistake
from evalgate.model.findings import Finding
from evalgate.model.settings import Scoring
from evalgate.scoring.by_finding.mistakes import answered, in_common, mistakes_of
from evalgate.support.hashing import sha256

MISSED, FALSE = "missed", "false_finding"


def span(start, end, label="r"):
    return {"label": label, "start": start, "end": end}


def mistakes(row, *others, **keys):
    rows = [*others, row]
    table = scored(rows, **keys).table
    (each,) = answered(table.cases, table.task, lines_of(journal(rows)), np.array([len(others)]))
    return mistakes_of(table.task, each)


@pytest.mark.parametrize(
    ("expected", "answer", "findings"),
    [
        (True, False, {Mistake(MISSED): [Finding()]}),
        (True, ERROR, {Mistake(MISSED): [Finding()]}),
        (False, ["a", "b"], {Mistake(FALSE): [Finding("a"), Finding("b")]}),
        (True, True, {}),
        (False, False, {}),
    ],
)
def test_a_yes_or_no_case_has_one_mistake_at_most(expected, answer, findings):
    assert mistakes(case(expected, answer)) == (findings, True)


def test_in_a_corpus_with_labels_each_false_one_is_named_and_they_count_as_one():
    found = mistakes(case(False, ["a", "b"]), case(["a"], []))
    assert list(found.findings) == [Mistake(FALSE, "a"), Mistake(FALSE, "b")]
    assert (found.count(found.findings), found.count([])) == (1, 0)


@pytest.mark.parametrize(
    ("match", "missed", "false"), [("label", (), ()), ("line", (1,), (2,)), ("span", (None, 0, 3), (None, 4, 6))]
)
def test_a_mistake_has_only_the_parts_that_the_match_looks_at(match, missed, false):
    wanted, given = span(0, 3, "a") | {"line": 1}, span(4, 6, "b") | {"line": 2}
    found = mistakes(case([wanted], [given, given]), scoring=Scoring(match=match))
    assert found.findings == {
        Mistake(MISSED, "a", *missed): [Finding(**wanted)],
        Mistake(FALSE, "b", *false): [Finding(**given)] * 2,
    }
    assert found.count(found.findings) == 2


def test_a_case_that_expects_only_labels_is_named_by_them_in_a_corpus_of_spans():
    found = mistakes(case(["a"], [span(0, 2, "b")]), case([span(0, 3)], []))
    assert list(found.findings) == [Mistake(MISSED, "a"), Mistake(FALSE, "b")]


def test_a_false_positive_keeps_its_label_unless_the_expected_findings_have_none():
    assert list(mistakes(case([], [span(4, 6)]), case([span(0, 3)], [])).findings) == [Mistake(FALSE, "r", None, 4, 6)]
    found = mistakes(case([{"start": 0, "end": 3}], [span(4, 6)]))
    assert list(found.findings) == [Mistake(MISSED, None, None, 0, 3), Mistake(FALSE, None, None, 4, 6)]


def test_steps_are_named_by_a_hash_that_saved_files_rest_on():
    found = mistakes(case([{"steps": ["x"]}], [{"steps": ["y"]}]))
    assert [each.label for each in found.findings] == [f"sha256:{sha256(text)[:16]}" for text in (b"['x']", b"['y']")]


def test_an_unknown_label_is_no_mistake():
    corpus = {"classes": ("a", "b"), "unknown_labels": {1: ("b",)}}
    found = mistakes(case([], ["a", "b"]), case(["b"], []), task="multilabel", corpus=corpus)
    assert list(found.findings) == [Mistake(FALSE, "a")]


def test_a_span_is_named_by_its_whole_tokens():
    rows = case([span(0, 2)], [span(3, 4)], text="ab cde"), case([span(0, 2)], [], text="ab c")
    found = mistakes(*rows, scoring=Scoring(match="token"), corpus={"has_tokens": True})
    assert Mistake(FALSE, "r", None, 3, 6) in found.findings


def paired(ours, theirs, **scoring):
    task = scored([case([span(0, 1)], [])], scoring=Scoring(**{"match": "overlap", **scoring})).table.task
    return in_common(task, ours, theirs)


def false(start, end, label="r", kind=FALSE):
    return Mistake(kind, label, None, start, end)


def test_under_overlap_a_false_positive_that_moved_a_little_is_the_same():
    ours = [false(10, 14), false(0, 4), false(20, 24), false(0, 4, "a"), false(30, 34, None), false(40, 44)]
    theirs = [false(1, 4), false(11, 14), false(20, 24), false(2, 4, "a"), false(31, 34, None), false(21, 24)]
    assert paired(ours, theirs) == {ours[at]: theirs[other] for at, other in enumerate([1, 0, 2, 3, 4])}
    assert paired(ours, theirs, match="span") == {ours[2]: ours[2]}
    assert paired(ours[:4], theirs, min_overlap=Fraction(7, 10)).keys() == set(ours[:3])


def test_moved_false_positives_pair_up_in_the_order_of_their_starts():
    ours, theirs = [false(0, 9), false(2, 6)], [false(1, 7), false(3, 8)]
    assert paired(ours, theirs) == dict(zip(ours, theirs, strict=True))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ([false(0, 4, kind=MISSED)], [false(1, 4, kind=MISSED)]),
        ([false(0, 4)], [false(1, 4, "other")]),
        ([Mistake(FALSE, "r")], [false(1, 4)]),
    ],
)
def test_a_miss_another_label_or_a_mistake_without_a_span_has_not_moved(ours, theirs):
    assert paired(ours, theirs) == {}
