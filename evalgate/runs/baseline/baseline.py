"""Gets a baseline's answers on the current cases into the run, from a saved run or from another commit."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from evalgate.detectors.fingerprint import without_names
from evalgate.gates.corpus_shrink import groups_of, is_corpus_drop
from evalgate.gates.loosened import edited_gates, loosened_gates
from evalgate.gates.metric import needs_baseline
from evalgate.judging.compare import score_without_errors
from evalgate.metrics.applicable import task_for
from evalgate.metrics.metric import Need
from evalgate.metrics.registry import metric_named
from evalgate.model.cases import Cases
from evalgate.model.corpus_changes import edited_since
from evalgate.model.detector_settings import Role
from evalgate.model.notices import Notice
from evalgate.model.run_records import BASELINE_PASS, BaselineRecord, CaseGroup, Results, RunFlags
from evalgate.model.settings import Spec
from evalgate.running.passes import Pass, Replay, Step, reading_for
from evalgate.running.runner import Runner
from evalgate.runs.baseline.checkout import Checkout, check_out
from evalgate.runs.replay import replay_baseline
from evalgate.runs.select_cases import select
from evalgate.scoring.score_table import score
from evalgate.store.known_failures import newly_accepted, newly_known
from evalgate.store.saved_run import SavedRun, open_run
from evalgate.store.writer import RunWriter
from evalgate.support.errors import EvalgateError
from evalgate.support.lines import Lines
from evalgate.support.supervisor import Supervisor

_ROLES: tuple[Role, ...] = ("detector", "validator")


class _AnyId:
    """Holds every id, since the current corpus may have dropped cases that the baseline's predictions still have."""

    def __contains__(self, _: object) -> bool:
        return True


class _Edits(NamedTuple):
    cases: list[str] | None
    gates: list[str]
    loosened: list[str]


@dataclass
class SavedBaseline:
    """A baseline whose answers come from a saved run."""

    saved: SavedRun
    replay: Replay
    spec: Spec
    checkout: None = None

    @property
    def identity(self) -> str:
        return self.saved.identity

    def run(self, runner: Runner, scoring_steps: tuple[Step, ...]) -> BaselineRecord:
        """Copies the saved answers into the run's baseline pass."""
        name = str(self.saved.folder)
        _run_pass(runner, [self.replay, *scoring_steps], self.spec, name)
        return BaselineRecord(name, fingerprint=self.saved.fingerprint)


@dataclass
class RefBaseline:
    """A baseline whose answers come from running the base commit's detector."""

    checkout: Checkout
    spec: Spec
    """The current one, with all its gates."""
    judged: Spec
    """With only the gates of this run."""
    cases: Cases
    """The current ones, before --where."""
    spec_path: Path

    @property
    def identity(self) -> str:
        return self.checkout.commit

    def run(self, runner: Runner, scoring_steps: tuple[Step, ...]) -> BaselineRecord:
        """Runs the base commit's detector on the current cases, and records what has changed since."""
        checkout, earlier, writer = self.checkout, self.checkout.spec, runner.writer
        record = self._run(earlier, runner, scoring_steps) if earlier else BaselineRecord(checkout.name, has_spec=False)
        accepted = newly_accepted(checkout.spec_path, writer.manifest.accepted) + newly_known(earlier, self.spec)
        record = msgspec.structs.replace(record, newly_accepted=accepted)
        git = writer.manifest.git
        if git and git.commit == checkout.commit and not git.dirty:
            writer.add_notice(
                Notice(
                    "same-detector",
                    f"The baseline {checkout.name} is the very commit being judged, so it can show no drop. "
                    "Name an earlier one.",
                )
            )
        for caveat in checkout.caveats:
            writer.add_notice(Notice(caveat.code, f"In the baseline {checkout.name}, {caveat.text}"))
        return record

    def _run(self, earlier: Spec, runner: Runner, scoring_steps: tuple[Step, ...]) -> BaselineRecord:
        checkout = self.checkout
        checkout.note_services(self.spec)
        checkout.set_up()
        reading, stages = reading_for(self.spec, self.cases), [earlier.detector, earlier.validator]
        steps = [
            replace(checkout.step(role, stage, reading), left_out=_AnyId(), case_timeout=earlier.case_timeout)
            for role, stage in zip(_ROLES, stages, strict=True)
            if stage
        ]
        for step in steps:
            step.check_variants(runner.writer.cases, earlier.at(step.stage.line))
        before = self._own_corpus(checkout, earlier)
        edits = self._edits(earlier, before)
        with runner.supervisor.overriding(checkout.variables):
            _run_pass(runner, [*steps, *scoring_steps], self.spec, checkout.name)
        parts: dict[str, str] = {}
        for step in steps:
            parts |= step.fingerprint | (without_names(step.loaded) if self.spec.redact else step.loaded)
        where = runner.writer.manifest.choices.where
        groups: list[CaseGroup] | Literal["unreadable"] = "unreadable"
        if before is not None:
            groups = groups_of(before.subset(before.where(where)))
        return BaselineRecord(checkout.name, True, parts, edits.cases, edits.gates, groups, edits.loosened)

    def _edits(self, earlier: Spec, before: Cases | None) -> _Edits:
        """Returns the edits since the merge base.

        What the base branch gained after this branch left it is not this branch's doing.
        """
        if base := self.checkout.merge_base(self.spec_path):
            if not base.spec:
                return _Edits([], [], [])
            try:
                earlier, before = base.spec, self._corpus_of(base, base.spec)
            except EvalgateError:
                self.checkout.caveats.append(
                    Notice(
                        "merge-base-unreadable",
                        "the merge base's corpus cannot be read, so edits are counted from the base commit itself.",
                    )
                )
        classes_changed = (
            before.classes != self.cases.classes
            if before is not None
            else earlier.corpus.classes != self.spec.corpus.classes
        )
        edited = None if before is None else edited_since(before, self.cases)
        return _Edits(
            [""] * len(edited) if edited and self.cases.reserved else edited,
            edited_gates(earlier, self.spec),
            loosened_gates(earlier, self.spec, classes_changed=classes_changed),
        )

    def _corpus_of(self, checkout: Checkout, earlier: Spec) -> Cases:
        if todays := checkout.isolation.named_by(earlier.corpus.path):
            raise EvalgateError(
                f"{todays[0]} is in the working tree, and not in the base commit's copy.",
                code="baseline-uses-working-tree",
                fix="Name it relative to the spec.",
            )
        return select(earlier, checkout.spec_path, reserved=self.cases.reserved, may_be_empty=True).cases

    def _own_corpus(self, checkout: Checkout, earlier: Spec) -> Cases | None:
        try:
            return self._corpus_of(checkout, earlier)
        except EvalgateError as error:
            if any(gate.metric == "edited_cases" for gate in self.spec.metric_gates):
                raise error.within(f"edited_cases needs the corpus of {checkout.name}") from None
            if gate := next(filter(is_corpus_drop, self.judged.metric_gates), None):
                raise error.within(f"the gate '{gate.name}' needs the corpus of {checkout.name}") from None
            return None


