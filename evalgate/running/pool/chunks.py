"""Where the cases for workers come from, and what comes back."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from evalgate.model.answers import ENCODER, Record
from evalgate.model.cases import Cases
from evalgate.running.pool.protocol import Chunk, Usage
from evalgate.support.lines import Indices, Lines

_BATCH_BYTES = 2**18

ModuleWatcher = Callable[[dict[str, str]], None]
"""Is told the file of each module that a worker loads. A data file or folder is under the key `file PATH`."""
Watcher = Callable[[Usage], None]
"""Is told what a worker has used, before the answers that depend on it."""


class AnsweredChunk(NamedTuple):
    cases: Indices
    records: bytes
    """One line for each of those cases."""


def batched(records: Iterable[Record]) -> Iterator[AnsweredChunk]:
    cases, lines = [], bytearray()
    for record in records:
        cases.append(record.case)
        ENCODER.encode_into(record, lines, -1)
        lines += b"\n"
        if len(lines) > _BATCH_BYTES:
            yield AnsweredChunk(np.array(cases, np.int64), bytes(lines))
            cases, lines = [], bytearray()
    if cases:
        yield AnsweredChunk(np.array(cases, np.int64), bytes(lines))


class Feed(Protocol):
    def fitting(self, cases: Indices) -> int: ...

    def chunk(self, cases: Indices) -> Chunk: ...


class Executor(Protocol):
    def answer(self, feed: Feed, todo: Indices) -> Iterator[AnsweredChunk]: ...


class DiskFeed(NamedTuple):
    cases: Cases
    before: Lines | None

    def fitting(self, cases: Indices) -> int:
        return min(lines.fitting(cases) for lines in (self.cases.inputs, self.before) if lines)

    def chunk(self, cases: Indices) -> Chunk:
        numbers, names = cases.tolist(), self.cases.file_names
        before = self.before.read(cases) if self.before else b""
        named = {case: names[case] for case in numbers if case in names} if names else {}
        return Chunk(numbers, self.cases.inputs.read(cases), before, named)


class Backlog:
    """The cases that no worker holds. Cases that are handed back go first, in their own chunks.

    Chunks are whole batches, so a case has the same neighbours however many workers there are.
    """

    def __init__(self, todo: Indices, batch: int = 1) -> None:
        self.runs: deque[Indices] = deque()
        self.size, self.batch = 0, batch
        self.hand_back(todo)

    def hand_back(self, cases: Indices) -> None:
        if len(cases):
            self.runs.appendleft(cases)
            self.size += len(cases)

    def take(self, most_batches: int, feed: Feed, workers: int) -> Indices:
        run, batch = self.runs.popleft(), self.batch
        fitting = feed.fitting(run[: batch * min(most_batches, max(1, self.size // batch // workers))])
        count = batch * max(1, fitting // batch)
        self.size -= len(run)
        self.hand_back(run[count:])
        return run[:count]
