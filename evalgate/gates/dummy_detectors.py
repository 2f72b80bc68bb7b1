"""Checks that the gates can fail, by judging dummy detectors such as one that flags everything."""

from msgspec.structs import replace

from evalgate.gates.judge import judge_gate
from evalgate.gates.metric import is_by_label, judge_metric
from evalgate.gates.validate import with_every_gate
from evalgate.metrics.applicable import task_for
from evalgate.metrics.registry import metric_named
from evalgate.model.cases import Cases
from evalgate.model.reported.figures import percent
from evalgate.model.reported.report import Composition, DummyResult
from evalgate.model.settings import MetricGate, OwnMetricGate, Spec
from evalgate.scoring.by_finding.known_failures import KnownFailures
from evalgate.scoring.dummy_scores import DummyDetectors
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.sample import CaseSample
from evalgate.support.errors import join_first


def try_dummy_detectors(
    spec: Spec, cases: Cases, composition: Composition, known: KnownFailures | None = None
) -> list[DummyResult]:
    """Returns which gates stop each dummy detector, or else advice on a gate that would.

    Gates that `--only` left out count too. Without labels no detector is right or wrong, so none is tried unless a
    gate counts them, which must not pass for want of a try.
    """
    if not len(cases):
        return []
    spec = with_every_gate(spec)
    if composition.unlabelled == len(cases) and all(gate.metric != "trivial_passes" for gate in spec.metric_gates):
        return []
    gates = [gate.without_comparison() for gate in spec.metric_gates if _is_on_answers(gate)]
    # They answer with the corpus's own names.
    task = task_for(replace(spec, scoring=replace(spec.scoring, aliases={})), cases)
    detectors = DummyDetectors(cases, task, list(composition.labels), keep_labels=any(map(is_by_label, gates)))
    tried = []
    for name, table in detectors.tables():
        evidence = Evidence(spec, table, known=known or KnownFailures(spec, cases))
        stopped_by = [gate.name for gate in gates if _fails(gate, evidence)]
        advice = None if stopped_by else _untried(spec) + _advice(name, evidence)
        tried.append(DummyResult(name, not stopped_by, stopped_by, advice))
    return tried


def _fails(gate: MetricGate, evidence: Evidence) -> bool:
    if gate.at or gate.gap:
        return judge_gate(gate, evidence).status == "fail"
    return judge_metric(gate, evidence, in_full=False).status == "fail"


def _is_on_answers(gate: MetricGate) -> bool:
    metric = metric_named(gate.metric)
    has_limit = bool(gate.min or gate.max) and not metric.needs_baseline
    return gate.severity == "fail" and has_limit and metric.judges_answers


def _untried(spec: Spec) -> str:
    """Names the gates on the user's own metrics, whose code cannot be run while judging."""
    names = [gate.name for gate in spec.gates_of(OwnMetricGate) if gate.severity == "fail"]
    return f"That leaves out your own metrics ({join_first(names)}), which were not tried on it. " if names else ""


def _advice(name: str, evidence: Evidence) -> str:
    whole = CaseSample(evidence.table, evidence.table.cases.everything())
    stoppers = ("cover_recall",) if name == "half_spans" else evidence.table.task.traits.dummy_stoppers
    values = {each: metric_named(each).measure(whole, evidence).value for each in stoppers}
    if imperfect := {each: value for each, value in values.items() if value is not None and value < 1}:
        weakest = min(imperfect, key=imperfect.__getitem__)
        return f"A gate on {weakest} with a minimum above {percent(imperfect[weakest])} would stop it"
    if name == "half_spans":
        return "No gate can stop it, since the spans are single characters"
    lacking, gate = ("positive", "recall") if name == "never" else ("negative", "precision")
    return f"No gate can stop it on these cases. Add {lacking} cases, and a gate on {gate}"
