"""Checks that gates with `at`, `prevalence`, `gap` or the user's own metric fit the spec and its cases."""

from msgspec.structs import replace

from evalgate.gates import validate
from evalgate.gates.metric import LABEL, split_where
from evalgate.model.cases import Cases
from evalgate.model.settings import Gate, MetricGate, OwnMetricGate, Spec
from evalgate.support.errors import EvalgateError


def check_derived_fit(spec: Spec, cases: Cases) -> None:
    """Raises an error for the first such gate that could not be judged."""

    def misfit(gate: Gate, cause: str, fix: str) -> EvalgateError:
        place = spec.at(gate.line)
        return EvalgateError(f"gate '{gate.name}': {cause}", code="gate-does-not-fit", place=place, fix=fix)

    for gate in spec.metric_gates:
        if gate.at and spec.validator:
            cause = "'at' tries other thresholds, and the validator was not asked about what they would let through."
            raise misfit(gate, cause, "Remove 'at' or the validator.")
        if gate.gap:
            validate.check_fit(replace(spec, gates=(gate.by_slice_of_gap(),)), cases)
        if gate.prevalence and gate.metric == "precision" and not _counts_cases(gate, cases):
            cause = "'prevalence' is a share of cases, and precision counts findings here."
            raise misfit(gate, cause, "Use case_precision. For labels without positions, add 'each: label' or 'where'.")
    for own in spec.gates_of(OwnMetricGate):
        validate.check_where(own.where, cases, spec.at(own.line))
        if cases.reserved:
            cause = f"reserved cases are never listed, so '{own.metric}' would get none."
            raise misfit(own, cause, "Name the other gates with --only.")


def _counts_cases(gate: MetricGate, cases: Cases) -> bool:
    """Says whether each case is a plain yes or no for what the gate judges."""
    has_positions = cases.vocabulary.has_spans or any(
        found.line is not None
        for _, expected in cases.distinct_expected()
        if isinstance(expected, list)
        for found in expected
    )
    is_by_label = split_where(gate, cases)[1] is not None or gate.each == LABEL
    return not has_positions and (is_by_label or not cases.vocabulary.labels)
