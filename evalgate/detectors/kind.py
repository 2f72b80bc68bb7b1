"""The record that describes a kind of detector: all that other code may need to know about it."""

from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, Protocol

import msgspec

from evalgate.detectors.contract import CorpusWork, Detector, RunContext
from evalgate.model.answers import Record
from evalgate.model.detector_settings import DetectorSettings, Job, Role, Schema, keys_of

_KEYS_OF_EVERY_KIND = ("threshold", "fields", "offsets", "error_labels", "sources")


class Written(Protocol):
    """A stage's section of the spec, as far as a kind needs it to read and check its keys."""

    @property
    def values(self) -> dict[str, Any]: ...

    def __contains__(self, key: str) -> bool: ...

    def within(self, values: Any) -> "Written": ...

    def lint(self, key: str | None, problem: str) -> None: ...

    def listed(self, key: str) -> list[Any]: ...

    def argv(self, key: str, command: Any) -> tuple[str, ...]: ...


class Machine(msgspec.Struct, frozen=True):
    """The cores and the free memory that a pool of workers may use."""

    cores: int
    memory: Callable[[], int]


class ByCase(msgspec.Struct, frozen=True):
    """Says that a kind is asked in worker processes, one case or one batch at a time."""

    build: Callable[[Any, RunContext], Detector]


class ByCorpus(msgspec.Struct, frozen=True):
    """Says that a kind is asked once, in evalgate's own process, for all cases."""

    answer: Callable[[Any, CorpusWork], Iterator[Record]]


def _one_worker_per_core(job: Job, asked: int | None, cases: int, machine: Machine) -> tuple[Job, int]:
    return job, asked or max(1, machine.cores // (job.threads or 1))


class Kind(msgspec.Struct, frozen=True, kw_only=True):
    """Describes one kind of detector. The functions here that take settings get an instance of `settings`."""

    name: str
    schema: Schema
    """Of the key that is the kind's name."""
    settings: type[DetectorSettings] = DetectorSettings
    """The keys that a subclass adds are the kind's own."""
    shared_keys: tuple[str, ...] = ()
    """Those of DetectorSettings that apply, besides the ones that every kind takes."""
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
    size_pool: Callable[[Job, int | None, int, Machine], tuple[Job, int]] = _one_worker_per_core
    """From the workers asked for and the number of cases: the job as workers get it, and their number."""

    runs_python: bool = False
    """Whether the user's Python runs inside the worker, which then watches what it imports and opens."""
    starts_program: bool = False
    """Whether it starts a program, which may open any file unseen."""
    asks_server: bool = False
    """Whether its answers come from a server, behind which anything may change unseen."""
    takes_file_cases: bool = False
    """Whether, as a detector, it is handed a binary file or a folder as it is stored, and writes it to disk itself."""
    takes_bytes: bool = False
    """Whether it can be given a binary file's contents as `bytes`."""
    can_run_in_staged: bool = False
    """Whether `cwd` may be "{dir}", the temporary folder that the cases are copied to."""
    target_is_file: bool = False
    """Whether its answers are read from the file that `target` names."""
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
    def is_local_model(self) -> bool:
        """Whether it is a model whose files, and so all that decides its answers, are in the fingerprint."""
        return self.is_model and not self.asks_server

    @property
    def mode(self) -> Literal["case", "corpus"]:
        return "case" if isinstance(self.asked, ByCase) else "corpus"

    @property
    def keys(self) -> dict[str, Schema]:
        """The schema of each key of the spec that this kind takes, besides its own name."""
        unused = keys_of(DetectorSettings).keys() - {*_KEYS_OF_EVERY_KIND, *self.shared_keys}
        if self.mode == "case":
            unused -= {"choices"}
        if self.can_repeat:
            unused -= {"cwd", "env", "workers", "threads"}
        return {key: schema for key, schema in keys_of(self.settings).items() if key not in unused}

    def reads_sarif(self, settings: DetectorSettings) -> bool:
        """Says whether a detector with these settings answers in SARIF."""
        return settings.output == "sarif"


def lazy(module: str, function: str) -> Callable[..., Any]:
    """Returns a function of an adapter, which is imported when it is first called."""
    return lambda *arguments: getattr(import_module(f"evalgate.detectors.{module}"), function)(*arguments)
