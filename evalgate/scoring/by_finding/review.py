"""Joins the findings on unlabelled cases with their verdicts, and draws the samples that are to be reviewed."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from evalgate.model.cases import NO_VALUE
from evalgate.model.decisions.known_failures import Kind
from evalgate.model.decisions.reviews import Verdict
from evalgate.scoring.by_finding.draw import Hashes, first_in_draw, places_in_draw
from evalgate.scoring.by_finding.found import FindingDiff, Found, Mask
from evalgate.support.lines import Indices

_IDENTITY = re.compile(r"[0-9a-f]{16}")
_AT_ONCE = 20_000


class Drawn(NamedTuple):
    """A sample of findings."""

    positions: Indices
    """Among the run's findings on unlabelled cases, in the order of the draw."""
    is_everything: bool
    """Whether it holds every finding that it was drawn from."""


class Reviewed:
    """Some findings and their verdicts. Their inputs are read only for a sample, or if there is a verdict."""

    def __init__(self, found: Found, verdicts: Mapping[str, Verdict]) -> None:
        self.found, self.verdicts = found, verdicts

    @cached_property
    def identities(self) -> Hashes:
        """Each finding's identity as a number. Few are held as text at once."""
        case = self.found.case
        cuts = [*np.unique(np.searchsorted(case, case[::_AT_ONCE])).tolist(), len(case)]
        parts = [as_numbers(self.found.take(np.arange(*ends)).identities) for ends in pairwise(cuts)]
        return np.concatenate([as_numbers(()), *parts])

    @cached_property
    def is_true(self) -> Mask:
        return self._with_verdict(True)

    @cached_property
    def is_false(self) -> Mask:
        return self._with_verdict(False)

    @cached_property
    def is_waiting(self) -> Mask:
        return ~(self.is_true | self.is_false)

    def _with_verdict(self, is_true: bool) -> Mask:
        given = as_numbers(each.finding for each in usable(self.verdicts) if each.is_true == is_true)
        return np.isin(self.identities, given) if len(given) else np.zeros(len(self.found), bool)

    def in_cases(self, indices: Indices) -> Indices:
        """Returns the positions of these cases' findings, in a time that does not depend on the other cases."""
        starts, ends = self._starts[indices], self._starts[indices + 1]
        counts = ends - starts
        positions: Indices = np.repeat(ends - np.cumsum(counts), counts) + np.arange(counts.sum())
        return positions

    @cached_property
    def _starts(self) -> Indices:
        return np.append(0, np.cumsum(self.found.per_case()))

    def by_label(self, positions: Indices) -> dict[str, Indices]:
        """Splits findings by their label. Those that have none are under `(none)`, so that none escapes a gate."""
        labels = self.found.label[positions]
        groups = np.split(positions[np.argsort(labels, kind="stable")], np.cumsum(np.bincount(labels)))
        return {self.found.names[code] or NO_VALUE: own for code, own in enumerate(groups) if len(own)}


class Review:
    """A run's findings on unlabelled cases, and those that were added and removed there since its baseline."""

    def __init__(self, found: Found, diff: FindingDiff | None, verdicts: Mapping[str, Verdict], seed: int) -> None:
        self.seed, self.given = seed, Reviewed(found.unlabelled(), verdicts)
        added, removed = (diff.added, diff.removed) if diff else [found.take(found.case[:0])] * 2
        self.added, self.removed = Reviewed(added.unlabelled(), verdicts), Reviewed(removed.unlabelled(), verdicts)

    @cached_property
    def places(self) -> Hashes:
        """Each given finding's place in the draw."""
        return places_in_draw(self.given.identities, self.seed)

    def draw(self, positions: Indices, size: int) -> Drawn:
        """Returns the sample of some given findings."""
        first = positions[first_in_draw(self.places[positions], size + 1)]
        return Drawn(first[:size], len(first) <= size)

    def regressions(self, kind: Kind) -> tuple[Found, Found]:
        """Returns the changes that were reviewed as this kind of mistake, and those that may yet be."""
        side = self.removed if kind == "missed" else self.added
        return side.found.take(side.is_true if kind == "missed" else side.is_false), side.found.take(side.is_waiting)


def usable(verdicts: Mapping[str, Verdict]) -> list[Verdict]:
    """Returns the verdicts whose identity some finding could have."""
    return [each for each in verdicts.values() if _IDENTITY.fullmatch(each.finding)]


def as_numbers(identities: Iterable[str]) -> Hashes:
    """Returns identities in 8 bytes each."""
    return np.frombuffer(bytes.fromhex("".join(identities)), ">u8").astype(np.uint64)
