"""Takes cases through a pass: detector, validator, constraints. Each stage's answers go to its own journal."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from evalgate.detectors.contract import CannotStart, CorpusWork, joined
from evalgate.detectors.fingerprint import FOLDER, OUTPUT, UNSETTLED, Project, outputs_in
from evalgate.detectors.kind import ByCorpus
from evalgate.model.answers import (
    ANSWERS,
    ENCODER,
    RECORDS,
    Record,
    notices_in,
    packed,
    redacted,
    repacked,
    row_classes,
)
from evalgate.model.cases import Cases
from evalgate.model.detector_settings import Job
from evalgate.model.notices import Notice
from evalgate.model.score_rows import RowClasses
from evalgate.running.cache.files_used import FilesUsed, guarded
from evalgate.running.passes import (
    AnyStep,
    BuiltInChange,
    InProcess,
    Pass,
    Replay,
    Step,
)
from evalgate.running.pool.capacity import size_pool
from evalgate.running.pool.chunks import AnsweredChunk, DiskFeed, Executor, Watcher, batched
from evalgate.running.pool.pool import Pool
from evalgate.running.pool.protocol import Usage
from evalgate.running.progress import progress
from evalgate.running.secrets import Mask
from evalgate.running.stage_errors import cannot_run
from evalgate.store.files import journal_name
from evalgate.store.journal import Journal, asked_cases
from evalgate.store.writer import RunWriter
from evalgate.support.errors import EvalgateError, UntrustedAnswers, join_first
from evalgate.support.lines import Indices
from evalgate.support.supervisor import Supervisor

if TYPE_CHECKING:
    from evalgate.running.cache.cache import JobCache
    from evalgate.running.pool.dask import Cluster
    from evalgate.store.cache import Cache


class Runner(msgspec.Struct, eq=False):
    """Runs the passes of one run, and saves their answers through its writer."""

    writer: RunWriter
    supervisor: Supervisor
    own_cases: Indices
    """The cases of this run or shard."""
    workers: int | None = None
    own_files: frozenset[str] = frozenset()
    """The names of the spec and of the corpus's files."""
    cache: "Cache | None" = None
    cluster: "Cluster | None" = None
    inspect: Callable[[list[Record], bool], None] | None = None
    """Sees new records, and whether they are final, and may stop the run."""
    journals: dict[str, list[str]] = {}
    stage_seconds: dict[str, float] = {}
    files_read: set[Path] | None = None
    """What the current detector and validator were seen to read, or None if no worker of theirs has run."""
    has_unseen_reads: bool = False
    """Whether a detector or validator can open files, or ask a server, behind Python's back."""

    def check_start(self, steps: Sequence[AnyStep]) -> None:
        """Loads each job after the first, so that a typo in one does not surface an hour into the run."""
        runnable = [step for step in steps if isinstance(step, Step) and not isinstance(step.kind.asked, ByCorpus)]
        jobs = [(step, job) for step in runnable for job, _ in step.jobs(self.writer.cases, self.own_cases, 1)]
        for step, job in jobs[1:]:
            with Pool(job, 1, self.supervisor, partial(guarded, step.guard) if step.guard else lambda _: None) as pool:
                pool.check_start()

    def run_pass(self, planned: Pass) -> None:
        """Answers those cases of a pass that its journals do not hold yet, stage by stage."""
        name, steps, order = planned.name, planned.steps, planned.cases_in_order(self.own_cases)
        cases = self.writer.cases
        row_classes(cases.classes)  # The workers' rows are read here too.
        if planned.inputs is not cases.inputs:
            cases = replace(cases, inputs=planned.inputs)
        self.journals[name] = [journal_name(name, step.role) for step in steps]
        journals = [self.writer.journal(journal) for journal in self.journals[name]]
        if planned.change:
            cases, order = self._change(planned, planned.change, cases, order, journals[-1].missing(order))
        todo, before = journals[-1].missing(order), None
        for step, saved in zip(steps, journals, strict=True):
            is_final, started = saved is journals[-1], time.monotonic()
            # A later stage needs the messages that `redact` keeps out of the run.
            is_private = self.writer.manifest.redacted and not is_final
            whole = Journal(self._scratch_file(planned), len(cases)) if is_private else saved
            title, missing = planned.title_of(step), whole.missing(todo)
            with (
                progress(title, len(order), len(order) - len(missing)) as advance,
                closing(self._answers(step, missing, DiskFeed(cases, before), planned.seed, whole)) as batches,
            ):
                for batch in batches:
                    for notice in notices_in(batch.records):
                        self.writer.add_notice(notice)
                    if is_private:
                        whole.append(*batch)
                    self._save(saved, batch, is_final)
                    advance(len(batch.cases))
            before = whole.lines
            self.stage_seconds[title] = round(self.stage_seconds.get(title, 0) + time.monotonic() - started, 3)

    def _change(
        self, planned: Pass, step: BuiltInChange | Step, cases: Cases, order: Indices, todo: Indices
    ) -> tuple[Cases, Indices]:
        """Returns the cases with their changed inputs, and those of `order` that the change altered."""
        from evalgate.running.changed_inputs import inputs_after, refuse_failed_changes

        name = journal_name(planned.name, step.role)
        self.journals[planned.name].insert(0, name)
        saved, redact = self.writer.journal(name), self.writer.manifest.redacted
        whole = Journal(self._scratch_file(planned), len(cases)) if redact else saved
        missing, feed = whole.missing(todo), DiskFeed(cases, None)
        with (
            progress(planned.title_of(step), len(order), len(order) - len(missing)) as advance,
            closing(self._answers(step, missing, feed, planned.seed, whole)) as batches,
        ):
            for batch in batches:
                refuse_failed_changes(batch, planned.name, cases, redact=redact)
                if redact:
                    whole.append(*batch)
                saved.append(batch.cases, self._as_saved(batch.records))
                advance(len(batch.cases))
        inputs = inputs_after(whole.lines, cases.inputs, self._scratch_file(planned))
        return replace(cases, inputs=inputs), order[asked_cases(saved.lines)[order]]

    def _scratch_file(self, planned: Pass) -> Path | None:
        """Returns a new path for working data, or None where that stays in memory."""
        return None if planned.is_in_process else self.supervisor.new_folder() / "lines"

    def _as_saved(self, records: bytes) -> bytes:
        if self.writer.manifest.redacted:
            return ENCODER.encode_lines(map(redacted, RECORDS.decode_lines(records)))
        return records

    def _save(self, journal: Journal, batch: AnsweredChunk, is_final: bool) -> None:
        records = self._as_saved(batch.records)
        journal.append(batch.cases, records)
        if self.inspect:
            self.inspect(RECORDS.decode_lines(records), is_final)

    def _answers(
        self, step: AnyStep | BuiltInChange, todo: Indices, feed: DiskFeed, seed: int, journal: Journal
    ) -> Generator[AnsweredChunk, None, None]:
        if isinstance(step, BuiltInChange):
            from evalgate.running.changed_inputs import changed_here

            yield from batched(changed_here(step.change, feed.cases, todo))
            return
        if isinstance(step, InProcess):
            is_changed = feed.cases is not self.writer.cases
            yield from step.about_changed(feed.cases, todo) if is_changed else step.answers(feed.cases)
            return
        if isinstance(step, Replay):
            yield from batched(_replayed(step, todo, row_classes(feed.cases.classes)))
            return
        for job, group in step.jobs(feed.cases, todo, seed):
            if feed.before and row_classes(feed.cases.classes):
                # Constraints read no classes of their own, but need them for the rows of the stage before.
                job = _with_classes(job, feed.cases.classes)
            mask = Mask(job, self.supervisor.environment())
            with mask.over_errors():
                if isinstance(asked := step.kind.asked, ByCorpus):
                    yield from map(mask.batch, answer_all(asked, self._corpus_work(step, job, group, feed)))
                else:
                    yield from self._run_job(step, job, group, feed, journal, mask)

    def _corpus_work(self, step: Step, job: Job, todo: Indices, feed: DiskFeed) -> CorpusWork:
        note_parts = step.loaded.update if step.guard else self.writer.note_sources
        # What another commit's detector has to say is not about this run.
        warn = (lambda _: None) if step.guard else self.writer.add_notice
        declare = (lambda _: None) if step.guard else self.writer.declare
        return CorpusWork(job, feed.cases, todo, step.left_out, self.supervisor, note_parts, warn, declare, step.corpus)

    def _run_job(
        self, step: Step, job: Job, todo: Indices, feed: DiskFeed, journal: Journal, mask: Mask
    ) -> Iterator[AnsweredChunk]:
        """Yields one job's records, from the cache where it can and otherwise from workers."""
        outputs = set() if step.guard else outputs_in(self.writer.outputs)
        files_used = FilesUsed(job, Project(job.folder, self.own_files), outputs)

        failed_batches: list[str] = []

        def watch(seen: Usage) -> None:
            if seen.failed_batch:
                failed_batches.append(seen.failed_batch)
                return
            if step.guard:
                guarded(step.guard, seen)
            parts = files_used.add(seen)
            if not step.guard and (code := [name for name in parts if self._is_changed_code(name)]):
                raise EvalgateError(
                    f"the {join_first(code)} changed during the run, so its answers do not fit together.",
                    code="code-changed-during-run",
                    fix="Run again.",
                )
            self._note(step, parts)
            if not step.guard and any(touch.act in ("variable", "environment") for touch in seen.touches):
                self.writer.note_variables(files_used.variables)
            if files_used.listings and not step.guard:
                self.writer.note_outputs({OUTPUT + name: "" for name in outputs})

        cache = None
        if self.cache and step.may_use_cache:
            from evalgate.running.cache.cache import JobCache

            cache = JobCache(self.cache, job, step.fingerprint, feed, self.writer.manifest.redacted, files_used)
            yield from cache.served(todo, partial(self._note_served, step))
        if not len(missing := journal.missing(todo)):
            return
        try:
            with self._executor(step, job, len(missing), watch) as executor:
                for batch in map(mask.batch, executor.answer(feed, missing)):
                    if cache:
                        cache.keep(batch)
                    yield batch
        except UntrustedAnswers:
            # Neither --resume nor --cache may bring them back.
            journal.clear()
            if cache:
                cache.forget(todo)
            raise
        finally:
            if cache:
                cache.flush()
        self._report_changed_files(step, files_used, cache)
        if step.role in ("detector", "validator"):
            self.has_unseen_reads |= bool(files_used.unseen)
            if not step.guard:
                self.files_read = {*(self.files_read or ()), *files_used.stamps}
        if failed_batches and not step.guard:
            self.writer.add_notice(
                Notice(
                    "batch-retried",
                    f"A batch failed, so its cases were asked one by one: {mask.text(failed_batches[0])}.",
                )
            )

    def _is_changed_code(self, name: str) -> bool:
        return name.endswith(".py") and self.writer.sources.get(name) == UNSETTLED

    def _note(self, step: Step, parts: dict[str, str]) -> None:
        if step.guard:
            step.loaded.update(parts)
            return
        # A folder's part leaves out what the detector writes there, which comes to light bit by bit.
        known = self.writer.sources
        revised = {
            name: part
            for name, part in parts.items()
            if name.startswith(FOLDER) or UNSETTLED in (part, known.get(name))
        }
        self.writer.revise_sources({name: part for name, part in revised.items() if known.get(name) != UNSETTLED})
        self.writer.note_sources({name: part for name, part in parts.items() if name not in revised})

    def _note_served(self, step: Step, kept: dict[str, str]) -> None:
        from evalgate.running.cache.validity import blind_spot, fingerprint_parts, variable_parts

        self._note(step, fingerprint_parts(kept))
        self.writer.note_variables(variable_parts(kept))
        if spot := blind_spot(kept):
            self.writer.add_notice(
                Notice("cache-blind-spot", f"The cache answered for the {step.role}, and evalgate cannot see {spot}.")
            )

    def _report_changed_files(self, step: Step, files_used: FilesUsed, cache: "JobCache | None") -> None:
        moved = [name for name in files_used.moved() if name in files_used.parts]
        self._note(step, dict.fromkeys(moved, UNSETTLED))
        redact = self.writer.manifest.redacted
        if by_others := [name for name in moved if name.partition(" ")[2] not in files_used.outputs]:
            self.writer.add_notice(
                Notice(
                    "source-changed",
                    f"{'A file' if redact else f'The {join_first(by_others)}'} changed while the {step.role} ran, "
                    "so its answers may be out of date.",
                )
            )
        if cache and cache.moved:
            self.writer.add_notice(
                Notice(
                    "not-cached",
                    f"Not all answers of the {step.role} were cached, "
                    f"since {'a file' if redact else join_first(cache.moved)} changed while it ran. "
                    "If that is its own output, write it elsewhere, or list what it reads in 'sources'.",
                )
            )

    def _executor(self, step: Step, job: Job, case_count: int, watch: Watcher) -> AbstractContextManager[Executor]:
        # The checkout of another commit exists only on this machine.
        if self.cluster and not step.guard:
            return self.cluster.executor(job, step.fingerprint, self.own_files, watch)
        return Pool(*size_pool(job, self.workers, case_count), self.supervisor, watch)


