"""Rows of scores give the same table as the findings that they stand for."""

import dataclasses
import random

import msgspec
import numpy as np
import pytest
from judged import ERROR, blocks, case, cases_of, on, spec_with

from evalgate.metrics.applicable import task_for
from evalgate.model.answers import ENCODER, Answer, Record, above, chosen, packed, row_classes
from evalgate.model.findings import Finding
from evalgate.model.score_rows import is_row
from evalgate.model.settings import Scoring
from evalgate.scoring.row_blocks import RowBlock, RowView
from evalgate.scoring.score_table import score

NAMES = ("a", "b", "c", "d")
SCORINGS = [Scoring(), Scoring(ignore=("b",)), Scoring(aliases={"c": "a"}), Scoring(top=2, ignore=("a",))]


def drawn_answer(draw):
    if draw.random() < 0.1:
        return draw.choice([ERROR, Answer([Finding("b")])])
    every = [Finding(name, score=draw.choice([0.25, 0.5, 0.5, draw.random()])) for name in NAMES]
    every.sort(key=lambda found: found.score, reverse=True)
    return chosen(above(draw.choice([0, 0.5, 0.9, {"a": 0.6}]), every), every)


def as_plain(scores):
    outcomes, tallies = list(scores.outcomes), scores.tallies.unpacked
    return {
        "outcomes": [outcomes[code] for code in scores.outcome_of_case],
        "predicted": [at >= 0 and tallies.names[at] for at in tallies.predicted[scores.tally_of_case]],
        "top": scores.top_scores.tolist(),
        "by label": [scores.label_scores(name).tolist() for name in NAMES if scores.task.name != "detection"],
        "flags": (scores.has_scores, scores.has_unscored, scores.has_tied_ranking),
    }


def assert_scored_alike(task, scoring, metric, *, has_unknown=False, scopes=None):
    draw = random.Random(1)
    rows = [
        case(draw.sample(NAMES[:3], 1 if task == "classification" else draw.randint(0, 2)), drawn_answer(draw))
        for _ in range(200)
    ]
    unknown = dict.fromkeys(range(0, 200, 3), ("d",)) if has_unknown else {}
    cases = cases_of(rows, classes=NAMES, unknown_labels=unknown)
    judge = task_for(msgspec.structs.replace(spec_with(on(metric, min=0)), task=task, scoring=scoring), cases)
    if scopes:
        judge = dataclasses.replace(judge, scopes=[draw.choice(scopes) for _ in rows])
    answers = [packed(row["answer"], row_classes(NAMES)) for row in rows]
    assert sum(map(is_row, answers)) > 150
    compact = [
        (half, ENCODER.encode_lines(Record(at, answers[at]) for at in half.tolist()))
        for half in np.array_split(np.arange(200), 2)
    ]
    assert as_plain(score(cases, compact, judge)) == as_plain(score(cases, blocks(rows), judge))


@pytest.mark.parametrize("task", ["classification", "multilabel"])
@pytest.mark.parametrize("scoring", SCORINGS)
@pytest.mark.parametrize("metric", ["accuracy", "top_2"])
def test_rows_are_scored_as_their_findings_are(task, scoring, metric):
    assert_scored_alike(task, scoring, metric, has_unknown=task == "multilabel")


@pytest.mark.parametrize("scopes", [None, [None, ("a",), ("b", "c")]])
@pytest.mark.parametrize("top", [None, 1, 2])
@pytest.mark.parametrize("metric", ["recall", "top_2"])
def test_in_detection_rows_are_scored_alike_under_any_top_and_scope(metric, top, scopes):
    assert_scored_alike("detection", Scoring(top=top), metric, scopes=scopes)


def block(*rows):
    """The threshold is 0.5."""
    answers = []
    for row in rows:
        every = [Finding(name, score=float(score)) for name, score in zip(NAMES, row, strict=True)]
        every.sort(key=lambda found: found.score, reverse=True)
        answers.append(bytes(packed(chosen(above(0.5, every), every), row_classes(NAMES))))
    return RowBlock(answers)


def test_an_answer_has_the_kept_classes_with_the_best_first():
    assert block([0.5, 0, 0.75, 0]).answer(0) == Answer([Finding("c", score=0.75), Finding("a", score=0.5)])


@pytest.mark.parametrize(
    ("row", "is_tied"),
    [([0.5, 0.5, 0, 0], True), ([0.5, 0.75, 0, 0], False), ([0.5, 0, 0, 0], False), ([0, 0, 0, 0], False)],
)
def test_a_row_is_tied_if_it_keeps_several_classes_that_all_have_one_score(row, is_tied):
    assert block(row, [0, 0, 0, 1]).has_tied_row() == is_tied


def test_a_class_that_its_own_threshold_dropped_does_not_break_a_tie():
    every = [Finding(name, score=score) for name, score in zip(NAMES, (0.75, 0.5, 0.5, 0.5), strict=True)]
    assert RowBlock([bytes(packed(chosen(every[1:], every), row_classes(NAMES)))]).has_tied_row()


def test_of_tied_classes_the_first_ranks_ahead():
    wanted = [case([name], []) for name in NAMES]
    task = task_for(spec_with(on("top_2", min=0), task="classification"), cases := cases_of(wanted, classes=NAMES))
    keys = RowView(task, row_classes(NAMES)).keys(block(*[[0.75, 0.5, 0.5, 0]] * 4), cases.expected, None)
    assert [rank for *_, rank in keys] == [1, 2, 3, 0]


def test_of_many_tied_classes_the_first_ones_are_the_best():
    names = tuple(f"class {at}" for at in range(100))
    scoring, classes = Scoring(top=25, ignore=names[1:50:2]), row_classes(names)
    view = RowView(task_for(spec_with(scoring=scoring), cases_of([case([names[0]], [])], classes=names)), classes)
    assert view.top_scores(RowBlock([bytes(classes.packed([0.25, 0.5] * 50))]), None).tolist() == [-np.inf]
