"""Runs the pass that holds the baseline's answers."""

from evalgate.judging.compare import score_without_errors
from evalgate.metrics.applicable import task_for
from evalgate.model.cases import Cases
from evalgate.model.run_records import BASELINE_PASS
from evalgate.model.settings import Spec
from evalgate.running.passes import Pass, Replay, Step
from evalgate.running.runner import Runner
from evalgate.support.errors import EvalgateError
from evalgate.support.lines import Lines


def check_no_errors(records: Lines, spec: Spec, cases: Cases, name: str) -> None:
    score_without_errors(cases, records, task_for(spec, cases).without_ranks(), f"the baseline {name}")


def run_baseline_pass(runner: Runner, steps: list[Step | Replay], spec: Spec, name: str) -> None:
    try:
        runner.run_pass(Pass(BASELINE_PASS, tuple(steps), runner.writer.cases.inputs))
    except EvalgateError as error:
        raise error.within(f"in the baseline {name}") from None
    check_no_errors(runner.writer.journal(runner.journals[BASELINE_PASS][-1]).lines, spec, runner.writer.cases, name)
