"""Prints a verdict, and what to do next."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from evalgate.cli import github_actions
from evalgate.cli.output import say, show, wants_colour
from evalgate.judging.judge import JudgedRun
from evalgate.model.reported.report import Report
from evalgate.reports.formats import render
from evalgate.reports.next_step import Location, next_steps, verdict_sentence
from evalgate.reports.notices import notice_line
from evalgate.runs.result import Run
from evalgate.store.newest_run import REPORTS, newest_run
from evalgate.support.errors import EvalgateError, plural

if TYPE_CHECKING:
    from evalgate.commands.accept import Acceptance


def _show_report(judging: JudgedRun, location: Location, format: str | None, verbose: bool) -> Report:
    """Prints a report. With no format, a terminal gets the summary, and a pipe or --verbose the full text."""
    format = format or ("summary" if sys.stdout.isatty() and not verbose else "text")
    report = judging.report_for(format, verbose=verbose and format != "summary")
    show(render(report, format, verbose=verbose, colour=wants_colour(), location=location))
    if format == "csv":
        # A table of cases has no place for them.
        for notice in report.notices:
            say(notice_line(notice))
    if format not in ("summary", "text"):
        say(f"{verdict_sentence(report)} Saved in {location.folder}")
        for label, command in next_steps(report, location):
            say(f"{label}: {command}")
    return report


def _location(folder: Path, *, is_stopped: bool = False) -> Location:
    is_newest = False
    if REPORTS.resolve() in folder.resolve().parents:
        # A command that names its run is always right, so a folder that cannot be searched changes no verdict.
        with suppress(EvalgateError, OSError):
            is_newest = newest_run().resolve() == folder.resolve()
    return Location(str(folder), is_newest, is_stopped)


def show_verdict(judging: JudgedRun, folder: Path, format: str | None, verbose: bool, spec: Path | None) -> int:
    """Prints a judged run's report, and returns the exit code. `spec` is the one that --spec named."""
    location = _location(folder)._replace(spec=str(spec) if spec else None)
    return 0 if _show_report(judging, location, format, verbose).passed else 1


def show_run(run: Run, format: str | None, verbose: bool) -> int:
    """Prints the report of a run that has just ended and where it is saved, and returns the exit code."""
    if not run.judging:
        say(f"The shard is saved in {run.folder}. It has no verdict yet: join all shards with 'evalgate merge'.")
        return 0
    _show_report(run.judging, _location(run.folder, is_stopped=run.is_stopped), format, verbose)
    if github_actions.is_active():
        github_actions.publish(run.report, Location(str(run.folder), is_stopped=run.is_stopped))
    return 0 if run.passed else 1


def show_acceptance(done: "Acceptance") -> None:
    """Says what `accept` changed."""
    if done.added or done.removed:
        removed = f", and removed {done.removed:,} that no longer occurred" if done.removed else ""
        say(
            f"Accepted {plural(done.added, 'failure')}{removed}. "
            f"{done.file} now lists {plural(done.total, 'known failure')}.\nNext: commit that file, and run again."
        )
    if done.updated:
        say(f"Brought {plural(done.updated, 'known failure')} in {done.file} up to date.")
    elif not (done.added or done.removed):
        say(f"There is nothing to accept or remove, so {done.file} was not written.")
    if done.added and not done.has_gate:
        say("Accepting changes only the gate 'new_failures: {max: 0}', which this spec lacks. Other gates still fail.")
    if done.errors:
        say(f"The detector gave no answer for {plural(done.errors, 'case')}. An error cannot be accepted.")
