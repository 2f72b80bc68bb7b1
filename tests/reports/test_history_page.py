"""The HTML page of `history`."""

import re

from evalgate.model.reported.history import History, PastGate, PastRun, Trend
from evalgate.reports.history_page import MOST_RUNS_IN_TABLE, render_history_page
from evalgate.reports.page.trend_chart import chart_of


def history_of(values, text="recall", changed=(), least=0.5):
    """Returns the history of one gate on a rate."""
    runs = []
    for at, value in enumerate(values):
        status = "pass" if (value or 0) >= least else "fail"
        gates = {text: PastGate(status=status, value=value, min=least, scale="rate")}
        origin = {"commit": f"{at:07}", "subject": text, "tags": [text], "started": "2026-01-02T03:04:05Z"}
        runs.append(PastRun(folder="", state=status, gates=gates, corpus_changed=at in changed, **origin))
    ends = {"first": values[0], "last": values[-1], "failing_since": runs[-1].commit, "failing_run": runs[-1]}
    return History(runs, {}, [Trend(spec=text, gate=text, direction="worse", runs=list(range(len(runs))), **ends)])


def chart(values, **options):
    history = history_of(values, **options)
    return chart_of(history.points(history.trends[0]))


def test_the_chart_places_the_threshold_the_failures_and_a_change_of_corpus():
    drawn = chart([1.0, 0.75, None, 0.25], changed=[1])
    assert drawn.line == "M125,0 375,50M875,150"
    assert drawn.thresholds == "M0,100H1000"
    assert drawn.dots == {"pass": "M125,0h0M375,50h0", "fail": "M625,160h0M875,150h0"}
    assert drawn.corpus_changes == "M250,0V150"
    assert sorted(drawn.ticks) == [(0, "100.0%"), (100, "50.0%"), (150, "25.0%")]


def test_one_run_on_its_threshold_is_drawn():
    assert chart([0.5]).dots == {"pass": "M500,75h0"}


def test_one_failure_among_ten_thousand_runs_is_seen_in_a_small_page():
    values = [0.9] * 10_000
    values[4321] = 0.1
    drawn, page = chart(values), render_history_page(history_of(values))
    assert drawn.dots == {"fail": "M432,150h0"} and "432,150" in drawn.line
    assert page.count("<tr><td>") == MOST_RUNS_IN_TABLE and "10,000 runs" in page and len(page) < 100_000


def test_the_trend_is_told_in_words():
    words = re.search(r"</h3>\s*<p>(.*)</p>", render_history_page(history_of([0.608, 0.45])))[1]
    assert all(fact in words for fact in ("worse", "60.8%", "45.0%", "since 0000001"))


def test_a_figure_on_its_threshold_has_no_stray_decimals():
    assert "from 95.0% to 90.0%." in render_history_page(history_of([0.95, 0.9], least=0.9))


def test_names_subjects_and_tags_stay_text():
    page = render_history_page(history_of([0.6, 0.4], text='"><img src=x>\x1b[2J ##[error]x\n::error::y'))
    assert "&lt;img" in page
    assert not any(raw in page for raw in ("<img", "\x1b", "##[", "\n::"))


def test_a_history_without_runs_has_no_chart():
    assert "<svg" not in render_history_page(History([], {}))
