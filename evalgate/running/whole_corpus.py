"""Runs the kinds of detector that answer all cases at once."""

from collections.abc import Container, Iterator
from pathlib import Path

from evalgate.detectors.base import CannotStart, joined
from evalgate.detectors.predictions import read_predictions
from evalgate.detectors.scanner import scan
from evalgate.model.answers import ANSWERS, RECORDS, Record, packed
from evalgate.model.cases import Cases
from evalgate.model.detector_settings import Job
from evalgate.running.feed import Answered, batched
from evalgate.store.journal import Journal
from evalgate.support.errors import EvalgateError
from evalgate.support.lines import Indices
from evalgate.support.supervisor import Supervisor


def answer_all(
    job: Job, cases: Cases, todo: Indices, left_out: Container[str], supervisor: Supervisor
) -> Iterator[Answered]:
    # A fault in a late row must surface before any row is saved, or the run could be resumed past it.
    spools = [Journal(supervisor.new_folder() / "answers", len(cases)) for _ in job.members]
    for settings, spool in zip(job.members, spools, strict=True):
        if settings.kind == "scanner":
            records = scan(settings, job, cases, todo, supervisor)
        else:
            records = read_predictions(settings, Path(job.folder), cases, todo, left_out)
        try:
            for batch in batched(records):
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
