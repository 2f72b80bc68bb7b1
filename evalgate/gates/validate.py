"""Checks that a spec's gates and scoring fit the cases before any runs, and picks the gates of a partial run."""

from collections.abc import Mapping

import msgspec
from msgspec.structs import replace

from evalgate.gates.scope import LABEL, has_label_slices, scope_of, split_where
from evalgate.metrics.applicable import KNOWN_FROM_THE_CORPUS, met_by_corpus, task_for
from evalgate.metrics.metric import Subject
from evalgate.metrics.registry import metric_named, why_not_by_label
from evalgate.model.cases import NO_VALUE, Cases
from evalgate.model.findings import Finding
from evalgate.model.run_records import RunFlags
from evalgate.model.settings import MetricGate, OwnMetricGate, Spec
from evalgate.scoring.matching import Matcher, Unmatchable
from evalgate.scoring.scopes import ANNOTATED, tags_in
from evalgate.scoring.tasks import Task
from evalgate.support.errors import EvalgateError, plural, suggest


def check_fit(spec: Spec, cases: Cases) -> None:
    """Raises an error if a gate or `scoring` names a tag, a label or a metric that these cases cannot give."""
    task = task_for(spec, cases)
    unmet = KNOWN_FROM_THE_CORPUS - met_by_corpus(task, cases)
    for gate in (gate.by_slice_of_gap() if gate.gap else gate for gate in spec.metric_gates):
        origin = _Origin(spec.at(gate.line), f"gate '{gate.name}'")
        _check_slices(gate, cases, task, origin)
        _check_label_curves(gate, cases, task, origin)
        if gate.at:
            _check_at(gate, spec, task, origin)
        if gate.prevalence and gate.metric == "precision" and not _counts_cases(gate, cases):
            cause = "'prevalence' is a share of cases, and precision counts findings here."
            fix = "Use case_precision. For labels without positions, add 'each: label' or 'where'."
            raise origin.error("gate-does-not-fit", cause, fix)
        for need in metric_named(gate.metric).needs:
            if need in unmet:
                raise origin.error("gate-does-not-fit", f"{gate.metric} needs {need.value}.")
    for own in spec.gates_of(OwnMetricGate):
        origin = _Origin(spec.at(own.line), f"gate '{own.name}'")
        _check_tags(own.where, cases, origin)
        if cases.reserved:
            cause = f"reserved cases are never listed, so '{own.metric}' would get none."
            raise origin.error("gate-does-not-fit", cause, "Name the other gates with --only.")
    if spec.scoring.scope:
        _check_scope(spec.scoring.scope, cases, _Origin(spec.source, "scoring.scope"))
    if spec.scoring.match == "token" and not cases.has_tokens:
        cause = "'match: token' needs a corpus of tokens and tags."
        raise _Origin(spec.source).error("scoring-does-not-fit", cause, "Use 'span' or 'overlap'.")
    if spec.scoring.match not in (None, "label"):
        _check_match(spec, cases, task.matcher)


def check_where(wanted: Mapping[str, str], cases: Cases, place: str) -> None:
    """Raises an error at `place`, such as a flag, unless some case has all of these tags."""
    _check_tags(wanted, cases, _Origin(place))


class _Origin(msgspec.Struct, frozen=True):
    """Where a setting was written, and the title of its section."""

    place: str
    title: str = ""

    def error(self, code: str, cause: str, fix: str = "") -> EvalgateError:
        return EvalgateError(f"{self.title}: {cause}" if self.title else cause, code=code, place=self.place, fix=fix)


def _check_slices(gate: MetricGate, cases: Cases, task: Task, origin: _Origin) -> None:
    tags, label = split_where(gate, cases)
    _check_tags(tags, cases, origin)
    if label is not None:
        _check_label(gate, label, cases, task, origin)
    for key, tag in (("each", gate.each), ("average", gate.average)):
        if key == "each" and has_label_slices(gate, cases):
            continue
        if tag == LABEL and (problem := why_not_by_label(metric_named(gate.metric))):
            raise origin.error("gate-does-not-fit", problem)
        if tag == LABEL and not (cases.vocabulary.labels or metric_named(gate.metric).measure_labels):
            cause = f"'{key}: label' needs labelled findings, and the corpus has none."
            raise origin.error("gate-does-not-fit", cause, "Name a tag.")
        if tag and tag != LABEL:
            _check_tag(tag, cases, origin, may_be_label=True)