def empty_baseline_caveats(writer: RunWriter, results: Results, spec: Spec) -> list[Notice]:
    """Warns if the baseline has no true positive. It is for a whole run, since one shard may well have none."""
    if not results.baseline or BASELINE_PASS not in results.journals:
        return []
    name, records = results.baseline.name, writer.journal(results.journals[BASELINE_PASS][-1]).lines
    scores = score(writer.cases, records.blocks(), task_for(spec, writer.cases).without_ranks())
    if len(scores.cases_with(scores.columns.tp)) or not len(scores.cases_with(scores.columns.positive)):
        return []
    return [
        Notice(
            "baseline-found-nothing",
            f"The baseline {name} has no true positive, so anything looks good beside it. Check that it really ran.",
        )
    ]


def find_baseline(
    spec: Spec, judged: Spec, spec_path: Path, choices: RunFlags, selected: Cases, cases: Cases, supervisor: Supervisor
) -> SavedBaseline | RefBaseline | None:
    """Returns the baseline that the flags or the spec name, and rejects a gate that lacks the one it needs.

    `judged` has only the gates of this run, and `cases` only its cases.
    """
    needing = [gate for gate in judged.metric_gates if needs_baseline(gate)]
    ref, run = choices.baseline_ref, choices.baseline
    if not ref and not run and (needing or not choices.only):
        ref, run = (spec.baseline.ref, spec.baseline.run and os.path.relpath(spec_path.parent / spec.baseline.run))
    for gate in needing:
        needs_git = Need.GIT_BASELINE in metric_named(gate.metric).needs
        if not ref and (needs_git or not run):
            kind, flags = "a git baseline", "--baseline-ref"
            if not needs_git:
                kind, flags = "a baseline", "--baseline-ref or --baseline"
            raise EvalgateError(
                f"gate '{gate.name}' needs {kind}.",
                code="baseline-needed",
                place=spec.at(gate.line),
                fix=f"Add 'baseline: {{ref: origin/main}}', or pass {flags}.",
            )
    if not len(cases):
        return None
    if ref:
        return RefBaseline(check_out(ref, "the baseline", spec_path, supervisor), spec, judged, selected, spec_path)
    if not run:
        return None
    saved = open_run(Path(run))
    replay = replay_baseline(saved, cases, is_partial=choices.is_partial)
    # Checked again after the current constraints; here, so that an hour's run is not spent first.
    _check_no_errors(replay.records, spec, cases, run)
    return SavedBaseline(saved, replay, spec)


def _check_no_errors(records: Lines, spec: Spec, cases: Cases, name: str) -> None:
    score_without_errors(cases, records, task_for(spec, cases).without_ranks(), f"the baseline {name}")


def _run_pass(runner: Runner, steps: list[Step | Replay], spec: Spec, name: str) -> None:
    try:
        runner.run_pass(Pass(BASELINE_PASS, tuple(steps), runner.writer.cases.inputs))
    except EvalgateError as error:
        raise error.within(f"in the baseline {name}") from None
    _check_no_errors(runner.writer.journal(runner.journals[BASELINE_PASS][-1]).lines, spec, runner.writer.cases, name)
