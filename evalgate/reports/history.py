"""Past runs and the trend of each gated figure, as sections."""

from itertools import pairwise

from evalgate.model.reported.history import History, PastRun, Trend
from evalgate.reports.document import Block, Bullets, Entry, Paragraph, Section, grid
from evalgate.support.errors import join_first, plural

_COLUMNS, _RECORDED_RUNS, _CORPUS_CHANGES = 5, 20, 5
_NOTHING_SAVED = "There is no saved run here. To make one: evalgate run"
_NOTHING_RECORDED = (
    "No run is recorded on these commits. To record one: evalgate record. To fetch those of others: "
    "git fetch origin refs/notes/evalgate:refs/notes/evalgate"
)


def history_sections(history: History, *, from_git: bool = False) -> list[Section]:
    """Returns what `history` prints: the runs, their trends, sign-offs and uses of reserved cases."""
    if not history.runs:
        return [Section("Runs", [Paragraph(_NOTHING_RECORDED if from_git else _NOTHING_SAVED)])]
    hidden = max(len(history.runs) - _RECORDED_RUNS, 0) if from_git else 0
    listed: list[Block] = [
        Entry(f"#{number} {run.folder or run.name}: {_summary(run)}")
        for number, run in enumerate(history.runs[hidden:], hidden + 1)
    ]
    if hidden:
        listed.append(Paragraph(f"The trends also cover {plural(hidden, 'earlier run')}, which --format json lists."))
    series: dict[str, list[Trend]] = {}
    for trend in history.trends:
        series.setdefault(trend.title, []).append(trend)
    sections = [Section("Runs", listed)]
    sections += [Section(f"Trend of {title}", _trend(history.runs, trends)) for title, trends in series.items()]
    decisions = [
        f"#{number} {each.decision} by {each.by} on {each.time[:10]}: {each.reason}"
        for number, run in enumerate(history.runs, 1)
        for each in run.decisions
    ]
    uses = [
        f"{name}: the reserved cases were used {plural(count, 'time')}."
        for name, count in history.reserved_uses.items()
    ]
    return sections + [
        Section(title, [Bullets(items)])
        for title, items in (("Decisions", decisions), ("Reserved cases", uses))
        if items
    ]


def _summary(run: PastRun) -> str:
    decision = [each.decision for each in run.decisions[-1:]]
    origin = [run.started and f"{run.started[:16].replace('T', ' ')} UTC", run.commit and f"commit {run.commit[:7]}"]
    return ", ".join(filter(None, [run.state.upper(), *decision, *run.marks, *origin, *run.tags]))


def _trend(runs: list[PastRun], trends: list[Trend]) -> list[Block]:
    """Returns a table of runs that are spread over the whole period, then what began to fail and when."""
    positions = sorted({position for trend in trends for position in trend.runs})
    columns = sorted({positions[round(step * (len(positions) - 1) / (_COLUMNS - 1))] for step in range(_COLUMNS)})
    changes = [position for position in positions[1:] if runs[position].corpus_changed]
    headers = [
        f"#{position + 1}" + "*" * any(before < change <= position for change in changes)
        for before, position in pairwise([columns[0], *columns])
    ]
    rows = [
        (
            trend.gate,
            *(runs[position].gates[trend.gate].text if position in trend.runs else "" for position in columns),
            trend.direction if len(trend.runs) > 1 else "",
        )
        for trend in trends
    ]
    blocks = grid(("gate", *headers, "change" if len(columns) > 1 else ""), "l" + "r" * len(columns) + "l", rows)
    remarks = []
    if len(columns) < len(positions):
        remarks.append(f"These are {len(columns)} of {len(positions):,} runs, from the first to the last.")
    if any(cell.endswith("!") for row in rows for cell in row[1:]):
        remarks.append("A figure with ! missed its gate.")
    if changes:
        where = join_first([f"#{position + 1}" for position in changes], _CORPUS_CHANGES)
        remarks.append(f"The corpus changed at {where}, so figures before and after a * may not be comparable.")
    if remarks:
        blocks.append(Paragraph(" ".join(remarks)))
    failing = [f"{trend.gate} has failed since {_origin(trend.failing_run)}" for trend in trends if trend.failing_run]
    return [*blocks, Bullets(failing)] if failing else blocks


def _origin(run: PastRun) -> str:
    if not run.commit or "dirty" in run.marks:
        return f"the run {run.folder}"
    tags = f" ({', '.join(run.tags)})" if run.tags else ""
    return f"{run.commit[:7]}{tags}" + (f": {run.subject}" if run.subject else "")