def _check_label_curves(gate: MetricGate, cases: Cases, task: Task, origin: _Origin) -> None:
    if (
        metric_named(gate.metric).subject is not Subject.SCORES
        or task.traits.has_one_class
        or task.traits.has_label_sets
    ):
        return
    is_split = gate.each == LABEL and not has_label_slices(gate, cases)
    if is_split or gate.average == LABEL or split_where(gate, cases)[1] is not None:
        cause = f"{gate.metric} has a value for one label only where each case has a score for each label."
        raise origin.error("gate-does-not-fit", cause, "Set 'task: multilabel' or 'task: classification'.")


def _check_at(gate: MetricGate, spec: Spec, task: Task, origin: _Origin) -> None:
    if spec.validator:
        cause = "'at' does not work with a validator, which never saw the findings that a lower threshold lets in."
        raise origin.error("gate-does-not-fit", cause, "Remove 'at', or judge the detector alone in another spec.")
    if task.traits.is_ranked:
        raise origin.error("gate-does-not-fit", "ranked answers have no threshold for 'at' to choose.", "Remove 'at'.")
    if gate.compares_with_baseline:
        cause = "'at' cannot be compared with a baseline."
        raise origin.error("gate-does-not-fit", cause, "Use 'min' or 'max', or compare roc_auc or average_precision.")
    if task.matcher.top and gate.each == LABEL:
        cause = (
            "'at' cannot choose a threshold for each label where only the best findings count, "
            "since a finding that is dropped makes way for the next."
        )
        raise origin.error("gate-does-not-fit", cause, "Choose one threshold, for all or with 'where: {label: NAME}'.")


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


def _check_label(gate: MetricGate, label: str, cases: Cases, task: Task, origin: _Origin) -> None:
    labels, may_be_any = cases.vocabulary.labels, False
    if metric_named(gate.metric).measure_labels:
        # Only a list of classes says beforehand which labels a detector may give.
        labels, may_be_any = labels.union(cases.classes), not (task.traits.has_fixed_labels and cases.classes)
    if label not in labels and not may_be_any:
        raise origin.error("empty-slice", f"no case expects the label '{label}'.", suggest(label, sorted(labels)))
    if not task.matcher.wanted([Finding(label)]):
        raise origin.error("empty-slice", f"'scoring' leaves out the label '{label}'.", "Score it, or remove the gate.")
    if problem := why_not_by_label(metric_named(gate.metric)):
        raise origin.error("gate-does-not-fit", problem)
    if gate.average == LABEL:
        raise origin.error("gate-does-not-fit", "one label has no average over labels.", "Remove 'average'.")


def _check_tags(wanted: Mapping[str, str], cases: Cases, origin: _Origin) -> None:
    for tag, value in wanted.items():
        _check_tag(tag, cases, origin)
        selects_untagged = value == NO_VALUE and len(cases.where({tag: value}))
        if value not in cases.tag_values[tag] and not selects_untagged:
            fix = suggest(value, sorted(cases.tag_values[tag]))
            raise origin.error("empty-slice", f"no case has {tag}={value}.", fix)
    if len(wanted) > 1 and not len(cases.where(wanted)):
        raise origin.error("empty-slice", "no case has all of these tags at once.", "Remove one.")


def _check_tag(tag: str, cases: Cases, origin: _Origin, *, may_be_label: bool = False) -> None:
    if tag not in cases.tag_values:
        names = [*cases.tag_values, LABEL] if may_be_label and cases.vocabulary.labels else cases.tag_values
        raise origin.error("empty-slice", f"no case has the tag '{tag}'.", suggest(tag, names))


