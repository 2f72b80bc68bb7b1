"""Plans a run's passes, and rejects what cannot work before any case runs."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from evalgate.detectors.fingerprint import fingerprint
from evalgate.detectors.python.kind import PythonSettings
from evalgate.gates import validate
from evalgate.gates.metric import needs_baseline
from evalgate.metrics.applicable import needs_texts
from evalgate.model.cases import Cases
from evalgate.model.decisions.known_failures import Accepted
from evalgate.model.decisions.reviews import Verdict
from evalgate.model.detector_settings import Role, Stage
from evalgate.model.passes import under
from evalgate.model.reading.reader import Reading
from evalgate.model.run_records import SCORED_PASS, Git, Manifest, RunFlags
from evalgate.model.sampling import sample_of
from evalgate.model.settings import OwnMetricGate, Spec
from evalgate.model.text_changes import BUILT_IN
from evalgate.running.passes import AnyStep, BuiltInChange, InProcess, Pass, Replay, Step, reading_for, repeats
from evalgate.runs.git_state import platform
from evalgate.runs.select_cases import Selection, own_files_of
from evalgate.store.files import known_failures_file, reviews_file
from evalgate.store.saved_run import open_run
from evalgate.support.errors import EvalgateError
from evalgate.support.hashing import sha256
from evalgate.support.lines import Indices
from evalgate.support.supervisor import Supervisor
from evalgate.version import __version__

if TYPE_CHECKING:
    from evalgate.runs.baseline.git_ref import RefBaseline
    from evalgate.runs.baseline.saved_baseline import SavedBaseline


class Plan(msgspec.Struct, frozen=True, eq=False):
    """The cases, passes and baseline of one run."""

    spec: Spec
    """With only the gates that this run judges."""
    spec_path: Path
    choices: RunFlags
    selection: Selection
    cases: Cases
    passes: tuple[Pass, ...]
    """The scored one first. A baseline adds its own, whose steps are known only after its setup."""
    scoring_steps: tuple[Step, ...]
    baseline: "SavedBaseline | RefBaseline | None"
    borrowed: dict[str, str]
    own_files: frozenset[str]
    """The names of the spec and of the corpus's files, which are no part of a detector."""
    accepted: tuple[Accepted, ...] = ()
    gone_cases: tuple[str, ...] = ()
    verdicts: tuple[Verdict, ...] = ()

    @property
    def own_cases(self) -> Indices:
        """The positions of the cases that this run or shard answers."""
        number, total = self.choices.shard or (1, 1)
        return self.cases.everything()[number - 1 :: total]

    @property
    def has_spec_file(self) -> bool:
        """Says whether the spec is a file. That of `evaluate` is not, and belongs to no repository."""
        return bool(self.own_files)

    @property
    def fingerprint(self) -> dict[str, str]:
        """The hashes and settings of all that decides the answers, as far as they are known beforehand."""
        steps = [step for planned in self.passes for step in planned.steps if not isinstance(step, Replay)]
        return {name: part for step in steps for name, part in step.fingerprint.items()}

    def manifest(self, folder: Path, started: str, git: Git | None) -> Manifest:
        """Returns the manifest of this run, as saved in `folder`."""
        return Manifest(
            evalgate=__version__,
            started=started,
            platform=platform(),
            spec_name=os.path.relpath(self.spec_path),
            spec_path=os.path.relpath(self.spec_path, folder.resolve()),
            spec_sha256=sha256(self.spec.text.encode()),
            fingerprint=self.fingerprint,
            borrowed=self.borrowed,
            git=git,
            choices=self.choices,
            redacted=self.spec.redact,
            clean_label=self.cases.clean_label,
            classes=self.cases.classes,
            has_classes=self.cases.has_classes,
            has_tokens=self.cases.has_tokens,
            keeps_outlines=self.spec.redact and needs_texts(self.spec, self.cases),
            formerly_reserved=[] if self.choices.reserved else self.selection.formerly_reserved,
            accepted=list(self.accepted),
            verdicts=list(self.verdicts),
            gone_cases=list(self.gone_cases),
            notices=self.selection.warnings,
            sampled={each.name: each.sample.tolist() for each in self.passes if each.sample is not None},
        )


