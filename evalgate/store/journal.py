"""An append-only file of records, one line a case, in the order that they arrived."""

import os
import time
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from evalgate.model.answers import RECORDS
from evalgate.store.files import GZIPPED
from evalgate.support.errors import EvalgateError
from evalgate.support.lines import Indices, Lines, MemoryFile, OpenFile, line_lengths

_SYNC_SECONDS = 1
_READ_BYTES = 2**22


class Journal:
    """The answers of one stage of one pass."""

    def __init__(self, path: Path | None, case_count: int) -> None:
        """Opens or creates the file. Without a path, the records stay in memory.

        Whatever follows the last whole record was torn by a kill, and is dropped.
        """
        self._file = _AppendedFile(path) if path else _AppendedMemory()
        self.lines = Lines(self._file, np.zeros(case_count, np.int64), np.zeros(case_count, np.int64))
        self._size = _index(path, self.lines) if path else 0
        self._file.truncate(self._size)

    def missing(self, cases: Indices) -> Indices:
        """Returns those of `cases` that have no record yet."""
        return cases[np.flatnonzero(self.lines.lengths[cases] == 0)]

    def clear(self) -> None:
        """Drops every record."""
        self._file.truncate(0)
        self.lines.lengths[:], self._size = 0, 0

    def append(self, cases: Indices, records: bytes) -> None:
        """Adds one line of `records` for each of `cases`."""
        self._file.append(records)
        self._size = _place(self.lines, cases, line_lengths(records), self._size)


class _AppendedFile(OpenFile):
    """A file that is written at its end, and synced often enough that a power cut loses little."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("a+b", buffering=0)
        super().__init__(self._file)
        self._synced_at = time.monotonic()

    def truncate(self, size: int) -> None:
        self._file.truncate(size)

    def append(self, data: bytes) -> None:
        unwritten = memoryview(data)
        while unwritten:
            unwritten = unwritten[self._file.write(unwritten) :]
        if time.monotonic() > self._synced_at + _SYNC_SECONDS:
            os.fsync(self.descriptor)
            self._synced_at = time.monotonic()


class _AppendedMemory(MemoryFile):
    """Stands in for an `_AppendedFile` in a run that is not saved."""

    data: bytearray

    def __init__(self) -> None:
        super().__init__(bytearray())

    def truncate(self, size: int) -> None:
        del self.data[size:]

    def append(self, data: bytes) -> None:
        self.data += data


def read_journal(path: Path, case_count: int) -> Lines:
    """Opens a finished journal for reading."""
    if not path.exists() and (gzipped := path.with_name(path.name + GZIPPED)).exists():
        from evalgate.store.gzipped_journals import unzipped

        with unzipped(gzipped) as plain:
            return read_journal(plain, case_count)
    lines = Lines(OpenFile(path.open("rb")), np.zeros(case_count, np.int64), np.zeros(case_count, np.int64))
    if _index(path, lines) != path.stat().st_size:
        raise EvalgateError(
            "it holds a line that is no record of this run.",
            code="damaged-run",
            place=str(path),
            fix="Restore the run from a copy.",
        )
    return lines


def asked_cases(changes: Lines) -> NDArray[np.bool_]:
    """Says for each case, from the journal of a change, whether the rest of its pass must answer it."""
    asked = np.zeros(len(changes.lengths), np.bool_)
    for block, data in changes.blocks():
        asked[block] = [bool(record.input) for record in RECORDS.decode_lines(data)]
    return asked


def _place(lines: Lines, cases: Indices, lengths: Indices, offset: int) -> int:
    lines.starts[cases] = offset + np.cumsum(lengths) - lengths
    lines.lengths[cases] = lengths
    return offset + int(lengths.sum())


def _index(path: Path, lines: Lines) -> int:
    """Notes where each case's record lies, and gives the size of the sound part of the file."""
    offset = 0
    with path.open("rb") as file:
        while texts := file.readlines(_READ_BYTES):
            cases = []
            for text in texts:
                try:
                    case = RECORDS.decode(text).case
                except (msgspec.DecodeError, UnicodeDecodeError):
                    break
                if not text.endswith(b"\n") or not 0 <= case < len(lines.lengths):
                    break
                cases.append(case)
            lengths = np.fromiter(map(len, texts), np.int64, len(cases))
            offset = _place(lines, np.array(cases, np.int64), lengths, offset)
            if len(cases) < len(texts):
                break
    return offset
