"""Reads recorded answers from a JSONL file, and matches them to the cases by id."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from evalgate.detectors.contract import CaseError, CorpusWork
from evalgate.detectors.predictions.kind import PredictionsSettings
from evalgate.detectors.read_reply import Interpreter
from evalgate.model.answers import Record, failure, packed
from evalgate.model.detector_settings import DetectorSettings
from evalgate.model.findings import UnreadableAnswer
from evalgate.support.bom import OPTIONAL_BOM
from evalgate.support.errors import EvalgateError, brief, redacting_errors
from evalgate.support.jsontext import read_jsonl
from evalgate.support.yamltext import as_text

_SARIF_START = re.compile(
    OPTIONAL_BOM + rb'\s*\{(?:\s*"(?:\$schema|version)"\s*:\s*"[^"]*"\s*,)*\s*"runs"\s*:\s*\[\s*\{'
)


def read_predictions(settings: PredictionsSettings, work: CorpusWork) -> Iterator[Record]:
    """Yields a record for each case that is to be answered. A case without a row is an error."""
    if _is_sarif(Path(work.job.folder, settings.target)):
        raise EvalgateError(
            "this is SARIF.",
            code="bad-predictions",
            place=settings.target,
            fix=f"Write 'sarif: {settings.target}' for 'predictions'.",
        )
    with redacting_errors(settings.redact):
        yield from _records(settings, work)


def _is_sarif(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return bool(_SARIF_START.match(file.read(4096)))
    except OSError:
        return False


def _records(settings: DetectorSettings, work: CorpusWork) -> Iterator[Record]:
    job, cases, name = work.job, work.cases, settings.target
    first_lines = np.zeros(len(cases), np.int64)
    is_wanted = np.zeros(len(cases), bool)
    is_wanted[work.todo] = True
    interpreter = Interpreter(settings, job.reading, job.role, cases.input)
    for batch in read_jsonl(Path(job.folder, name), name):
        for row, line in zip(batch.records, batch.lines, strict=True):
            place = f"{name}:{line}"
            if not isinstance(row, dict) or row.get("id") is None:
                raise EvalgateError(
                    "this row has no 'id'.",
                    code="bad-predictions",
                    place=place,
                    fix="Write {id, findings} or {id, error}.",
                )
            case = as_text(row["id"])
            index = cases.index_of.get(case)
            if index is None:
                if case not in work.left_out:
                    raise EvalgateError(
                        "no case has the id of this row:",
                        code="predictions-for-other-cases",
                        place=place,
                        detail=f"'{case}'.",
                        fix="Correct the id, or remove the row.",
                    )
                continue
            if first_lines[index]:
                raise EvalgateError(
                    f"the id '{case}' is repeated from line {first_lines[index]}.",
                    code="bad-predictions",
                    place=place,
                    fix="Keep one.",
                )
            first_lines[index] = line
            if "input" in row and row["input"] != cases.input(index):
                raise EvalgateError(
                    f"this row's 'input' is not that of the case '{case}', so it answers something else.",
                    code="predictions-for-other-cases",
                    place=place,
                    fix="Record the predictions again on the current cases.",
                )
            if is_wanted[index]:
                yield _record(index, row, interpreter, place)
    unanswered = packed(failure("the predictions have no row for this case"))
    yield from (Record(index, unanswered) for index in np.flatnonzero(is_wanted & (first_lines == 0)).tolist())


def _records_an_error(row: dict[str, Any]) -> bool:
    if row.get("error") == "":
        return "findings" not in row
    return row.get("error") not in (None, False)


def _record(index: int, row: dict[str, Any], interpreter: Interpreter, place: str) -> Record:
    seconds = row.get("seconds")
    if seconds is not None and (type(seconds) not in (int, float) or not 0 <= seconds < 1e12):
        raise EvalgateError(
            "'seconds' is no duration:",
            code="bad-predictions",
            place=place,
            detail=f"{brief(seconds)}.",
            fix="Write 'seconds' as a number of 0 or more, or leave it out.",
        )
    try:
        if _records_an_error(row):
            answer = failure(f"recorded error: {row['error']}")
        elif "findings" in row:
            answer = interpreter.answer(row["findings"], index)
        else:
            answer = failure("its row has neither 'findings' nor 'error'")
    except UnreadableAnswer as error:
        answer = failure(f"unreadable answer: {error}")
    except CaseError as error:
        answer = failure(str(error))
    return Record(index, packed(answer, interpreter.row_classes), None if seconds is None else float(seconds))
