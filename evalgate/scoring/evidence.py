"""All that gates are judged on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from evalgate.model.report import Trivial
from evalgate.model.saved import BaselineRecord, CommandResult
from evalgate.model.settings import DeterminismGate, Gate, Spec
from evalgate.scoring.table import Table
from evalgate.support.errors import EvalgateError
from evalgate.support.lines import Lines


@dataclass
class Evidence:
    spec: Spec
    table: Table
    baseline: Table | None = None
    baseline_record: BaselineRecord | None = None
    commands: dict[str, CommandResult] = field(default_factory=dict)
    differing: Callable[[DeterminismGate], list[list[int]]] = lambda _: []
    """For each further run of the corpus, the cases that differ from the first."""
    detector_was_replayed: bool = False
    declared_rules: dict[str, list[str]] = field(default_factory=dict)
    trivial: list[Trivial] = field(default_factory=list)
    passes: Mapping[str, Lines] = field(default_factory=dict)
    """The final answers of each. A partial pass has them for just the cases that it asked."""

    def cannot_answer(self, gate: Gate, reason: str) -> EvalgateError:
        return EvalgateError(f"{self.spec.at(gate.line)}: gate '{gate.name}': {reason}")
