"""Warns of gates and commands that are valid, but may not show what their author meant."""

from collections.abc import Iterator

from evalgate.gates.metric import checks_by_slice
from evalgate.gates.validate import with_every_gate
from evalgate.metrics.registry import metric_named
from evalgate.model.notices import Notice
from evalgate.model.settings import Spec
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.intervals.prevalence import PrecisionAtPrevalence
from evalgate.support.errors import join_first


def spec_warnings(spec: Spec) -> list[Notice]:
    """Returns the warnings that the spec alone shows."""
    spec = _with_gates_to_check(spec)
    return [*_backwards_gates(spec), *_tiny_minimums(spec), *_latency_of_batches(spec), *shell_warnings(spec)]


def assumed_false_positives(evidence: Evidence) -> Iterator[Notice]:
    """Warns of each gate with `prevalence` whose figure rests on an assumed false positive."""
    for gate in (gate for gate in _with_gates_to_check(evidence.spec).metric_gates if gate.prevalence):
        assumed = [
            f"{each.negatives:,}" + (f" for {scope.title}" if scope.title else "")
            for scope, check in checks_by_slice(gate, evidence)
            if isinstance(each := check.now.estimate, PrecisionAtPrevalence) and not each.false_positives
        ]
        if assumed:
            yield Notice(
                "assumed-false-positive",
                f"The gate '{gate.name}' saw no false positive among its negative cases ({join_first(assumed)}), so "
                "it assumes one. Add negative cases until some are flagged.",
            )


def _with_gates_to_check(spec: Spec) -> Spec:
    # `--only warnings` must not pass a spec whose other gates make the whole run fail.
    return with_every_gate(spec) if any(gate.counts_warnings for gate in spec.metric_gates) else spec


def _backwards_gates(spec: Spec) -> Iterator[Notice]:
    for gate in spec.metric_gates:
        metric = metric_named(gate.metric)
        if gate.gap:
            continue
        has, lacks = ("min", "max") if metric.higher_is_worse else ("max", "min")
        if (metric.scale.has_interval or metric.higher_is_worse) and getattr(gate, has) and not getattr(gate, lacks):
            yield Notice(
                "backwards-gate",
                f"The gate '{gate.name}' has only '{has}', so a worse detector passes it. Did you mean '{lacks}'?",
            )


def _tiny_minimums(spec: Spec) -> Iterator[Notice]:
    for gate in spec.metric_gates:
        if not gate.min or gate.prevalence or metric_named(gate.metric).higher_is_worse:
            continue
        if gate.min.text.endswith("%") and 0 < gate.min.value * 100 < 1:
            meant = f"{float(gate.min.value * 10_000):g}%"
            yield Notice("tiny-minimum", f"The gate '{gate.name}' asks for only {gate.min.text}. Did you mean {meant}?")


def _latency_of_batches(spec: Spec) -> Iterator[Notice]:
    has_batches = any((each.batch or 1) > 1 for each in spec.detector.members)
    for gate in spec.metric_gates:
        if has_batches and metric_named(gate.metric).is_latency:
            yield Notice(
                "latency-of-batches",
                f"The gate '{gate.name}' judges each case's share of its batch's time. "
                "A case that comes alone takes longer.",
            )


def shell_warnings(spec: Spec) -> list[Notice]:
    """Returns a warning for each shell script in which a failure can go unseen."""
    setup = [("A 'setup' command", argv) for argv in spec.setup]
    gates = [(f"The gate '{gate.name}'", gate.argv) for gate in spec.command_gates]
    stages = [("The detector", spec.detector), ("The validator", spec.validator)]
    programs = [(owner, member.argv) for owner, stage in stages if stage for member in stage.members if member.argv]
    if not (setup or gates or programs):
        return []
    from evalgate.support.shell import script_of

    warnings = []
    for owner, argv in setup + programs + gates:
        if (script := script_of(argv)) and script.has_unguarded_pipe:
            problem = f"{owner} has a pipe without pipefail, so only its last program can fail it."
            warnings.append(Notice("pipe-without-pipefail", f'{problem} Write [bash, -o, pipefail, -ec, "a | b"].'))
    # A detector's programs often exit 1 to say that they found something, so -e would not suit them.
    for owner, argv in setup + gates:
        if (script := script_of(argv)) and script.goes_on_after_failure:
            problem = f"{owner} runs several commands without -e, so only the last can fail it."
            warnings.append(Notice("script-without-errexit", f'{problem} Write [bash, -ec, "a; b"].'))
    return list(dict.fromkeys(warnings))
