"""Turns a SARIF region into character offsets, by the way in which its tool counts."""

import ast
import re
import warnings
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from evalgate.model.findings import Finding

_ANY_BREAK = re.compile(r"\r\n?|\n")
_LINE_FEED = re.compile(r"\n")
_JAVASCRIPT_BREAK = re.compile(r"\r\n?|[\n\u2028\u2029]")


class Counting(NamedTuple):
    """How a tool counts lines and columns. The defaults are the standard's."""

    tool: str
    encoding: str = "utf-32-le"
    line_break: re.Pattern[str] = _ANY_BREAK
    counts_bom: bool = False


_KNOWN_TOOLS = (
    Counting("bandit", "utf-8"),
    Counting("eslint", "utf-16-le", _JAVASCRIPT_BREAK),
    Counting("gitleaks", "utf-8", _LINE_FEED, counts_bom=True),
    Counting("opengrep", "utf-8", _LINE_FEED, counts_bom=True),
    Counting("semgrep", "utf-8", _LINE_FEED, counts_bom=True),
    Counting("trivy", "utf-8", _LINE_FEED),
)


def counting_of(name: str, column_kind: str | None) -> Counting:
    declared = Counting("", "utf-16-le") if column_kind == "utf16CodeUnits" else Counting("")
    return next((known for known in _KNOWN_TOOLS if name.lower().startswith(known.tool)), declared)


class Result(NamedTuple):
    uri: str
    finding: Finding
    region: dict[str, Any]
    counting: Counting


class _Corners(NamedTuple):
    """From 1, with the end column just past the span. Without one, the span takes the rest of its last line."""

    line: int
    column: int
    end_line: int
    end_column: int | None


class Text:
    """A scanned file, for turning a region's lines and columns into character offsets."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self._line_starts: dict[Counting, list[int]] = {}

    def located(self, result: Result) -> Finding:
        """Where the offsets cannot be known, it keeps its line, and a match by span says that it lacks them."""
        region, line, counting = result.region, result.finding.line, result.counting
        if self._text is None:
            return result.finding
        try:
            if region.get("charOffset", -1) >= 0:
                start = self._starts(counting)[0] + int(region["charOffset"])
                end = start + int(region.get("charLength", 0))
                line = line or self._text.count("\n", 0, start) + 1
            elif line and (corners := self._corners(line, region, counting.tool)):
                start = self._offset(self._text, corners.line, corners.column, counting)
                end = self._offset(self._text, corners.end_line, corners.end_column, counting)
            else:
                return result.finding
        except (IndexError, TypeError, ValueError):
            return result.finding
        return msgspec.structs.replace(result.finding, line=line, start=start, end=max(start, end))

    @cached_property
    def _text(self) -> str | None:
        try:
            return self.content.decode()
        except UnicodeDecodeError:
            return None

    def _starts(self, counting: Counting) -> list[int]:
        """Where each line's first column is, and then the end of the text."""
        if counting not in self._line_starts:
            text = self._text or ""
            first = 1 if text.startswith("\ufeff") and not counting.counts_bom else 0
            self._line_starts[counting] = [first, *(at.end() for at in counting.line_break.finditer(text)), len(text)]
        return self._line_starts[counting]

    def _offset(self, text: str, line: int, column: int | None, counting: Counting) -> int:
        if line < 1:
            raise IndexError(line)
        starts, encoding = self._starts(counting), counting.encoding
        start, whole = starts[line - 1], text[starts[line - 1] : starts[line]]
        if column is None:
            return start + len(whole.rstrip("\r\n"))
        before = whole.encode(encoding)[: max(0, column - 1) * len(" ".encode(encoding))]
        return start + len(before.decode(encoding, errors="ignore"))

    def _corners(self, line: int, region: dict[str, Any], tool: str) -> _Corners | None:
        given = _Corners(line, region.get("startColumn", 1), region.get("endLine", line), region.get("endColumn"))
        if tool == "gitleaks":
            return _gitleaks_match(given)
        if tool == "trivy" and given.column == given.end_column == 1:
            return given._replace(end_column=None)
        if tool == "bandit" and given.end_line > line and given.end_column:
            # The columns are a node's, but the lines are only the first two of that node, or of a string's parent.
            return self._python_nodes.get((line, given.column, given.end_column))
        return given

    @cached_property
    def _python_nodes(self) -> dict[tuple[int, int, int | None], _Corners]:
        """By the first line and the two columns that bandit would give. Of several, the innermost."""
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(self.content)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return {}
        nodes: dict[tuple[int, int, int | None], _Corners] = {}
        for parent in ast.walk(tree):
            for node in ast.iter_child_nodes(parent):
                if not isinstance(node, ast.expr | ast.stmt | ast.excepthandler):
                    continue
                corners = _Corners(
                    node.lineno, node.col_offset + 1, node.end_lineno or node.lineno, (node.end_col_offset or 0) + 1
                )
                owner = parent if isinstance(node, ast.Constant) else node
                line = getattr(owner, "lineno", node.lineno)
                if getattr(owner, "end_lineno", corners.end_line) > line:
                    key = (line, corners.column, corners.end_column)
                    # Two strings in the same columns of one call cannot be told apart.
                    is_twin = key in nodes and nodes[key].line != corners.line
                    nodes[key] = corners._replace(line=0) if is_twin else corners
        return {key: corners for key, corners in nodes.items() if corners.line}


def _gitleaks_match(given: _Corners) -> _Corners | None:
    """Its end is inclusive, and after line 1 it counts the line feed before the line as a column."""
    if not given.end_column:
        return None
    return given._replace(
        column=given.column - 1 if given.line > 1 else given.column,
        end_column=given.end_column if given.end_line > 1 else given.end_column + 1,
    )
