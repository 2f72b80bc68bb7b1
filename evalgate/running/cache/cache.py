"""Serves one job's cases from the cache, and keeps its new answers there.

What cached answers rest on besides their key, and whether it still holds.
"""

import hashlib
import math
import re
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path, PurePath

import msgspec
import numpy as np

from evalgate.detectors.fingerprint import (
    FILE,
    FOLDER,
    OUTPUT,
    UNSETTLED,
    Fingerprint,
    ProjectFiles,
    changed_sources,
    content,
    file_part,
    installed_packages,
    outputs_in,
)
from evalgate.detectors.registry import KINDS
from evalgate.model.answers import ANSWERS, ENCODER, RECORDS, Record, only_notices, quotes_input, without_token_counts
from evalgate.model.detector_settings import Job
from evalgate.running.cache.files_used import FilesUsed
from evalgate.running.pool.chunks import AnsweredChunk, DiskFeed
from evalgate.store.cache import Cache, Sources
from evalgate.support.file_stamps import presence, stamp
from evalgate.support.lines import Indices
from evalgate.version import __version__

# A part with this mark decides whether an answer is served, but is not in the fingerprint.
_ASIDE = "+"
_PATH, _TREE, _BLIND = "path ", "tree", "blind"


class CacheValidity:
    def __init__(self, job: Job, stage_fingerprint: Fingerprint, files_used: FilesUsed) -> None:
        self.job, self.files_used, self.project, self.folder = job, files_used, files_used.project, files_used.folder
        self.named = {name: part for name, part in stage_fingerprint.items() if name.startswith(FILE)}
        self.named_stamps = {name: stamp(self.folder / name.removeprefix(FILE)) for name in self.named}
        self.has_sources = all(settings.sources for settings in job.members)
        kinds = [KINDS[settings.kind] for settings in job.members]
        self.is_program = any(kind.name != "python" and not kind.is_model for kind in kinds)
        self.is_server = any(kind.is_model and kind.name != "gguf" for kind in kinds)
        # Taken before any worker starts, since only later does Python code show whether it opens files unseen.
        self.tree = self._tree_now() if (self.is_program or files_used.is_python) and not self.has_sources else None

    def _tree_now(self) -> ProjectFiles:
        return ProjectFiles(self.project, with_all_ignored=not self.is_program)

    @cached_property
    def _named_changed(self) -> list[str]:
        return changed_sources(self.named, self.project)

    @property
    def _opens_unseen(self) -> bool:
        return self.is_program or "files" in self.files_used.unseen

    def present(self) -> Fingerprint:
        """True of the answers so far only if `moved`, asked afterwards, names nothing."""
        files_used, name = self.files_used, self.project.name
        aside = {
            _PATH + name(path): found
            for path, found in files_used.probes.items()
            if name(path) not in files_used.outputs
        }
        for path in [
            *files_used.stamps,
            *(path for path in files_used.looked_at if name(path) not in files_used.outputs),
        ]:
            if (part := file_part(path, self.folder)) not in files_used.parts:
                aside[part] = content(path)
        for path, names in files_used.listings.items():
            if (part := FOLDER + name(path)) not in files_used.parts:
                aside[part] = self.project.listing(path, files_used.outputs, names)
        if self.tree and self._opens_unseen:
            aside[_TREE] = self.tree.digest(files_used.outputs)
        if _TREE in aside or files_used.listings:
            aside |= {OUTPUT + output: "" for output in files_used.outputs if (self.folder / output).exists()}
        if self.is_server or "server" in files_used.unseen:
            aside[_BLIND] = "a change behind the server that it asks"
        elif self.has_sources and self._opens_unseen:
            aside[_BLIND] = "a change to a file that is not in its 'sources'"
        return files_used.parts | {_ASIDE + part: state for part, state in aside.items()}

    def moved(self) -> list[str]:
        """The names of what is no longer as it was when the detector could see it."""
        files_used, name = self.files_used, self.project.name
        parts = [*self._named_changed, *files_used.moved()]
        parts += [part for part, mark in self.named_stamps.items() if stamp(self._path(part)) != mark]
        names = {part.partition(" ")[2] for part in parts}
        others = {name(path) for path, found in files_used.probes.items() if presence(path) != found}
        others |= {name(path) for path, before in files_used.looked_at.items() if stamp(path) != before}
        if self.tree and self._opens_unseen:
            others |= {file for file, _ in self.tree.stamps.items() ^ self._tree_now().stamps.items()}
        return sorted(names | (others - files_used.outputs))

    def hold(self, kept: Fingerprint) -> bool:
        parts = {part.removeprefix(_ASIDE): state for part, state in kept.items()}
        if any(presence(self._path(part)) != found for part, found in parts.items() if part.startswith(_PATH)):
            return False
        if changed_sources(parts, self.project):
            return False
        return _TREE not in parts or (self.tree is not None and self.tree.digest(outputs_in(parts)) == parts[_TREE])

    def _path(self, part: str) -> Path:
        return self.folder / part.partition(" ")[2]


