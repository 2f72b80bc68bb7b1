"""Runs a job on local worker processes.

A crash or a hang costs the one case that was running, and the worker is replaced.
"""

import math
import selectors
import time
from collections.abc import Iterator
from typing import NamedTuple, Self

import msgspec
import numpy as np

from evalgate.detectors.registry import kind_of
from evalgate.model.answers import ANSWERS, ENCODER, RECORDS, Record, failure, packed
from evalgate.model.case_failure import CaseFailure
from evalgate.model.detector_settings import Job
from evalgate.running.pool import protocol
from evalgate.running.pool.capacity import share_of_cores
from evalgate.running.pool.chunks import AnsweredChunk, Backlog, Feed, Watcher
from evalgate.running.pool.handle import NOTHING, WorkerHandle
from evalgate.running.stage_errors import cannot_run, following, out_of_time, timed_out, with_stage_named
from evalgate.support.errors import EvalgateError, UntrustedAnswers
from evalgate.support.lines import Indices
from evalgate.support.process import describe_exit, quoted_log
from evalgate.support.supervisor import Supervisor

_TICK_SECONDS = 0.05
_QUICK_CHUNK_SECONDS = 0.1
_LARGEST_CHUNK = 8192
# On a small corpus, further workers wait a moment, since the first is often done before they could start.
_FEW_CASES, _ALONE_SECONDS = 1000, 0.05
_EXIT_SECONDS = 2
_MOST_IDLE_DEATHS = 3


class _Overrun(NamedTuple):
    seconds: float
    cause: str


