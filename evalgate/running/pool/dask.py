"""Runs cases on a Dask cluster. Each Dask worker keeps a one-process pool, so faults are contained as they are here.

What runs inside a Dask worker: one pool a job, kept between chunks so that a model loads once.
"""

import logging
import os
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec
import numpy as np

from evalgate.detectors.fingerprint import OUTPUT, UNSETTLED, Project, changed_sources, surroundings_of
from evalgate.detectors.registry import decode_job
from evalgate.model.detector_settings import Job
from evalgate.running.cache.files_used import FilesUsed
from evalgate.running.pool.chunks import AnsweredChunk, Backlog, Feed, Watcher
from evalgate.running.pool.pool import Pool, share_of_cores
from evalgate.running.pool.protocol import Chunk, Usage
from evalgate.support.errors import EvalgateError, UntrustedAnswers, join_first, missing_extra
from evalgate.support.lines import Indices
from evalgate.support.supervisor import Supervisor
from evalgate.version import __version__

# Finished answers go back after this long, so that they reach the disk soon.
_DELIVERY_SECONDS = 0.5
# A client that was killed cannot end its job.
_IDLE_SECONDS = 120


class ChunkRequest(msgspec.Struct):
    token: str
    version: str
    job: bytes
    """As JSON, since each kind has settings of its own type."""
    fingerprint: dict[str, str]
    own_files: frozenset[str]


class ChunkReply(msgspec.Struct):
    cases: list[int] = []
    records: bytes = b""
    seconds: float = 0
    seen: list[Usage] = []
    """All so far, since an earlier delivery may have been lost."""
    origin: str = ""
    sources: dict[str, str] = {}
    refusal: str | None = None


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


class _Resident:
    def __init__(self, order: ChunkRequest, cores: int) -> None:
        self.order, self.job, self.cores = order, decode_job(order.job), cores
        self.lock = threading.Lock()
        self.stack = ExitStack()
        self.pool: Pool | None = None
        self.has_ended = False
        self.last_words: str | None = None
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
            raise EvalgateError(f"evalgate is {__version__}, not {self.order.version}. Install the same on all.")
        if not folder.is_dir():
            raise EvalgateError(f"there is no {folder}. Give each worker the project at the same path.")
        supervisor = self.stack.enter_context(Supervisor())
        here = surroundings_of(list(job.members), self.files_used.project, supervisor.environment()["PATH"])
        expected = self.order.fingerprint
        if different := [name for name, part in here.items() if expected.get(name) != part]:
            raise EvalgateError(
                f"the {join_first(different)} is not the same as where the run started. Make them alike."
            )
        return self.stack.enter_context(Pool(job, 1, supervisor, self.watch, self.cores))

    def answer(self, chunk: Chunk) -> ChunkReply:
        with self.lock:
            if self.has_ended:
                return ChunkReply()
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
                self.last_words = str(error)

    def end(self) -> None:
        self.has_ended = True
        self.timer.cancel()
        if self.pool and self.lock.locked():
            self.pool.abandon()
        self.unload()


_residents: dict[str, _Resident] = {}


def answer_chunk(encoded_order: bytes, chunk: bytes, addresses: list[str]) -> bytes:
    """`addresses` are those of all the cluster's workers."""
    order = msgspec.msgpack.decode(encoded_order, type=ChunkRequest)
    resident = _residents.get(order.token) or _residents.setdefault(order.token, _Resident(order, _cores(addresses)))
    try:
        delivery = resident.answer(msgspec.msgpack.decode(chunk, type=Chunk))
    except EvalgateError as error:
        resident.end()
        delivery = ChunkReply(refusal=str(error))
    return msgspec.msgpack.encode(delivery)


def _cores(addresses: list[str]) -> int:
    """This Dask worker's share of its machine, up to the threads that it was started with."""
    from distributed import get_worker

    worker = get_worker()
    host = urlsplit(worker.address).hostname
    here = sum(urlsplit(address).hostname == host for address in {*addresses, worker.address})
    return min(share_of_cores(here), int(worker.state.nthreads))


def end_job(token: str) -> str | None:
    """Says why the job's answers cannot be trusted, if ending it has shown that."""
    if token not in _residents:
        return None
    _residents[token].end()
    return _residents[token].last_words


_CONNECT_SECONDS = 15
_NO_WORKER_SECONDS = 60
_QUICK_CHUNK_SECONDS = 0.25
_LARGEST_CHUNK = 8192


