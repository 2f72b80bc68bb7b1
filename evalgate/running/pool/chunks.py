"""Cuts cases into chunks for workers, and groups the records that come back."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol

import msgspec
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
    """Some cases, and their encoded records."""

    cases: Indices
    records: bytes
    """One line for each of those cases."""


def batched(records: Iterable[Record]) -> Iterator[AnsweredChunk]:
    """Encodes records in blocks of bounded size."""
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
    """Supplies the inputs of cases: `fitting` says how many make one chunk, and `chunk` reads them."""

    def fitting(self, cases: Indices) -> int: ...

    def chunk(self, cases: Indices) -> Chunk: ...


class Executor(Protocol):
    """Answers a job's cases, on this machine or on a cluster."""

    def answer(self, feed: Feed, todo: Indices) -> Iterator[AnsweredChunk]: ...


class DiskFeed(msgspec.Struct, frozen=True):
    """Supplies the inputs of a run's cases, with their records from the stage before."""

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
        """Puts cases at the front, to be handed out next."""
        if len(cases):
            self.runs.appendleft(cases)
            self.size += len(cases)

    def take(self, most_batches: int, feed: Feed, workers: int) -> Indices:
        """Removes and returns the cases of one worker's next chunk."""
        run, batch = self.runs.popleft(), self.batch
        fair_share = max(1, self.size // batch // workers)
        fitting = feed.fitting(run[: batch * min(most_batches, fair_share)])
        count = batch * max(1, fitting // batch)
        self.size -= len(run)
        self.hand_back(run[count:])
        return run[:count]
