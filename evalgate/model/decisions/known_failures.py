"""Names a single miss or false positive, so that a later run can tell whether it is the same."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from evalgate.model.cases import Cases
from evalgate.model.corpus_changes import NUMBERED_ID
from evalgate.model.findings import Finding
from evalgate.model.notices import Notice
from evalgate.model.reported.descriptions import describe_finding
from evalgate.support.errors import join_first
from evalgate.support.lines import Indices

Kind = Literal["missed", "false_finding"]
HASH_PREFIX = "sha256:"
INPUT_DIGITS = 12


class Mistake(NamedTuple):
    """A miss or a false positive, with only the parts that `scoring.match` looks at."""

    kind: Kind
    label: str | None = None
    line: int | None = None
    start: int | None = None
    end: int | None = None

    def describe(self) -> str:
        """Returns the mistake in a few words."""
        if self == Mistake(self.kind):
            return "missed" if self.kind == "missed" else "false alarm"
        word = "missed" if self.kind == "missed" else "false"
        return f"{word} {describe_finding(Finding(self.label or 'finding', self.start, self.end, self.line))}"


class Accepted(msgspec.Struct, frozen=True, omit_defaults=True):
    """An entry of the file of known failures."""

    case: str
    """The id, or the input's hash."""
    mistake: Mistake
    reason: str
    input: str | None = None
    """The start of the hash of the input that was accepted. An entry of format 1 has none, and goes by position."""
    text: tuple[str, ...] = ()
    """The marks of the spans or lines that the mistake pointed at. With none, it is about the whole input."""
    copies: int = 1
    """How many cases had that input."""
    written: "Accepted | None" = None
    """The entry as the file has it, where it has been followed to another case or input."""
    places: tuple[Finding, ...] = ()
    """Where those texts are in an edited input, if `mistake` alone does not say so."""
    is_lost: bool = False
    """Whether its text is no longer in the input, so that it covers nothing."""

    @property
    def as_written(self) -> "Accepted":
        return self.written or self

    @property
    def key(self) -> tuple[object, ...]:
        """What tells it from other entries, whatever their reasons."""
        return self.case, self.mistake, self.is_lost, self.input, self.text

    def covers(self, findings: Collection[Finding]) -> bool:
        """Says whether all the findings behind its mistake point at text that was accepted."""
        if not self.places:
            return True
        places = set(self.places)
        return all(
            Finding(start=found.start, end=found.end, file=found.file) in places
            or Finding(line=found.line, file=found.file) in places
            for found in findings
        )


def lasting_names(cases: Cases, indices: Indices) -> Iterator[str]:
    """Yields a name for each case that outlasts edits of the corpus.

    It is the id, unless that is a row number, which an inserted row would hand to another case. Then it is the input's
    hash.
    """
    for index, line in cases.inputs.each(indices):
        if not NUMBERED_ID.fullmatch(cases.ids[index]):
            yield cases.ids[index]
        else:
            yield cases.input_hash(line)


def input_hashes(cases: Cases, indices: Indices) -> Iterator[str]:
    """Yields the start of each input's hash, which is the same in a redacted run."""
    for _, line in cases.inputs.each(indices):
        yield cases.input_hash(line).removeprefix(HASH_PREFIX)[:INPUT_DIGITS]


def positions_of(names: Collection[str], cases: Cases) -> dict[str, list[int]]:
    """Returns the cases that have each of these lasting names. A name that no case has is left out."""
    if any(name.startswith(HASH_PREFIX) for name in names):
        candidates = cases.everything()
    else:
        candidates = np.array(sorted(cases.index_of[name] for name in names if name in cases.index_of), np.int64)
    found: dict[str, list[int]] = {}
    for case, name in zip(candidates.tolist(), lasting_names(cases, candidates), strict=True):
        if name in names:
            found.setdefault(name, []).append(case)
    return found


def gone_warnings(gone: Sequence[str]) -> Iterator[Notice]:
    """Warns of known failures whose case is gone."""
    if gone:
        yield Notice(
            "known-failure-without-case",
            f"The file of known failures names cases that are not in the corpus: {join_first(gone)}. "
            "'evalgate accept' removes their entries.",
        )
