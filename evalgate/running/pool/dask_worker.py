"""Answers chunks inside a Dask worker.

It keeps a one-process pool for each job, so that a model loads once and faults are contained as on one machine.
"""

import os
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
import numpy as np

from evalgate.detectors.fingerprint import OUTPUT, UNSETTLED, Project, surroundings_of
from evalgate.detectors.registry import decode_job
from evalgate.running.cache.files_used import FilesUsed
from evalgate.running.pool.capacity import share_of_cores
from evalgate.running.pool.pool import Pool
from evalgate.running.pool.protocol import Chunk, Usage, encode_error
from evalgate.support.errors import EvalgateError, join_first
from evalgate.support.lines import Indices
from evalgate.support.supervisor import Supervisor
from evalgate.version import __version__

# Finished answers go back after this long, so that they reach the disk soon.
_DELIVERY_SECONDS = 0.5
# A client that was killed cannot end its job.
_IDLE_SECONDS = 120


class ChunkRequest(msgspec.Struct):
    """The job that a chunk belongs to, and what the Dask worker must have in common with the client."""

    token: str
    version: str
    job: bytes
    """As JSON, since each kind has settings of its own type."""
    fingerprint: dict[str, str]
    own_files: frozenset[str]


class ChunkReply(msgspec.Struct):
    """The records that a Dask worker sends back, and what they depended on."""

    cases: list[int] = []
    records: bytes = b""
    seconds: float = 0
    seen: list[Usage] = []
    """All so far, since an earlier delivery may have been lost."""
    origin: str = ""
    sources: dict[str, str] = {}
    refusal: bytes | None = None
    """An encoded error."""


class _ChunkFeed:
    def __init__(self, chunk: Chunk) -> None:
        self.file_names = chunk.file_names
        self.inputs = dict(zip(chunk.cases, chunk.inputs.splitlines(keepends=True), strict=True))
        self.before = dict(zip(chunk.cases, chunk.before.splitlines(keepends=True), strict=False))

    def fitting(self, cases: Indices) -> int:
        return len(cases)

    def chunk(self, cases: Indices) -> Chunk:
        numbers = cases.tolist()
        before = b"".join(self.before.get(case, b"") for case in numbers)
        return Chunk(numbers, b"".join(self.inputs[case] for case in numbers), before, self.file_names)


class _LoadedJob:
    """One job's pool, which is kept between chunks until the job ends or falls idle."""

    def __init__(self, order: ChunkRequest, cores: int) -> None:
        self.order, self.job, self.cores = order, decode_job(order.job), cores
        self.lock = threading.Lock()
        self.stack = ExitStack()
        self.pool: Pool | None = None
        self.has_ended = False
        self.refusal: bytes | None = None
        self.closing_error: bytes | None = None
        self.origin = os.urandom(8).hex()
        self.seen: list[Usage] = []
        self.files_used = FilesUsed(self.job, Project(self.job.folder, order.own_files), set())
        self.timer = threading.Timer(0, self.unload)

    def watch(self, seen: Usage) -> None:
        self.files_used.add(seen)
        # Each delivery holds them all, and one failed batch says enough.
        if not (seen.failed_batch and any(each.failed_batch for each in self.seen)):
            self.seen.append(seen)

    def load(self) -> Pool:
        job, folder = self.job, Path(self.job.folder)
        if self.order.version != __version__:
            raise EvalgateError(
                f"evalgate is {__version__}, not {self.order.version}.",
                code="cluster-mismatch",
                fix="Install the same on all.",
            )
        if not folder.is_dir():
            raise EvalgateError(
                f"there is no {folder}.", code="cluster-mismatch", fix="Give each worker the project at the same path."
            )
        supervisor = self.stack.enter_context(Supervisor())
        here = surroundings_of(list(job.members), self.files_used.project, supervisor.environment()["PATH"])
        expected = self.order.fingerprint
        if different := [name for name, part in here.items() if expected.get(name) != part]:
            raise EvalgateError(
                f"the {join_first(different)} is not the same as where the run started.",
                code="cluster-mismatch",
                fix="Make them alike.",
            )
        return self.stack.enter_context(Pool(job, 1, supervisor, self.watch, self.cores))

    def answer(self, chunk: Chunk) -> ChunkReply:
        """Answers a chunk. Once the job has failed, every chunk gets that first error."""
        with self.lock:
            if not (self.has_ended or self.refusal):
                try:
                    return self.answer_in_pool(chunk)
                except EvalgateError as error:
                    # Kept before the lock is let go: the next thread would find only a dead process, and blame that.
                    self.refusal = encode_error(error)
            return ChunkReply(refusal=self.refusal)

    def answer_in_pool(self, chunk: Chunk) -> ChunkReply:
        self.timer.cancel()
        pool = self.pool = self.pool or self.load()
        started = time.monotonic()
        batches = list(pool.answer(_ChunkFeed(chunk), np.array(chunk.cases, np.int64), _DELIVERY_SECONDS))
        self.timer = threading.Timer(_IDLE_SECONDS, self.unload)
        self.timer.daemon = True
        self.timer.start()
        cases = [case for batch in batches for case in batch.cases.tolist()]
        records = b"".join(batch.records for batch in batches)
        files_used = self.files_used
        sources = files_used.parts | {name: UNSETTLED for name in files_used.moved() if name in files_used.parts}
        sources = {name: part for name, part in sources.items() if name.partition(" ")[2] not in files_used.outputs}
        sources |= {OUTPUT + name: "" for name in files_used.outputs}
        return ChunkReply(cases, records, time.monotonic() - started, list(self.seen), self.origin, sources)

    def unload(self) -> None:
        with self.lock:
            self.pool = None
            try:
                self.stack.close()
            except EvalgateError as error:
                self.closing_error = encode_error(error)

    def end(self) -> None:
        self.has_ended = True
        self.timer.cancel()
        if self.pool and self.lock.locked():
            self.pool.abandon()
        self.unload()


_loaded_jobs: dict[str, _LoadedJob] = {}


def answer_chunk(encoded_order: bytes, chunk: bytes, addresses: list[str]) -> bytes:
    """Answers one chunk, and returns an encoded ChunkReply. `addresses` are those of all the cluster's workers."""
    order = msgspec.msgpack.decode(encoded_order, type=ChunkRequest)
    loaded = _loaded_jobs.get(order.token) or _loaded_jobs.setdefault(order.token, _LoadedJob(order, _cores(addresses)))
    delivery = loaded.answer(msgspec.msgpack.decode(chunk, type=Chunk))
    if delivery.refusal:
        loaded.end()
    return msgspec.msgpack.encode(delivery)


def _cores(addresses: list[str]) -> int:
    """Returns this Dask worker's share of its machine, up to the threads that it was started with."""
    from distributed import get_worker

    worker = get_worker()
    host = urlsplit(worker.address).hostname
    here = sum(urlsplit(address).hostname == host for address in {*addresses, worker.address})
    return min(share_of_cores(here), int(worker.state.nthreads))


def end_job(token: str) -> bytes | None:
    """Ends a job, and returns the encoded error if that has shown that its answers cannot be trusted."""
    if token not in _loaded_jobs:
        return None
    _loaded_jobs[token].end()
    return _loaded_jobs[token].closing_error
