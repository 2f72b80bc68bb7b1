"""What runs inside a Dask worker: one pool a job, kept between chunks so that a model loads once."""

import os
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
import numpy as np

from evalgate.detectors.fingerprint import OUTPUT, UNSETTLED, surroundings_of
from evalgate.detectors.project_files import Project
from evalgate.detectors.registry import decode_job
from evalgate.running.capacity import share_of_cores
from evalgate.running.ledger import Ledger
from evalgate.running.pool import Pool
from evalgate.running.wire import Chunk, Seen
from evalgate.support.errors import EvalgateError, some
from evalgate.support.lines import Indices
from evalgate.support.supervisor import Supervisor
from evalgate.version import __version__

# Finished answers go back after this long, so that they reach the disk soon.
_DELIVERY_SECONDS = 0.5
# A client that was killed cannot end its job.
_IDLE_SECONDS = 120


class Order(msgspec.Struct):
    token: str
    version: str
    job: bytes
    """As JSON, since each kind has settings of its own type."""
    fingerprint: dict[str, str]
    own_files: frozenset[str]


class Delivery(msgspec.Struct):
    cases: list[int] = []
    records: bytes = b""
    seconds: float = 0
    seen: list[Seen] = []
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
    def __init__(self, order: Order, cores: int) -> None:
        self.order, self.job, self.cores = order, decode_job(order.job), cores
        self.lock = threading.Lock()
        self.stack = ExitStack()
        self.pool: Pool | None = None
        self.has_ended = False
        self.last_words: str | None = None
        self.origin = os.urandom(8).hex()
        self.seen: list[Seen] = []
        self.ledger = Ledger(self.job, Project(self.job.folder, order.own_files), set())
        self.timer = threading.Timer(0, self.unload)

    def watch(self, seen: Seen) -> None:
        self.ledger.add(seen)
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
        here = surroundings_of(list(job.members), self.ledger.project, supervisor.environment()["PATH"])
        expected = self.order.fingerprint
        if different := [name for name, part in here.items() if expected.get(name) != part]:
            raise EvalgateError(f"the {some(different)} is not the same as where the run started. Make them alike.")
        return self.stack.enter_context(Pool(job, 1, supervisor, self.watch, self.cores))

    def answer(self, chunk: Chunk) -> Delivery:
        with self.lock:
            if self.has_ended:
                return Delivery()
            self.timer.cancel()
            pool = self.pool = self.pool or self.load()
            started = time.monotonic()
            batches = list(pool.answer(_ChunkFeed(chunk), np.array(chunk.cases, np.int64), _DELIVERY_SECONDS))
            self.timer = threading.Timer(_IDLE_SECONDS, self.unload)
            self.timer.daemon = True
            self.timer.start()
            cases = [case for batch in batches for case in batch.cases.tolist()]
            records = b"".join(batch.records for batch in batches)
            ledger = self.ledger
            sources = ledger.parts | {name: UNSETTLED for name in ledger.moved() if name in ledger.parts}
            sources = {name: part for name, part in sources.items() if name.partition(" ")[2] not in ledger.outputs}
            sources |= {OUTPUT + name: "" for name in ledger.outputs}
            return Delivery(cases, records, time.monotonic() - started, list(self.seen), self.origin, sources)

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
    order = msgspec.msgpack.decode(encoded_order, type=Order)
    resident = _residents.get(order.token) or _residents.setdefault(order.token, _Resident(order, _cores(addresses)))
    try:
        delivery = resident.answer(msgspec.msgpack.decode(chunk, type=Chunk))
    except EvalgateError as error:
        resident.end()
        delivery = Delivery(refusal=str(error))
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