def fingerprint_parts(kept: Fingerprint) -> Fingerprint:
    return {part: state for part, state in kept.items() if not part.startswith(_ASIDE)}


def blind_spot(kept: Fingerprint) -> str | None:
    return kept.get(_ASIDE + _BLIND)


# Raised when answers come to rest on more, so that those kept before are not served.
_RULES = 3
_TEXT = re.compile(rb'"(?:[^"\\]++|\\.)*+"')
_LONGEST_PATH = 4096
_FLUSH_SECONDS = 1
_WORK_PER_FLUSH = 20


class JobCache:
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
        for index, line in self.feed.cases.inputs.each(cases):
            before = RECORDS.decode(self.feed.before.line(index)).answer if self.feed.before else None
            key = self.job_hash.copy()
            key.update(ENCODER.encode([msgspec.Raw(line), self.feed.cases.file_names.get(index), before]))
            yield index, key.digest()

    def served(self, todo: Indices, note_sources: Callable[[Sources], None]) -> Iterator[AnsweredChunk]:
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
        """Only this stage's time is kept: that of the stages before is taken off, and today's is added."""
        before = RECORDS.decode(self.feed.before.line(index)).seconds if self.feed.before else 0
        return None if before is None or record.seconds is None else round(record.seconds + sign * before, 7)

    def forget(self, cases: Indices) -> None:
        self.waiting.clear()
        self.cache.forget(key for _, key in self.keys(cases))

    def keep(self, answered: AnsweredChunk) -> None:
        for (index, key), record in zip(self.keys(answered.cases), RECORDS.decode_lines(answered.records), strict=True):
            answer = ANSWERS.decode(record.answer)
            if answer.error is None and not (self.redact and quotes_input(answer)):
                seconds = self._seconds(index, record, -1)
                trace = only_notices(record.trace) if self.redact else record.trace
                self.waiting.append((key, ENCODER.encode(Record(0, record.answer, seconds, trace=trace))))
        if time.monotonic() > self.flush_at:
            self.flush()

    def flush(self) -> None:
        """Answers are written only once their files are known to have stood still."""
        started, waiting, self.waiting = time.monotonic(), self.waiting, []
        if waiting and not self.moved:
            sources = self.validity.present()
            self.moved = self.validity.moved() or [name for name, state in sources.items() if state == UNSETTLED]
            if not self.moved and not (self.redact and self._names_an_input(sources)):
                self.cache.write(sources, waiting)
        self.flush_at = time.monotonic() + max(_FLUSH_SECONDS, _WORK_PER_FLUSH * (time.monotonic() - started))

    def _names_an_input(self, sources: Sources) -> bool:
        """Paths must be kept readable, to be looked up again."""
        paths = (name.partition(" ")[2] for name in sources if not name.endswith(".py"))
        return not self._input_stems.isdisjoint(PurePath(path).stem for path in paths if path)

    @cached_property
    def _input_stems(self) -> set[str]:
        cases = self.feed.cases
        texts = (text for _, line in cases.inputs.each(cases.everything()) for text in _TEXT.findall(bytes(line)))
        return {PurePath(msgspec.json.decode(text)).stem for text in texts if len(text) < _LONGEST_PATH} - {""}
