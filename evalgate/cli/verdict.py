"""Prints a verdict, and what to do next."""

import shlex
from pathlib import Path

from evalgate.cli import github
from evalgate.cli.output import say, show, wants_colour
from evalgate.judging.judge import JudgedRun
from evalgate.model.report import Report
from evalgate.reports.formats import render
from evalgate.workflows.finish import Run


def show_verdict(judging: JudgedRun, folder: Path, format: str, verbose: bool) -> int:
    report = judging.report_for(format, verbose=verbose)
    show(render(report, format, verbose=verbose, colour=wants_colour()))
    if not report.passed and not report.provenance.reserved:
        _suggest_next(report, folder)
    return 0 if report.passed else 1


def show_run(run: Run, format: str, verbose: bool) -> int:
    if not run.judging:
        say(f"The shard is saved in {run.folder}. It has no verdict yet: join all shards with 'evalgate merge'.")
        return 0
    code = show_verdict(run.judging, run.saved.folder, format, verbose)
    say(f"Saved in {run.folder}")
    if github.is_active():
        github.publish(run.report)
    return code


def _suggest_next(report: Report, folder: Path) -> None:
    failed = [gate for gate in report.gates if gate.status == "fail"]
    cases = [case for gate in failed for case in gate.cases] + [row.id for row in report.cases if row.is_failure]
    if cases and any(gate.metric or gate.cases for gate in failed):
        separator = ["--"] if cases[0].startswith("-") else []
        say(f"To see why: {shlex.join(['evalgate', 'explain', str(folder), *separator, cases[0]])}")
    else:
        command = ["evalgate", "run", report.provenance.spec, "--only", failed[0].name]
        say(f"To run that gate alone: {shlex.join(command)}")
