"""Holds the corpus as columns. Inputs stay on disk, and equal labels and tags share one object."""

from array import array
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from evalgate.model.findings import Finding
from evalgate.model.tokens import text_of
from evalgate.support.hashing import redacted_hash
from evalgate.support.lines import Indices, Lines
from evalgate.support.memo import Codes, Memo

NO_VALUE = "(none)"
UNLABELLED = b"null"
NO_TAGS = b"{}"

Expected = bool | list[Finding] | None
EXPECTED: msgspec.json.Decoder[Expected] = msgspec.json.Decoder(Expected)
_INPUTS = msgspec.json.Decoder()
_TAGS = msgspec.json.Decoder(dict[str, str])


class Vocabulary(msgspec.Struct, frozen=True):
    """What the expected findings of a corpus are made of."""

    labels: frozenset[str]
    has_spans: bool
    has_lines: bool
    has_steps: bool
    clean_label: str | None
    has_one_label_each: bool
    """Whether every labelled case expects exactly one label, and nothing more."""
    has_tokens: bool = False

    @property
    def is_yes_no(self) -> bool:
        return not (self.labels or self.has_spans or self.has_lines or self.has_steps)


class _TagColumn(msgspec.Struct, frozen=True):
    values: Codes[str]
    sets: "array[int]"
    """The sets of tags that have this one."""
    codes: "array[int]"


