"""What ranking, classification and multi-label tasks do differently from detection."""

import pytest
from judged import ERROR, case, measured, on, scored, whole

from evalgate.judging.compare import Side, compare_sides
from evalgate.judging.figures import shown_metrics, summarize_run
from evalgate.metrics.registry import metric_named
from evalgate.model.answers import Answer
from evalgate.model.findings import Finding
from evalgate.model.settings import Scoring, Statistics
from evalgate.scoring.composition import compose, corpus_warnings
from evalgate.scoring.task_kinds import TASKS


def test_a_lower_rank_is_less_severe_than_no_match_and_an_error_is_the_worst():
    table = scored([case(["a"], each) for each in (["a"], ["b", "a"], ["b"], ERROR)], task="ranking").table
    first, second, absent, error = table.task.severity(table.columns)[table.outcome_of_case]
    assert 0 == first < second < absent < error


def test_cases_stay_labelled_in_a_corpus_without_any_label():
    assert measured(scored([case([], [])], task="multilabel"), "accuracy").value == 1


def test_the_key_metrics_of_every_task_exist():
    names = [name for task in TASKS.values() for name in task.key_metrics]
    assert [metric_named(name).name for name in names] == names


def outcomes(rows, **keys):
    table = scored(rows, **keys).table
    return table.task, [list(table.outcomes)[code] for code in table.outcome_of_case]


def test_a_ranking_names_and_describes_where_the_match_is():
    rows = [case(["a"], each) for each in (["a"], ["b", "c", "a"], ["b"], ERROR)] + [case([], ["b"]), case(None, ["b"])]
    task, results = outcomes(rows, task="ranking")
    names = ["correct", "ranked_lower", "not_found", "error", "correct", "unlabelled"]
    assert list(map(task.name_outcome, results)) == names
    described = [task.describe_answer(results[at], rows[at]["answer"]) for at in (1, 2, 5)]
    assert described == ["a match at valid position 3, in b, c and 1 more", "no match, in b", "b"]


@pytest.mark.parametrize("task", ["classification", "multilabel"])
def test_classes_rank_by_score_and_those_without_one_come_last(task):
    found = [Finding("a"), Finding("b", score=-2), Finding("c", score=0.5), Finding("d", score=0.5)]
    assert outcomes([case(["a"], [])], task=task)[0].in_rank_order(found) == [2, 3, 1, 0]


def test_a_classifier_that_gives_no_class_is_not_called_clean():
    rows = [case(["a"], []), case(["a"], ["b"])]
    task, results = outcomes(rows, task="classification")
    assert list(map(task.describe_answer, results, (row["answer"] for row in rows))) == ["(none)", "b"]


def test_an_ignored_class_keeps_its_rank():
    rows = [case(["a"], [{"label": "b", "score": 0.9}, {"label": "a", "score": 0.1}])]
    evidence = scored(rows, on("mrr", min=0), task="classification", scoring=Scoring(ignore=("b",)))
    assert measured(evidence, "mrr").value == 0.5


@pytest.mark.parametrize(
    ("task", "warns"), [("detection", True), ("ranking", False), ("classification", False), ("multilabel", False)]
)
def test_only_detection_expects_negative_cases(task, warns):
    table = scored([case(["a"], [])], task=task).table
    notices = corpus_warnings(table.cases, compose(table.cases, table.task.matcher), table.task)
    assert [each.code for each in notices] == ["no-negative-cases"] * warns


def with_b_unknown(expected, answer, unknown=("b",), **keys):
    corpus = {"classes": ("a", "b", "c"), "unknown_labels": {0: unknown}}
    task = scored([case(expected, answer)], task="multilabel", corpus=corpus, **keys).table.task
    return task.score_case(list(map(Finding, expected)), answer, task.context_of(0))


def test_an_unknown_label_leaves_every_part_of_an_answer():
    a, b, c, plain = Finding("a"), Finding("alias"), Finding("c"), Finding()
    answer = Answer([b, a, plain], None, [a, b, c], [b, c], {"short": [False, True, False]})
    result = with_b_unknown(["a"], answer, scoring=Scoring(aliases={"alias": "b"}))
    assert result.answer == Answer([a, plain], None, [a, c], [c], {"short": [True, False]})
    assert (result.outcome.unjudged, result.outcome.known_labels, result.unknown_labels) == (1, 2, ("b",))


def test_a_case_is_unlabelled_if_all_of_its_scored_labels_are_unknown():
    outcome = with_b_unknown([], Answer([Finding("b")]), scoring=Scoring(labels=("b",))).outcome
    assert (outcome.labelled, outcome.fp, outcome.right) == (False, 0, False)


def test_a_case_without_unknown_labels_has_nothing_unjudged():
    assert with_b_unknown(["a"], Answer([Finding("b")]), ()).outcome.unjudged == 0


@pytest.mark.parametrize("task", ["ranking", "classification", "multilabel"])
def test_a_report_and_a_comparison_show_only_the_key_metrics_and_the_ranked_ones(task):
    rows = [case(["a"], ["a"]), case(["b"], ["a"])]
    evidence = scored(rows, task=task, statistics=Statistics(n_boot=10))
    table, spec = evidence.table, evidence.spec
    shown = shown_metrics(spec, table.task, summarize_run(evidence, table, whole(evidence), 1)[0])
    shown += compare_sides(Side("a", table, {}), Side("b", table, {}), spec).shown_metrics
    assert shown and all(name in table.task.key_metrics or metric_named(name).ranked for name in shown)
