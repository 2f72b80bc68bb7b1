"""The findings that a change added and removed, or without a baseline how many each rule gave."""

from collections import Counter

from evalgate.model.cases import NO_VALUE
from evalgate.model.reported.finding_changes import FindingChanges, ListedFinding
from evalgate.model.reported.report import Report
from evalgate.model.tasks import TaskName, traits_of
from evalgate.reports.document import Block, Diff, Paragraph, grid
from evalgate.reports.text_layout import INDENT, WIDTH, shortened, width, wrap
from evalgate.support.errors import plural
from evalgate.support.safetext import printable

_SHOWN_FINDINGS = 20
_SUMMARY_ROWS = 5
_LABEL_COLUMNS, _POSITION_COLUMNS = 24, 34

Row = tuple[object, ...]


def changes_headline(changes: FindingChanges) -> str:
    """Says in one line how the findings changed."""
    start = f"Findings on {plural(changes.cases, 'case')}: {changes.before:,}"
    if not changes.added_count and not changes.removed_count:
        return f"{start}, with none added or removed."
    return f"{start} -> {changes.after:,} ({changes.added_count:,} added, {changes.removed_count:,} removed)"


def headline(report: Report) -> str:
    """Says in one line how the findings changed, or else how many there are."""
    if report.finding_changes:
        return changes_headline(report.finding_changes)
    cases = plural(report.composition.unlabelled, "unlabelled case")
    return f"Findings on {cases}: {sum(report.findings_by_label.values()):,}"


