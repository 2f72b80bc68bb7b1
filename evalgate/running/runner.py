"""Takes cases through a pass: detector, validator, constraints. Each stage's answers go to its own journal."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from evalgate.detectors.fingerprint import loaded_sources
from evalgate.model.answers import ENCODER, RECORDS, Record, redacted
from evalgate.model.detector_settings import MODEL_KINDS, WHOLE_CORPUS_KINDS, Job
from evalgate.model.saved import BASELINE_PASS, SCORED_PASS
from evalgate.running.capacity import size_pool
from evalgate.running.feed import Answered, DiskFeed, Executor, ModuleWatcher, batched
from evalgate.running.pool import Pool
from evalgate.running.progress import progress
from evalgate.running.steps import Replay, Step, case_order
from evalgate.store.files import journal_name
from evalgate.store.journal import Journal
from evalgate.store.writer import RunWriter
from evalgate.support.errors import SpoiltAnswers
from evalgate.support.lines import Indices, Lines
from evalgate.support.supervisor import Supervisor

if TYPE_CHECKING:
    from evalgate.running.cluster import Cluster
    from evalgate.store.cache import Cache


@dataclass
class Runner:
    writer: RunWriter
    supervisor: Supervisor
    members: Indices
    """The cases of this run or shard."""
    workers: int | None = None
    cache: "Cache | None" = None
    cluster: "Cluster | None" = None
    inspect: Callable[[Record, bool], None] | None = None
    """Sees each new record, and whether it is final, and may stop the run."""
    journals: dict[str, list[str]] = field(default_factory=dict)
    stage_seconds: dict[str, float] = field(default_factory=dict)

    def check_start(self, steps: Sequence[Step | Replay]) -> None:
        """Loads each job after the first, so that a typo in one does not surface an hour into the run."""
        runnable = [step for step in steps if isinstance(step, Step) and step.stage.kind not in WHOLE_CORPUS_KINDS]
        jobs = [(step, job) for step in runnable for job, _ in step.jobs(self.writer.cases, self.members, 1)]
        for step, job in jobs[1:]:
            with Pool(job, 1, self.supervisor, step.guard or (lambda _: None)) as pool:
                pool.check_start()

    def run_pass(self, name: str, steps: Sequence[Step | Replay]) -> None:
        number = 1 if name == BASELINE_PASS else int(name)
        self.journals[name] = [journal_name(name, step.role) for step in steps]
        journals = [self.writer.journal(journal) for journal in self.journals[name]]
        todo, before = journals[-1].missing(case_order(self.members, number)), None
        for step, saved in zip(steps, journals, strict=True):
            is_final, started = saved is journals[-1], time.monotonic()
            # A later stage needs the messages that `redact` keeps out of the run.
            is_private = self.writer.manifest.redacted and not is_final
            whole = Journal(self.supervisor.new_folder() / "answers", len(self.writer.cases)) if is_private else saved
            title = (
                step.role if name == SCORED_PASS else f"{'' if name == BASELINE_PASS else 'run '}{name}: {step.role}"
            )
            missing = whole.missing(todo)
            with (
                progress(title, len(self.members), len(self.members) - len(missing)) as advance,
                closing(self._answers(step, missing, before, number, whole)) as batches,  # type: ignore[type-var]
            ):
                for batch in batches:
                    if is_private:
                        whole.append(*batch)
                    self._save(saved, batch, is_final)
                    advance(len(batch.cases))
            before = whole.lines
            self.stage_seconds[title] = round(time.monotonic() - started, 3)

    def _save(self, journal: Journal, batch: Answered, is_final: bool) -> None:
        records = batch.records
        if self.writer.manifest.redacted:
            records = ENCODER.encode_lines(map(redacted, RECORDS.decode_lines(records)))
        journal.append(batch.cases, records)
        if self.inspect:
            for record in RECORDS.decode_lines(records):
                self.inspect(record, is_final)

    def _answers(
        self, step: Step | Replay, todo: Indices, before: Lines | None, seed: int, journal: Journal
    ) -> Iterator[Answered]:
        if isinstance(step, Replay):
            yield from batched(_replayed(step, todo))
            return
        for job, cases in step.jobs(self.writer.cases, todo, seed):
            if step.stage.kind in WHOLE_CORPUS_KINDS:
                from evalgate.running.whole_corpus import answer_all

                yield from answer_all(job, self.writer.cases, cases, step.left_out, self.supervisor)
            else:
                yield from self._run_job(step, job, cases, DiskFeed(self.writer.cases, before), journal)

    def _run_job(self, step: Step, job: Job, todo: Indices, feed: DiskFeed, journal: Journal) -> Iterator[Answered]:
        sources: dict[str, str] = {}

        def note_sources(loaded: dict[str, str]) -> None:
            if step.guard:
                step.loaded |= loaded
            else:
                self.writer.note_sources(loaded)

        def watch(modules: dict[str, str]) -> None:
            if step.guard:
                step.guard(modules)
            loaded = loaded_sources(modules, job.members, Path(job.folder))
            sources.update(loaded)
            note_sources(loaded)

        cache = None
        # Code from another commit must really be loaded, for its guard to see where it came from.
        if self.cache and (not step.guard or step.stage.kind in MODEL_KINDS):
            from evalgate.running.caching import JobCache

            cache = JobCache(self.cache, job, step.fingerprint, feed, self.writer.manifest.redacted)
            yield from cache.served(todo, note_sources)
        if not len(missing := journal.missing(todo)):
            return
        try:
            with self._executor(step, job, len(missing), watch) as executor:
                for batch in executor.answer(feed, missing):
                    if cache:
                        cache.keep(batch, sources)
                    yield batch
        except SpoiltAnswers:
            # Neither --resume nor --cache may bring them back.
            journal.clear()
            if cache:
                cache.forget(todo)
            raise

    def _executor(
        self, step: Step, job: Job, case_count: int, watch: ModuleWatcher
    ) -> AbstractContextManager[Executor]:
        # The checkout of another commit exists only on this machine.
        if self.cluster and not step.guard:
            return self.cluster.executor(job, step.fingerprint, watch)
        return Pool(*size_pool(job, self.workers, case_count), self.supervisor, watch)


def _replayed(step: Replay, todo: Indices) -> Iterator[Record]:
    for index, line in step.records.each(todo):
        record = step.adapt(RECORDS.decode(line))
        record.case = index
        yield record
