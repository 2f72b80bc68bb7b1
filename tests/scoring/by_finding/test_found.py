"""A pass's findings as columns, their diff, and their identities."""

import dataclasses
import random

import numpy as np
import pytest
from msgspec.structs import replace

from evalgate.metrics.applicable import task_for
from evalgate.model.answers import ENCODER
from evalgate.model.contents import folder_input
from evalgate.model.finding_identity import Pointed, finding_id
from evalgate.model.findings import Finding
from evalgate.scoring.by_finding.found import diff_of, found_in
from evalgate.support.hashing import redacted_hash
from tests.judged import ERROR, Answer, case, cases_of, journal, lines_of, spec_with


def found(answers, inputs=None, *, redacted=False, threshold=None):
    rows = [case(None, answer) for answer in answers]
    cases = cases_of(rows, redacted=redacted)
    if inputs:
        lines = list(map(ENCODER.encode, inputs))
        saved = [ENCODER.encode(redacted_hash(line)) for line in lines] if redacted else lines
        cases = replace(cases, inputs=lines_of(saved))
    return found_in(cases, lines_of(journal(rows)), task_for(spec_with(), cases).matcher, threshold)


def at(*lines, label="x"):
    return [{"label": label, "line": line} for line in lines]


@pytest.mark.parametrize("seed", range(20))
def test_a_diff_is_a_subtraction_of_sets(seed):
    draw = random.Random(seed)
    sides = [
        [[(draw.choice("abc"), draw.randint(1, 3)) for _ in range(draw.randrange(4))] for _ in range(8)] for _ in "12"
    ]
    compared = np.array([draw.random() < 0.8 for _ in range(8)])
    before, after = ({(f"c{n}", *each) for n, own in enumerate(side) for each in own if compared[n]} for side in sides)
    passes = (found([[{"label": label, "line": line} for label, line in own] for own in side]) for side in sides)
    listed = [
        sorted((each.case, each.label, each.line) for each in part.listed()) for part in diff_of(*passes, compared)
    ]
    assert listed == list(map(sorted, (before, after, after - before, before - after)))


def test_only_the_label_and_the_place_are_compared():
    before = [{"label": "x", "line": 1, "start": 0, "end": 2, "score": 0.5}, {"label": "x", "start": 3, "end": 5}]
    after = [{"label": "x", "line": 1, "start": 1, "end": 2, "message": "new"}, {"label": "x", "start": 3, "end": 6}]
    diff = diff_of(found([before]), found([after]))
    assert [[each.text for each in side.listed()] for side in (diff.added, diff.removed)] == [["def"], ["de"]]


def test_passes_without_findings_have_an_empty_diff():
    assert list(map(len, diff_of(found([[], ERROR]), found([ERROR, []])))) == [0, 0, 0, 0]


def test_a_finding_without_a_position_is_known_by_the_whole_input():
    assert found([["x"]], ["f(a)"]).identities == [finding_id("c0", "x", Pointed("input", "f(a)"))]


def test_an_identity_follows_its_line():
    assert found([at(1)], ["f(a)\n"]).identities == found([at(3)], ["\n\n  f(a)\n"]).identities
    assert found([at(1)], ["f(a)\n"]).identities != found([at(1)], ["f(b)\n"]).identities


@pytest.mark.parametrize("redacted", [False, True])
def test_different_findings_never_share_an_identity(redacted):
    answer = [*at(1, 2, 50, 51), *at(1, label="y"), "x", {"label": "x", "start": 90, "end": 99}]
    assert len(set(found([answer] * 2, ["f(a)\nf(a)\n"] * 2, redacted=redacted).identities)) == 14


def test_a_redacted_finding_is_another_once_its_input_changes():
    one, same, edited = (found([at(1)], [text], redacted=True) for text in ("f(a)", "f(a)", "f(b)"))
    assert one.identities == same.identities != edited.identities
    assert [(each.text, each.context) for each in one.listed(with_context=True)] == [(None, [])]


