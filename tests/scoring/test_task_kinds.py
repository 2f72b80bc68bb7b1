"""How a ranking orders its failures, and which multi-label cases are labelled."""

from judged import ERROR, case, measured, scored

from evalgate.metrics.registry import metric_named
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
