"""Runs the base commit's detector on the current cases."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import msgspec

from evalgate.detectors.fingerprint import without_names
from evalgate.gates.corpus_shrink import groups_of, is_corpus_drop
from evalgate.model.cases import Cases
from evalgate.model.detector_settings import Role
from evalgate.model.notices import Notice
from evalgate.model.run_records import BaselineRecord, CaseGroup
from evalgate.model.settings import Spec
from evalgate.running.passes import Step, reading_for
from evalgate.running.runner import Runner
from evalgate.runs.baseline.baseline_pass import run_baseline_pass
from evalgate.runs.baseline.checkout import Checkout
from evalgate.runs.baseline.edits import corpus_of, with_edits, with_newly_accepted
from evalgate.support.errors import EvalgateError

_ROLES: tuple[Role, ...] = ("detector", "validator")


class _AnyId:
    """Holds every id, since the current corpus may have dropped cases that the baseline's predictions still have."""

    def __contains__(self, _: object) -> bool:
        return True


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
        record = with_newly_accepted(record, checkout, self.spec, writer.manifest)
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
        record = with_edits(BaselineRecord(checkout.name), checkout, before, self.spec, self.cases, self.spec_path)
        with runner.supervisor.overriding(checkout.variables):
            run_baseline_pass(runner, [*steps, *scoring_steps], self.spec, checkout.name)
        parts: dict[str, str] = {}
        for step in steps:
            parts |= step.fingerprint | (without_names(step.loaded) if self.spec.redact else step.loaded)
        where = runner.writer.manifest.choices.where
        groups: list[CaseGroup] | Literal["unreadable"] = "unreadable"
        if before is not None:
            groups = groups_of(before.subset(before.where(where)))
        return msgspec.structs.replace(record, fingerprint=parts, corpus=groups)

    def _own_corpus(self, checkout: Checkout, earlier: Spec) -> Cases | None:
        try:
            return corpus_of(checkout, earlier, reserved=self.cases.reserved)
        except EvalgateError as error:
            if any(gate.metric == "edited_cases" for gate in self.spec.metric_gates):
                raise error.within(f"edited_cases needs the corpus of {checkout.name}") from None
            if gate := next(filter(is_corpus_drop, self.judged.metric_gates), None):
                raise error.within(f"the gate '{gate.name}' needs the corpus of {checkout.name}") from None
            return None
