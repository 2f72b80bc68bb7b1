"""Finds the cases and labels that a gate's `where` and `each` select."""

from typing import NamedTuple

import numpy as np

from evalgate.metrics.registry import metric_named
from evalgate.model.cases import Cases
from evalgate.model.settings import MetricGate
from evalgate.support.lines import Indices

LABEL = "label"


class Scope(NamedTuple):
    """The cases, and perhaps the one label, that a gate measures."""

    cases: Cases
    indices: Indices
    titles: tuple[str, ...]
    label: str | None

    @property
    def title(self) -> str:
        return ", ".join([*self.titles, self.label] if self.label else self.titles)

    @property
    def is_a_row(self) -> bool:
        """Says whether it is one slice or one label of the whole corpus, as a report's tables have them."""
        return len(self.titles) + bool(self.label) == 1

    def of_label(self, label: str) -> "Scope":
        return self._replace(label=label)

    def by_tag(self, tag: str) -> list["Scope"]:
        """Splits the cases into a slice for each value of the tag."""
        is_member = np.zeros(len(self.cases), bool)
        is_member[self.indices] = True
        strata = {value: indices[is_member[indices]] for value, indices in self.cases.strata(tag).items()}
        return [
            self._replace(indices=indices, titles=(*self.titles, f"{tag}={value}"))
            for value, indices in strata.items()
            if len(indices)
        ]


def split_where(gate: MetricGate, cases: Cases) -> tuple[dict[str, str], str | None]:
    """Returns the tags of `where`, and its label. If the corpus has a tag named `label`, that tag is meant."""
    tags = dict(gate.where)
    label = None if LABEL in cases.tag_values else tags.pop(LABEL, None)
    return tags, label


def scope_of(gate: MetricGate, cases: Cases) -> Scope:
    """Returns the cases and the label that the gate's `where` selects."""
    tags, label = split_where(gate, cases)
    indices = cases.where(tags) if tags else cases.everything()
    return Scope(cases, indices, tuple(f"{tag}={value}" for tag, value in tags.items()), label)


def has_label_slices(gate: MetricGate, cases: Cases) -> bool:
    """Says whether `each: label` also names a tag, whose slices it then judges as well as the labels."""
    return gate.each == LABEL and LABEL in cases.tag_values


def slices_of(gate: MetricGate, cases: Cases) -> list[tuple[Scope, bool]]:
    """Returns each set of cases that the gate judges, and whether it judges their labels one by one."""
    whole = scope_of(gate, cases)
    scopes = whole.by_tag(gate.each) if gate.each and gate.each != LABEL else [whole]
    if has_label_slices(gate, cases):
        scopes = [whole] * metric_named(gate.metric).by_label + whole.by_tag(LABEL)
    return [(scope, gate.each == LABEL and scope is whole and not scope.label) for scope in scopes]