class Cluster:
    def __init__(self, client: Any) -> None:
        self.client = client

    @contextmanager
    def executor(
        self, job: Job, fingerprint: dict[str, str], own_files: frozenset[str], watch: Watcher
    ) -> Iterator["_RemoteJob"]:
        order = ChunkRequest(os.urandom(8).hex(), __version__, msgspec.json.encode(job), fingerprint, own_files)
        running = _RemoteJob(self.client, job, order, Project(job.folder, own_files), watch)
        last_words = {}
        try:
            yield running
        finally:
            with suppress(OSError, TimeoutError, RuntimeError):  # The scheduler may be gone.
                self.client.cancel(list(running.in_flight))
                last_words = self.client.run(end_job, order.token, on_error="ignore")
        for problem in filter(None, last_words.values()):
            raise UntrustedAnswers(f"on a Dask worker, {problem}")


class _RemoteJob:
    def __init__(self, client: Any, job: Job, order: ChunkRequest, project: Project, watch: Watcher) -> None:
        self.client, self.job, self.order, self.project, self.watch = client, job, order, project, watch
        self.heard: dict[str, int] = {}
        self.checked: dict[str, str] = {}
        self.in_flight: dict[Any, Indices] = {}

    def answer(self, feed: Feed, todo: Indices) -> Iterator[AnsweredChunk]:
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        backlog, chunk_size, order = Backlog(todo, self.job.batch), 1, msgspec.msgpack.encode(self.order)
        while backlog.size or self.in_flight:
            addresses, most = self.find_workers(), self.job.workers
            slots = most if most and most < len(addresses) else 2 * len(addresses)
            while backlog.size and len(self.in_flight) < slots:
                cases = backlog.take(chunk_size, feed, slots)
                chunk = msgspec.msgpack.encode(feed.chunk(cases))
                future = self.client.submit(answer_chunk, order, chunk, addresses, pure=False)
                future.add_done_callback(finished.put)
                self.in_flight[future] = cases
            with suppress(queue.Empty):
                finished.get(timeout=1)
            for future in [future for future in self.in_flight if future.done()]:
                delivery = self.collect(future)
                answered, cases = np.array(delivery.cases, np.int64), self.in_flight.pop(future)
                backlog.hand_back(cases[~np.isin(cases, answered)])
                was_quick = delivery.seconds < _QUICK_CHUNK_SECONDS
                chunk_size = min(_LARGEST_CHUNK, 2 * chunk_size) if was_quick else -(-chunk_size // 2)
                yield AnsweredChunk(answered, delivery.records)

    def find_workers(self) -> list[str]:
        deadline = time.monotonic() + _NO_WORKER_SECONDS
        try:
            while not (addresses := list(self.client.nthreads())):
                if time.monotonic() > deadline:
                    raise EvalgateError(f"the cluster has had no worker for {_NO_WORKER_SECONDS} s. Start one.")
                time.sleep(0.2)
        except (OSError, RuntimeError, AttributeError) as error:
            raise EvalgateError(f"the scheduler was lost: {error}") from None
        return addresses

    def collect(self, future: Any) -> ChunkReply:
        try:
            delivery = msgspec.msgpack.decode(future.result(), type=ChunkReply)
        except Exception as error:  # Dask raises whatever went wrong there, and its own kinds for a lost task.
            raise EvalgateError(
                f"the cluster could not run a chunk of cases: {type(error).__name__}: {error}"
            ) from None
        if delivery.refusal:
            raise EvalgateError(f"on a Dask worker, {delivery.refusal}")
        own = {
            name: digest
            for name, digest in delivery.sources.items()
            if name.startswith(OUTPUT) or (not name.startswith("file /") and self.checked.get(name) != digest)
        }
        self.checked |= own
        if changed := changed_sources(own, self.project):
            raise EvalgateError(
                f"a Dask worker has another {join_first(changed)} than this machine. Give all the same checkout."
            )
        heard = self.heard.get(delivery.origin, 0)
        self.heard[delivery.origin] = max(heard, len(delivery.seen))
        for seen in delivery.seen[heard:]:
            self.watch(_as_here(seen))
        return delivery


def _as_here(seen: Usage) -> Usage:
    """Another machine's stamps mean nothing here. Its files have been compared by content."""
    return Usage(
        {module: file for module, file in seen.modules.items() if Path(file).exists()},
        [msgspec.structs.replace(touch, state="") if touch.act == "read" else touch for touch in seen.touches],
        seen.failed_batch,
    )


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("dask", "--scheduler") from None
    # Dask logs a traceback for each failure that we then report in a line.
    for logger in ("distributed", "distributed.client"):
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False, direct_to_workers=False)
    except (OSError, ValueError) as error:
        raise EvalgateError(f"--scheduler {address}: {error}. Start it, or correct the address.") from None
    with client:
        yield Cluster(client)
