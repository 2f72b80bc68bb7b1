"""`review`: lists the findings of a saved run that wait for a verdict, and records the verdicts."""

import os
import shlex
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from evalgate.commands.beside_spec import current_user, spec_beside
from evalgate.commands.report import judge_by_spec
from evalgate.judging.review_queue import review_queue
from evalgate.model.decisions.known_failures import lasting_names
from evalgate.model.decisions.reviews import Verdict
from evalgate.model.reported.finding_changes import ListedFinding
from evalgate.runs.result import judge_saved, spec_of
from evalgate.scoring.by_finding.found import Found
from evalgate.store.reviews import ReviewFile
from evalgate.store.saved_run import SavedRun, open_run
from evalgate.support.errors import EvalgateError


class Review:
    """A saved run's findings on unlabelled cases, with the current file of verdicts."""

    def __init__(self, folder: Path, spec_path: Path | None = None, by: str | None = None) -> None:
        """With `spec_path`, that spec's gates decide the samples, as they do for `report --spec`."""
        if by is not None and not (by.strip() and by.isprintable()):
            raise EvalgateError("--by must be one line of text.", code="invalid-flag", fix="Give the reviewer's name.")
        self.folder, self._by = folder, by
        saved = open_run(folder)
        if saved.manifest.choices.reserved:
            raise EvalgateError(
                "its cases are reserved, so their findings are never shown.",
                code="cannot-review",
                place=str(folder),
                fix="Review a run without --reserved.",
            )
        self.spec_path = _spec_path(saved, spec_path)
        self.file = ReviewFile(self.spec_path)
        if spec_path:
            self.evidence = judge_by_spec(saved, spec_path).evidence
        else:
            saved.manifest = replace(saved.manifest, verdicts=list(self.file.verdicts.values()))
            self.evidence = judge_saved(saved).evidence
        self.cases = saved.cases

    @cached_property
    def by(self) -> str:
        """Who gives the verdicts."""
        return self._by.strip() if self._by else current_user()

    @cached_property
    def reviewable(self) -> list[Found]:
        """The run's findings on unlabelled cases, and those that only its baseline gave."""
        found, diff = self.evidence.found, self.evidence.finding_diff
        return [each.unlabelled() for each in (found, diff.removed if diff else None) if each is not None]

    def queue(self, *, everything: bool = False) -> Iterator[ListedFinding]:
        """Yields the findings without a verdict, in the order of review."""
        waiting = review_queue(self.evidence, everything=everything)
        return (each for each in waiting if each.finding not in self.file.verdicts)

    def findings(self, identities: Collection[str]) -> dict[str, ListedFinding]:
        """Returns those of these findings that the run has, whether or not they have a verdict."""
        known: dict[str, ListedFinding] = {}
        for each in chain.from_iterable(part.listed() for part in self.reviewable):
            if len(known) == len(identities):
                break
            if each.finding in identities:
                known[each.finding] = each
        return known

    def case_of(self, listed: ListedFinding) -> int:
        """Returns the position of a finding's case. For a folder, the listed name also holds the finding's file."""
        name = listed.case
        while name and name not in self.cases.index_of:
            name = name.rpartition("/")[0]
        return self.cases.index_of[name]

    def verdict(self, listed: ListedFinding, is_true: bool, reason: str = "") -> Verdict:
        """Returns the reviewer's verdict on a finding, ready to be recorded."""
        case = next(lasting_names(self.cases, np.array([self.case_of(listed)])))
        return Verdict(listed.finding, case, listed.label, is_true, self.by, reason)

    def why_empty(self, *, everything: bool) -> str:
        """Says why the queue is empty."""
        if not any(map(len, self.reviewable)):
            return "Nothing to review: this run has no findings on unlabelled cases."
        if everything or next(self.queue(everything=True), None) is None:
            return "Nothing to review: every finding on an unlabelled case has a verdict."
        return "Nothing to review: no changed or sampled finding lacks a verdict. To go on to the rest, add --all."

    def next_step(self) -> str:
        """Says what to do with new verdicts."""
        if not self.spec_path.is_file():
            return f"Next: commit {self.file.name}, and call evaluate again."
        command = ["evalgate", "report", str(self.folder), "--spec", os.path.relpath(self.spec_path)]
        return f"Next: commit {self.file.name}. To judge this run by it: {shlex.join(command)}"


def _spec_path(saved: SavedRun, given: Path | None) -> Path:
    """Returns the path after which the verdicts are named. A run of `evaluate` has one, but no file there."""
    if not given and spec_of(saved).corpus.path == ("(in memory)",):
        return Path(os.path.normpath(saved.folder.resolve() / saved.manifest.spec_path))
    return spec_beside(saved, given)
