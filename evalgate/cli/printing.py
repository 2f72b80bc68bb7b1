"""Prints a verdict, and what to do next."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from evalgate.cli import github_actions
from evalgate.cli.output import say, show, wants_colour
from evalgate.judging.judge import JudgedRun
from evalgate.metrics.metric import Subject
from evalgate.metrics.registry import metric_named
from evalgate.model.report import Report
from evalgate.reports.formats import render
from evalgate.reports.notices import notice_line
from evalgate.runs.result import Run
from evalgate.support.errors import plural

if TYPE_CHECKING:
    from evalgate.commands.accept import Acceptance


def _show_report(judging: JudgedRun, format: str, verbose: bool) -> Report:
    report = judging.report_for(format, verbose=verbose)
    show(render(report, format, verbose=verbose, colour=wants_colour()))
    if format == "csv":
        # A table of cases has no place for them.
        for notice in report.notices:
            say(notice_line(notice))
    return report


def show_verdict(judging: JudgedRun, folder: Path, format: str, verbose: bool) -> int:
    """Prints a judged run's report, and returns the exit code."""
    report = _show_report(judging, format, verbose)
    if not report.passed and not report.provenance.reserved:
        _suggest_next(report, folder)
    return 0 if report.passed else 1


def show_run(run: Run, format: str, verbose: bool) -> int:
    """Prints the report of a run that has just ended and where it is saved, and returns the exit code."""
    if not run.judging:
        say(f"The shard is saved in {run.folder}. It has no verdict yet: join all shards with 'evalgate merge'.")
        return 0
    if run.is_stopped:
        _show_report(run.judging, format, verbose)
        say(f"Stopped on red. To finish the run: {shlex.join(['evalgate', 'run', '--resume', str(run.folder)])}")
    else:
        show_verdict(run.judging, run.saved.folder, format, verbose)
        say(f"Saved in {run.folder}")
    if github_actions.is_active():
        github_actions.publish(run.report)
    return 0 if run.passed else 1


def show_acceptance(done: "Acceptance") -> None:
    """Says what `accept` changed."""
    if done.added or done.removed:
        say(
            f"{done.file}: {done.added:,} accepted, {done.removed:,} removed as fixed, {done.total:,} in all. "
            "Commit it, and run again."
        )
    else:
        say(f"There is nothing to accept or remove, so {done.file} was not written.")
    if done.errors:
        say(f"Not accepted: {plural(done.errors, 'error')}. An error is always a new failure.")


def _suggest_next(report: Report, folder: Path) -> None:
    """Prints the commands that help with a failed run."""
    failed = [gate for gate in report.gates if gate.status == "fail"]
    cases = [case for gate in failed for case in gate.cases] + [row.id for row in report.cases if row.is_failure]
    subjects = {metric_named(gate.metric).subject for gate in failed if gate.metric}
    if cases and (subjects - {Subject.CORPUS, Subject.SPEC} or any(gate.cases for gate in failed)):
        separator = ["--"] if cases[0].startswith("-") else []
        say(f"To see why: {shlex.join(['evalgate', 'explain', str(folder), *separator, cases[0]])}")
    else:
        command = ["evalgate", "run", report.provenance.spec, "--only", failed[0].name]
        say(f"To run that gate alone: {shlex.join(command)}")
    new = [row for row in report.cases if row.is_failure and row.outcome != "error" and not row.known_failure]
    if new and not report.provenance.replay and any(gate.metric == "new_failures" for gate in failed):
        command = ["evalgate", "accept", str(folder), "--reason", "WHY"]
        say(f"To accept the new failures, or only those of the cases that you name: {shlex.join(command)}")
