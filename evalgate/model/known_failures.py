"""Names a single miss or false positive, so that a later run can tell whether it is the same."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import msgspec

from evalgate.model.cases import Cases
from evalgate.model.corpus_changes import NUMBERED_ID
from evalgate.model.descriptions import describe_finding
from evalgate.model.findings import Finding
from evalgate.support.hashing import redacted_hash
from evalgate.support.lines import Indices

Kind = Literal["missed", "false_finding"]
HASH_PREFIX = "sha256:"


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


class Accepted(msgspec.Struct, frozen=True):
    """An entry of the file of known failures."""

    case: str
    """The id, or the input's hash."""
    mistake: Mistake
    reason: str


def lasting_names(cases: Cases, indices: Indices) -> Iterator[str]:
    """Yields a name for each case that outlasts edits of the corpus.

    It is the id, unless that is a row number, which an inserted row would hand to another case. Then it is the input's
    hash.
    """
    for index, line in cases.inputs.each(indices):
        if not NUMBERED_ID.fullmatch(cases.ids[index]):
            yield cases.ids[index]
        else:
            yield msgspec.json.decode(line, type=str) if cases.redacted else redacted_hash(line)
