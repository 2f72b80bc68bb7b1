"""What `history` and `explain` show."""

from typing import Any

from evalgate.model.answers import Answer, Exchange
from evalgate.model.cases import Expected
from evalgate.model.json_record import JsonRecord
from evalgate.model.reported.listed_cases import CaseRow
from evalgate.model.run_records import Decision


class PastRun(JsonRecord, frozen=True, kw_only=True):
    """One row of `history`."""

    folder: str
    state: str
    """`pass` or `fail`; with no verdict, `unfinished`, `shard` or `damaged`."""
    started: str = ""
    name: str = ""
    commit: str | None = None
    corpus_sha256: str = ""
    marks: list[str] = []
    figures: dict[str, float | None] = {}
    texts: dict[str, str] = {}
    """The figures as a report prints them."""
    decisions: list[Decision] = []


class History(JsonRecord, frozen=True):
    """The runs under a folder, oldest first."""

    runs: list[PastRun]
    reserved_uses: dict[str, int]
    """For each spec, how many runs used its reserved cases."""


class StageView(JsonRecord, frozen=True):
    """One stage's answer to the case that `explain` shows."""

    title: str
    answer: Answer
    seconds: float | None
    cached: bool
    exchanges: list[Exchange]
    stderr: str | None
    input: Any = None
    """Where the pass changed it."""


class Explanation(JsonRecord, frozen=True):
    """One case with its input, its expected answer and each stage's answer."""

    case: CaseRow
    input: Any
    expected: Expected
    stages: list[StageView]
