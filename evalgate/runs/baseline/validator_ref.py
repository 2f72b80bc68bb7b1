"""Lets the working tree's detector and the validator of `--validator-ref` take turns, each with its own `setup`."""

from collections.abc import Iterator
from contextlib import contextmanager

from evalgate.model.notices import Notice
from evalgate.running.command_gates import run_setup
from evalgate.running.passes import Step
from evalgate.running.runner import Runner
from evalgate.runs.baseline.checkout import Checkout, Guard
from evalgate.runs.plan import Plan
from evalgate.support.errors import EvalgateError


@contextmanager
def validator_turn(plan: Plan, runner: Runner) -> Iterator[None]:
    """Gets the working tree's detector done, so that the passes within have only the validator left to run."""
    guards = [step.guard for planned in plan.passes for step in planned.steps if isinstance(step, Step)]
    checkout = next((guard.checkout for guard in guards if isinstance(guard, Guard)), None)
    if checkout is None:
        yield
        return
    # That commit's setup has run last, and may have installed its code or data over the working tree's.
    both_set_up = bool(plan.spec.setup and checkout.spec and checkout.spec.setup)
    takes_turns, variables = checkout.has_displaced_processes or both_set_up, checkout.variables
    checkout.note_services(plan.spec)
    if plan.spec.redact and not plan.choices.candidates_from:
        # A redacted run keeps no findings to hand over, so both stages run in one go.
        if checkout.has_displaced_processes:
            raise EvalgateError(
                "'setup' leaves a process running, and under 'redact' "
                "the working tree's cannot take turns with that of the other commit.",
                code="cannot-replay",
                place="--validator-ref",
                fix="Run without 'redact'.",
            )
        variables = {}
        checkout.caveats.append(
            Notice("baseline-not-isolated", "variables such as GITHUB_WORKSPACE still named the working tree.")
        )
        if both_set_up:
            checkout.caveats.append(
                Notice(
                    "baseline-not-isolated",
                    "'setup' ran after the working tree's, so the detector may have used what it installed.",
                )
            )
    elif not plan.choices.candidates_from:
        _run_detector(plan, runner, checkout, takes_turns)
    for caveat in checkout.caveats:
        runner.writer.add_notice(Notice(caveat.code, f"For the validator of {checkout.name}, {caveat.text}"))
    detector_seconds = dict(runner.stage_seconds)
    with runner.supervisor.overriding(variables):
        yield
    runner.stage_seconds |= detector_seconds
    if takes_turns and plan.spec.command_gates:
        _set_up_today(plan, runner)


def _run_detector(plan: Plan, runner: Runner, checkout: Checkout, takes_turns: bool) -> None:
    if takes_turns:
        _set_up_today(plan, runner)
    for planned in plan.passes:
        runner.run_pass(planned._replace(steps=planned.steps[:1]))
    if takes_turns:
        checkout.set_up()


def _set_up_today(plan: Plan, runner: Runner) -> None:
    runner.supervisor.end_all()
    run_setup(plan.spec, plan.spec_path.parent, runner.supervisor)
