"""Holds a pass's findings as columns, and finds those that one pass has and another lacks."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalgate.model.answers import ANSWERS, RECORDS, Answer, above
from evalgate.model.cases import NO_VALUE, UNLABELLED, Cases
from evalgate.model.decisions.known_failures import input_hashes, lasting_names
from evalgate.model.finding_places import CaseFindings
from evalgate.model.findings import Finding
from evalgate.model.reported.finding_changes import ListedFinding
from evalgate.scoring.matching import Matcher
from evalgate.support.lines import Indices, Lines
from evalgate.support.memo import Codes

Mask = NDArray[np.bool_]
_CASE, _LABEL, _FILE, _LINE, _START, _END = range(6)
_NO_OFFSET = -1


@dataclass(frozen=True)
class Found:
    """Findings, in the order of their cases. Those of a case that share a label and a place count once.

    The place is the line, or the span where there is no line.
    """

    cases: Cases
    columns: Indices
    """A row each for the case, the label, the file, the line, the start and the end."""
    names: list[str | None]
    """The labels and the files, by their codes."""
    messages_in: Callable[[int], dict[tuple[int, ...], str | None]] | None = None
    """Reads the messages of one case's findings, by their columns after the case's."""

    def __len__(self) -> int:
        return int(self.columns.shape[1])

    @property
    def case(self) -> Indices:
        """Each finding's case."""
        column: Indices = self.columns[_CASE]
        return column

    @property
    def label(self) -> Indices:
        """Each finding's label, as a position in `names`."""
        column: Indices = self.columns[_LABEL]
        return column

    def take(self, chosen: Indices | Mask) -> "Found":
        """Returns some of the findings, which a mask or rising positions choose."""
        return replace(self, columns=self.columns[:, chosen])

    def in_cases(self, indices: Indices) -> "Found":
        """Returns the findings of these cases."""
        return self if len(indices) == len(self.cases) else self.take(np.isin(self.case, indices))

    def unlabelled(self) -> "Found":
        """Returns the findings on unlabelled cases."""
        distinct, codes = self.cases.expected_codes
        return self.take(codes[self.case] == (distinct.index(UNLABELLED) if UNLABELLED in distinct else -1))

    @cached_property
    def by_label(self) -> dict[str | None, Indices]:
        """The positions of each label's findings."""
        groups = np.split(np.argsort(self.label, kind="stable"), np.cumsum(np.bincount(self.label)))
        return {self.names[code]: own for code, own in enumerate(groups) if len(own)}

    def counts_by_label(self) -> dict[str, int]:
        """Returns how many findings each label has, the commonest first."""
        counts = Counter[str]()
        for label, count in zip(self.names, np.bincount(self.label).tolist(), strict=False):
            counts[label or NO_VALUE] += count
        return dict(sorted((+counts).items(), key=lambda pair: (-pair[1], pair[0])))

    def per_case(self) -> Indices:
        """Returns the number of findings of each case of the corpus."""
        return np.bincount(self.case, minlength=len(self.cases))

    @cached_property
    def identities(self) -> list[str]:
        """Each finding's identity. Reads the inputs, so `take` the findings that are needed first."""
        return [case.identity(found) for case, found in self._with_inputs()]

    def listed(self, *, with_context: bool = False) -> Iterator[ListedFinding]:
        """Yields each finding with its identity and its text, or nothing if the cases are reserved."""
        if not self.cases.reserved:
            for case, found in self._with_inputs(with_messages=with_context):
                yield case.listed(found, with_context=with_context)

    def _with_inputs(self, *, with_messages: bool = False) -> Iterator[tuple[CaseFindings, Finding]]:
        cases, names = self.cases, self.names
        indices, firsts, counts = np.unique(self.case, return_index=True, return_counts=True)
        known_as = lasting_names(cases, indices), input_hashes(cases, indices)
        for index, first, count, name, digest in zip(
            indices.tolist(), firsts.tolist(), counts.tolist(), *known_as, strict=True
        ):
            case = CaseFindings(cases, index, name, digest)
            messages = self.messages_in(index) if with_messages and self.messages_in else {}
            for _, label, file, line, *span in self.columns[:, first : first + count].T.tolist():
                message = messages.get((label, file, line, *span)) if messages else None
                start, end = (None, None) if span[0] == _NO_OFFSET else span
                yield case, Finding(names[label], start, end, line or None, message=message, file=names[file])


class FindingDiff(NamedTuple):
    """The findings of two passes on the cases that are compared, and those that only one of them has."""

    before: Found
    after: Found
    added: Found
    removed: Found


def found_in(cases: Cases, records: Lines, matcher: Matcher, threshold: float | None = None) -> Found:
    """Returns the findings of a pass that `scoring` keeps. With a `threshold`, they are those that it would give."""
    names: Codes[str | None] = Codes()

    def places(answer: Answer) -> dict[tuple[int, ...], str | None]:
        """Returns the columns of each distinct finding, and a message that came with it."""
        if answer.error is not None:
            return {}
        given = answer.findings if threshold is None else above(threshold, answer.all_candidates())
        return {
            (names[each.label], names[each.file], each.line or 0, _NO_OFFSET, _NO_OFFSET)
            if each.line or each.start is None or each.end is None
            else (names[each.label], names[each.file], 0, each.start, each.end): each.message
            for each in matcher.kept(given)
        }

    def messages_in(case: int) -> dict[tuple[int, ...], str | None]:
        return places(ANSWERS.decode(RECORDS.decode(records.line(case)).answer))

    parts = [np.empty((_END + 1, 0), np.int64)]
    for block, data in records.blocks():
        answers: Codes[bytes] = Codes()
        encoded = map(bytes, map(attrgetter("answer"), RECORDS.decode_lines(data)))
        which = np.fromiter(map(answers.__getitem__, encoded), np.int64, len(block))
        distinct = [list(places(ANSWERS.decode(answer))) for answer in answers]
        rows = np.fromiter(chain.from_iterable(chain.from_iterable(distinct)), np.int64).reshape(-1, _END)
        sizes = np.fromiter(map(len, distinct), np.int64, len(distinct))
        counts = sizes[which]
        taken = np.repeat(np.cumsum(sizes)[which] - np.cumsum(counts), counts) + np.arange(counts.sum())
        parts.append(np.vstack([np.repeat(block, counts), rows[taken].T]))
    return Found(cases, np.hstack(parts), list(names), None if cases.redacted else messages_in)


def diff_of(before: Found, after: Found, compared: Mask | None = None) -> FindingDiff:
    """Compares the findings of two passes over the same cases. With `compared`, only those cases count."""
    if compared is not None:
        before, after = before.take(compared[before.case]), after.take(compared[after.case])
    codes: Codes[str | None] = Codes({name: code for code, name in enumerate(after.names)})
    recoded = np.array([codes[name] for name in before.names], np.int64)
    keys = []
    for row, (theirs, ours) in enumerate(zip(before.columns, after.columns, strict=True)):
        key = np.concatenate([recoded[theirs] if row in (_LABEL, _FILE) else theirs, ours])
        if row == _CASE or (key != key[:1]).any():
            keys.append(key)
    order = np.lexsort(keys[::-1])
    # Neither side repeats a finding, so two equal neighbours are one from each.
    is_pair = np.logical_and.reduce([np.diff(key[order]) == 0 for key in keys])
    is_alone = np.ones(len(order), bool)
    is_alone[order[1:][is_pair]] = is_alone[order[:-1][is_pair]] = False
    return FindingDiff(before, after, after.take(is_alone[len(before) :]), before.take(is_alone[: len(before)]))
