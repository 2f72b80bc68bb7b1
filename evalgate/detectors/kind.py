"""A kind of detector as one record: all that other code may need to know about it.

What every adapter that answers one case at a time agrees to.
"""

from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

import msgspec

from evalgate.model.answers import Answer, Exchange, Record, above, chosen
from evalgate.model.detector_settings import DetectorSettings, Job, Role, Schema, ScoreFloor, keys_of
from evalgate.model.findings import Finding
from evalgate.model.notices import Notice

_KEPT_REPLY_CHARACTERS = 65536

ReadAnswer = Callable[[object], list[Finding]]


class Detector(Protocol):
    def __call__(self, value: Any, finding: dict[str, Any] | None, file_name: str | None, /) -> object:
        """An answer as the user's code gave it, or a Reply. Only validators and constraints get a finding."""


class RunContext(NamedTuple):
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


if TYPE_CHECKING:
    from evalgate.model.cases import Cases
    from evalgate.support.lines import Indices
    from evalgate.support.supervisor import Supervisor


class Written(Protocol):
    """A stage's section of the spec."""

    @property
    def values(self) -> dict[str, Any]: ...

    def __contains__(self, key: str) -> bool: ...

    def within(self, values: Any) -> "Written": ...

    def lint(self, key: str | None, problem: str) -> None: ...

    def listed(self, key: str) -> list[Any]: ...

    def argv(self, key: str, command: Any) -> tuple[str, ...]: ...


class Machine(NamedTuple):
    cores: int
    memory: Callable[[], int]


class CorpusWork(NamedTuple):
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


class ByCase(NamedTuple):
    """Asked in worker processes, one case or one batch at a time."""

    build: Callable[[Any, RunContext], Detector]


class ByCorpus(NamedTuple):
    """Asked once, in evalgate's own process, for all cases."""

    answer: Callable[[Any, CorpusWork], Iterator[Record]]


def _worker_a_core(job: Job, asked: int | None, cases: int, machine: Machine) -> tuple[Job, int]:
    return job, asked or max(1, machine.cores // (job.threads or 1))


class Kind(msgspec.Struct, frozen=True, kw_only=True):
    """The functions here that take settings get an instance of `settings`."""

    name: str
    schema: Schema
    """Of the key that is the kind's name."""
    settings: type[DetectorSettings] = DetectorSettings
    """The keys that a subclass adds are the kind's own."""
    shared_keys: tuple[str, ...] = ()
    """Those of DetectorSettings that apply, besides `threshold`, `fields`, `offsets` and `sources`."""
    read: Callable[[Written, Role], dict[str, Any]]
    """Lints a section, and gives the settings that are not simply as written."""
    text_keys: tuple[str, ...] = ()
    """Read as written, so that 1.10 stays 1.10."""
    asked: ByCase | ByCorpus

    machine_parts: Callable[[], dict[str, str]] = dict
    """What else on this machine decides the answers, for the fingerprint."""
    files: Callable[[Any, Path], dict[str, Path]] = lambda settings, folder: {}
    """Files that it needs, under their names in the fingerprint."""
    possible_paths: Callable[[Any], Iterable[str]] = lambda settings: ()
    """Settings, besides its command, that are in the fingerprint if they name a file or folder."""
    size_pool: Callable[[Job, int | None, int, Machine], tuple[Job, int]] = _worker_a_core
    """From the workers asked for and the number of cases: the job as workers get it, and their number."""

    target_is_file: bool = False
    can_repeat: bool = True
    """Whether it runs, and so takes `cwd`, `env`, `workers` and `threads`."""
    stages_files: bool = False
    """Whether it sees the cases only as files, whose kind it may tell by their suffix."""
    is_model: bool = False
    """A model runs none of the user's code, and as a validator it scores its verdict, not the finding."""
    validates_on_close: bool = False
    """Whether a worker that is closing may still find that the answers were spoilt."""
    gives_only_likeliest: Callable[[Any], bool] = lambda settings: False
    """Whether, without a threshold, it answers with fewer findings than it saves as candidates."""

    @property
    def mode(self) -> Literal["case", "corpus"]:
        return "case" if isinstance(self.asked, ByCase) else "corpus"

    @property
    def keys(self) -> dict[str, Schema]:
        unused = keys_of(DetectorSettings).keys() - {"threshold", "fields", "offsets", "sources", *self.shared_keys}
        if self.can_repeat:
            unused -= {"cwd", "env", "workers", "threads"}
        return {key: schema for key, schema in keys_of(self.settings).items() if key not in unused}

    def reads_sarif(self, settings: DetectorSettings) -> bool:
        return settings.output == "sarif"


def lazy(module: str, function: str) -> Callable[..., Any]:
    """A function of an adapter, which is imported when it is first called."""
    return lambda *arguments: getattr(import_module(f"evalgate.detectors.{module}"), function)(*arguments)
