"""Serves one job's cases from the cache, and keeps its new answers there."""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec
import numpy as np

from evalgate.detectors import fingerprint
from evalgate.model.answers import ANSWERS, ENCODER, RECORDS, Record, without_token_counts
from evalgate.model.detector_settings import Job
from evalgate.running.feed import Answered, DiskFeed
from evalgate.store.cache import Cache, Sources
from evalgate.support.lines import Indices
from evalgate.version import __version__


class JobCache:
    def __init__(self, cache: Cache, job: Job, stage_fingerprint: dict[str, str], feed: DiskFeed, redact: bool) -> None:
        self.cache, self.feed, self.folder, self.redact = cache, feed, Path(job.folder), redact
        machine = {name: part for name, part in stage_fingerprint.items() if not name.startswith(job.role)}
        packages = fingerprint.installed_packages()
        whole = [__version__, job.role, job.members, job.names, job.reading, machine, packages, redact]
        self.job_hash = hashlib.sha256(msgspec.json.encode(whole))

    def keys(self, cases: Indices) -> Iterator[tuple[int, bytes]]:
        for index, line in self.feed.cases.inputs.each(cases):
            before = RECORDS.decode(self.feed.before.line(index)).answer if self.feed.before else None
            key = self.job_hash.copy()
            key.update(ENCODER.encode([msgspec.Raw(line), self.feed.cases.file_names.get(index), before]))
            yield index, key.digest()

    def served(self, todo: Indices, note_sources: Callable[[Sources], None]) -> Iterator[Answered]:
        def still_hold(sources: Sources) -> bool:
            if unchanged := not fingerprint.changed_sources(sources, self.folder):
                note_sources(sources)
            return unchanged

        read = self.cache.reader(still_hold)
        for block, _ in self.feed.cases.inputs.blocks(todo):
            found = {index: RECORDS.decode(text) for index, key in self.keys(block) if (text := read(key))}
            records = [
                Record(index, record.answer, cached=True, trace=without_token_counts(record.trace))
                for index, record in found.items()
            ]
            if records:
                yield Answered(np.array(list(found), np.int64), ENCODER.encode_lines(records))

    def forget(self, cases: Indices) -> None:
        self.cache.forget(key for _, key in self.keys(cases))

    def keep(self, answered: Answered, sources: Sources) -> None:
        kept = []
        for (_, key), record in zip(self.keys(answered.cases), RECORDS.decode_lines(answered.records), strict=True):
            answer = ANSWERS.decode(record.answer)
            quotes_input = any(found.message or found.extra for found in [*answer.all_candidates(), *answer.findings])
            if answer.error is None and not (self.redact and quotes_input):
                kept.append(
                    (key, ENCODER.encode(Record(0, record.answer, trace=None if self.redact else record.trace)))
                )
        self.cache.write(sources, kept)
