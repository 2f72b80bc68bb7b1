"""Runs the pass that holds the baseline's answers."""

from evalgate.model.run_records import BASELINE_PASS
from evalgate.running.passes import Pass, Replay, Step
from evalgate.running.runner import Runner
from evalgate.support.errors import EvalgateError


def run_baseline_pass(runner: Runner, steps: list[Step | Replay], name: str) -> None:
    """Saves the baseline's answers. Its errors are left to judging, since one shard's share of them says nothing."""
    try:
        runner.run_pass(Pass(BASELINE_PASS, tuple(steps), runner.writer.cases.inputs))
    except EvalgateError as error:
        raise error.within(f"in the baseline {name}") from None
