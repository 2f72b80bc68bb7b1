"""Carries a plan out: the passes, the command gates and the baseline.

Checks that what would finish a run is what began it.
"""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from evalgate.detectors.fingerprint import Fingerprint, Project, changed_sources, differences, without_names
from evalgate.metrics.applicable import task_for
from evalgate.model.answers import ANSWERS, Record
from evalgate.model.cases import EXPECTED
from evalgate.model.corpus_changes import align
from evalgate.model.notices import Notice
from evalgate.model.run_records import BaselineRecord, CommandResult, Git, Manifest, Results, RunFlags
from evalgate.model.settings import Spec
from evalgate.running.command_gates import run_command_gate
from evalgate.running.passes import Step
from evalgate.running.runner import Runner
from evalgate.runs.baseline.validator_ref import validator_turn
from evalgate.runs.git_state import TreeWatch, now
from evalgate.runs.ignored_files import say_ignored_files
from evalgate.runs.plan import Plan
from evalgate.runs.stale_install import check_installed_copies, stale_copy_caveats
from evalgate.runs.stop_on_red import RedWatch, Unwatched
from evalgate.scoring.tasks import CaseContext
from evalgate.store.saved_cases import corpus_sha256, freeze, thaw
from evalgate.store.writer import saved_sources
from evalgate.support.errors import EvalgateError, join_first
from evalgate.support.hashing import sha256
from evalgate.support.process import quoted_log
from evalgate.version import __version__


class Clock(NamedTuple):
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
) -> Results:
    spec, writer = plan.spec, runner.writer
    watch = TreeWatch(plan.spec_path, git, writer)
    commands: dict[str, CommandResult] = {}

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

    red = RedWatch(plan, writer, results) if stop_on_red else Unwatched()
    watch.check("before the first case")
    check_installed_copies(plan, runner)
    with watch.unwritten("while the cases ran"):
        _run_passes(plan, runner, red, fail_fast)
    check_installed_copies(plan, runner)
    is_first_shard = (plan.choices.shard or (1, 1))[0] == 1
    for caveat in stale_copy_caveats(plan) if is_first_shard else ():
        writer.add_notice(caveat)
    for gate in spec.command_gates if is_first_shard else ():
        red.before_next_step()
        commands[gate.name] = run_command_gate(gate, plan.spec_path.parent, runner.supervisor, redact=spec.redact)
        watch.check(f"during the gate '{gate.name}'")
    baseline = None
    # Last, since the baseline's setup may install its own code over today's.
    if plan.baseline:
        red.before_next_step()
        baseline = plan.baseline.run(runner, plan.scoring_steps)
        watch.check("while the baseline ran")
    say_ignored_files(plan, writer)
    return results(baseline)


def _saved_sources(plan: Plan, sources: Fingerprint) -> Fingerprint:
    if not plan.spec.redact:
        return sources
    named = plan.fingerprint
    opened = {name: part for name, part in sources.items() if name not in named}
    return {name: part for name, part in sources.items() if name in named} | without_names(opened)


def _run_passes(plan: Plan, runner: Runner, red: Unwatched, fail_fast: bool) -> None:
    if plan.passes and not runner.cache and not runner.cluster and not plan.choices.validator_ref:
        changes = [each.change for each in plan.passes if isinstance(each.change, Step)]
        runner.check_start([*plan.passes[0].steps, *changes])
    refuse_errors = _stop_at_errors(plan) if fail_fast else None

    def inspect(records: list[Record], is_final: bool) -> None:
        if refuse_errors:
            refuse_errors(records, is_final)
        red.see(records, is_final)

    runner.inspect = refuse_errors and (lambda records, _: refuse_errors(records, False))
    with validator_turn(plan, runner):
        runner.inspect = inspect if fail_fast or isinstance(red, RedWatch) else None
        for scored in plan.passes[:1]:
            for part in red.rounds(scored):
                runner.run_pass(part)
        for planned in plan.passes[1:]:
            red.before_next_step()
            runner.run_pass(planned)
    runner.inspect = None


def _stop_at_errors(plan: Plan) -> Callable[[list[Record], bool], None]:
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
                raise EvalgateError(f"--fail-fast: a reserved case failed: {error.partition(': ')[0]}")
            raise EvalgateError(
                f"--fail-fast: the case '{plan.cases.ids[record.case]}' failed: "
                f"{error}{quoted_log(record.stderr or '')}"
            )

    return refuse_errors


def resumed_choices(manifest: Manifest, given: RunFlags, folder: Path) -> RunFlags:
    for name, value in msgspec.structs.asdict(given).items():
        if value and value != getattr(manifest.choices, name):
            raise EvalgateError(
                f"{folder}: it began with another --{name.replace('_', '-')}. Leave the flag out; a run keeps its own."
            )
    return manifest.choices


def check_resumable(plan: Plan, manifest: Manifest, folder: Path) -> None:
    changed = differences(manifest.fingerprint | manifest.borrowed, plan.fingerprint | plan.borrowed)
    changed += changed_sources(saved_sources(folder), Project(str(plan.spec_path.parent), plan.own_files))
    if corpus_sha256(freeze(plan.cases, manifest, None)) != manifest.corpus_sha256:
        cases = align(plan.cases, thaw(folder, manifest)).problems()
        changed.append(f"the corpus {join_first(plan.spec.corpus.path)} ({cases or 'its order, tags or notes'})")
    if sha256(plan.spec.text.encode()) != manifest.spec_sha256:
        changed.append(plan.spec.source)
    if manifest.evalgate != __version__:
        changed.append(f"evalgate, which was {manifest.evalgate}")
    if changed:
        raise EvalgateError(
            f"{folder} cannot be resumed, as this changed since it began: {join_first(changed, 10)}. Undo that, or run anew."
        )


def joining_caveats(spec: Spec, git: Git | None) -> list[Notice]:
    """For answers given at different times. A clean commit vouches for the files that a command does not name."""
    members = [member for stage in (spec.detector, spec.validator) if stage for member in stage.members]
    if (git and git.commit and not git.dirty) or not any(each.argv and not each.sources for each in members):
        return []
    return [
        Notice(
            "made-in-parts",
            "The run was made in parts, outside a clean commit, and evalgate cannot tell whether the files that its "
            "command opens stayed the same. List them in 'sources'.",
        )
    ]
