"""Turns a SARIF region into character offsets, by the way in which its tool counts."""

import ast
import warnings
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from evalgate.detectors.scanners.known_tools import Tool
from evalgate.model.findings import LARGEST_OFFSET, Finding
from evalgate.support.bom import BOM

_DISPUTED_BREAKS = "\r\u2028\u2029"
"""The characters that end a line for some tools, but not for others."""


class Result(msgspec.Struct, frozen=True, gc=False):
    """One SARIF result, before its region is turned into offsets."""

    uri: str
    finding: Finding
    region: dict[str, Any]
    tool: Tool


class _Corners(msgspec.Struct, frozen=True, gc=False):
    """From 1, with the end column just past the span. Without one, the span takes the rest of its last line."""

    line: int
    column: int
    end_line: int
    end_column: int | None


class Text:
    """A scanned file, for turning a region's lines and columns into character offsets."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self._line_starts: dict[tuple[str, bool], list[int]] = {}

    def located(self, result: Result) -> Finding:
        """Returns a result's finding with its character offsets.

        Where the offsets cannot be known, it keeps its line, and a match by span says that it lacks them.
        """
        region, line, tool = result.region, result.finding.line, result.tool
        if self._text is None:
            return result.finding
        try:
            if region.get("charOffset", -1) >= 0:
                start = self._starts(tool)[0] + int(region["charOffset"])
                end = start + int(region.get("charLength", 0))
                line = line or self._text.count("\n", 0, start) + 1
                if max(start, end) > LARGEST_OFFSET:
                    return result.finding
            elif line and (corners := self._corners(line, region, tool)):
                starts = self._starts(tool)
                start = _offset(self._text, starts, corners.line, corners.column, tool.encoding)
                end = _offset(self._text, starts, corners.end_line, corners.end_column, tool.encoding)
            else:
                return result.finding
        except (IndexError, TypeError, ValueError):
            return result.finding
        return replace(result.finding, line=line, start=start, end=max(start, end))

    @cached_property
    def _text(self) -> str | None:
        try:
            return self.content.decode()
        except UnicodeDecodeError:
            return None

    def _starts(self, tool: Tool) -> list[int]:
        """Where each line's first column is, and then the end of the text."""
        key = tool.line_break.pattern, tool.counts_bom
        if key not in self._line_starts:
            text = self._text or ""
            first = 1 if text.startswith(BOM) and not tool.counts_bom else 0
            if any(mark in text for mark in _DISPUTED_BREAKS):
                ends = [found.end() for found in tool.line_break.finditer(text)]
            else:
                ends = _after_line_feeds(text)
            self._line_starts[key] = [first, *ends, len(text)]
        return self._line_starts[key]

    def _corners(self, line: int, region: dict[str, Any], tool: Tool) -> _Corners | None:
        given = _Corners(line, region.get("startColumn", 1), region.get("endLine", line), region.get("endColumn"))
        if tool.has_inclusive_end:
            return _from_inclusive_end(given)
        if tool.marks_whole_lines and given.column == given.end_column == 1:
            return replace(given, end_column=None)
        if tool.shortens_python_nodes and given.end_line > line and given.end_column:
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
                    nodes[key] = replace(corners, line=0) if is_twin else corners
        return {key: corners for key, corners in nodes.items() if corners.line}


def _after_line_feeds(text: str) -> list[int]:
    """Returns the offset after each line feed, several times as fast as a regular expression would."""
    codec, width = ("ascii", np.uint8) if text.isascii() else ("utf-32-le", np.uint32)
    ends: list[int] = (np.flatnonzero(np.frombuffer(text.encode(codec), width) == ord("\n")) + 1).tolist()
    return ends


def _offset(text: str, starts: list[int], line: int, column: int | None, encoding: str) -> int:
    if line < 1:
        raise IndexError(line)
    start = starts[line - 1]
    whole = text[start : starts[line]]
    if column is None:
        return start + len(whole.rstrip("\r\n"))
    if whole.isascii():
        return start + (len(whole[: column - 1]) if column > 0 else 0)
    before = whole.encode(encoding)[: max(0, column - 1) * len(" ".encode(encoding))]
    return start + len(before.decode(encoding, errors="ignore"))


def _from_inclusive_end(given: _Corners) -> _Corners | None:
    """Returns the standard's corners for those of a tool with `has_inclusive_end`."""
    if not given.end_column:
        return None
    return replace(
        given,
        column=given.column - 1 if given.line > 1 else given.column,
        end_column=given.end_column if given.end_line > 1 else given.end_column + 1,
    )
