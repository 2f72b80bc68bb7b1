"""A trend covers the whole period, and only runs that can be compared."""

import pytest

from evalgate.judging.trends import direction, with_trends
from evalgate.model.reported.history import History, PastGate, PastRun
from evalgate.reports.formats import render_plain
from evalgate.reports.history import history_sections


def run(percent, *marks, name="gates.yaml", corpus="a", metric="recall"):
    status = "pass" if percent >= 75 else "fail"
    gate = PastGate(status=status, value=percent / 100, min=0.75, metric=metric, scale="rate", higher_is_worse=False)
    facts = {"name": name, "commit": str(percent), "corpus_sha256": corpus, "marks": list(marks)}
    return PastRun(folder="out", state=status, gates={"found": gate}, **facts)


def trends(*runs, **period):
    past = with_trends(History(list(runs), {}), **period)
    return [(each.first, each.last, each.direction, each.failing_since) for each in past.trends]


def test_a_lasting_regression_is_worse_and_the_last_streak_counts():
    assert trends(*map(run, (90, 70, 80, 60, 50, 50))) == [(0.9, 0.5, "worse", "60")]


@pytest.mark.parametrize("mark", ["partial", "replay", "other corpus"])
def test_a_run_that_cannot_be_compared_enters_no_trend(mark):
    assert trends(run(80), run(90), run(10, mark), last=2) == [(0.8, 0.9, "better", None)]


def test_each_spec_and_its_reserved_cases_have_their_own_last_runs():
    runs = [run(99), run(90), run(10, "reserved"), run(80), run(85, name="other.yaml")]
    assert [each[:2] for each in trends(*runs, last=2)] == [(0.9, 0.8), (0.1, 0.1), (0.85, 0.85)]


def test_a_name_given_to_another_metric_starts_anew():
    assert trends(run(99, metric="precision"), run(80), run(90)) == [(0.8, 0.9, "better", None)]


def test_a_commit_is_not_blamed_for_uncommitted_changes():
    assert trends(run(90), run(50, "dirty")) == [(0.9, 0.5, "worse", None)]


@pytest.mark.parametrize(
    ("traits", "first", "last", "expected"),
    [
        ({"higher_is_worse": True}, 2, 1, "better"),
        ({"higher_is_worse": True}, 2, None, "worse"),
        ({"higher_is_worse": False}, 2, 2, "level"),
        ({"min": 1, "max": 3}, 1, 3, "level"),
        ({"min": 1, "max": 3}, 5, 0, "better"),
    ],
)
def test_the_direction_follows_what_the_gate_asks(traits, first, last, expected):
    assert direction(*(PastGate(status="pass", value=value, **traits) for value in (first, last))) == expected


def test_a_command_goes_by_whether_it_passed():
    assert direction(PastGate(status="pass", value=5), PastGate(status="fail", value=9)) == "worse"


def test_the_table_spans_the_period_and_marks_a_change_of_corpus():
    runs = [run(99 - number, corpus="ab"[number >= 3]) for number in range(9)]
    text = render_plain(history_sections(with_trends(History(runs, {}))))
    lines = [line.split() for line in text.splitlines()]
    assert ["gate", "#1", "#3", "#5*", "#7", "#9", "change"] in lines and "changed at #4" in " ".join(text.split())
    assert ["found", "99.0%", "97.0%", "95.0%", "93.0%", "91.0%", "worse"] in lines