def _with_classes(job: Job, classes: tuple[str, ...]) -> Job:
    return replace(job, reading=replace(job.reading, classes=classes))


def _replayed(step: Replay, todo: Indices, classes: RowClasses | None) -> Iterator[Record]:
    for index, line in step.records.each(todo):
        record = step.adapt(RECORDS.decode(line))
        record.case, record.answer = index, repacked(record.answer, classes)
        yield record


def answer_all(asked: ByCorpus, work: CorpusWork) -> Iterator[AnsweredChunk]:
    """Runs a kind of detector that answers all cases at once, and returns its records."""
    job, cases, supervisor = work.job, work.cases, work.supervisor
    # A fault in a late row must surface before any row is saved, or the run could be resumed past it.
    spools = [Journal(supervisor.new_folder() / "answers", len(cases)) for _ in job.members]
    for settings, spool in zip(job.members, spools, strict=True):
        try:
            for batch in batched(asked.answer(settings, work)):
                spool.append(*batch)
        except CannotStart as error:
            raise cannot_run(job, error) from None
    if len(spools) == 1:
        return (AnsweredChunk(*block) for block in spools[0].lines.blocks())
    by_case = zip(*(spool.lines.each() for spool in spools), strict=True)
    return batched(_joined([RECORDS.decode(line) for _, line in lines]) for lines in by_case)


def _joined(records: list[Record]) -> Record:
    times = [record.seconds for record in records if record.seconds is not None]
    return Record(
        records[0].case,
        packed(joined([ANSWERS.decode(record.answer) for record in records])),
        sum(times) if len(times) == len(records) else None,
        stderr=next((record.stderr for record in records if record.stderr), None),
    )
