"""How a ranking orders its failures, and which multi-label cases are labelled."""

from judged import ERROR, case, measured, scored


def test_a_lower_rank_is_less_severe_than_no_match_and_an_error_is_the_worst():
    table = scored([case(["a"], each) for each in (["a"], ["b", "a"], ["b"], ERROR)], task="ranking").table
    first, second, absent, error = table.task.severity(table.columns)[table.outcome_of_case]
    assert 0 == first < second < absent < error


def test_cases_stay_labelled_in_a_corpus_without_any_label():
    assert measured(scored([case([], [])], task="multilabel"), "accuracy").value == 1
