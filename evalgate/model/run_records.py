"""What a saved run records besides its cases and answers."""

from typing import Literal, NamedTuple

import msgspec

from evalgate.model.decisions.edits import AcceptedEdit, Edit
from evalgate.model.decisions.known_failures import Accepted
from evalgate.model.decisions.reviews import Verdict
from evalgate.model.notices import Notice
from evalgate.model.passes import BASELINE, SCORED

RUN_FORMAT = 3
"""Of the folder, and of the rules by which it was judged. The JSON report has a number of its own."""
SCORED_PASS = SCORED.name
BASELINE_PASS = BASELINE.name


class Git(msgspec.Struct, frozen=True):
    """The state of the repository when a run began."""

    commit: str | None
    branch: str | None
    dirty: bool


class RunFlags(msgspec.Struct, frozen=True, omit_defaults=True):
    """The flags that decide what a run means. A resumed run and all shards share them."""

    only: tuple[str, ...] = ()
    where: dict[str, str] = {}
    reserved: bool = False
    shard: tuple[int, int] | None = None
    baseline: str | None = None
    baseline_ref: str | None = None
    candidates_from: str | None = None
    validator_ref: str | None = None
    sample: int | None = None
    corpus: str | None = None
    """The path that replaces the spec's corpus path, from the spec's folder."""

    @property
    def is_partial(self) -> bool:
        return bool(self.only or self.where or self.sample)

    @property
    def is_replay(self) -> bool:
        return bool(self.candidates_from or self.validator_ref)


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """What is known of a run before its first case."""

    format: int = RUN_FORMAT
    evalgate: str
    started: str
    platform: str
    spec_name: str
    spec_path: str
    """From the run's folder."""
    spec_sha256: str
    corpus_sha256: str = ""
    fingerprint: dict[str, str]
    borrowed: dict[str, str] = {}
    """The commit or digest of each thing that was taken from another ref or run, and each changed pin's version."""
    git: Git | None
    choices: RunFlags
    redacted: bool = False
    clean_label: str | None = None
    classes: tuple[str, ...] = ()
    has_classes: bool = False
    has_tokens: bool = False
    keeps_outlines: bool = False
    formerly_reserved: list[str] = []
    accepted: list[Accepted] = []
    """The file of known failures, as it was when the run began."""
    verdicts: list[Verdict] = []
    """The file of reviews, as it was when the run began."""
    gone_cases: list[str] = []
    """The cases that the file of known failures names, and the whole corpus lacks."""
    notices: list[Notice] = []
    sampled: dict[str, list[int]] = {}
    """The cases of each determinism pass that repeats only some."""


class TestOutcome(NamedTuple):
    """One test in a command gate's JUnit report."""

    module: str
    name: str
    status: Literal["passed", "failed", "skipped", "flaky"]


class CommandRun(msgspec.Struct, frozen=True):
    """One execution of a command gate. `problem` is None if it succeeded."""

    problem: str | None
    seconds: float
    output: str
    tests: list[TestOutcome] | None


class CommandResult(msgspec.Struct, frozen=True, omit_defaults=True):
    """What the user's code gave for one gate: all executions of a command, or the value of their own metric."""

    argv: tuple[str, ...]
    """For an own metric, its gate's `call`."""
    runs: list[CommandRun]
    value: int | float | None = None
    """Of an own metric. It is None if a partial run left it no case."""


class CaseGroup(msgspec.Struct, frozen=True, array_like=True):
    """Cases that no count of the corpus tells apart. It holds no id and no input."""

    tags: dict[str, str]
    expected: bool | tuple[str | None, ...]
    """Yes or no, or the labels of the expected findings."""
    cases: int
    shared_inputs: list[int]
    """For each of these cases whose input occurs again in the corpus, a number for that input."""


class BaselineRecord(msgspec.Struct, frozen=True):
    """What the baseline was, and what has been edited since."""

    name: str
    has_spec: bool = True
    fingerprint: dict[str, str] = {}
    edited_cases: list[str] | None = None
    edited_gates: list[str] | None = None
    corpus: list[CaseGroup] | Literal["unreadable"] | None = None
    """The labelled cases of a git ref's own corpus."""
    loosened_gates: list[str] | None = None
    newly_accepted: list[str] = []
    added_cases: list[int] = []
    """The positions of the cases that a saved baseline lacks, or had with another input. They are not compared."""
    edits: list[Edit] = []
    """The edits that count in `edited_cases`, as `accept --edits` records them."""
    accepted_edits: list[AcceptedEdit] = []
    """The edits that do not count, since the file of intended edits covers them."""


class Results(msgspec.Struct, frozen=True, kw_only=True):
    """What is known of a run only after its last case."""

    finished: str
    wall_s: float
    stage_s: dict[str, float]
    journals: dict[str, list[str]]
    """For each pass over the corpus, the journal of each stage. The last holds the final answers."""
    sources: dict[str, str]
    commands: dict[str, CommandResult] = {}
    baseline: BaselineRecord | None = None
    dirty: bool = False
    shards: int = 1
    notices: list[Notice] = []
    declared_rules: dict[str, list[str]] = {}
    """The rules that a scanner said it has, each with its CWE tags."""


class RunNotes(msgspec.Struct):
    """What the steps of a run have had to say so far."""

    notices: list[Notice] = []
    declared_rules: dict[str, list[str]] = {}


class RunFacts(msgspec.Struct, frozen=True):
    """All that judging knows of a run, besides its spec, cases and answers."""

    manifest: Manifest
    results: Results

    @property
    def fingerprint(self) -> dict[str, str]:
        return dict(sorted((self.manifest.fingerprint | self.results.sources).items()))


class Decision(msgspec.Struct, frozen=True):
    """A person's sign-off of a run."""

    decision: Literal["accepted", "rejected"]
    reason: str
    by: str
    time: str
    evidence_sha256: str
    """Of the in-toto statement, which in turn names every file of the run."""
