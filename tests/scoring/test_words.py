"""The words that a detector answers with on a yes-or-no corpus."""

import pytest
from judged import ERROR, case, scored

from evalgate.scoring import words as words_module


def words(*rows, **keys):
    return scored(list(rows), **keys).table.words


def with_scores(**scores):
    return [{"label": label, "score": score} for label, score in scores.items()]


def test_a_word_leads_by_the_positive_cases_less_the_negative_ones_that_have_it_as_their_best():
    rows = [case(True, with_scores(ham=0.2, spam=0.8))] * 3 + [case(False, ["spam"]), case(False, ["ham", "eggs"])]
    rows += [case(False, with_scores(eggs=None, ham=0.1)), case(False, with_scores(ham=0.1, eggs=None))]
    assert dict(words(*rows).leads) == {"spam": 2, "ham": -3, "eggs": 0}


@pytest.mark.parametrize(
    ("answer", "flags"),
    [
        (["spam"], (False, False, False)),
        (ERROR, (False, False, False)),
        ([], (True, False, False)),
        (True, (False, True, False)),
        ([{"score": 0.5}], (False, False, True)),
        ([{"label": "rule", "line": 1}], (False, False, True)),
        ([[0, 2, "rule"]], (False, False, True)),
    ],
)
def test_answers_that_are_no_word_are_noted_by_kind(answer, flags):
    found = words(case(True, answer))
    assert (found.has_empty_answer, found.has_plain_yes, found.has_other_answer) == flags


def test_only_the_first_words_are_kept(monkeypatch):
    monkeypatch.setattr(words_module, "_MOST_WORDS", 2)
    assert dict(words(*(case(True, [word]) for word in "abca")).leads) == {"a": 2, "b": 1}


@pytest.mark.parametrize(("expected", "task"), [(["a"], None), (True, "ranking")])
def test_no_word_is_collected_where_labels_or_ranks_are_judged(expected, task):
    assert not words(case(expected, ["spam"]), task=task).leads
