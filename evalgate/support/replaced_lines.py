"""Replaces some lines of a file, in memory only."""

import numpy as np

from evalgate.support.lines import Lines, MemoryFile


class _Extended(MemoryFile):
    """A file of lines, with further lines in memory from `offset` on."""

    def __init__(self, lines: Lines, data: bytes) -> None:
        super().__init__(data)
        # The gap keeps one read from spanning both parts.
        self.file, self.offset = lines.file, int((lines.starts + lines.lengths).max()) + 1

    def read(self, length: int, start: int) -> bytes:
        return self.file.read(length, start) if start < self.offset else super().read(length, start - self.offset)


def with_lines(lines: Lines, others: dict[int, bytes]) -> Lines:
    """Returns the lines with some replaced. The file stays as it is."""
    file = _Extended(lines, b"".join(line + b"\n" for line in others.values()))
    starts, lengths, at = lines.starts.copy(), lines.lengths.copy(), list(others)
    lengths[at] = [len(line) + 1 for line in others.values()]
    starts[at] = file.offset + np.cumsum(lengths[at]) - lengths[at]
    return Lines(file, starts, lengths)
