"""Makes the inputs of a pass that asks about changed text, for an invariance gate."""

import io
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import msgspec
import numpy as np

from evalgate.model.answers import ANSWERS, ERROR_MARKER, RECORDS, Record, asking
from evalgate.model.case_failure import CaseFailure
from evalgate.model.cases import Cases
from evalgate.model.text_changes import TextChange, changed_input
from evalgate.running.pool.chunks import AnsweredChunk
from evalgate.support.errors import EvalgateError
from evalgate.support.lines import Indices, Lines, MemoryFile, OpenFile
from evalgate.support.process import quoted_log


def changed_here(change: TextChange, cases: Cases, todo: Indices) -> Iterator[Record]:
    """Yields the record of a built-in change for each case. The user's own changes run in a worker."""
    for index, line in cases.inputs.each(todo):
        yield asking(index, changed_input(msgspec.json.decode(line), change, has_tokens=cases.has_tokens))


def refuse_failed_changes(batch: AnsweredChunk, title: str, cases: Cases, *, redact: bool) -> None:
    """Stops with an error if a change failed, since its case would pass for one that needed no change."""
    if ERROR_MARKER not in batch.records:
        return
    for record in RECORDS.decode_lines(batch.records):
        if (error := ANSWERS.decode(record.answer).error) is None:
            continue
        case = "a reserved case" if cases.reserved else f"the case '{cases.ids[record.case]}'"
        cause, detail = CaseFailure.decode(error)
        refusal = EvalgateError(
            f"{case} failed {cause}{':' if detail else '.'}",
            code="change-failed",
            place=f"invariance {title}",
            detail=f"{detail}." if detail else "",
            fix="It must give text for every text.",
            output=quoted_log(record.stderr or ""),
        )
        if cases.reserved or redact:
            raise refusal.replace(cause=f"{case} failed {cause}.", detail="", output="")
        raise refusal


def inputs_after(changes: Lines, inputs: Lines, path: Path | None) -> Lines:
    """Returns each case's input, as changed or else as it was. Without a `path`, they are kept in memory."""
    lengths, memory = inputs.lengths.copy(), io.BytesIO()
    with path.open("wb") if path else nullcontext(memory) as file:
        for block, _ in inputs.blocks():
            records = changes.each(block[np.flatnonzero(changes.lengths[block])])
            changed = {index: bytes(RECORDS.decode(line).input) for index, line in records}
            for index, line in inputs.each(block):
                lengths[index] = file.write((changed.get(index) or line) + b"\n")
    return Lines.in_order(OpenFile(path.open("rb")) if path else MemoryFile(memory.getvalue()), lengths)
