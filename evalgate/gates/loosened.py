"""Finds the gates and settings of an earlier spec that a later one has dropped or eased."""

import math
from collections.abc import Iterator, Sequence

from evalgate.gates.judge import kind_of
from evalgate.model.settings import Gate, Spec, comparable


def edited_gates(earlier: Spec, now: Spec) -> list[str]:
    """Returns the names of the earlier gates that are gone or changed in any way, and of the eased settings."""
    gates = {gate.name: comparable(gate) for gate in now.gates}
    edited = [gate.name for gate in earlier.gates if gates.get(gate.name) != comparable(gate)]
    return [*edited, *_eased_settings(earlier, now)]


def loosened_gates(earlier: Spec, now: Spec, *, classes_changed: bool) -> list[str]:
    """Returns the names of the earlier gates and settings that the current spec no longer upholds.

    A gate is upheld if the current gates, under whatever names, ask at least as much.
    """
    loosened = [gate.name for gate in earlier.gates if not _is_upheld(gate, now.gates)]
    loosened += _eased_settings(earlier, now)
    if classes_changed:
        loosened.append("classes")
    if _has_baseline(earlier) and not _has_baseline(now):
        loosened.append("baseline")
    return loosened


def _is_upheld(old: Gate, gates: Sequence[Gate]) -> bool:
    as_severe = [new for new in gates if new.kind == old.kind and new.severity in ("fail", old.severity)]
    return kind_of(old).is_upheld(old, as_severe)


def _has_baseline(spec: Spec) -> bool:
    return bool(spec.baseline.ref or spec.baseline.run)


def _eased_settings(earlier: Spec, now: Spec) -> Iterator[str]:
    """Yields the settings outside `gates` whose change could make a gate easier to pass."""
    if earlier.task != now.task:
        yield "task"
    if (now.case_timeout or math.inf) > (earlier.case_timeout or math.inf):
        yield "case_timeout"
    # Another seed draws another sample, which may leave out the findings that were reviewed as false.
    if earlier.statistics.seed != now.statistics.seed and any(gate.sample_size for gate in earlier.metric_gates):
        yield "statistics.seed"
    yield from (f"allow_warnings.{code}" for code in now.allow_warnings if code not in earlier.allow_warnings)
    before, after = comparable(earlier.scoring), comparable(now.scoring)
    yield from (f"scoring.{key}" for key in before if before[key] != after[key])
