"""Runs cases on a Dask cluster, and checks that its workers used the same code as this machine."""

import logging
import math
import os
import queue
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from evalgate.detectors.fingerprint import OUTPUT, Project, changed_sources
from evalgate.model.detector_settings import Job
from evalgate.running.pool.chunks import AnsweredChunk, Backlog, Feed, Watcher
from evalgate.running.pool.dask_worker import ChunkReply, ChunkRequest, answer_chunk, end_job
from evalgate.running.pool.protocol import FileAccess, Usage, decode_error
from evalgate.support.errors import EvalgateError, UntrustedAnswers, join_first, missing_extra
from evalgate.support.lines import Indices
from evalgate.version import __version__

_CONNECT_SECONDS = 15
_NO_WORKER_SECONDS = 60
_QUICK_CHUNK_SECONDS = 0.25
_LARGEST_CHUNK = 8192


class Cluster:
    """A connection to a Dask scheduler."""

    def __init__(self, client: Any) -> None:
        self.client = client

    @contextmanager
    def executor(
        self, job: Job, fingerprint: dict[str, str], own_files: frozenset[str], watch: Watcher
    ) -> Iterator["_RemoteJob"]:
        """Yields what answers one job's cases on the cluster, and ends the job on every worker afterwards."""
        order = ChunkRequest(os.urandom(8).hex(), __version__, msgspec.json.encode(job), fingerprint, own_files)
        running = _RemoteJob(self.client, job, order, Project(job.folder, own_files), watch)
        closing_errors = {}
        try:
            yield running
        finally:
            with suppress(OSError, TimeoutError, RuntimeError):  # The scheduler may be gone.
                self.client.cancel(list(running.in_flight))
                closing_errors = self.client.run(end_job, order.token, on_error="ignore")
        for problem in filter(None, closing_errors.values()):
            # Dask returns the exception itself where ending the job raised one.
            error = (
                decode_error(problem)
                if isinstance(problem, bytes)
                else EvalgateError(code="cluster-failed", detail=str(problem))
            )
            raise UntrustedAnswers(**_on_worker(error).parts())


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
                chunk_size = min(_LARGEST_CHUNK, 2 * chunk_size) if was_quick else math.ceil(chunk_size / 2)
                yield AnsweredChunk(answered, delivery.records)

    def find_workers(self) -> list[str]:
        deadline = time.monotonic() + _NO_WORKER_SECONDS
        try:
            while not (addresses := list(self.client.nthreads())):
                if time.monotonic() > deadline:
                    raise EvalgateError(
                        f"the cluster has had no worker for {_NO_WORKER_SECONDS} s.",
                        code="cluster-unavailable",
                        fix="Start one.",
                    )
                time.sleep(0.2)
        except (OSError, RuntimeError, AttributeError) as error:
            raise EvalgateError(f"the scheduler was lost: {error}", code="cluster-unavailable") from None
        return addresses

    def collect(self, future: Any) -> ChunkReply:
        try:
            delivery = msgspec.msgpack.decode(future.result(), type=ChunkReply)
        except Exception as error:  # Dask raises whatever went wrong there, and its own kinds for a lost task.
            raise EvalgateError(
                f"the cluster could not run a chunk of cases: {type(error).__name__}:",
                code="cluster-failed",
                detail=str(error),
            ) from None
        if delivery.refusal:
            raise _on_worker(decode_error(delivery.refusal))
        own = {
            name: digest
            for name, digest in delivery.sources.items()
            if name.startswith(OUTPUT) or (not name.startswith("file /") and self.checked.get(name) != digest)
        }
        self.checked |= own
        if changed := changed_sources(own, self.project):
            raise EvalgateError(
                f"a Dask worker has another {join_first(changed)} than this machine.",
                code="cluster-mismatch",
                fix="Give all the same checkout.",
            )
        heard = self.heard.get(delivery.origin, 0)
        self.heard[delivery.origin] = max(heard, len(delivery.seen))
        for seen in delivery.seen[heard:]:
            self.watch(_as_here(seen))
        return delivery


def _on_worker(error: EvalgateError) -> EvalgateError:
    return error.replace(cause=f"on a Dask worker, {error.cause}".rstrip())


def _as_here(seen: Usage) -> Usage:
    """Drops another machine's stamps, which mean nothing here. Its files have been compared by content."""
    touches = [msgspec.structs.replace(touch, state="") if touch.act == "read" else touch for touch in seen.touches]
    if any(touch.act in ("variable", "environment") for touch in touches):
        touches.append(FileAccess("unseen", b"", "variables"))
    return Usage(
        {module: file for module, file in seen.modules.items() if Path(file).exists()},
        touches,
        seen.failed_batch,
    )


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """Connects to the scheduler at this address for as long as the block lasts."""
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
        raise EvalgateError(
            f"{error}.",
            code="cluster-unavailable",
            place=f"--scheduler {address}",
            fix="Start it, or correct the address.",
        ) from None
    with client:
        yield Cluster(client)
