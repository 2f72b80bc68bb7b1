"""Which cases, and which label, a gate is about."""

from typing import NamedTuple

import numpy as np

from evalgate.metrics.record import Need
from evalgate.metrics.registry import metric_named
from evalgate.model.cases import Cases
from evalgate.model.settings import MetricGate
from evalgate.support.lines import Indices

LABEL = "label"


class Scope(NamedTuple):
    cases: Cases
    members: Indices
    titles: tuple[str, ...]
    label: str | None

    @property
    def title(self) -> str:
        return ", ".join([*self.titles, self.label] if self.label else self.titles)

    def of_label(self, label: str) -> "Scope":
        return self._replace(label=label)

    def by_tag(self, tag: str) -> list["Scope"]:
        is_member = np.zeros(len(self.cases), bool)
        is_member[self.members] = True
        strata = {value: members[is_member[members]] for value, members in self.cases.strata(tag).items()}
        return [
            self._replace(members=members, titles=(*self.titles, f"{tag}={value}"))
            for value, members in strata.items()
            if len(members)
        ]


def split_where(gate: MetricGate, cases: Cases) -> tuple[dict[str, str], str | None]:
    """The tags of `where`, and its label. A tag that is named `label` comes first."""
    tags = dict(gate.where)
    return tags, None if LABEL not in tags or LABEL in cases.tag_values else tags.pop(LABEL)


def scope_of(gate: MetricGate, cases: Cases) -> Scope:
    tags, label = split_where(gate, cases)
    members = cases.where(tags) if tags else cases.everything()
    return Scope(cases, members, tuple(f"{tag}={value}" for tag, value in tags.items()), label)


def is_by_label(gate: MetricGate) -> bool:
    needs = metric_named(gate.metric).needs
    return LABEL in (gate.each, gate.average, *gate.where) or Need.NAMED_LABELS in needs or Need.CLASSES in needs