class Pool:
    """Hands out a job's cases in chunks to up to `size` workers, and enforces their time limits."""

    def __init__(self, job: Job, size: int, supervisor: Supervisor, watch: Watcher, cores: int | None = None) -> None:
        """Starts no worker yet. `cores` are those of each worker, where the pool shares the machine."""
        self.job, self.size, self.supervisor, self.watch = job, size, supervisor, watch
        self.cores = cores or share_of_cores(size)
        self.timeout = max(settings.timeout for settings in job.members)
        self.load_timeout = sum(settings.load_timeout for settings in job.members)
        self.workers: list[WorkerHandle] = []
        self.selector = selectors.DefaultSelector()
        self.backlog = Backlog(NOTHING)
        self.suspects: set[int] = set()
        """The unanswered cases of batches that ended their worker."""
        self.idle_deaths = 0
        self.is_abandoned = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        try:
            if error is None:
                self._let_workers_exit()
        finally:
            for worker in list(self.workers):
                worker.kill()
                self._remove(worker)
            self.selector.close()

    def check_start(self) -> None:
        """Loads the user's code in one worker, without a case."""
        worker = self._add()
        while not worker.is_ready:
            list(self._step(None))

    def abandon(self) -> None:
        """Stops `answer` from another thread."""
        self.is_abandoned = True

    def answer(self, feed: Feed, todo: Indices, seconds: float = math.inf) -> Iterator[AnsweredChunk]:
        """Yields the records of these cases as they arrive.

        Once `seconds` have passed since the first cases went out, no more are handed out.
        """
        self.backlog, deadline = Backlog(todo, self.job.batch), math.inf
        alone_until = time.monotonic() + (_ALONE_SECONDS if len(todo) <= _FEW_CASES else 0)
        while self.backlog.size or any(worker.is_busy for worker in self.workers):
            size = 1 if time.monotonic() < alone_until else self.size
            while len(self.workers) < min(size, self.backlog.size + sum(each.is_busy for each in self.workers)):
                self._add()
            for worker in self.workers:
                if worker.is_ready and not worker.is_busy and self.backlog.size:
                    cases = self.backlog.take(worker.chunk_size, feed, self.size)
                    chunk = feed.chunk(cases)
                    chunk.one_by_one = chunk.cases[0] in self.suspects
                    worker.give(cases, chunk)
                    deadline = min(deadline, time.monotonic() + seconds)
            yield from self._step(feed)
            if self.is_abandoned:
                raise EvalgateError("the run has ended.", code="cluster-failed")
            # Another pool would not know the suspects.
            if time.monotonic() > deadline and not self.suspects:
                self.backlog = Backlog(NOTHING)

    def _add(self) -> WorkerHandle:
        worker = WorkerHandle(self.job, self.supervisor, self.cores)
        self.workers.append(worker)
        self.selector.register(worker.replies, selectors.EVENT_READ)
        return worker

    def _remove(self, worker: WorkerHandle) -> None:
        self.workers.remove(worker)
        self.selector.unregister(worker.replies)
        worker.child.release()

    def _step(self, feed: Feed | None) -> Iterator[AnsweredChunk]:
        self.selector.select(_TICK_SECONDS)
        for worker in list(self.workers):
            yield from self._receive(worker)
            overrun = self._overrun(worker)
            if overrun or worker.has_hung_up or worker.process.poll() is not None:
                yield from self._replace(worker, feed, overrun)

    def _overrun(self, worker: WorkerHandle) -> _Overrun | None:
        is_loading = not worker.is_ready or worker.slot[protocol.IS_LOADING]
        if not worker.is_busy and not is_loading:
            return None
        # Read first, so that the silence is never that of an earlier call.
        left = worker.slot[protocol.MICROSECONDS_LEFT] / 1e6
        silent = worker.silent_seconds()
        if self.job.case_timeout and not is_loading and 0 < left < min(silent, self.timeout):
            return _Overrun(left, out_of_time(self.job.case_timeout))
        # A stream keeps its own load timeout, which gives the better message.
        grace = 1 if worker.is_ready else 0
        allowed = self.load_timeout + grace if is_loading else self.timeout
        return _Overrun(allowed, timed_out(allowed)) if silent > allowed else None

    def _receive(self, worker: WorkerHandle) -> Iterator[AnsweredChunk]:
        for kind, payload in worker.frames():
            if kind == protocol.RECORDS:
                count = payload.count(b"\n")
                if count > len(worker.unanswered):
                    raise self._cannot_run(
                        worker,
                        EvalgateError(
                            "it answered a case twice.", code="worker-failed", fix="A child that it forks must exit."
                        ),
                    )
                answered, worker.unanswered = worker.unanswered[:count], worker.unanswered[count:]
                self.idle_deaths = 0
                if self.suspects:
                    self.suspects.difference_update(answered.tolist())
                yield AnsweredChunk(answered, payload)
            elif kind == protocol.CHUNK_ENDED:
                was_quick = time.monotonic() - worker.sent_at < _QUICK_CHUNK_SECONDS
                worker.chunk_size = (
                    min(_LARGEST_CHUNK, worker.chunk_size * 4) if was_quick else math.ceil(worker.chunk_size / 2)
                )
                self.backlog.hand_back(worker.unanswered)
                worker.unanswered, worker.is_busy = NOTHING, False
            elif kind == protocol.SEEN:
                self.watch(msgspec.msgpack.decode(payload, type=protocol.Usage))
            elif kind == protocol.READY:
                worker.is_ready = True
            else:
                raise self._cannot_run(worker, protocol.decode_error(payload))

    def _replace(self, worker: WorkerHandle, feed: Feed | None, overrun: _Overrun | None) -> Iterator[AnsweredChunk]:
        """Removes a dead or hung worker, records the case that it was on, and hands the rest of its chunk back."""
        worker.kill()
        yield from self._receive(worker)
        ending = f"its process {describe_exit(worker.process.returncode)}"
        if not worker.is_ready and overrun:
            cause, fix = f"it did not load in {overrun.seconds:g} s.", "Raise 'load_timeout' if it is just slow."
            raise self._cannot_run(worker, EvalgateError(cause, code="worker-load-timeout", fix=fix))
        if not worker.is_ready:
            raise self._cannot_run(worker, EvalgateError(f"{ending} while loading.", code="worker-failed"))
        held, running, output = worker.unanswered, worker.slot[protocol.RUNNING_CASE], worker.output()
        if running not in held:
            self.idle_deaths += 1
            if self.idle_deaths > _MOST_IDLE_DEATHS * self.size:
                raise self._cannot_run(
                    worker, EvalgateError(f"{ending} between cases, again and again.", code="worker-failed")
                )
        self._remove(worker)
        if running not in held or feed is None:
            self.backlog.hand_back(held)
            return
        seconds, cause = overrun or (None, ending)
        before, batch, after = _around(running, worker.given, len(held), self.job.batch)
        lost = NOTHING if worker.slot[protocol.IS_IN_BATCH] else batch[batch == running]
        suspects = batch[~np.isin(batch, lost)]
        self.suspects = (self.suspects | set(suspects.tolist())) - set(lost.tolist())
        # The cases before it had been answered. In a chunk of their own, they cannot be lost a second time.
        for cases in (after, suspects, before):
            self.backlog.hand_back(cases)
        if len(lost):
            yield AnsweredChunk(lost, self._lost(feed.chunk(lost), cause, output, seconds))
        else:
            self.watch(protocol.Usage(failed_batch=cause))

    def _lost(self, chunk: protocol.Chunk, cause: str, output: str, seconds: float | None) -> bytes:
        before = RECORDS.decode(chunk.before) if chunk.before else None
        answer = failure(
            with_stage_named(self.job, CaseFailure(cause)), ANSWERS.decode(before.answer) if before else None
        )
        record = Record(chunk.cases[0], packed(answer), seconds, stderr=output or None)
        return ENCODER.encode_lines([following(before, record, self.job) if before else record])

    def _cannot_run(self, worker: WorkerHandle, error: EvalgateError) -> EvalgateError:
        return cannot_run(self.job, error.replace(output=error.output + quoted_log(worker.output())))

    def _let_workers_exit(self) -> None:
        """Gives the user's exit handlers a moment, and hears what a stream has left to say."""
        for worker in self.workers:
            worker.child.hang_up()
        deadline = time.monotonic() + _EXIT_SECONDS + (self.timeout if kind_of(self.job).validates_on_close else 0)
        while any(worker.is_ready for worker in self.workers) and time.monotonic() < deadline:
            self.selector.select(_TICK_SECONDS)
            for worker in list(self.workers):
                try:
                    list(self._receive(worker))
                except EvalgateError as error:
                    raise (UntrustedAnswers(**error.parts()) if worker.is_ready else error) from None
                if worker.has_hung_up or worker.process.poll() is not None:
                    worker.kill()
                    self._remove(worker)


def _around(case: int, chunk: Indices, unanswered: int, batch: int) -> list[Indices]:
    """Splits the last `unanswered` cases of a chunk into those before a case's batch, in it, and after it."""
    answered = len(chunk) - unanswered
    start = int(np.flatnonzero(chunk == case)[0]) // batch * batch - answered
    return np.split(chunk[answered:], [max(0, start), start + batch])