def changed_blocks(changes: FindingChanges, task: TaskName, most: int | None) -> list[Block]:
    """Returns the headline, the labels whose findings changed, and the first of those findings.

    `most` limits the labels. Findings take more room, so half as many are listed, but at least 20.
    """
    headers, rows = _changed_labels(changes, task)
    blocks = [Paragraph(changes_headline(changes)), *grid(headers, "lrrrr", rows, most)]
    listed = _examples(changes, None if most is None else max(_SHOWN_FINDINGS, most // 2))
    if listed:
        blocks.append(Diff([(f"{sign} {where(each)}", each.text or "") for sign, each in listed]))
    if listed and (rest := changes.added_count + changes.removed_count - len(listed)):
        blocks.append(Paragraph(f"And {rest:,} more, which --verbose lists."))
    return blocks


def report_blocks(report: Report, most: int | None) -> list[Block]:
    """Returns all that a report says of its findings, and of their review."""
    if report.finding_changes:
        blocks = changed_blocks(report.finding_changes, report.task, most)
    else:
        headers, rows = _counted_labels(report)
        blocks = [Paragraph(headline(report)), *grid(headers, "lr", rows, most)]
    return [*blocks, *map(Paragraph, review_progress(report))]


def review_progress(report: Report) -> list[str]:
    """Says how many findings have a verdict and how many wait for one, where there are any."""
    review, sentences = report.review, []
    if not review:
        return []
    if review.reviewed_true or review.reviewed_false:
        sentences.append(f"Reviewed so far: {review.reviewed_true:,} true, {review.reviewed_false:,} false.")
    waiting = {"added or removed": review.unreviewed_changes, "in a gate's sample": review.unreviewed_in_sample}
    if counts := [f"{count:,} {which}" for which, count in waiting.items() if count]:
        sentences.append(f"Waiting for review: {', and '.join(counts)}.")
    return [" ".join(sentences)] if sentences else []


def summary_lines(report: Report, room: int) -> list[str]:
    """Returns the headline, and as many labels and findings as fit in `room` lines."""
    changes = report.finding_changes
    headers, rows = _changed_labels(changes, report.task) if changes else _counted_labels(report)
    title = wrap(headline(report), WIDTH)
    for most in range(_SUMMARY_ROWS if changes else 2 * _SUMMARY_ROWS, 0, -1):
        lines = title + _aligned(headers, rows, most) + (_example_lines(changes, most) if changes else [])
        if len(lines) <= room:
            return lines
    return title


def where(found: ListedFinding) -> str:
    """Returns a finding's label and position, and its verdict if it has one."""
    verdict = "" if found.verdict is None else f" (reviewed as {str(found.verdict).lower()})"
    return (f"{found.label}  " if found.label else "") + _position(found) + verdict


def _position(found: ListedFinding) -> str:
    return f"{found.case}:{found.line}" if found.line else found.case


def _label_word(task: TaskName) -> str:
    if traits_of(task).has_one_class:
        return "class"
    return "rule" if task == "detection" else "label"


def _changed_labels(changes: FindingChanges, task: TaskName) -> tuple[tuple[str, ...], list[Row]]:
    most_changed = sorted(changes.by_label.items(), key=lambda pair: (-pair[1].added - pair[1].removed, pair[0]))
    rows: list[Row] = [
        (label, each.before, each.after, each.added, each.removed)
        for label, each in most_changed
        if each.added or each.removed
    ]
    return (_label_word(task), "before", "after", "added", "removed"), _unless_unnamed(rows, len(changes.by_label))


def _counted_labels(report: Report) -> tuple[tuple[str, ...], list[Row]]:
    commonest = sorted(report.findings_by_label.items(), key=lambda pair: (-pair[1], pair[0]))
    rows: list[Row] = [*commonest]
    return (_label_word(report.task), "findings"), _unless_unnamed(rows, len(rows))


def _unless_unnamed(rows: list[Row], labels: int) -> list[Row]:
    """Drops the table of a detector that gives no labels, since it would repeat the headline."""
    return [] if labels == 1 and rows and rows[0][0] == NO_VALUE else rows


def _examples(changes: FindingChanges, most: int | None) -> list[tuple[str, ListedFinding]]:
    """Picks findings in turn from each label and from both sides, so that a flood of one kind hides no other."""
    listed = [*(("+", each) for each in changes.added), *(("-", each) for each in changes.removed)]
    of_label: Counter[tuple[str, str | None]] = Counter()
    first_of_side: Counter[str] = Counter()
    turns = []
    for sign, each in listed:
        turn = of_label[sign, each.label]
        turns.append((turn, 0 if turn else first_of_side[sign]))
        of_label[sign, each.label] += 1
        first_of_side[sign] += not turn
    picked = [listed[at] for at in sorted(range(len(listed)), key=turns.__getitem__)[:most]]
    return sorted(picked, key=lambda pair: (pair[0], pair[1].label or "", pair[1].case, pair[1].line or 0))


def _aligned(headers: tuple[str, ...], rows: list[Row], most: int) -> list[str]:
    if not rows:
        return []
    shown = rows[: most + (len(rows) == most + 1)]
    cells = [headers, *((_short_label(str(row[0])), *(f"{count:,}" for count in row[1:])) for row in shown)]
    first, *others = (max(map(width, column)) for column in zip(*cells, strict=True))
    lines = [INDENT + "  ".join([_padded(label, first), *map(str.rjust, counts, others)]) for label, *counts in cells]
    return lines + ([f"{INDENT}And {len(rows) - len(shown):,} more."] if len(shown) < len(rows) else [])


def _example_lines(changes: FindingChanges, most: int) -> list[str]:
    listed = _examples(changes, most)
    labels = [_short_label(each.label or "") for _, each in listed]
    positions = [_end_of(printable(_position(each)), _POSITION_COLUMNS) for _, each in listed]
    for_label, for_position = (max(map(width, column), default=0) for column in (labels, positions))
    lines = []
    for (sign, each), label, position in zip(listed, labels, positions, strict=True):
        cells = _padded(label, for_label), _padded(position, for_position), printable(_one_line(each.text))
        lines.append(shortened(f"{INDENT}{sign} {'  '.join(filter(None, cells))}".rstrip(), WIDTH))
    return lines


def _one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def _short_label(label: str) -> str:
    return _end_of(printable(label), _LABEL_COLUMNS)


def _end_of(name: str, columns: int) -> str:
    """Cuts a name at its start, since paths and the ids of rules differ at their ends."""
    return shortened(name[::-1], columns)[::-1]


def _padded(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))
