"""Rows of scores give the same table as the findings that they stand for."""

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
        "by label": [scores.label_scores(name).tolist() for name in NAMES],
        "flags": (scores.has_scores, scores.has_unscored, scores.has_tied_ranking),
    }


@pytest.mark.parametrize("task", ["classification", "multilabel"])
@pytest.mark.parametrize("scoring", SCORINGS)
@pytest.mark.parametrize("metric", ["accuracy", "top_2"])
def test_rows_are_scored_as_their_findings_are(task, scoring, metric):
    draw, is_multilabel = random.Random(1), task == "multilabel"
    rows = [
        case(draw.sample(NAMES[:3], draw.randint(0, 2) if is_multilabel else 1), drawn_answer(draw)) for _ in range(200)
    ]
    unknown = dict.fromkeys(range(0, 200, 3), ("d",)) if is_multilabel else {}
    cases = cases_of(rows, classes=NAMES, unknown_labels=unknown)
    judge = task_for(msgspec.structs.replace(spec_with(on(metric, min=0)), task=task, scoring=scoring), cases)
    answers = [packed(row["answer"], row_classes(NAMES)) for row in rows]
    assert sum(map(is_row, answers)) > 150
    compact = [
        (half, ENCODER.encode_lines(Record(at, answers[at]) for at in half.tolist()))
        for half in np.array_split(np.arange(200), 2)
    ]
    assert as_plain(score(cases, compact, judge)) == as_plain(score(cases, blocks(rows), judge))
