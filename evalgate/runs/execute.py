"""Carries a plan out: the passes, the command gates and the baseline."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

import msgspec

from evalgate.detectors.fingerprint import Fingerprint, without_names
from evalgate.metrics.applicable import task_for
from evalgate.model.answers import ANSWERS, Record
from evalgate.model.case_failure import CaseFailure
from evalgate.model.cases import EXPECTED
from evalgate.model.notices import Notice
from evalgate.model.run_records import BaselineRecord, CommandResult, Git, Results
from evalgate.running.command_gates import run_command_gate
from evalgate.running.passes import Step
from evalgate.running.runner import Runner
from evalgate.runs.git_state import TreeWatch, now
from evalgate.runs.plan import Plan
from evalgate.runs.stale_install import check_installed_copies, stale_copy_caveats
from evalgate.scoring.tasks import CaseContext
from evalgate.store.files import SOURCES
from evalgate.support.errors import EvalgateError
from evalgate.support.process import quoted_log

if TYPE_CHECKING:
    from evalgate.runs.ignored_files import IgnoredFiles
    from evalgate.runs.stop_on_red import RedWatch


class Clock(msgspec.Struct, frozen=True):
    """When a run began, as a date and on the monotonic clock."""

    started: str
    origin: float

    @classmethod
    def start(cls) -> "Clock":
        return cls(now(), time.monotonic())

    def seconds(self) -> float:
        return round(time.monotonic() - self.origin, 3)


def execute(
    plan: Plan,
    runner: Runner,
    git: Git | None,
    clock: Clock,
    notices: Sequence[Notice] = (),
    *,
    fail_fast: bool = False,
    stop_on_red: bool = False,
    ignored: "IgnoredFiles | None" = None,
) -> Results:
    """Runs every step of a plan, and returns the results that judging needs besides the answers."""
    spec, writer = plan.spec, runner.writer
    watch = TreeWatch(plan.spec_path if plan.has_spec_file else None, git, writer)
    commands: dict[str, CommandResult] = {}
    if spec.redact:
        writer.as_saved = without_names
    if not writer.in_memory and (writer.folder / SOURCES).exists():
        from evalgate.runs.resume import restore_sources

        restore_sources(plan, writer)

    def results(baseline: BaselineRecord | None = None) -> Results:
        return Results(
            finished=now(),
            wall_s=clock.seconds(),
            stage_s=runner.stage_seconds,
            journals=runner.journals,
            sources=_saved_sources(plan, writer.sources),
            commands=commands,
            baseline=baseline,
            dirty=watch.has_changed,
            notices=[*notices, *writer.notes.notices],
            declared_rules=writer.notes.declared_rules,
        )

    red = None
    if stop_on_red:
        from evalgate.runs.stop_on_red import RedWatch

        red = RedWatch(plan, writer, results)
    watch.check("before the first case")
    check_installed_copies(plan, runner)
    with watch.unwritten("while the cases ran"):
        _run_passes(plan, runner, red, fail_fast)
    check_installed_copies(plan, runner)
    is_first_shard = not plan.choices.shard or plan.choices.shard[0] == 1
    if is_first_shard:
        for notice in stale_copy_caveats(plan):
            writer.add_notice(notice)
    for gate in spec.command_gates if is_first_shard else ():
        if red:
            red.before_next_step()
        commands[gate.name] = run_command_gate(gate, plan.spec_path.parent, runner.supervisor, redact=spec.redact)
        watch.check(f"during the gate '{gate.name}'")
    baseline = None
    # Last, since the baseline's setup may install its own code over today's.
    if plan.baseline:
        if red:
            red.before_next_step()
        baseline = plan.baseline.run(runner, plan.scoring_steps)
        watch.check("while the baseline ran")
    if ignored:
        from evalgate.runs.ignored_files import note_ignored_files

        note_ignored_files(plan, writer, ignored)
    if plan.baseline and (checkout := plan.baseline.checkout):
        checkout.discard()
    return results(baseline)


def _saved_sources(plan: Plan, sources: Fingerprint) -> Fingerprint:
    """Returns the sources as they are saved. Under `redact`, files that only the detector named lose their names."""
    if not plan.spec.redact:
        return sources
    named = plan.fingerprint
    opened = {name: part for name, part in sources.items() if name not in named}
    return {name: part for name, part in sources.items() if name in named} | without_names(opened)


def _run_passes(plan: Plan, runner: Runner, red: "RedWatch | None", fail_fast: bool) -> None:
    if plan.passes and not runner.cache and not runner.cluster and not plan.choices.validator_ref:
        changes = [each.change for each in plan.passes if isinstance(each.change, Step)]
        runner.check_start([*plan.passes[0].steps, *changes])
    refuse_errors = _stop_at_errors(plan) if fail_fast else None

    def inspect(records: list[Record], is_final: bool) -> None:
        if refuse_errors:
            refuse_errors(records, is_final)
        if red:
            red.see(records, is_final)

    with ExitStack() as stack:
        if plan.choices.validator_ref:
            from evalgate.runs.baseline.validator_ref import validator_turn

            # The detector runs alone first, so none of its answers is final.
            runner.inspect = refuse_errors and (lambda records, _: refuse_errors(records, False))
            stack.enter_context(validator_turn(plan, runner))
        runner.inspect = inspect if fail_fast or red else None
        for scored in plan.passes[:1]:
            for part in red.rounds(scored) if red else [scored]:
                runner.run_pass(part)
        for planned in plan.passes[1:]:
            if red:
                red.before_next_step()
            runner.run_pass(planned)
    runner.inspect = None


def _stop_at_errors(plan: Plan) -> Callable[[list[Record], bool], None]:
    """Returns the check of `--fail-fast`, which raises at the first record with an error."""
    task = task_for(plan.spec, plan.cases).without_ranks()

    def error_of(record: Record, is_final: bool) -> str | None:
        answer = ANSWERS.decode(record.answer)
        if not is_final:
            return answer.error
        expected = EXPECTED.decode(plan.cases.expected[record.case])
        return task.score_case(expected, answer, CaseContext(None, task.scope_of(record.case))).error

    def refuse_errors(records: list[Record], is_final: bool) -> None:
        for record in records:
            if (error := error_of(record, is_final)) is None:
                continue
            if plan.choices.reserved:
                cause, detail, output = "a reserved case failed:", CaseFailure.decode(error).cause, ""
            else:
                cause, detail = f"the case '{plan.cases.ids[record.case]}' failed:", error
                output = quoted_log(record.stderr or "")
            raise EvalgateError(cause, code="fail-fast", place="--fail-fast", detail=detail, output=output)

    return refuse_errors
