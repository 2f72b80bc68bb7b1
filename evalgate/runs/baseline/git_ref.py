"""Runs the base commit's detector on the current cases."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from evalgate.detectors.fingerprint import without_names
from evalgate.gates.corpus_shrink import groups_of, is_corpus_drop
from evalgate.gates.metric import needs_baseline
from evalgate.model.cases import Cases
from evalgate.model.detector_settings import Role
from evalgate.model.notices import Notice
from evalgate.model.run_records import BASELINE_PASS, BaselineRecord, CaseGroup
from evalgate.model.settings import Spec
from evalgate.running.passes import Step, reading_for
from evalgate.running.runner import Runner
from evalgate.runs.baseline.baseline_pass import run_baseline_pass
from evalgate.runs.baseline.changed_pins import ChangedPin, changed_pins, check_pins
from evalgate.runs.baseline.checkout import Checkout
from evalgate.runs.baseline.edits import corpus_of, with_edits, with_newly_accepted
from evalgate.runs.baseline.same_detector import OutsideFiles, is_same_detector
from evalgate.store.files import journal_name
from evalgate.support.errors import EvalgateError

if TYPE_CHECKING:
    from evalgate.runs.baseline.packages_used import PackagesUsed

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
    _pins: list[ChangedPin] = field(init=False, default_factory=list)

    def __post_init__(self) -> None:
        """Rejects a shared version before the long run, where no `setup` could still give each side its own."""
        checkout, earlier = self.checkout, self.checkout.spec
        self._pins = changed_pins(checkout, self.spec, self.spec_path) if earlier else []
        if earlier and self._pins and not earlier.setup and not self.spec.setup:
            ours, theirs = self._our_packages(), self._their_packages(earlier)
            ours.add_imports()
            theirs.add_imports()
            if not theirs.installs_itself:
                self._check_pins(ours, theirs)

    @property
    def borrowed(self) -> dict[str, str]:
        """The base commit, and the installed version of each changed pin. `--resume` and `merge` need them to match."""
        parts = {"baseline": self.checkout.commit}
        if self._pins and not (ours := self._our_packages()).installs_itself:
            used = (pin.package for pin in self._pins if pin.package in ours.versions)
            parts |= {f"the installed {each.name}": " ".join(sorted(ours.versions[each])) for each in used}
        return parts

    def run(self, runner: Runner, scoring_steps: tuple[Step, ...]) -> BaselineRecord:
        """Runs the base commit's detector on the current cases, and records what has changed since."""
        checkout, earlier, writer = self.checkout, self.checkout.spec, runner.writer
        record = self._run(earlier, runner, scoring_steps) if earlier else BaselineRecord(checkout.name, has_spec=False)
        record = with_newly_accepted(record, checkout, self.spec, writer.manifest)
        for caveat in checkout.caveats:
            writer.add_notice(Notice(caveat.code, f"In the baseline {checkout.name}, {caveat.text}"))
        return record

    def _run(self, earlier: Spec, runner: Runner, scoring_steps: tuple[Step, ...]) -> BaselineRecord:
        checkout = self.checkout
        checkout.note_services(self.spec)
        writer, folder = runner.writer, self.spec_path.parent
        # Both are taken now, since the base commit's setup may install over what the current detector used.
        outside, ours = OutsideFiles(checkout, runner, folder), self._our_packages() if self._pins else None
        if ours:
            ours.add_loaded(writer.sources)
        checkout.set_up()
        reading, stages = reading_for(self.spec, self.cases), [earlier.detector, earlier.validator]
        steps = [
            replace(checkout.step(role, stage, reading), left_out=_AnyId(), case_timeout=earlier.case_timeout)
            for role, stage in zip(_ROLES, stages, strict=True)
            if stage
        ]
        for step in steps:
            step.check_variants(runner.writer.cases, earlier.at(step.stage.line))
        if self._pins:
            # The check of pins sees what is installed now, which need not be what answered before --resume.
            for step in (*steps, *scoring_steps):
                writer.journal(journal_name(BASELINE_PASS, step.role)).clear()
        before = self._own_corpus(checkout, earlier)
        record, verdicts = BaselineRecord(checkout.name), writer.manifest.verdicts
        record = with_edits(record, checkout, before, self.spec, self.cases, self.spec_path, verdicts)
        with runner.supervisor.overriding(checkout.variables):
            run_baseline_pass(runner, [*steps, *scoring_steps], checkout.name)
        notices = list(outside.warnings(steps, hides_names=self.spec.redact or bool(self.cases.reserved)))
        has_same_versions = True
        if ours:
            theirs = self._their_packages(earlier)
            for step in steps:
                theirs.add_loaded(step.loaded, checkout.started)
            notices += self._check_pins(ours, theirs)
            has_same_versions = all(ours.versions.get(name, each) == each for name, each in theirs.versions.items())
        git = writer.manifest.git
        if git and git.commit == checkout.commit and not git.dirty:
            text = f"The baseline {checkout.name} is the very commit being judged, so it can show no drop."
            notices.append(Notice("same-detector", f"{text} Name an earlier one."))
        elif has_same_versions and is_same_detector(checkout, steps, runner, folder):
            text = f"The baseline {checkout.name} ran the very same detector, so the comparison cannot fail."
            notices.append(Notice("same-detector", text))
        for notice in notices:
            writer.add_notice(notice)
        parts: dict[str, str] = {}
        for step in steps:
            parts |= step.fingerprint | (without_names(step.loaded) if self.spec.redact else step.loaded)
        where = runner.writer.manifest.choices.where
        groups: list[CaseGroup] | Literal["unreadable"] = "unreadable"
        if before is not None:
            groups = groups_of(before.subset(before.where(where)))
        return replace(record, fingerprint=parts, corpus=groups)

    def _our_packages(self) -> "PackagesUsed":
        from evalgate.runs.baseline.packages_used import PackagesUsed

        return PackagesUsed(self.spec, self.spec_path.parent, self.checkout.supervisor)

    def _their_packages(self, earlier: Spec) -> "PackagesUsed":
        from evalgate.runs.baseline.packages_used import PackagesUsed

        checkout = self.checkout
        with checkout.supervisor.overriding(checkout.variables):
            return PackagesUsed(earlier, checkout.spec_path.parent, checkout.supervisor)

    def _check_pins(self, ours: "PackagesUsed", theirs: "PackagesUsed") -> list[Notice]:
        is_needed = any(map(needs_baseline, self.judged.metric_gates))
        return list(check_pins(self._pins, ours, theirs, self.checkout.name, is_needed=is_needed))

    def _own_corpus(self, checkout: Checkout, earlier: Spec) -> Cases | None:
        try:
            return corpus_of(checkout, earlier, reserved=self.cases.reserved)
        except EvalgateError as error:
            if any(gate.metric == "edited_cases" for gate in self.spec.metric_gates):
                raise error.within(f"edited_cases needs the corpus of {checkout.name}") from None
            if gate := next(filter(is_corpus_drop, self.judged.metric_gates), None):
                raise error.within(f"the gate '{gate.name}' needs the corpus of {checkout.name}") from None
            return None