def make_plan(
    spec: Spec,
    spec_path: Path,
    choices: RunFlags,
    supervisor: Supervisor,
    selection: Selection,
    in_process: InProcess | None = None,
) -> Plan:
    """Returns the plan for a spec and its flags. `in_process` stands in for the spec's detector."""
    cases, judged = selection.cases, validate.only(spec, choices.only)
    validate.check_fit(judged, cases)
    if choices.where:
        validate.check_where(choices.where, cases, "--where")
        cases = cases.subset(cases.where(choices.where))
    if choices.sample:
        cases = cases.subset(sample_of(cases, choices.sample, spec.statistics.seed))
    asked, judged = judged, validate.within(judged, cases, choices)
    if choices.sample and judged.gates != asked.gates and not _judges_cases(judged):
        raise EvalgateError(
            f"--sample {choices.sample} leaves no case for any gate.",
            code="no-cases-selected",
            fix="Take a larger sample.",
        )
    emptied = [gate for gate in judged.gates_of(OwnMetricGate) if gate.where and not len(cases.where(gate.where))]
    if missing := set(choices.only) - {gate.name for gate in judged.gates if gate not in emptied}:
        flag = "--where" if choices.where else "--sample"
        raise EvalgateError(
            f"{flag} leaves no case for the gate '{min(missing)}'.",
            code="no-cases-selected",
            fix="Leave out one of the two flags.",
        )
    if len(judged.command_gates) == len(judged.gates):
        cases = cases.subset(cases.everything()[:0])
    baseline = None
    is_named = choices.baseline or choices.baseline_ref or spec.baseline.ref or spec.baseline.run
    if is_named or any(map(needs_baseline, judged.metric_gates)):
        from evalgate.runs.baseline.baseline import find_baseline

        baseline = find_baseline(spec, judged, spec_path, choices, selection.cases, cases, supervisor)
    borrowed = baseline.borrowed if baseline else {}
    own_files = frozenset[str]() if in_process else own_files_of(spec, spec_path, selection.corpus)
    plan = Plan(judged, spec_path, choices, selection, cases, (), (), baseline, borrowed, own_files)
    if not in_process and os.path.lexists(known_failures_file(spec_path)):
        from evalgate.scoring.by_finding.following import follow
        from evalgate.store.known_failures import read_accepted

        accepted, gone = follow(read_accepted(spec_path), cases, None if choices.corpus else selection.corpus)
        plan = replace(plan, accepted=tuple(accepted), gone_cases=tuple(gone))
    if os.path.lexists(reviews_file(spec_path)):
        from evalgate.store.reviews import read_verdicts

        plan = replace(plan, verdicts=tuple(read_verdicts(spec_path)))
    return _with_passes(plan, supervisor, in_process) if len(cases) else plan


def _with_passes(plan: Plan, supervisor: Supervisor, in_process: InProcess | None) -> Plan:
    """Returns the plan with its scored pass, its repeats and its passes over changed inputs."""
    spec, choices, folder, inputs = plan.spec, plan.choices, plan.spec_path.parent, plan.cases.inputs
    reading, borrowed = reading_for(spec, plan.cases), dict(plan.borrowed)

    def step(role: Role, stage: Stage, reading: Reading) -> Step:
        try:
            parts = fingerprint(stage, role, folder, supervisor.environment()["PATH"], reading, plan.own_files)
        except EvalgateError as error:
            raise error.within(role, spec.at(stage.line)) from None
        return Step(role, stage, folder, parts, reading, case_timeout=None if role == "change" else spec.case_timeout)

    def change(name: str) -> BuiltInChange | Step:
        if name in BUILT_IN:
            return BuiltInChange(BUILT_IN[name])
        function = Stage({"": (PythonSettings(kind="python", target=name),)})
        return replace(step("change", function, Reading(has_tokens=reading.has_tokens)), may_use_cache=False)

    steps: list[AnyStep] = []
    if in_process:
        steps.append(in_process)
    elif choices.candidates_from:
        from evalgate.runs.replay import replay_candidates

        if spec.changes:
            raise EvalgateError(
                "--candidates-from runs no detector, so it cannot show invariance.",
                code="cannot-replay",
                fix="Use --only.",
            )
        if spec.repeats > 1 and not (spec.validator or choices.validator_ref):
            raise EvalgateError(
                "--candidates-from with no validator runs nothing, so it cannot show determinism.",
                code="cannot-replay",
                fix="Use --only.",
            )
        saved = open_run(Path(choices.candidates_from))
        steps.append(replay_candidates(saved, plan.cases, spec))
        borrowed["candidates"] = saved.identity
    else:
        detector = step("detector", spec.detector, reading)
        if detector.kind.mode == "corpus":
            detector = replace(detector, left_out=plan.selection.corpus.index_of, corpus=plan.selection.corpus)
        steps.append(detector)
    if choices.validator_ref:
        from evalgate.runs.baseline.checkout import check_out

        checkout = check_out(choices.validator_ref, "--validator-ref", plan.spec_path, supervisor)
        if not checkout.spec or not checkout.spec.validator:
            raise EvalgateError(
                f"{checkout.name} has no {plan.spec_path.name} with a validator.",
                code="cannot-replay",
                place="--validator-ref",
                fix="Name another commit.",
            )
        checkout.set_up()
        validator = checkout.step("validator", checkout.spec.validator, reading)
        steps.append(replace(validator, case_timeout=spec.case_timeout))
        borrowed["validator"] = checkout.commit
    elif spec.validator:
        steps.append(step("validator", spec.validator, reading))
    for each in steps:
        if isinstance(each, Step):
            each.check_variants(plan.cases, spec.at(each.stage.line))
    scoring_steps: tuple[Step, ...] = ()
    if constraints := spec.scoring.constraints:
        functions = tuple(PythonSettings(kind="python", target=target) for target in constraints.values())
        checks = step("constraints", Stage({"": functions}), Reading())
        # Their time is not saved, so the cache could not show that they keep to the limit.
        scoring_steps = (replace(checks, names=tuple(constraints), may_use_cache=not spec.case_timeout),)
    passes = (Pass(SCORED_PASS, (*steps, *scoring_steps), inputs), *repeats(tuple(steps), plan.cases, spec))
    passes += tuple(Pass(under(name).name, tuple(steps), inputs, change=change(name)) for name in spec.changes)
    # A baseline need not have been as quick as today's limit asks.
    scoring_steps = tuple(replace(each, case_timeout=None) for each in scoring_steps)
    return replace(plan, passes=passes, scoring_steps=scoring_steps, borrowed=borrowed)


def _judges_cases(spec: Spec) -> bool:
    """Says whether the spec has a gate besides those on errors and on warnings."""
    on_warnings = [gate for gate in spec.metric_gates if gate.counts_warnings]
    return any(not gate.guards_errors and gate not in on_warnings for gate in spec.gates)
