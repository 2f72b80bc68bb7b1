"""A comparison of two runs, as blocks."""

from pathlib import PurePath

from evalgate.metrics.registry import metric_named
from evalgate.model.decisions.edits import REMOVED, AcceptedEdit
from evalgate.model.reported.comparisons import Comparison, Comparisons, Delta, ScorecardRow
from evalgate.model.reported.figures import change, duration, figure
from evalgate.model.tasks import traits_of
from evalgate.reports.document import Block, Bullets, Entry, Paragraph, Section, grid
from evalgate.reports.failures import case_entry
from evalgate.reports.notices import notice_line
from evalgate.support.errors import join_first, plural

_SHOWN_CASES = 20
_QUOTED_CASES = 5
_SIGNIFICANT = 0.05
_COMPARED = "the settings, and the files, programs and package versions that the runs recorded"
_UNSEEN = (
    "It cannot see environment variables, the model behind a server, a callable in memory, "
    "or the files that a command or native code opens."
)


def comparison_sections(comparisons: Comparisons, verbose: bool) -> list[Section]:
    """Returns what `compare` prints: the scorecards, or else a section for each later run."""
    if comparisons.scorecards:
        return _scorecard_sections(comparisons)
    most = None if verbose else 40
    return [
        Section(
            f"{each.before} -> {each.after}",
            [
                Paragraph(summary_of(each)),
                *(Paragraph(notice_line(notice)) for notice in each.notices),
                *_finding_blocks(each, most),
                *change_blocks(each, most),
            ],
        )
        for each in comparisons.comparisons
    ]


def _finding_blocks(comparison: Comparison, most: int | None) -> list[Block]:
    if not comparison.finding_changes:
        return []
    from evalgate.reports.findings import changed_blocks

    return changed_blocks(comparison.finding_changes, comparison.task, most)


def short_names(runs: list[str]) -> list[str]:
    """Returns the shortest ends of the runs' paths that tell them apart."""
    paths = [PurePath(run).parts for run in runs]
    for length in range(1, max(map(len, paths)) + 1):
        names = ["/".join(parts[-length:]) for parts in paths]
        if len(set(names)) == len(runs):
            return names
    return [f"{run} ({number})" for number, run in enumerate(runs, 1)]


def _scorecard_sections(comparisons: Comparisons) -> list[Section]:
    names, sections = short_names(comparisons.runs), []
    for card in comparisons.scorecards:
        means = [ScorecardRow("mean", 0, card.mean)] if card.mean else []
        rows = [
            (row.name, row.cases or "", *(each.text for each in row.figures))
            for row in [*card.strata, *means, card.whole]
        ]
        table = grid((card.by or "", "cases", *names), "lr" + "r" * len(names), rows)
        sections.append(Section(f"{card.metric} by {card.by}" if card.by else card.metric, table))
    from evalgate.reports.findings import changes_headline

    remarks = [
        f"{each.after}: {summary_of(each)} {changes_headline(each.finding_changes) if each.finding_changes else ''}"
        for each in comparisons.comparisons
    ]
    remarks += [
        f"{name} has {plural(errors, 'error')}. A case with an error never counts as right."
        for name, errors in zip(names, comparisons.errors, strict=True)
        if errors
    ]
    remarks += dict.fromkeys(notice_line(notice) for each in comparisons.comparisons for notice in each.notices)
    return [*sections, Section("Case by case", [Bullets(remarks)])]


def summary_of(comparison: Comparison) -> str:
    """Says how many cases were fixed and broken, and whether that shows which run is better."""
    fixed, broken = comparison.fixed_count, comparison.broken_count
    if not comparison.cases and not fixed and not broken:
        return f"Compared with {comparison.before}."
    changes = comparison.finding_changes
    cases = plural(comparison.cases, "labelled case" if changes and changes.cases > comparison.cases else "case")
    text = f"Against {comparison.before}, on {cases}: {fixed:,} fixed, {broken:,} broken"
    text += f" ({comparison.broken_known:,} accepted as known)." if comparison.broken_known else "."
    if comparison.p_value < _SIGNIFICANT:
        return f"{text} That is {'better' if fixed > broken else 'worse'} by more than chance would explain."
    return f"{text} That does not show which is better overall." if fixed and broken else text


def accepted_edit_lines(comparison: Comparison | None) -> list[str]:
    """Names every edit that was accepted as intended, in one sentence for each reason."""
    by_reason: dict[str, list[AcceptedEdit]] = {}
    for edit in comparison.accepted_edits if comparison else ():
        by_reason.setdefault(edit.reason, []).append(edit)
    lines = []
    for reason, edits in by_reason.items():
        names = [edit.case + (" (removed)" if edit.after == REMOVED else "") for edit in edits if edit.case]
        if reserved := len(edits) - len(names):
            names.append(plural(reserved, "reserved case"))
        lines.append(f'{plural(len(edits), "edit")} accepted as intended ("{reason}"): {", ".join(names)}')
    return lines


