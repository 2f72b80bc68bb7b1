"""Runs the kinds of detector that answer all cases at once."""

from collections.abc import Iterator

from evalgate.detectors.base import CannotStart, joined
from evalgate.detectors.kind import ByCorpus, CorpusWork
from evalgate.model.answers import ANSWERS, RECORDS, Record, packed
from evalgate.running.feed import Answered, batched
from evalgate.store.journal import Journal
from evalgate.support.errors import EvalgateError


def answer_all(asked: ByCorpus, work: CorpusWork) -> Iterator[Answered]:
    job, cases, supervisor = work.job, work.cases, work.supervisor
    # A fault in a late row must surface before any row is saved, or the run could be resumed past it.
    spools = [Journal(supervisor.new_folder() / "answers", len(cases)) for _ in job.members]
    for settings, spool in zip(job.members, spools, strict=True):
        try:
            for batch in batched(asked.answer(settings, work)):
                spool.append(*batch)
        except CannotStart as error:
            raise EvalgateError(f"the {job.role} cannot run: {error}") from None
    if len(spools) == 1:
        return (Answered(*block) for block in spools[0].lines.blocks())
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
