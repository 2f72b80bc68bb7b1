"""Runs `setup` and the commands of command gates."""

import time
from pathlib import Path

from evalgate.detectors.programs.launch import filled
from evalgate.model.run_records import CommandResult, CommandRun
from evalgate.model.settings import CommandGate, Spec
from evalgate.running.progress import announce
from evalgate.support.errors import EvalgateError
from evalgate.support.hashing import redacted_hash
from evalgate.support.process import as_log, quoted_log
from evalgate.support.supervisor import Supervisor

_SETUP_SECONDS = 3600


def run_setup(spec: Spec, folder: Path, supervisor: Supervisor, title: str = "setup") -> None:
    """Runs each command of `setup`, and stops with an error at the first that fails. `title` is for the progress."""
    for argv in spec.setup:
        announce(f"{title}: {' '.join(argv)}")
        # What setup starts, such as a model server, lives until the run ends.
        done = supervisor.run(argv, folder, timeout=_SETUP_SECONDS, keep_children=True)
        if done.code or done.problem:
            raise EvalgateError(
                f"setup '{' '.join(argv)}' {done.ending()}.",
                code="setup-failed",
                place=str(spec.source),
                output=quoted_log(as_log(done.stdout)),
            )


def run_command_gate(gate: CommandGate, folder: Path, supervisor: Supervisor, *, redact: bool) -> CommandResult:
    """Runs a gate's command as often as it asks, and returns what happened each time."""
    runs = []
    for number in range(1, gate.runs + 1):
        announce(f"gate {gate.name}" + (f": run {number} of {gate.runs}" if gate.runs > 1 else ""))
        runs.append(_run_once(gate, folder, supervisor, redact))
    return CommandResult(gate.argv, runs)


def _run_once(gate: CommandGate, folder: Path, supervisor: Supervisor, redact: bool) -> CommandRun:
    from evalgate.detectors.programs.crash_signs import crash_at_end, hides_exit_codes
    from evalgate.running.junit import UnreadableJUnit, read_junit

    report, started = supervisor.new_folder() / "junit.xml", time.monotonic()
    done = supervisor.run(filled(gate.argv, {"junit": report}), folder, timeout=gate.timeout)
    problem = done.ending() if done.code or done.problem else None
    if not problem and (crash := crash_at_end(done.stdout)) and hides_exit_codes(gate.argv, folder):
        problem = f"the shell exited with code 0, but {crash}"
    tests = None
    try:
        tests = read_junit(report) if gate.writes_junit else None
    except UnreadableJUnit as error:
        problem = problem or str(error)
    output = redacted_hash(done.stdout) if redact and done.stdout else as_log(done.stdout)
    return CommandRun(problem, round(time.monotonic() - started, 3), output, tests)
