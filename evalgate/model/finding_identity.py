"""Knows a finding by the text that it points at, so that it stays the same when that text moves.

Occurrences are counted in the input, and not among the findings. So a finding that comes or goes never hands its
identity to another. Only a further copy of the same text above it does.
"""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import chain
from typing import Any, Literal, NamedTuple

import msgspec

from evalgate.model.contents import folder_files, is_folder
from evalgate.model.findings import Finding
from evalgate.model.offsets import LINE_END
from evalgate.model.tokens import text_of
from evalgate.support.hashing import sha256
from evalgate.support.memo import Memo

_INSIDE_WORD = re.compile(r"(?<=\w)(?=\w)")
_ID_DIGITS, _MARK_DIGITS = 16, 8
MARK = re.compile(r"([0-9a-f]{8})(?:/([1-9][0-9]{0,9}))?(?:\.([1-9][0-9]{0,9}))?")
"""A text's hash, then its length if it is a span, then its occurrence unless it is the first."""


class Pointed(NamedTuple):
    """What a finding points at."""

    unit: Literal["span", "line", "input"]
    text: str
    """The span, the line without outer white space, or the whole input."""
    occurrence: int = 0
    """How many others in the input have the same text and come first."""
    file: str | None = None

    def mark(self) -> str:
        """Returns a short name without the text, by which `InputText.find` finds a span or a line again."""
        length = f"/{len(self.text)}" if self.unit == "span" else ""
        return _short_hash(self.file, self.text) + length + (f".{self.occurrence}" if self.occurrence else "")


def finding_id(case: str, label: str | None, pointed: Pointed) -> str:
    """Returns a finding's identity as a short hash. `case` is the name that `lasting_names` gives."""
    return sha256(msgspec.json.encode((case, label, *pointed)))[:_ID_DIGITS]


class InputText:
    """One case's input. Keep it for all findings of the case, since it splits and searches the input only once."""

    def __init__(self, value: Any) -> None:
        self.value = value
        if is_folder(value):
            texts = {name: data.decode(errors="replace") for name, data in folder_files(value).items()}
            self._files: dict[str | None, _Text] = {name: _Text(text, name) for name, text in texts.items()}
        else:
            self._files = {} if (text := text_of(value)) is None else {None: _Text(text, None)}

    def pointed_at(self, found: Finding) -> Pointed:
        """Returns what a finding points at. That is the whole input if it has no position that lies inside it."""
        text = self._files.get(found.file)
        return (text and text.pointed_at(found)) or self._whole

    def place(self, found: Finding) -> tuple[int, int]:
        """Returns the line and the column at which a finding starts. It must point at a span or a line."""
        if found.line or found.start is None:
            return found.line or 1, 0
        starts = self._files[found.file].line_starts
        line = bisect_right(starts, found.start)
        return line, found.start - starts[line - 1]

    def lines(self, file: str | None) -> list[str]:
        """Returns the lines of the input, or of one of its files."""
        return self._files[file].whole_lines

    def find(self, marks: Collection[str]) -> dict[str, Finding]:
        """Returns the position of the span or line that each mark names, leaving out those that the input lacks."""
        return {mark: place for text in self._files.values() for mark, place in text.find(marks).items()}

    @cached_property
    def _whole(self) -> Pointed:
        is_text = isinstance(self.value, str)
        return Pointed("input", self.value if is_text else msgspec.json.encode(self.value, order="sorted").decode())


class _Text:
    def __init__(self, text: str, file: str | None) -> None:
        self.text, self.file = text, file
        self._occurrences: dict[str, dict[int, int]] = {}

    def pointed_at(self, found: Finding) -> Pointed | None:
        if found.start is not None and found.end is not None and found.start < found.end <= len(self.text):
            span = self.text[found.start : found.end]
            return Pointed("span", span, self._starts(span)[found.start], self.file)
        if found.line and found.line <= len(self._lines):
            return Pointed("line", *self._lines[found.line - 1], self.file)
        return None

    def find(self, marks: Collection[str]) -> dict[str, Finding]:
        by_length: dict[int, list[tuple[str, str, int]]] = {}
        for parts in filter(None, map(MARK.fullmatch, marks)):
            by_length.setdefault(int(parts[2] or 0), []).append((parts[0], parts[1], int(parts[3] or 0)))
        places = {}
        for mark, digest, occurrence in by_length.pop(0, ()):
            if line := self._line_numbers.get((digest, occurrence)):
                places[mark] = Finding(line=line, file=self.file)
        for length, own in by_length.items():
            spans = self._spans_by_hash(length, {digest for _, digest, _ in own})
            starts = {digest: list(self._starts(span)) for digest, span in spans.items()}
            for mark, digest, occurrence in own:
                for start in starts.get(digest, [])[occurrence : occurrence + 1]:
                    places[mark] = Finding(start=start, end=start + length, file=self.file)
        return places

    @cached_property
    def whole_lines(self) -> list[str]:
        return LINE_END.split(self.text) if "\r" in self.text else self.text.split("\n")

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(each.end() for each in LINE_END.finditer(self.text))]

    @cached_property
    def _lines(self) -> list[tuple[str, int]]:
        seen: dict[str, int] = {}
        lines = []
        for line in map(str.strip, self.whole_lines):
            seen[line] = seen.get(line, -1) + 1
            lines.append((line, seen[line]))
        return lines

    @cached_property
    def _line_numbers(self) -> dict[tuple[str, int], int]:
        hashes = Memo[str, str](lambda line: _short_hash(self.file, line))
        return {(hashes[line], occurrence): number for number, (line, occurrence) in enumerate(self._lines, 1)}

    def _starts(self, span: str) -> dict[int, int]:
        """Numbers the places of a span. Whole words come first, so that a new 'Also' does not renumber 'Al'."""
        if span not in self._occurrences:
            starts = [self.text.find(span)]
            while (start := self.text.find(span, starts[-1] + 1)) >= 0:
                starts.append(start)
            starts.sort(key=lambda start: self._cuts_word(start) or self._cuts_word(start + len(span)))
            self._occurrences[span] = {start: occurrence for occurrence, start in enumerate(starts)}
        return self._occurrences[span]

    def _cuts_word(self, offset: int) -> bool:
        return _INSIDE_WORD.match(self.text, offset) is not None

    @cached_property
    def _word_edges(self) -> dict[int, None]:
        return dict.fromkeys(each.start() for each in re.finditer(r"(?<!\w)|(?!\w)", self.text))

    def _spans_by_hash(self, length: int, wanted: set[str]) -> dict[str, str]:
        """Finds the spans of one length that have these hashes. Most are whole words, so it tries those first."""
        edges, spans = self._word_edges, {}
        words: Iterable[int] = (start for start in edges if start + length in edges)
        for start in chain(words, range(len(self.text) - length + 1)):
            span = self.text[start : start + length]
            if (digest := _short_hash(self.file, span)) in wanted:
                spans[digest] = span
                if len(spans) == len(wanted):
                    break
        return spans


def _short_hash(file: str | None, text: str) -> str:
    """Returns a hash so short that a great many texts share it, and a search over all of them singles none out."""
    return sha256(f"{file or ''}\0{text}".encode())[:_MARK_DIGITS]
