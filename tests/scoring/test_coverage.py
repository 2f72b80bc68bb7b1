"""How found spans cover the expected ones, against counting character by character."""

import dataclasses
import random

import pytest
from judged import case, scored

from evalgate.model.answers import Answer
from evalgate.model.findings import Finding
from evalgate.model.settings import Scoring
from evalgate.scoring.outcomes import FIRST_MATCH, RankLayout
from evalgate.scoring.tasks import CaseContext

TOKENS = {"scoring": Scoring(match="token"), "corpus": {"has_tokens": True}}


def spans(*pairs):
    return [[start, end, "r"] for start, end in pairs]


def outcomes(rows, **keys):
    table = scored(rows, **keys).table
    return [list(table.outcomes)[code] for code in table.outcome_of_case]


def test_coverage_counts_the_characters_of_the_text_that_are_not_white_space():
    draw, rows, counts = random.Random(0), [], []
    every = [(0, 2), (0, 3), (2, 3), (3, 6), (4, 5), (5, 8)]
    for _ in range(400):
        text = "".join(draw.choices("aaaaa \t", k=draw.choice([6, 8])))
        wanted = sorted(draw.sample(every[:5], draw.randint(0, 2)))
        given = wanted if draw.random() < 0.4 else draw.sample(every, draw.randint(0, 2))

        def marked(pairs, text=text):
            return {at for start, end in pairs for at in range(start, end) if text[at : at + 1] == "a"}

        def is_covered(pair, given=given):
            return marked([pair]) <= marked(given) and any(start < pair[1] and pair[0] < end for start, end in given)

        rows.append(case(spans(*wanted), spans(*given), text=text))
        sizes = map(len, (marked(wanted), marked(given), marked(wanted) & marked(given), wanted))
        counts.append((*sizes, sum(map(is_covered, wanted))))
    assert [each.spans[:5] for each in outcomes(rows)] == counts


@pytest.mark.parametrize(("expected", "found"), [(False, 2), (True, 0), (None, 0)])
def test_a_case_that_does_not_say_where_its_spans_are_has_no_coverage(expected, found):
    rows = [case(expected, spans((0, 3)), text="a b"), case(spans((0, 1)), [])]
    assert outcomes(rows)[0].spans.found_characters == found


def test_answers_that_are_nearly_right_are_not_taken_for_right_ones():
    wanted = spans((2, 4))
    answers = [wanted, spans((3, 5)), spans((2, 5)), spans((1, 4)), [[2, 4, "other"]]]
    rows = [case(wanted, answer) for answer in answers] + [case(wanted, wanted), case(spans((2, 5)), wanted)]
    assert [each.tp for each in outcomes(rows)] == [1, 0, 0, 0, 0, 1, 0]


def test_a_span_inside_a_token_is_lost_unless_it_touches_an_expected_one():
    text, wanted = "abc def ghi", spans((0, 3))
    answers = [spans((5, 6), (9, 11), (1, 2), (4, 7), (11, 12)), spans((1, 2)), spans((0, 3))]
    rows = [case(wanted, answer, text=text) for answer in answers]
    rows += [case(expected, spans((5, 6)), text=text) for expected in (True, None, False)]
    assert scored(rows, **TOKENS).table.lost_spans == {0: 2, 5: 1}


def test_a_span_without_a_token_leaves_with_its_constraint_and_the_others_stay():
    task = scored([case(spans((0, 3)), [])], **TOKENS).table.task
    given = [Finding("r", 20, 21), Finding("r", 1, 2), Finding("r", 4, 5), Finding("r", 0, 3)]
    ranked = dataclasses.replace(task, layout=RankLayout(("short",), ()))
    answer = Answer(given, meets={"short": [False, True, False, True]})
    ranks = ranked.score_case([given[-1]], answer, CaseContext("abc def")).outcome.ranks
    assert [ranks[ranked.layout.column(name, FIRST_MATCH)] for name in (None, "short")] == [3, 1]
