"""Serves one job's cases from the cache, and keeps its new answers there."""

import hashlib
import math
import re
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import PurePath

import msgspec
import numpy as np

from evalgate.detectors.fingerprint import (
    UNSETTLED,
    installed_packages,
)
from evalgate.model.answers import ANSWERS, ENCODER, RECORDS, Record, only_notices, quotes_input, without_token_counts
from evalgate.model.detector_settings import Job
from evalgate.model.score_rows import is_row
from evalgate.running.cache.files_used import FilesUsed
from evalgate.running.cache.validity import CacheValidity
from evalgate.running.pool.chunks import AnsweredChunk, DiskFeed
from evalgate.store.cache import Cache, Sources
from evalgate.support.lines import Indices
from evalgate.version import __version__

# Raised when answers come to rest on more, so that those kept before are not served.
_RULES = 4
_TEXT = re.compile(rb'"(?:[^"\\]++|\\.)*+"')
_LONGEST_PATH = 4096
_FLUSH_SECONDS = 1
_WORK_PER_FLUSH = 20


class JobCache:
    """The cache as one job uses it."""

    def __init__(
        self,
        cache: Cache,
        job: Job,
        stage_fingerprint: dict[str, str],
        feed: DiskFeed,
        redact: bool,
        files_used: FilesUsed,
    ) -> None:
        self.cache, self.feed, self.redact = cache, feed, redact
        self.validity = CacheValidity(job, stage_fingerprint, files_used)
        self.waiting: list[tuple[bytes, bytes]] = []
        self.flush_at = time.monotonic() + _FLUSH_SECONDS
        self.moved: list[str] = []
        """What changed under the detector. From then on nothing is kept."""
        machine = {name: part for name, part in stage_fingerprint.items() if not name.startswith(job.role)}
        packages = installed_packages()
        members = [settings.deciding_answers() for settings in job.members]
        whole = [__version__, _RULES, job.role, members, job.names, job.reading, machine, packages, redact]
        if job.case_timeout and job.batch > 1:
            # A case's share of a batch's time does not show whether it would keep to another limit.
            whole.append(job.case_timeout)
        self.most_seconds = job.case_timeout or math.inf
        self.job_hash = hashlib.sha256(msgspec.json.encode(whole))

    def keys(self, cases: Indices) -> Iterator[tuple[int, bytes]]:
        """Yields each case with its cache key."""
        for index, line in self.feed.cases.inputs.each(cases):
            before = RECORDS.decode(self.feed.before.line(index)).answer if self.feed.before else None
            key = self.job_hash.copy()
            key.update(ENCODER.encode([msgspec.Raw(line), self.feed.cases.file_names.get(index), before]))
            yield index, key.digest()

    def served(self, todo: Indices, note_sources: Callable[[Sources], None]) -> Iterator[AnsweredChunk]:
        """Yields the records of those cases that have a valid answer in the cache."""

        def still_hold(sources: Sources) -> bool:
            if unchanged := self.validity.hold(sources):
                note_sources(sources)
            return unchanged

        read = self.cache.reader(still_hold)
        for block, _ in self.feed.cases.inputs.blocks(todo):
            found = {index: RECORDS.decode(text) for index, key in self.keys(block) if (text := read(key))}
            records = [
                Record(index, record.answer, self._seconds(index, record, 1), True, without_token_counts(record.trace))
                for index, record in found.items()
            ]
            # One that took too long for today's limit is asked again.
            if records := [record for record in records if (record.seconds or 0) <= self.most_seconds]:
                yield AnsweredChunk(
                    np.array([record.case for record in records], np.int64), ENCODER.encode_lines(records)
                )

    def _seconds(self, index: int, record: Record, sign: int) -> float | None:
        """Adds (`sign` 1) or takes off (-1) the time of the earlier stages, since only this stage's is cached."""
        before = RECORDS.decode(self.feed.before.line(index)).seconds if self.feed.before else 0
        return None if before is None or record.seconds is None else round(record.seconds + sign * before, 7)

    def forget(self, cases: Indices) -> None:
        """Removes the answers for these cases."""
        self.waiting.clear()
        self.cache.forget(key for _, key in self.keys(cases))

    def keep(self, answered: AnsweredChunk) -> None:
        """Queues new answers for the cache, except errors and what `redact` withholds."""
        for (index, key), record in zip(self.keys(answered.cases), RECORDS.decode_lines(answered.records), strict=True):
            answer = None if is_row(record.answer) else ANSWERS.decode(record.answer)
            if answer is None or (answer.error is None and not (self.redact and quotes_input(answer))):
                seconds = self._seconds(index, record, -1)
                trace = only_notices(record.trace) if self.redact else record.trace
                self.waiting.append((key, ENCODER.encode(Record(0, record.answer, seconds, trace=trace))))
        if time.monotonic() > self.flush_at:
            self.flush()

    def flush(self) -> None:
        """Writes the queued answers, if the files that they depend on have not changed meanwhile."""
        started, waiting, self.waiting = time.monotonic(), self.waiting, []
        if waiting and not self.moved:
            sources = self.validity.dependencies()
            self.moved = self.validity.moved() or [name for name, state in sources.items() if state == UNSETTLED]
            if not self.moved and not (self.redact and self._names_an_input(sources)):
                self.cache.write(sources, waiting)
        self.flush_at = time.monotonic() + max(_FLUSH_SECONDS, _WORK_PER_FLUSH * (time.monotonic() - started))

    def _names_an_input(self, sources: Sources) -> bool:
        """Says whether a path is named after an input. Paths are saved readable, to be looked up again."""
        paths = (name.partition(" ")[2] for name in sources if not name.endswith(".py"))
        return not self._input_stems.isdisjoint(PurePath(path).stem for path in paths if path)

    @cached_property
    def _input_stems(self) -> set[str]:
        cases = self.feed.cases
        texts = (text for _, line in cases.inputs.each(cases.everything()) for text in _TEXT.findall(bytes(line)))
        return {PurePath(msgspec.json.decode(text)).stem for text in texts if len(text) < _LONGEST_PATH} - {""}