class Cases(msgspec.Struct, eq=False, dict=True):
    """The cases of a corpus. A case is known by its position, which indexes every column."""

    ids: list[str]
    inputs: Lines
    expected: list[bytes]
    """As JSON: true, false, a list of findings, or null for an unlabelled case."""
    tags: list[bytes]
    """As a JSON mapping of text to text."""
    same_input: Indices
    """For each case, the first case that has its input."""
    notes: dict[int, str] = {}
    file_names: dict[int, str] = {}
    """The relative path at which a detector may see the case."""
    known_failures: dict[int, str] = {}
    """Those that the corpus itself declares, in comments."""
    redacted: bool = False
    """Whether each input is only its hash."""
    reserved: bool = False
    clean_label: str | None = None
    """Under `positive`: the corpus's other value. A classifier that answers with it has found nothing."""
    classes: tuple[str, ...] = ()
    """The names that `corpus.classes` gives, by position."""
    is_part_of_classes: bool = False
    """Whether these are some of the cases of a corpus that `has_classes`, though they may all be of one."""
    has_tokens: bool = False
    """Whether inputs are tokens, as a list or joined by single spaces, and were labelled by a tag each."""
    outlines: dict[int, str] = {}
    """Of a redacted run that needs them: where each input has white space."""
    named_rules: dict[int, tuple[str, ...]] = {}
    """The rules that a file's comments name, as expected or as `ok`."""
    origins: dict[int, str] = {}
    """The file or folder that a case's input is, from the spec's folder."""
    known_findings: dict[int, list[tuple[str, str, int]]] = {}
    """What `todoruleid` and `todook` cover: "missed" or "false", the label and the line."""
    unknown_labels: dict[int, tuple[str, ...]] = {}
    """In a multi-label corpus: the labels that are neither right nor wrong in a case."""

    def __len__(self) -> int:
        return len(self.ids)

    def everything(self) -> Indices:
        """Returns the positions of all cases."""
        return np.arange(len(self))

    def shown(self, indices: Indices) -> Indices:
        """Returns the cases that a listing may show: none, if they are reserved. Every listing passes through here."""
        return indices[:0] if self.reserved else indices

    def names(self, indices: Indices) -> list[str]:
        """Returns the ids of those of these cases that may be shown."""
        return [self.ids[index] for index in self.shown(indices).tolist()]

    def input(self, index: int) -> Any:
        """Returns a case's decoded input."""
        return msgspec.json.decode(self.inputs.line(index))

    @property
    def has_texts(self) -> bool:
        return not self.redacted or bool(self.outlines)

    def input_hash(self, line: bytes) -> str:
        """Returns the hash of a line of `inputs`, which is the same in a redacted run."""
        return msgspec.json.decode(line, type=str) if self.redacted else redacted_hash(line)

    def texts(self, indices: Indices) -> list[str | None]:
        """Returns the text that each case's offsets count in, or None where that is not known."""
        if self.redacted:
            return list(map(self.outlines.get, indices.tolist()))
        values = _INPUTS.decode_lines(b"".join(data for _, data in self.inputs.blocks(indices)))
        return values if set(map(type, values)) == {str} else list(map(text_of, values))

    def tags_of(self, index: int) -> dict[str, str]:
        """Returns a case's tags."""
        return _TAGS.decode(self.tags[index])

    @cached_property
    def index_of(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self)), strict=True))

    @cached_property
    def _tag_columns(self) -> tuple[Indices, dict[str, _TagColumn]]:
        """Which distinct set of tags each case has, and for each tag its value in those sets."""
        sets: Codes[bytes] = Codes()
        set_of_case = np.fromiter(map(sets.__getitem__, self.tags), np.int64, len(self))
        columns = Memo[str, _TagColumn](lambda _: _TagColumn(Codes(), array("q"), array("q")))
        for number, tags in enumerate(sets):
            for tag, value in _TAGS.decode(tags).items():
                column = columns[tag]
                column.sets.append(number)
                column.codes.append(column.values[value])
        return set_of_case, dict(sorted(columns.items()))

    @cached_property
    def tag_values(self) -> dict[str, Collection[str]]:
        return {tag: column.values for tag, column in self._tag_columns[1].items()}

    def _value_codes(self, tag: str) -> tuple[dict[str, int], Indices]:
        set_of_case, columns = self._tag_columns
        column = columns.get(tag, _TagColumn(Codes(), array("q"), array("q")))
        values = {NO_VALUE: len(column.values), **column.values}
        by_set = np.full(len(self), values[NO_VALUE])
        by_set[np.array(column.sets, np.int64)] = column.codes
        return values, by_set[set_of_case]

    def strata(self, tag: str) -> dict[str, Indices]:
        """Returns the slices of a tag: the cases of each value, in natural order of the values."""
        values, codes = self._value_codes(tag)
        indices = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes, minlength=len(values))))
        return {value: found for value in sorted(values, key=_natural_order) if len(found := indices[values[value]])}

    def where(self, wanted: Mapping[str, str]) -> Indices:
        """Returns the cases that have all of these tag values."""
        fits = np.ones(len(self), bool)
        for tag, value in wanted.items():
            values, codes = self._value_codes(tag)
            fits &= codes == values.get(value, -1)
        return np.flatnonzero(fits)

    @cached_property
    def expected_codes(self) -> tuple[list[bytes], Indices]:
        """The distinct labels, and which of them each case has."""
        distinct: Codes[bytes] = Codes()
        codes = np.fromiter(map(distinct.__getitem__, self.expected), np.int64, len(self))
        return list(distinct), codes

    def distinct_expected(self) -> Iterator[tuple[bytes, Expected]]:
        """Yields each distinct label, as JSON and decoded."""
        return ((text, EXPECTED.decode(text)) for text in self.expected_codes[0])

    @cached_property
    def vocabulary(self) -> Vocabulary:
        labels, spans, lines, steps = set(), False, False, False
        one_each = True
        for _, expected in self.distinct_expected():
            if one_each and expected is not None:
                own = {found.label for found in expected} if isinstance(expected, list) else set()
                one_each = len(own) == 1 and None not in own
            for found in expected if isinstance(expected, list) else ():
                labels.add(found.label)
                spans |= found.start is not None
                lines |= found.line is not None
                steps |= found.steps is not None
        one_each &= not (spans or lines or steps)
        return Vocabulary(
            frozenset(filter(None, labels)), spans, lines, steps, self.clean_label, one_each, self.has_tokens
        )

    @property
    def has_classes(self) -> bool:
        """Whether the labels are a classifier's, although no spec says so."""
        return self.is_part_of_classes or (self.vocabulary.has_one_label_each and len(self.vocabulary.labels) > 1)

    def subset(self, indices: Indices) -> "Cases":
        """Returns these cases as a corpus of their own."""
        if len(indices) == len(self):
            return self
        kept = indices.tolist()

        def renumbered(sparse: dict[int, Any]) -> dict[int, Any]:
            return {new: sparse[old] for new, old in enumerate(kept) if old in sparse} if sparse else {}

        return Cases(
            [self.ids[old] for old in kept],
            self.inputs.subset(indices),
            [self.expected[old] for old in kept],
            [self.tags[old] for old in kept],
            first_of_equals(self.same_input[indices]),
            renumbered(self.notes),
            renumbered(self.file_names),
            renumbered(self.known_failures),
            self.redacted,
            self.reserved,
            self.clean_label,
            self.classes,
            self.has_classes,
            self.has_tokens,
            renumbered(self.outlines),
            renumbered(self.named_rules),
            renumbered(self.origins),
            renumbered(self.known_findings),
            renumbered(self.unknown_labels),
        )


def first_of_equals(keys: Indices) -> Indices:
    """Returns for each position the first position that has the same key."""
    ordered = np.sort(keys)
    if not (ordered[1:] == ordered[:-1]).any():
        return np.arange(len(keys))
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    return firsts[groups]


def _natural_order(value: str) -> tuple[bool, int, str]:
    is_number = value.isdecimal() and len(value) < 20
    return not is_number, int(value) if is_number else 0, value