def test_the_context_of_a_span_shows_it_in_a_long_line():
    text = "first\n" + "a" * 900 + "SECRET" + "b" * 900 + "\nlast\n"
    (listed,) = found([[{"label": "x", "start": 906, "end": 912}]], [text]).listed(with_context=True)
    assert (listed.line, listed.text, [number for number, _ in listed.context]) == (2, "SECRET", [1, 2, 3])
    assert "SECRET" in listed.context[1][1] and len(listed.context[1][1]) < 300


def test_the_files_of_a_folder_are_told_apart():
    folder = [folder_input({"a.py": b"one\n", "b.py": b"two\n"})]
    before, after = (found([Answer([Finding("x", line=1, file=name)])], folder) for name in ("a.py", "b.py"))
    assert [(each.case, each.text) for each in diff_of(before, after).added.listed()] == [("c0/b.py", "two")]


def test_findings_on_reserved_cases_are_counted_and_never_listed():
    every = found([at(1, 2)])
    reserved = dataclasses.replace(every, cases=replace(every.cases, reserved=True))
    assert (reserved.counts_by_label(), list(reserved.listed())) == ({"x": 2}, [])


def test_labels_are_counted_with_the_commonest_first_and_then_by_name():
    answers = [at(1, label="y") + at(1, 2, label="z") + at(1) + [{"line": 1}], [*at(1, label="(none)"), {"line": 2}]]
    assert list(found(answers).counts_by_label().items()) == [("(none)", 3), ("z", 2), ("x", 1), ("y", 1)]


@pytest.mark.parametrize(("chosen", "cases"), [([0, 2], [0, 0, 2]), ([0, 1, 2], [0, 0, 1, 2])])
def test_the_findings_of_some_cases(chosen, cases):
    assert found([at(1, 2), at(1), at(3)]).in_cases(np.array(chosen)).case.tolist() == cases


def test_the_positions_of_a_label_rise():
    groups = found([at(1) + at(1, label="y")] * 100).by_label
    assert (groups["x"].tolist(), groups["y"].tolist()) == (list(range(0, 200, 2)), list(range(1, 200, 2)))


def test_no_finding_is_unlabelled_in_a_corpus_that_is_labelled_throughout():
    every = found([at(1)] * 3)
    labelled = replace(every.cases, expected=[b"true", b"false", b"[]"])
    assert (len(every.unlabelled()), len(dataclasses.replace(every, cases=labelled).unlabelled())) == (3, 0)


def test_another_threshold_chooses_among_the_candidates():
    candidates = [Finding("x", line=line, score=line / 10) for line in (1, 3, 6)]
    every = found([Answer(candidates[2:], candidates=candidates)], threshold=0.3)
    assert [each.line for each in every.listed()] == [3, 6]


def test_a_finding_is_listed_with_what_it_points_at_and_without_context():
    listed = found([[*at(2), "x"]], ["one\ntwo\n"]).listed()
    assert [(each.line, each.text.split(), each.context) for each in listed] == [
        (2, ["two"], []),
        (None, ["one", "two"], []),
    ]


def test_findings_that_differ_only_in_their_case_are_told_apart():
    diff = diff_of(found([at(1), at(1), []]), found([[], at(1), at(1)]))
    assert (diff.added.case.tolist(), diff.removed.case.tolist()) == ([2], [0])


def test_a_finding_to_review_has_its_own_sides_message_unless_the_run_is_redacted():
    def said(*messages):
        return [[{"label": "x", "line": line, "message": message} for line, message in messages]]

    inputs = ["one\ntwo\nthree\n"]
    before, after = found(said((1, "old"), (2, "same")), inputs), found(said((2, "same"), (3, "a\n new")), inputs)
    diff = diff_of(before, after)
    assert [each.message for side in (diff.added, diff.removed) for each in side.listed(with_context=True)] == [
        "a new",
        "old",
    ]
    assert [each.message for each in found(said((1, "hash")), inputs, redacted=True).listed(with_context=True)] == [
        None
    ]


@pytest.mark.parametrize(("redacted", "message"), [(False, "why"), (True, None)])
def test_a_redacted_finding_has_no_message(redacted, message):
    (listed,) = found([[{"label": "x", "message": "why"}]], ["f(a)"], redacted=redacted).listed(with_context=True)
    assert listed.message == message
