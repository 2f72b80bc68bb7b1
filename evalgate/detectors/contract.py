"""What an adapter is given, what it returns and what it raises."""

from collections.abc import Callable, Container
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import msgspec

from evalgate.model.answers import Answer, Exchange, chosen
from evalgate.model.case_failure import CaseFailure
from evalgate.model.detector_settings import Job, Role
from evalgate.model.findings import Finding
from evalgate.model.notices import Notice
from evalgate.model.reading.reader import Reading
from evalgate.support.errors import EvalgateError

if TYPE_CHECKING:
    from evalgate.model.cases import Cases
    from evalgate.support.lines import Indices
    from evalgate.support.supervisor import Supervisor

_KEPT_REPLY_CHARACTERS = 65536

ReadAnswer = Callable[[object], list[Finding]]


class Detector(Protocol):
    """Answers one case at a time, in a worker."""

    def __call__(self, value: Any, finding: dict[str, Any] | None, file_name: str | None, /) -> object:
        """Returns an answer as the user's code gave it, or a Reply. Only validators and constraints get a finding."""


class RunContext(msgspec.Struct, frozen=True):
    """What a worker gives an adapter to build a Detector with."""

    role: Role
    folder: Path
    scratch: Path
    loading: Callable[[], AbstractContextManager[None]]
    """Stops the clock of the running case."""
    at_exit: Callable[[Callable[[], None]], None]
    read: ReadAnswer
    """Reads an answer as if there were no threshold, so that no number is taken for a score."""
    uncounted: Callable[[], AbstractContextManager[None]] = nullcontext
    """Wraps a call of our own, which is no part of the case's latency, but has the case's time limits."""
    reading: Reading | None = None
    """What the corpus and the task decide about answers."""


class CorpusWork(msgspec.Struct, frozen=True):
    """What an adapter that answers all cases at once is given."""

    job: Job
    cases: "Cases"
    todo: "Indices"
    left_out: Container[str]
    """The ids of the corpus that are not in this run."""
    supervisor: "Supervisor"
    note_parts: Callable[[dict[str, str]], None]
    """Adds to the fingerprint what is known only once the work is done, such as a scanner's version."""
    add_notice: Callable[[Notice], None]
    declare: Callable[[dict[str, list[str]]], None]
    """Takes the rules that a scanner says it has, each with its CWE tags."""
    corpus: "Cases | None" = None
    """All cases, of which this run may have only some."""


class Reply(NamedTuple):
    """An answer, with the raw prompt and output that it came from."""

    answer: object
    exchange: Exchange | None
    scored: list[Finding] | None = None
    """Every finding that a threshold could let through, where `answer` holds only the likeliest."""


class CaseError(Exception):
    """Says that one case has no answer. Only `detail` may quote data, since `redact` keeps only `cause`.

    The saved text is "cause: detail". It is in the run's digest, so its wording must not change.
    """

    def __init__(
        self, cause: str, detail: str = "", *, exchange: Exchange | None = None, stderr: str | None = None
    ) -> None:
        text = CaseFailure(cause, detail or None).encode()
        super().__init__(text)
        # The saved format ends the cause at the first colon, so the attributes do too.
        failure = CaseFailure.decode(text)
        self.cause, self.detail = failure.cause, failure.detail or ""
        self.exchange, self.stderr = exchange, stderr

    def with_output(self, exchange: Exchange, stderr: str | None = None) -> "CaseError":
        """Attaches what the detector wrote, and returns this error."""
        self.exchange, self.stderr = exchange, stderr
        return self

    def sentence_parts(self) -> dict[str, str]:
        """Returns the `cause` and `detail` of an EvalgateError that says the same, where no case has an answer."""
        if not self.detail:
            return {"cause": f"{self.cause.rstrip('.')}.", "detail": ""}
        return {"cause": f"{self.cause}:", "detail": f"{self.detail.rstrip('.')}."}


class CannotStart(EvalgateError):
    """Says that no case can be answered, so the run stops."""


def joined(answers: list[Answer]) -> Answer:
    """Returns one answer with the findings of all members of a stage, or else the first error among them."""
    if len(answers) == 1:
        return answers[0]
    for answer in answers:
        if answer.error is not None:
            return answer
    findings = [found for answer in answers for found in answer.findings]
    candidates = [found for answer in answers for found in answer.all_candidates()]
    better_unit = next((answer.better_unit for answer in answers if answer.better_unit), None)
    return msgspec.structs.replace(chosen(findings, candidates), better_unit=better_unit)


def raw_output(output: bytes) -> Exchange:
    """Returns the start of a program's output, in the form in which it is saved."""
    return Exchange(output[:_KEPT_REPLY_CHARACTERS].decode(errors="replace"))
