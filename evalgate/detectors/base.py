"""What every adapter that answers one case at a time agrees to."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import msgspec

from evalgate.model.answers import Answer, Exchange, above, chosen
from evalgate.model.detector_settings import Role, ScoreFloor
from evalgate.model.findings import Finding

_KEPT_REPLY_CHARACTERS = 65536

ReadAnswer = Callable[[object], list[Finding]]


class Detector(Protocol):
    def __call__(self, value: Any, finding: dict[str, Any] | None, file_name: str | None, /) -> object:
        """An answer as the user's code gave it, or a Reply. Only validators and constraints get a finding."""


class Surroundings(NamedTuple):
    role: Role
    folder: Path
    scratch: Path
    loading: Callable[[], AbstractContextManager[None]]
    """Stops the clock of the running case."""
    at_exit: Callable[[Callable[[], None]], None]
    read: ReadAnswer
    """As without a threshold, so that no number is taken for a score."""
    uncounted: Callable[[], AbstractContextManager[None]] = nullcontext
    """For a call of our own, which is no part of the case's latency, but has the case's time limits."""


class Reply(NamedTuple):
    answer: object
    exchange: Exchange | None
    scored: list[Finding] | None = None
    """Every finding that a threshold could let through, where `answer` holds only the likeliest."""


class CaseError(Exception):
    """This case has no answer. Word it as "what happened: particulars"; `redact` keeps only the first part."""

    def __init__(self, message: str, exchange: Exchange | None = None, stderr: str | None = None) -> None:
        super().__init__(message)
        self.exchange, self.stderr = exchange, stderr


class CannotStart(Exception):
    """No case can be answered."""


def as_answer(located: object, threshold: ScoreFloor | None, read: ReadAnswer) -> Answer:
    """For findings whose offsets are in characters already. All else goes through an Interpreter."""
    findings = read(located)
    return chosen(findings if threshold is None else above(threshold, findings), findings)


def joined(answers: list[Answer]) -> Answer:
    if len(answers) == 1:
        return answers[0]
    for answer in answers:
        if answer.error is not None:
            return answer
    findings = [found for answer in answers for found in answer.findings]
    whole = chosen(findings, [found for answer in answers for found in answer.all_candidates()])
    return msgspec.structs.replace(whole, better_unit=next(filter(None, (each.better_unit for each in answers)), None))


def raw_output(output: bytes) -> Exchange:
    return Exchange(output[:_KEPT_REPLY_CHARACTERS].decode(errors="replace"))
