"""Keeps the pool's view of one worker process."""

import contextlib
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from evalgate.detectors.programs.launch import home_of, thread_variables, variables
from evalgate.model.detector_settings import Job
from evalgate.running.pool import protocol
from evalgate.running.pool.spawn import start_worker
from evalgate.support import limits, process
from evalgate.support.lines import Indices
from evalgate.support.supervisor import Supervisor

_LOG_BYTES = 64 * limits.MIB
NOTHING: Indices = np.empty(0, np.int64)


class WorkerHandle:
    """Talks to one worker, and remembers which cases it holds."""

    def __init__(self, job: Job, supervisor: Supervisor, cores: int) -> None:
        """Starts a worker and sends it the job. `cores` is its share of the machine's."""
        folder, inherited = Path(job.folder), supervisor.environment()
        users_own = {name for each in job.members for name in each.env} | set(filter(inherited.get, inherited))
        own = {"PYTHONHASHSEED": str(job.hash_seed)} | thread_variables(cores, users_own)
        # A program is given its `cwd`, `env` and `threads` when it is started. Other kinds run in the worker itself.
        first = job.members[0]
        if not first.argv:
            folder = home_of(first, folder)
            own |= thread_variables(job.threads, first.env) | variables(first, inherited)
        self.child = start_worker(supervisor, folder, inherited | own)
        self.process, self.replies = self.child.process, self.child.replies
        self.slot, self.log = self.child.slot, self.child.log
        self.received = bytearray()
        self.is_ready = self.is_busy = self.has_hung_up = False
        self.given = self.unanswered = NOTHING
        self.chunk_size = 1
        """In batches."""
        self.sent_at = self.active_at = time.monotonic()
        self.calls_seen = 0
        self.send(protocol.JOB, msgspec.json.encode(job))

    def send(self, kind: bytes, payload: bytes) -> None:
        """Sends the worker a message."""
        # A worker that has died is noticed by its exit.
        with contextlib.suppress(BrokenPipeError):
            self.child.requests.write(protocol.frame(kind, payload))
            self.child.requests.flush()

    def give(self, cases: Indices, chunk: protocol.Chunk) -> None:
        """Sends the worker a chunk of cases, and starts its clock."""
        self.given, self.unanswered, self.is_busy = cases, cases, True
        self.slot[protocol.RUNNING_CASE] = -1
        self.send(protocol.CHUNK, msgspec.msgpack.encode(chunk))
        self.sent_at = self.active_at = time.monotonic()

    def frames(self) -> Iterator[tuple[bytes, bytes]]:
        """Returns the messages that have arrived, without waiting."""
        with contextlib.suppress(BlockingIOError):
            while data := os.read(self.replies, limits.MIB):
                self.received += data
                self.active_at = time.monotonic()
            self.has_hung_up = True
        return protocol.take_frames(self.received)

    def silent_seconds(self) -> float:
        """Returns how long the worker has been in its present call."""
        if self.slot[protocol.CALLS] != self.calls_seen:
            self.calls_seen, self.active_at = self.slot[protocol.CALLS], time.monotonic()
        if os.fstat(self.log.fileno()).st_size > _LOG_BYTES:
            self.log.truncate(0)
        return time.monotonic() - self.active_at

    def kill(self) -> None:
        """Kills the worker and all that it started."""
        if self.has_hung_up:
            # It is exiting: let it finish, so that its own exit code is the one that we report.
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(0.2)
        self.child.kill()

    def output(self) -> str:
        """Returns the end of what the worker has printed."""
        size = os.fstat(self.log.fileno()).st_size
        return process.as_log(os.pread(self.log.fileno(), size, max(0, size - limits.KEPT_OUTPUT_BYTES)))
