"""Past runs and the trend of each gated figure, as sections."""

from evalgate.model.reported.history import History, PastRun
from evalgate.reports.document import Block, Bullets, Entry, Paragraph, Section, grid
from evalgate.support.errors import plural

_TREND_RUNS = 6


def history_sections(history: History) -> list[Section]:
    """Returns what `history` prints: the runs, their trends, sign-offs and uses of reserved cases."""
    if not history.runs:
        return [Section("Runs", [Paragraph("There is no saved run here. To make one: evalgate run")])]
    sections = [
        Section(
            "Runs", [Entry(f"#{number} {run.folder}: {_summary(run)}") for number, run in enumerate(history.runs, 1)]
        )
    ]
    series: dict[str, list[tuple[int, PastRun]]] = {}
    for number, run in enumerate(history.runs, 1):
        if run.figures and not {"partial", "replay"} & set(run.marks):
            name = f"{run.name}, reserved cases" if "reserved" in run.marks else run.name
            series.setdefault(name, []).append((number, run))
    sections += [Section(f"Trend of {name}", _trend(runs[-_TREND_RUNS:])) for name, runs in series.items()]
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
    return ", ".join(filter(None, [run.state.upper(), *decision, *run.marks, *origin]))


def _trend(runs: list[tuple[int, PastRun]]) -> list[Block]:
    def direction(gate: str) -> str:
        known = [value for _, run in runs if (value := run.figures.get(gate)) is not None]
        if len(known) < 2:
            return ""
        if known[-1] == known[-2]:
            return "same"
        return "up" if known[-1] > known[-2] else "down"

    gates = dict.fromkeys(gate for _, run in reversed(runs) for gate in run.figures)
    rows = [(gate, *(run.texts.get(gate, "") for _, run in runs), direction(gate)) for gate in gates]
    remarks = []
    if any(cell.endswith("!") for row in rows for cell in row[1:]):
        remarks.append("A figure with ! missed its gate.")
    if len({run.corpus_sha256 for _, run in runs}) > 1:
        remarks.append("The corpus changed between these runs, so their figures may not be comparable.")
    change = "change" if len(runs) > 1 else ""
    table = grid(("gate", *(f"#{number}" for number, _ in runs), change), "l" + "r" * len(runs) + "l", rows)
    return [*table, Paragraph(" ".join(remarks))] if remarks else table
