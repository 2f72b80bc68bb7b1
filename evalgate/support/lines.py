"""Reads lines by number, from a file or from memory."""

import os
import weakref
from collections.abc import Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]

_BLOCK_LINES = 16384
_BLOCK_BYTES = 4 * 2**20


def line_lengths(data: bytes) -> Indices:
    """Returns the length of each whole line of `data`, with its newline."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
    return np.diff(ends, prepend=0)


class OpenFile:
    """A file that closes when the last table that reads it is gone."""

    def __init__(self, file: IO[bytes]) -> None:
        self.descriptor = file.fileno()
        weakref.finalize(self, file.close)

    def read(self, length: int, start: int) -> bytes:
        return os.pread(self.descriptor, length, start)


class MemoryFile:
    """Stands in for an OpenFile where nothing may be written to disk. `data` may still grow."""

    def __init__(self, data: bytes | bytearray) -> None:
        self.data = data

    def read(self, length: int, start: int) -> bytes:
        return bytes(self.data[start : start + length])


class Lines:
    """Line `i` is `lengths[i]` bytes at `starts[i]`. A length of 0 means that it is not written yet."""

    def __init__(self, file: OpenFile | MemoryFile, starts: Indices, lengths: Indices) -> None:
        self.file, self.starts, self.lengths = file, starts, lengths

    @classmethod
    def in_order(cls, file: OpenFile | MemoryFile, lengths: Indices) -> "Lines":
        """Returns the lines of a file that holds them one after another."""
        return cls(file, np.cumsum(lengths) - lengths, lengths)

    def subset(self, indices: Indices) -> "Lines":
        """Returns those lines, numbered anew."""
        return Lines(self.file, self.starts[indices], self.lengths[indices])

    def line(self, index: int) -> bytes:
        return self.file.read(int(self.lengths[index]), int(self.starts[index]))

    def read(self, indices: Indices) -> bytes:
        """Returns those lines, joined. Neighbours on disk are fetched in one call."""
        if not len(indices):
            return b""
        starts = self.starts[indices]
        ends = starts + self.lengths[indices]
        breaks = np.flatnonzero(starts[1:] != ends[:-1])
        firsts, lasts = starts[np.append(0, breaks + 1)], ends[np.append(breaks, -1)]
        return b"".join(
            self.file.read(last - first, first) for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True)
        )

    def fitting(self, indices: Indices) -> int:
        """Returns how many of these lines make one block in memory, which is at least one."""
        sizes = np.cumsum(self.lengths[indices[:_BLOCK_LINES]])
        return max(1, int(np.searchsorted(sizes, _BLOCK_BYTES, side="right")))

    def blocks(self, indices: Indices | None = None) -> Iterator[tuple[Indices, bytes]]:
        """Yields those lines, or all that are written, in blocks with their numbers."""
        left = np.flatnonzero(self.lengths) if indices is None else indices
        while len(left):
            count = self.fitting(left)
            yield left[:count], self.read(left[:count])
            left = left[count:]

    def each(self, indices: Indices | None = None) -> Iterator[tuple[int, bytes]]:
        """Yields each line's number and its bytes, without the newline."""
        for block, data in self.blocks(indices):
            # `split` would look at every byte, and a line may be a whole file.
            ends = np.cumsum(self.lengths[block])
            places = map(slice, (ends - self.lengths[block]).tolist(), (ends - 1).tolist())
            yield from zip(block.tolist(), map(data.__getitem__, places), strict=True)
