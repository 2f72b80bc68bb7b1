"""Runs the kinds of detector that answer all cases at once."""

from collections.abc import Container, Iterator
from pathlib import Path

from evalgate.detectors.base import CannotStart, joined
from evalgate.detectors.predictions import read_predictions
from evalgate.detectors.scanner import scan
from evalgate.model.answers import ANSWERS, Record, packed
from evalgate.model.cases import Cases
from evalgate.model.detector_settings import Job
from evalgate.support.errors import EvalgateError
from evalgate.support.lines import Indices
from evalgate.support.supervisor import Supervisor


def answer_all(
    job: Job, cases: Cases, todo: Indices, left_out: Container[str], supervisor: Supervisor
) -> Iterator[Record]:
    streams = [
        scan(settings, job, cases, todo, supervisor)
        if settings.kind == "scanner"
        else read_predictions(settings, Path(job.folder), cases, todo, left_out)
        for settings in job.members
    ]
    try:
        # A fault in a late row must surface before any row is saved, or the run could be resumed past it.
        answered = [sorted(stream, key=lambda record: record.case) for stream in streams]
    except CannotStart as error:
        raise EvalgateError(f"the {job.role} cannot run: {error}") from None
    yield from answered[0] if len(answered) == 1 else map(_joined, zip(*answered, strict=True))


def _joined(records: tuple[Record, ...]) -> Record:
    times = [record.seconds for record in records if record.seconds is not None]
    return Record(
        records[0].case,
        packed(joined([ANSWERS.decode(record.answer) for record in records])),
        sum(times) if len(times) == len(records) else None,
        stderr=next((record.stderr for record in records if record.stderr), None),
    )
