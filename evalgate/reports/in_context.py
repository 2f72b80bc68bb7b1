"""Shows the parts of a long input that findings point at, with line numbers."""

from bisect import bisect_right
from collections.abc import Sequence

from evalgate.model.findings import Finding
from evalgate.model.offsets import LINE_END
from evalgate.model.reported.descriptions import describe_finding
from evalgate.reports.document import Block, Paragraph, Verbatim
from evalgate.support.errors import join_first, plural

_LONG_LINES, _LONG_CHARACTERS = 40, 4000
_CONTEXT_LINES, _FIRST_LINES, _MOST_POSITIONS, _WIDTH = 2, 10, 30, 200

Position = tuple[int, int]
"""A line and a stretch of `_WIDTH / 2` characters within it, both counted from 0."""


def is_long(text: str) -> bool:
    """Says whether a text is too long to print whole."""
    return len(text) > _LONG_CHARACTERS or len(LINE_END.findall(text)) > _LONG_LINES


def in_context(text: str, findings: Sequence[tuple[str, Finding]], title: str = "") -> list[Block]:
    """Returns the lines around each finding, or else the first lines, and says how much is left out.

    Each finding comes with a word for it, such as `expected`.
    """
    lines = LINE_END.split(text)
    if not lines[-1]:
        lines.pop()
    remarks = _by_position(text, len(lines), findings)
    kept = sorted(remarks, key=lambda at: (_turn({word for word, _ in remarks[at]}), at))[:_MOST_POSITIONS]
    marked = {line for line, _ in kept}
    near = {line + step for line in marked for step in range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)}
    shown = sorted(line for line in near or range(_FIRST_LINES) if 0 <= line < len(lines))
    width, printed, previous = len(str(len(lines))), [], -1
    for line, stretch in sorted([*kept, *((line, 0) for line in shown if line not in marked)]):
        if line > previous + 1:
            printed.append("  " + "...".rjust(width))
        previous, said = line, remarks.get((line, stretch), {})
        printed.append(f"{'>' if said else ' '} {line + 1:>{width}} | {_part(lines[line], stretch)}".rstrip())
        if said:
            printed.append(f"  {'':>{width}} ^ {join_first([' '.join(each) for each in said])}")
    left_out = []
    if len(shown) < len(lines):
        left_out.append(f"{len(lines) - len(shown):,} of {len(lines):,} lines")
    if any(len(lines[line]) > _WIDTH for line in shown):
        left_out.append(f"parts of lines longer than {_WIDTH} characters")
    if len(kept) < len(remarks):
        left_out.append(f"the findings at {plural(len(remarks) - len(kept), 'more position')}")
    hint = [Paragraph(f"Left out: {', and '.join(left_out)}. --verbose shows the whole input.")] if left_out else []
    return [Verbatim(title, "\n".join(printed)), *hint]


def _turn(words: set[str]) -> int:
    """Orders positions for when only some fit: first what the change lost, then mistakes, and then right findings."""
    return 0 if words - {"expected", "found"} else len(words)


def _by_position(
    text: str, line_count: int, findings: Sequence[tuple[str, Finding]]
) -> dict[Position, dict[tuple[str, str], None]]:
    starts = [0, *(end.end() for end in LINE_END.finditer(text))]
    remarks: dict[Position, dict[tuple[str, str], None]] = {}
    for word, found in findings:
        if found.start is not None and found.start < len(text):
            line = bisect_right(starts, found.start) - 1
            position = line, (found.start - starts[line]) // (_WIDTH // 2)
        elif found.line and found.line <= line_count:
            position = found.line - 1, 0
        else:
            continue
        remarks.setdefault(position, {})[word, describe_finding(found)] = None
    return remarks


def _part(line: str, stretch: int) -> str:
    if len(line) <= _WIDTH:
        return line
    start = max(0, stretch * (_WIDTH // 2) - _WIDTH // 4)
    return ("..." if start else "") + line[start : start + _WIDTH] + ("..." if start + _WIDTH < len(line) else "")
