"""A pass takes cases through steps once. A run is a list of passes."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from evalgate.model.cases import Cases
from evalgate.model.sampling import sample_of
from evalgate.model.saved import SCORED_PASS
from evalgate.model.settings import Spec
from evalgate.running.steps import AnyStep, BuiltInChange, Step
from evalgate.support.lines import Indices, Lines

Order = Callable[[Indices, int], Indices]
"""From the cases of a run and a seed, those that a pass asks, in the order that it asks them."""


def as_given(cases: Indices, _: int) -> Indices:
    return cases


def backwards(cases: Indices, _: int) -> Indices:
    return cases[::-1]


def shuffled(cases: Indices, seed: int) -> Indices:
    return np.random.default_rng(seed).permutation(cases)


class Pass(NamedTuple):
    name: str
    """Any text. Its journals are saved under it."""
    steps: tuple[AnyStep, ...]
    inputs: Lines
    """One for each case of the run."""
    order: Order = as_given
    seed: int = 1
    """Of the order, and of the workers' hashing."""
    change: BuiltInChange | Step | None = None
    """Makes the pass partial: its journal says of every case whether the steps are asked about it, and with what."""
    sample: Indices | None = None
    """The only cases to ask."""

    def cases_in_order(self, cases: Indices) -> Indices:
        return self.order(cases if self.sample is None else np.intersect1d(cases, self.sample), self.seed)

    def title_of(self, step: AnyStep | BuiltInChange) -> str:
        return step.role if self.name == SCORED_PASS else f"{pass_title(self.name)}: {step.role}"


def pass_title(name: str) -> str:
    return f"run {name}" if name.isdecimal() else name


def repeats(steps: tuple[AnyStep, ...], cases: Cases, spec: Spec) -> Iterator[Pass]:
    """The runs after the scored one: reversed, then shuffled anew each time."""
    for run in range(2, spec.repeats + 1):
        size = spec.sample_in_run(run)
        sample = sample_of(cases, size, spec.statistics.seed) if size and size < len(cases) else None
        yield Pass(str(run), steps, cases.inputs, backwards if run == 2 else shuffled, run, sample=sample)
