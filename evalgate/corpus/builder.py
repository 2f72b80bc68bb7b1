"""Gathers cases column by column, and makes the table of cases from them."""

import tempfile
from bisect import bisect_right
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from evalgate.corpus.repeated_warnings import CorpusWarnings
from evalgate.model import contents
from evalgate.model.cases import UNLABELLED, Cases, first_of_equals
from evalgate.support import limits
from evalgate.support.errors import EvalgateError
from evalgate.support.lines import Indices, Lines, MemoryFile, OpenFile, line_lengths
from evalgate.support.yamltext import plain

if TYPE_CHECKING:
    from evalgate.corpus.labels.label_sets import LabelSets

ENCODER = msgspec.json.Encoder(enc_hook=plain)
SORTED_ENCODER = msgspec.json.Encoder(enc_hook=plain, order="sorted")
_LONGEST_BLANK = len(b"null\n")


class CaseBuilder:
    """Gathers cases batch by batch. Their inputs go to a temporary file, unless `in_memory` is set."""

    def __init__(self, *, in_memory: bool = False, of_entries: bool = False) -> None:
        self.of_entries = of_entries
        """Whether the corpus is a list of mappings, in which each id starts with a path."""
        self.reads_labels = True
        """False while an `unlabelled` entry of such a list is read."""
        self.ids: list[str] = []
        self.expected: list[bytes] = []
        self.tags: list[bytes] = []
        self.notes: dict[int, str] = {}
        self.file_names: dict[int, str] = {}
        self.known_failures: dict[int, str] = {}
        self.known_findings: dict[int, list[tuple[str, str, int]]] = {}
        self.named_rules: dict[int, tuple[str, ...]] = {}
        self.origins: dict[int, str] = {}
        self.unknown_labels: dict[int, tuple[str, ...]] = {}
        self.label_sets: LabelSets | None = None
        """Set for a multi-label corpus, whose `expected` holds drafts until this has finished them."""
        self.first_without_text: str | None = None
        """The name of the first binary file or folder."""
        self.without_folders: list[str] = []
        """The places of the cases whose staged path lacks their folders."""
        self.clean_label: str | None = None
        self.classes: tuple[str, ...] = ()
        self.has_tokens = False
        self.notices = CorpusWarnings()
        self.reserved: list[int] = []
        self.blank_inputs: list[int] = []
        self.spans_past_the_end: list[int] = []
        self._inputs = _InputsInMemory() if in_memory else _InputsOnDisk()
        self._lengths: list[Indices] = []
        self._hashes: list[Indices] = []
        self._batch_starts: list[int] = []
        self._batch_places: list[tuple[str, Sequence[int | str]]] = []

    def __len__(self) -> int:
        return len(self.ids)

    def place(self, index: int) -> str:
        """Returns the file and line of a case."""
        batch = bisect_right(self._batch_starts, index) - 1
        prefix, lines = self._batch_places[batch]
        return f"{prefix}{lines[index - self._batch_starts[batch]]}"

    def add(
        self,
        place_prefix: str,
        lines: Sequence[int | str],
        ids: list[str],
        inputs: list[Any],
        expected: list[bytes],
        tags: list[bytes],
        *,
        are_files: bool = False,
    ) -> None:
        """Adds a batch of cases. Their labels and tags are JSON already."""
        self._batch_starts.append(len(self))
        self._batch_places.append((place_prefix, lines))
        all_text = set(map(type, inputs)) == {str}
        data = ENCODER.encode_lines(inputs)
        lengths = line_lengths(data)
        if lengths.max() > limits.RECORD_BYTES:
            place, limit = self.place(len(self) + int(lengths.argmax())), limits.size(limits.RECORD_BYTES)
            raise EvalgateError(
                f"this input is larger than the limit of {limit}.", code="file-too-large", place=place, fix="Split it."
            )
        if not all_text:
            self._refuse_deep_nesting(inputs, lengths)
        if not (all_text or are_files) and contents.KEY.encode() in data:
            self._refuse_reserved_key(inputs)
        keys = inputs if all_text else map(_hashable, inputs)
        self._hashes.append(np.fromiter(map(hash, keys), np.int64, len(inputs)))
        for row in np.flatnonzero(lengths <= _LONGEST_BLANK).tolist():
            # Real code has empty files, such as __init__.py.
            if inputs[row] in ("", None) and not (are_files and expected[row] == UNLABELLED):
                self.blank_inputs.append(len(self) + row)
        self._inputs.append(data)
        self._lengths.append(lengths)
        self.ids += ids
        self.expected += expected
        self.tags += tags

    def finish(self) -> Cases:
        """Returns the table of all cases that were added."""
        self._refuse_repeated_ids()
        inputs = Lines.in_order(self._inputs.file, np.concatenate(self._lengths))
        same_input = first_of_equals(np.concatenate(self._hashes))
        return Cases(
            self.ids,
            inputs,
            self.expected,
            self.tags,
            same_input,
            self.notes,
            self.file_names,
            self.known_failures,
            clean_label=self.clean_label,
            classes=self.classes,
            has_tokens=self.has_tokens,
            named_rules=self.named_rules,
            origins=self.origins,
            known_findings=self.known_findings,
            unknown_labels=self.unknown_labels,
        )

    def _refuse_deep_nesting(self, inputs: list[Any], lengths: Indices) -> None:
        # Each level takes two brackets, so a shorter input cannot be too deep.
        for row in np.flatnonzero(lengths > 2 * limits.NESTING).tolist():
            if limits.nests_too_deep(inputs[row]):
                raise limits.too_deep(self.place(len(self) + row))

    def _refuse_reserved_key(self, inputs: list[Any]) -> None:
        for index, value in enumerate(inputs, len(self)):
            if isinstance(value, dict) and contents.KEY in value:
                raise EvalgateError(
                    f"the key '{contents.KEY}' is evalgate's own.",
                    code="case-shape",
                    place=self.place(index),
                    fix="Rename it.",
                )

    def _refuse_repeated_ids(self) -> None:
        if len(set(self.ids)) == len(self.ids):
            return
        first: dict[str, int] = {}
        for index, name in enumerate(self.ids):
            if first.setdefault(name, index) != index:
                raise EvalgateError(
                    code="case-id",
                    place=self.place(index),
                    detail=f"the id '{name}' is repeated from {self.place(first[name])}.",
                    fix="Give each case its own id.",
                )


def _hashable(value: Any) -> str | tuple[bytes]:
    """Returns a key that is equal for equal inputs. The tuple keeps JSON from hashing like the text that spells it."""
    return value if type(value) is str else (SORTED_ENCODER.encode(value),)


class _InputsOnDisk:
    def __init__(self) -> None:
        self._stream = tempfile.TemporaryFile()  # noqa: SIM115
        self.file = OpenFile(self._stream)

    def append(self, data: bytes) -> None:
        self._stream.write(data)
        self._stream.flush()


class _InputsInMemory:
    def __init__(self) -> None:
        self._data = bytearray()
        self.file = MemoryFile(self._data)

    def append(self, data: bytes) -> None:
        self._data += data
