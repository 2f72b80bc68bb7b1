"""What is noted while a pass is scored, whichever block an answer is in."""

import numpy as np
import pytest
from judged import ERROR, case, cases_of, journal, on, scored, spec_with

from evalgate.metrics.applicable import task_for
from evalgate.model.answers import ENCODER, RECORDS, Answer, Record
from evalgate.model.findings import Finding
from evalgate.model.score_rows import classes_named
from evalgate.model.settings import Scoring
from evalgate.scoring.score_table import answer_hash, distinct_pairs, score

NAMES = ("a", "b", "c")


def in_two_blocks(first, second, **keys):
    classes, cases = classes_named(NAMES), cases_of([case(["a"], [])] * 2, classes=NAMES)
    lines = [ENCODER.encode_lines([Record(at, classes.packed(row))]) for at, row in enumerate((first, second))]
    return score(
        cases, zip(np.array([[0], [1]]), lines, strict=True), task_for(spec_with(task="classification", **keys), cases)
    )


def test_a_tie_in_the_first_block_of_rows_is_remembered_and_the_second_block_is_scored():
    table = in_two_blocks([0.5, 0.5, 0.5], [0.5, 0.25, 0])
    assert (table.has_tied_ranking, table.cases_with(table.columns.right).tolist()) == (True, [0, 1])


def test_a_pass_has_scores_though_the_best_class_of_its_last_block_is_ignored():
    assert in_two_blocks([1, 0, 0], [0, 0, 1], scoring=Scoring(ignore=("c",))).has_scores


def test_the_candidates_of_an_errored_case_have_no_score():
    broken = Answer([], "it broke", [Finding("a", score=0.9)])
    assert scored([case(["a"], broken)], task="multilabel").table.label_scores("a").tolist() == [-np.inf]


def test_the_matcher_remembers_the_labels_that_it_has_scored():
    matcher = scored([case(["a"], ["b"])], scoring=Scoring(aliases={"b": "a"})).table.task.matcher
    assert (matcher.has_seen("b"), matcher.has_seen("c")) == (True, False)


@pytest.mark.parametrize(
    ("metric", "task", "is_tied"), [("mrr", None, 1), ("accuracy", "classification", 1), ("recall", None, 0)]
)
def test_a_tie_is_noted_where_the_order_counts(metric, task, is_tied):
    rows = [case(["a"], [{"label": name, "score": 0.5} for name in "ab"]), case([], [])]
    assert scored(rows, on(metric, min=0), task=task).table.has_tied_ranking == is_tied


def test_all_errors_hash_alike_and_unlike_any_answer():
    one, other, empty, found = map(answer_hash, (ERROR, Answer([], "other"), Answer([]), Answer([Finding()])))
    assert one == other and len({one, empty, found}) == 3


def test_a_pair_keeps_its_text_if_either_side_has_a_span():
    below = Answer([], candidates=[Finding("r", 0, 2, score=0.1)])
    rows = [case([[0, 2, "r"]], [], text="a"), case([], below, text="b"), case([], [], text="c")]
    records = [RECORDS.decode(line) for line in journal(rows)]
    pairs, _ = distinct_pairs(scored(rows).table, np.arange(3), records, with_texts=True)
    assert [context.text for *_, context in pairs] == ["a", "b", None]


@pytest.mark.parametrize("other", [{"start": 1}, {"end": 3}, {"line": 2}, {"file": "b"}, {}])
def test_in_a_yes_or_no_case_only_findings_that_share_their_whole_place_are_repeats(other):
    place = {"label": "r", "start": 0, "end": 2, "line": 1, "file": "a"}
    answer = Answer([Finding(**place), Finding(**place | other)])
    assert list(scored([case(True, answer)]).table.outcomes)[-1].duplicates == (not other)


def test_classes_that_no_spec_declares_keep_their_scores_too():
    rows = [case([name], [{"label": "a", "score": 0.5}]) for name in "ab"]
    assert scored(rows).table.label_scores("a").tolist() == [0.5, 0.5]


@pytest.mark.parametrize(("expected", "characters", "words"), [([[0, 3, "a"]], 2, 0), (True, 0, 3)])
def test_rows_are_read_as_findings_where_texts_or_words_count(expected, characters, words):
    cases = cases_of([case(expected, [], text="a b")], classes=NAMES)
    line = ENCODER.encode_lines([Record(0, classes_named(NAMES).packed([1, 0, 0]))])
    table = score(cases, [(np.arange(1), line)], task_for(spec_with(), cases))
    assert (list(table.outcomes)[-1].spans.expected_characters, len(table.words.leads)) == (characters, words)