def change_blocks(comparison: Comparison, most: int | None) -> list[Block]:
    """Describes how a run differs from an earlier one, in cases, metrics, slices, time and settings."""
    listed = {
        "broken": comparison.broken,
        "fixed": comparison.fixed,
        "newly accepted": comparison.newly_accepted,
        "edited cases": comparison.edited_cases or [],
        "edited gates": comparison.edited_gates or [],
        "loosened gates": comparison.loosened_gates or [],
    }
    fields = [
        (name, join_first(ids, _SHOWN_CASES if most else len(ids)) if all(ids) else plural(len(ids), "reserved case"))
        for name, ids in listed.items()
        if ids
    ]
    rows = [
        (name, *_cells(name, delta))
        for name, delta in comparison.metrics.items()
        if comparison.cases
        if name in comparison.shown_metrics or (most is None and metric_named(name).scale.has_interval)
    ]
    timing = [
        (name.removesuffix("_s"), duration(each.before), duration(each.after))
        for name, each in comparison.timing.items()
    ]
    return [
        *([Entry("", fields)] if fields else []),
        *grid(("metric", *_sides(comparison), "change", "likely range"), "lrrrr", rows, most),
        *_strata(comparison, most),
        *([Paragraph("A rate's change is in percentage points, with its 95% confidence interval.")] if rows else []),
        *grid(("time per case", *_sides(comparison)), "lrr", timing),
        *_differences(comparison, most),
        *_quoted_cases(comparison, _QUOTED_CASES if most else None),
    ]


def _quoted_cases(comparison: Comparison, most: int | None) -> list[Block]:
    blocks: list[Block] = []
    for how in ("broken", "fixed"):
        rows = [row for row in comparison.examples if row.change == how]
        blocks += [case_entry(row, f"{how}: {row.id}") for row in rows[:most]]
    return blocks


def _differences(comparison: Comparison, most: int | None) -> list[Block]:
    files: dict[str, list[str]] = {}
    rows = []
    for name, (before, after) in comparison.settings.items():
        if not _is_hash(before) and not _is_hash(after):
            rows.append((name, _short(before), _short(after)))
        elif before is None or after is None:
            earlier, later = _sides(comparison)
            files.setdefault(f"only in {later if before is None else earlier}", []).append(_shown_path(name))
        else:
            files.setdefault("changed", []).append(_shown_path(name))
    fields = [(how, join_first(list(dict.fromkeys(names)), most or len(names))) for how, names in files.items()]
    compared = (
        f"evalgate compared {_COMPARED}." if comparison.settings else f"evalgate found no difference in {_COMPARED}."
    )
    return [
        *grid(("what differs", *_sides(comparison)), "lll", rows, most),
        *([Entry("", fields)] if fields else []),
        Paragraph(f"{compared} {_UNSEEN}"),
    ]


def _shown_path(name: str) -> str:
    """Returns a file's path, or only its folder if that is a package's dist-info, whose files say nothing more."""
    start, folder_end, _ = name.removeprefix("file ").partition(".dist-info/")
    return start + folder_end


def _sides(comparison: Comparison) -> list[str]:
    return short_names([comparison.before, comparison.after])


def _cells(name: str, delta: Delta) -> tuple[str, ...]:
    scale = metric_named(name).scale
    interval = "" if delta.ci_low is None else f"{change(delta.ci_low, scale)} to {change(delta.ci_high, scale)}"
    # Where no case differs, every resample agrees, which shows nothing about other cases.
    interval = "" if delta.ci_low == delta.ci_high else interval
    return figure(delta.before, scale), figure(delta.after, scale), change(delta.delta, scale), interval


def _strata(comparison: Comparison, most: int | None) -> list[Block]:
    usual = traits_of(comparison.task).slice_metrics
    name = next((name for name in usual if name in comparison.metrics), None)
    if not name:
        return []
    labelled = [(key, each) for key, each in comparison.by_stratum.items() if each.cases]
    worst_first = sorted(labelled, key=lambda pair: pair[1].metrics[name].delta or 0)
    rows = [(key, *_cells(name, each.metrics[name]), each.fixed_count, each.broken_count) for key, each in worst_first]
    return grid((name, *_sides(comparison), "change", "likely range", "fixed", "broken"), "lrrrrrr", rows, most)


def _short(part: str | None) -> str:
    if part is None:
        return "(none)"
    return part if len(part) <= 200 else part[:197] + "..."


def _is_hash(part: str | None) -> bool:
    return part is not None and len(part) == 64 and part.isalnum()
