"""The steps of a pass over the corpus, and which cases each of a step's jobs gets."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from evalgate.model.answers import Record
from evalgate.model.cases import Cases
from evalgate.model.detector_settings import Job, Role, Stage
from evalgate.running.feed import ModuleWatcher
from evalgate.support.errors import EvalgateError, suggest
from evalgate.support.lines import Indices, Lines


@dataclass
class Step:
    """Runs the user's code."""

    role: Role
    stage: Stage
    folder: Path
    fingerprint: dict[str, str]
    names: tuple[str, ...] = ()
    left_out: Container[str] = field(default_factory=frozenset)
    """Ids that recorded predictions may hold although this run has no such case."""
    guard: ModuleWatcher | None = None
    """Set where the code comes from another commit."""
    loaded: dict[str, str] = field(default_factory=dict)
    """The modules that such code has loaded."""

    def jobs(self, cases: Cases, todo: Indices, hash_seed: int) -> Iterator[tuple[Job, Indices]]:
        groups = {"": todo}
        if self.stage.by:
            strata, groups = cases.strata(self.stage.by), {}
            for value, members in strata.items():
                is_member = np.zeros(len(cases), bool)
                is_member[members] = True
                groups[value] = todo[is_member[todo]]
        for value, members in groups.items():
            if len(members):
                yield (Job(self.role, self.stage.variants[value], str(self.folder), hash_seed, self.names), members)

    def check_variants(self, cases: Cases, place: str) -> None:
        tag = self.stage.by
        for value in cases.strata(tag) if tag else ():
            if value not in self.stage.variants:
                hint = (
                    "Add one."
                    if tag in cases.tag_values
                    else f"No case has that tag. {suggest(str(tag), cases.tag_values)}"
                )
                raise EvalgateError(f"{place}: {self.role}: there is no variant for {tag}={value}. {hint}")


@dataclass
class Replay:
    """Stands in for a detector with the records of a saved run."""

    records: Lines
    """In the order of today's cases."""
    adapt: Callable[[Record], Record]
    role: Role = "detector"


def case_order(cases: Indices, run_number: int) -> Indices:
    """As given, then reversed, then shuffled anew for each further run."""
    if run_number < 3:
        return cases if run_number == 1 else cases[::-1]
    return np.random.default_rng(run_number).permutation(cases)
