"""The HTML page of `history`: one file that needs no network, with a chart for each gate."""

from typing import NamedTuple

from evalgate.model.reported.history import History, PastGate, PastRun, Trend
from evalgate.reports.page.templates import template
from evalgate.reports.page.trend_chart import Chart, chart_of
from evalgate.support.errors import plural
from evalgate.support.safetext import no_commands

MOST_RUNS_IN_TABLE = 200


class _GateView(NamedTuple):
    """What the page shows of one gate."""

    trend: Trend
    latest: PastGate
    words: str
    chart: Chart
    ends: tuple[PastRun, PastRun]


def render_history_page(history: History) -> str:
    """Returns the history as one HTML page. The charts have every run, and the tables the newest."""
    views: dict[str, list[_GateView]] = {}
    for trend in history.trends:
        if points := history.points(trend):
            gates, ends = [gate for _, gate in points], (points[0][0], points[-1][0])
            view = _GateView(trend, gates[-1], _in_words(trend, gates), chart_of(points), ends)
            views.setdefault(trend.title, []).append(view)
    specs = [
        (
            title,
            sorted(gates, key=lambda view: (view.latest.status == "pass", view.trend.direction != "worse")),
            [history.runs[at] for at in sorted({at for view in gates for at in view.trend.runs}, reverse=True)],
        )
        for title, gates in views.items()
    ]
    charted = {at for trend in history.trends for at in trend.runs}
    page = template("history.html").render(
        history=history,
        specs=specs,
        others=[run for at, run in enumerate(history.runs) if at not in charted][::-1],
        most_rows=MOST_RUNS_IN_TABLE,
        name_of=_name_of,
        plural=plural,
    )
    return no_commands(page + "\n")


def _name_of(run: PastRun) -> str:
    name = run.commit[:7] if run.commit else run.folder
    return f"{name} ({', '.join(run.tags)})" if run.tags else name


def _in_words(trend: Trend, gates: list[PastGate]) -> str:
    latest = gates[-1]
    limits = latest.min, latest.max
    first, last = (latest.written(value, () if value in limits else limits) for value in (trend.first, trend.last))
    moved = {"better": "got better", "worse": "got worse", "level": "stayed level"}[trend.direction]
    if len(gates) == 1:
        words = "There is one run so far." if trend.last is None else f"It is {last} in the one run so far."
    elif trend.first is None and trend.last is None:
        words = f"It {moved} over {plural(len(gates), 'run')}."
    else:
        figures = f"at {last}" if first == last else f"from {first} to {last}"
        words = f"It {moved} over {plural(len(gates), 'run')}, {figures}."
    if run := trend.failing_run:
        words += f" It has failed since {_name_of(run)}" + (f": {run.subject}" if run.subject else ".")
    return words
