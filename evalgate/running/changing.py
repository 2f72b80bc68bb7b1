"""The inputs of a pass that asks about changed text."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from evalgate.model.answers import ANSWERS, RECORDS, Record, asking
from evalgate.model.cases import Cases
from evalgate.model.redaction import redacted_error
from evalgate.model.text_changes import TextChange, changed_input
from evalgate.running.feed import Answered
from evalgate.support.errors import EvalgateError
from evalgate.support.lines import Indices, Lines, OpenFile
from evalgate.support.process import quoted_log


def changed_here(change: TextChange, cases: Cases, todo: Indices) -> Iterator[Record]:
    """Only for a built-in change. The user's own run in a worker."""
    for index, line in cases.inputs.each(todo):
        yield asking(index, changed_input(msgspec.json.decode(line), change, has_tokens=cases.has_tokens))


def refuse_failed_changes(batch: Answered, title: str, cases: Cases, *, redact: bool) -> None:
    """A case that could not be changed would pass for one that needed no change."""
    if b'"error":' not in batch.records:
        return
    for record in RECORDS.decode_lines(batch.records):
        if (error := ANSWERS.decode(record.answer).error) is None:
            continue
        case = "a reserved case" if cases.reserved else f"the case '{cases.ids[record.case]}'"
        cause, log = error, quoted_log(record.stderr or "")
        if cases.reserved or redact:
            cause, log = redacted_error(error), ""
        raise EvalgateError(f"invariance {title}: {case} failed {cause}. It must give text for every text.{log}")


def inputs_after(changes: Lines, inputs: Lines, path: Path) -> Lines:
    """One for each case of the run: as changed, or else as it was."""
    lengths = inputs.lengths.copy()
    with path.open("wb") as file:
        for block, _ in inputs.blocks():
            records = changes.each(block[np.flatnonzero(changes.lengths[block])])
            changed = {index: bytes(RECORDS.decode(line).input) for index, line in records}
            for index, line in inputs.each(block):
                lengths[index] = file.write((changed.get(index) or line) + b"\n")
    return Lines.in_order(OpenFile(path.open("rb")), lengths)