def _check_scope(scope: str, cases: Cases, origin: _Origin) -> None:
    if scope == ANNOTATED:
        if not cases.named_rules:
            fix = "Add 'ruleid:' or 'ok:' comments."
            raise origin.error("scoring-does-not-fit", "no file has a comment that names a rule.", fix)
        return
    if not tags_in(scope):
        fix = f"Write a template such as CWE-{{cwe}}, or {ANNOTATED}."
        raise origin.error("scoring-does-not-fit", f"'{scope}' names no tag.", fix)
    for tag in tags_in(scope):
        _check_tag(tag, cases, origin)
        if len(lacking := cases.where({tag: NO_VALUE})):
            named = "".join(f", first '{name}'" for name in cases.names(lacking[:1]))
            cause = f"the tag '{tag}' is missing from {plural(len(lacking), 'case')}{named}."
            raise origin.error("scoring-does-not-fit", cause, "Add it.")


def _check_match(spec: Spec, cases: Cases, matcher: Matcher) -> None:
    for text, expected in cases.distinct_expected():
        try:
            matcher.pair(expected, [])
        except Unmatchable as error:
            raise EvalgateError(
                f"in the case '{cases.ids[cases.expected.index(text)]}', {error}.",
                code="scoring-does-not-fit",
                place=spec.source,
                fix="Add it, or change scoring.match.",
            ) from None


def with_every_gate(spec: Spec) -> Spec:
    """Returns the spec with the gates that `--only` left out put back."""
    return replace(spec, gates=spec.gates + spec.gates_left_out, gates_left_out=())


def allowed_errors(spec: Spec) -> int:
    """Returns how many cases may have an error without failing the run."""
    gates = with_every_gate(spec).metric_gates
    return min((int(gate.max.value) for gate in gates if gate.guards_errors and gate.max), default=0)


def only(spec: Spec, names: tuple[str, ...]) -> Spec:
    """Returns the spec with only the named gates. If any of them needs the detector, the gate on errors stays too."""
    known = [gate.name for gate in spec.gates]
    for name in names:
        if name not in known:
            raise _Origin("--only").error("unknown-gate", f"{spec.source} has no gate '{name}'.", suggest(name, known))
    runs_detector = any(gate.name in names and gate.needs_cases for gate in spec.gates)
    kept = [gate for gate in spec.gates if not names or gate.name in names or (runs_detector and gate.guards_errors)]
    return replace(spec, gates=tuple(kept), gates_left_out=tuple(gate for gate in spec.gates if gate not in kept))


def within(spec: Spec, cases: Cases, choices: RunFlags) -> Spec:
    """Returns the spec with the gates that suit the cases left by `--where` and `--sample`.

    A gate whose slice is gone is dropped. One on the corpus or the spec only warns, since part of a corpus says little.
    """
    if not (choices.where or choices.sample):
        return spec
    every_gate = with_every_gate(spec).metric_gates
    dropped = {gate.name for gate in every_gate if not _has_cases(gate, cases)}
    eased = {gate.name for gate in spec.metric_gates if _needs_whole_corpus(gate, cases, choices)}
    kept = [gate for gate in spec.gates if gate.name not in dropped]
    return replace(
        spec,
        gates=tuple(replace(gate, severity="warn") if gate.name in eased else gate for gate in kept),
        gates_left_out=tuple(gate for gate in spec.gates_left_out if gate.name not in dropped),
    )


def _has_cases(gate: MetricGate, cases: Cases) -> bool:
    scope = scope_of(gate, cases)
    may_have_label = scope.label in (None, *cases.vocabulary.labels) or bool(metric_named(gate.metric).measure_labels)
    return not gate.where or (len(scope.indices) > 0 and may_have_label)


def _needs_whole_corpus(gate: MetricGate, cases: Cases, choices: RunFlags) -> bool:
    if metric_named(gate.metric).subject not in (Subject.CORPUS, Subject.SPEC):
        return False
    is_for_every_class = gate.each == LABEL and bool(cases.classes)
    return bool(choices.sample) or not (gate.where or gate.each) or is_for_every_class
