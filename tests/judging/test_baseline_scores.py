"""A baseline's errors count as right answers, and too many of them leave no verdict."""

import numpy as np
import pytest
from harness import raised
from judged import ERROR, case, journal, lines_of, on, scored, yes_no

from evalgate.judging.baseline_scores import credit_baseline, errors_of_baseline
from evalgate.metrics.registry import metric_named
from evalgate.model.answers import ANSWERS, RECORDS
from evalgate.model.findings import Finding
from evalgate.model.settings import Scoring
from evalgate.scoring.sample import CaseSample

KINDS = {"T": case(True, True), "E": case(True, ERROR), "u": case(None, []), "e": case(None, ERROR)}


def errors(letters, compared=None, *allowed):
    """Capitals are labelled cases, and the two Es errored."""
    rows = [KINDS[letter] for letter in letters]
    compared = compared and np.array(compared, bool)
    return errors_of_baseline(scored(rows).table, lines_of(journal(rows)), compared, "main", *allowed).tolist()


def credited(before, *gates, now=None, compared=None, **keys):
    records = (lines_of(journal(rows)) for rows in (before, now or before))
    return credit_baseline(scored(before, *gates, **keys).table, *records, compared and np.array(compared), "main")


def value(baseline, name):
    sample = CaseSample(baseline.scores, baseline.scores.cases.everything())
    return metric_named(name).measure(sample, None).value


@pytest.mark.parametrize(
    ("letters", "compared", "allowed", "errored"),
    [
        ("TE", None, 0, [1]),
        ("ue", None, 0, [1]),
        ("Tuuee", None, 0, [3, 4]),
        ("uee", None, 2, [1, 2]),
        ("TEEE", [1, 1, 0, 0], 0, [1]),
    ],
)
def test_half_of_the_compared_cases_may_have_errored_or_as_many_as_are_allowed(letters, compared, allowed, errored):
    assert errors(letters, compared, allowed) == errored


@pytest.mark.parametrize(
    ("letters", "compared", "allowed", "says"),
    [
        ("TEE", None, 9, "2 errors in 3 cases"),
        ("TEEuuuue", None, 9, "2 errors in 3 labelled cases"),
        ("uee", None, 1, "2 errors in 3 cases"),
        ("ee", None, 9, "2 errors in 2 cases"),
        ("ETT", [1, 0, 0], 0, "1 error in 1 case"),
        ("euu", [1, 0, 0], 0, "1 error in 1 case"),
    ],
)
def test_more_errors_than_that_give_no_verdict(letters, compared, allowed, says):
    error = raised(errors, letters, compared, allowed)
    assert error.code == "baseline-mostly-errors" and f"main has {says}," in str(error)


def test_the_rejection_quotes_the_first_error():
    assert raised(errors, "TEE").detail == "They are in c1, c2, and the first is error: it broke."


def test_no_errors_are_allowed_beyond_half_unless_the_spec_says_so():
    assert raised(credited, [KINDS[letter] for letter in "uee"]).code == "baseline-mostly-errors"


@pytest.mark.parametrize(
    "expected", [True, False, ["a", "b"], [{"label": "a", "start": 1, "end": 4}], [{"label": "a", "line": 1}]]
)
def test_an_error_becomes_the_expected_answer(expected):
    baseline = credited([case(expected, ERROR), case(expected, expected)])
    assert (value(baseline, "exact_match"), value(baseline, "errors"), baseline.errored.tolist()) == (1, 0, [0])


@pytest.mark.parametrize("aliases", [{"a": "b", "R1": "a"}, {"a": "b", "b": "a"}, {"R[12]": "a"}])
def test_the_right_answer_survives_aliases(aliases):
    baseline = credited([case(["a"], ERROR), case([], [])], scoring=Scoring(aliases=aliases))
    assert value(baseline, "exact_match") == 1


@pytest.mark.parametrize(("expected", "metric"), [(["a"], "mrr"), (["a"], "top_1@ok"), (None, "valid_rate@ok")])
def test_in_a_ranking_the_right_answer_is_first_and_meets_every_constraint(expected, metric):
    rows, scoring = [case(expected, ERROR), case(expected, [])], Scoring(constraints={"ok": "a:b"})
    assert value(credited(rows, on(metric, min=0), task="ranking", scoring=scoring), metric) == 0.5


@pytest.mark.parametrize(("answer", "has"), [({"score": 0.5}, (True, False)), (True, (False, True))])
def test_only_real_answers_say_whether_the_baseline_gives_scores(answer, has):
    scores = credited([case(True, ERROR), case(True, answer)]).scores
    assert (scores.has_scores, scores.has_unscored) == has


def test_a_case_that_the_baseline_lacks_takes_the_answer_of_this_run():
    before, now = [case(True, True), case(True, ERROR)], yes_no(misses=2)
    baseline = credited(before, now=now, compared=[True, False])
    assert (baseline.errored.tolist(), baseline.lacking.tolist()) == ([], [1])
    assert (value(baseline, "recall"), value(baseline, "errors")) == (0.5, 0)
    (note,) = baseline.notes("main")
    assert note.code == "cases-not-compared" and "covers the other 1." in note.text


@pytest.mark.parametrize(("letters", "says"), [("TE", (True, False)), ("Te", (False, True)), ("TTEe", (True, True))])
def test_the_note_says_what_became_of_labelled_and_of_unlabelled_errors(letters, says):
    (note,) = credited([KINDS[letter] for letter in letters]).notes("main")
    assert note.code == "baseline-errors" and ("right answer" in note.text, "is unknown" in note.text) == says


def test_a_baseline_without_errors_stays_as_it_is():
    baseline = credited(yes_no(hits=1, misses=1))
    assert (value(baseline, "recall"), list(baseline.notes("main"))) == (0.5, [])


def test_the_right_answer_takes_only_the_label_and_the_position_from_what_is_expected():
    expected = [{"label": "a", "score": 0.1, "level": "note", "valid": False, "rank": 3}]
    baseline = credited([case(expected, ERROR), case([], [])])
    assert ANSWERS.decode(RECORDS.decode(baseline.records.line(0)).answer).findings == [Finding("a")]


def test_a_label_that_aliases_put_out_of_reach_is_said_as_it_is():
    baseline = credited([case(["a"], ERROR), case([], [])], scoring=Scoring(aliases={"a": "b"}))
    assert ANSWERS.decode(RECORDS.decode(baseline.records.line(0)).answer).findings == [Finding("a")]
