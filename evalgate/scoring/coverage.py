"""Measures how found spans cover the expected ones: in characters whatever their labels, and by kind of error."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from evalgate.model.findings import Finding
from evalgate.scoring.matching import Pairing

Stretch = tuple[int, int]


class SpanCounts(NamedTuple):
    """The coverage and the span errors of one case. White space does not count as characters."""

    expected_characters: int = 0
    found_characters: int = 0
    shared_characters: int = 0
    spans: int = 0
    covered_spans: int = 0
    wrong_label: int = 0
    wrong_boundary: int = 0
    missed: int = 0
    spurious: int = 0


class _Union:
    """Spans as sorted stretches that neither touch nor overlap."""

    def __init__(self, spans: Iterable[Stretch]) -> None:
        self.starts: list[int] = []
        self.ends: list[int] = []
        for start, end in sorted(spans):
            if self.ends and start <= self.ends[-1]:
                self.ends[-1] = max(end, self.ends[-1])
            elif start < end:
                self.starts.append(start)
                self.ends.append(end)

    def within(self, start: int, end: int) -> list[Stretch]:
        """Returns the parts of the union that lie between two offsets."""
        touched = range(bisect_right(self.ends, start), bisect_left(self.starts, end))
        return [(max(start, self.starts[at]), min(end, self.ends[at])) for at in touched]

    def stretches(self) -> Iterable[Stretch]:
        return zip(self.starts, self.ends, strict=True)


def stretches_of(findings: list[Finding]) -> list[Stretch]:
    """Returns the offsets of the findings that have them."""
    return [(found.start, found.end) for found in findings if found.start is not None and found.end is not None]


def _non_space_count(text: str | None, stretches: Iterable[Stretch]) -> int:
    """Counts the characters of some stretches that are not white space. Without a text, all count."""
    if text is None:
        return sum(end - start for start, end in stretches)
    return len("".join("".join([text[start:end] for start, end in stretches]).split()))


def text_matters(text: str, stretches: Iterable[Stretch]) -> bool:
    """Says whether some spans may hold white space or pass the text's end. If not, they count the same without it."""
    for start, end in stretches:
        part = text[start:end]
        # No other white space is printable.
        if end > len(text) or " " in part or not part.isprintable():
            return True
    return False


def span_counts(text: str | None, pairing: Pairing, wanted: list[Finding], kept: list[Finding]) -> SpanCounts:
    """Returns a case's coverage and span errors.

    `kept` are the findings as the detector gave them, and `pairing` has them as they were matched.
    """
    sought, given = stretches_of(wanted), stretches_of(kept)
    expected = _Union(sought)
    characters, spans = _non_space_count(text, expected.stretches()), len(pairing.hits) + len(pairing.missed)
    if sought == given and not pairing.missed:
        return SpanCounts(characters, characters, characters, spans, spans)
    found = _Union(given)
    shared = [part for stretch in expected.stretches() for part in found.within(*stretch)]

    def is_covered(stretch: Stretch) -> bool:
        parts = found.within(*stretch)
        return bool(parts) and _non_space_count(text, parts) == _non_space_count(text, [stretch])

    distinct = stretches_of(list({(each.label, each.start, each.end): each for each in wanted}.values()))
    coverage = (
        characters,
        _non_space_count(text, found.stretches()),
        _non_space_count(text, shared),
        len(distinct),
        sum(map(is_covered, distinct)),
    )
    return SpanCounts(*coverage, *_errors(pairing, expected))


def _errors(pairing: Pairing, expected: _Union) -> tuple[int, int, int, int]:
    """Counts the spans with a wrong label, with a wrong boundary, that were missed, and that are spurious."""
    given = stretches_of(pairing.hits + pairing.false)
    found, exact, missed = _Union(given), set(given), stretches_of(pairing.missed)
    wrong_label = sum(stretch in exact for stretch in missed)
    untouched = sum(stretch not in exact and not found.within(*stretch) for stretch in missed)
    spurious = sum(not expected.within(*stretch) for stretch in stretches_of(pairing.false))
    return wrong_label, len(missed) - wrong_label - untouched, untouched, spurious


def count_lost(findings: list[Finding], expected: list[Finding], text: str) -> int:
    """Counts the findings that start no token and touch nothing expected, and so are neither right nor wrong."""
    starts, sought = _token_edges(text)[0], _Union(stretches_of(expected))
    return sum(
        start < len(text) and bisect_left(starts, start) == bisect_left(starts, end) and not sought.within(start, end)
        for start, end in set(stretches_of(findings))
    )


def _token_edges(text: str) -> tuple[list[int], list[int]]:
    starts: list[int] = []
    ends: list[int] = []
    for token in text.split(" "):
        starts.append(ends[-1] + 1 if ends else 0)
        ends.append(starts[-1] + len(token))
    return starts, ends


def on_tokens(findings: list[Finding], text: str) -> list[Finding]:
    """Moves each finding to the tokens whose first character it covers. One that lies inside a token is dropped."""
    starts, ends = _token_edges(text)
    taken = []
    for found in findings:
        if found.start is None or found.end is None or found.start >= len(text):
            taken.append(found)
            continue
        first, last = bisect_left(starts, found.start), bisect_left(starts, found.end) - 1
        if first <= last:
            taken.append(replace(found, start=starts[first], end=ends[last]))
    return taken
