"""Prints a verdict, and what to do next.

What `check` and `verify` print.
"""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from evalgate.cli import github_actions
from evalgate.cli.output import say, show, wants_colour
from evalgate.commands.check import Checked
from evalgate.commands.verify import Verified
from evalgate.judging.judge import JudgedRun
from evalgate.metrics.metric import Subject
from evalgate.metrics.registry import metric_named
from evalgate.model.report import Report
from evalgate.reports.document import Block, Bullets, Paragraph, Section, grid
from evalgate.reports.formats import render, render_plain
from evalgate.reports.gate_notes import ignored_notes, trivial_notes
from evalgate.reports.tables import composition_blocks
from evalgate.runs.result import Run
from evalgate.support.errors import join_first, plural

if TYPE_CHECKING:
    from evalgate.commands.accept import Acceptance


def _show_report(judging: JudgedRun, format: str, verbose: bool) -> Report:
    report = judging.report_for(format, verbose=verbose)
    show(render(report, format, verbose=verbose, colour=wants_colour()))
    return report


def show_verdict(judging: JudgedRun, folder: Path, format: str, verbose: bool) -> int:
    report = _show_report(judging, format, verbose)
    if not report.passed and not report.provenance.reserved:
        _suggest_next(report, folder)
    return 0 if report.passed else 1


def show_run(run: Run, format: str, verbose: bool) -> int:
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


def check_view(checked: Checked, training_sets: tuple[Path, ...]) -> str:
    spec = checked.spec
    gates = f"{plural(len(spec.gates), 'gate')}: {join_first([gate.name for gate in spec.gates], 20)}."
    stages = ". ".join(
        f"{role}: {stage.kind}" + (f", in {plural(len(stage.variants), 'variant')} by {stage.by}" if stage.by else "")
        for role, stage in (("Detector", spec.detector), ("Validator", spec.validator))
        if stage
    )
    corpus = composition_blocks(checked.composition, checked.task)
    if checked.reserved:
        corpus.append(Paragraph(f"Besides, {plural(checked.reserved, 'reserved case')}, which only --reserved runs."))
    sections = [
        Section(
            f"{spec.source} is valid",
            list(
                map(
                    Paragraph,
                    [f"{stages}. {gates}", *trivial_notes(checked.trivial), *ignored_notes(checked.composition)],
                )
            ),
        ),
        Section("Corpus", corpus),
    ]
    if checked.warnings:
        sections.append(Section("Warnings", [Bullets([each.text for each in checked.warnings])]))
    if training_sets:
        rows = [
            (each.id, each.place, "exactly" if each.exact else "but for case and spacing")
            for each in checked.seen
            if each.id
        ]
        hidden = len(checked.seen) - len(rows)
        summary = (
            f"{plural(len(checked.seen), 'case')} found."
            + f" Of those, {hidden:,} are reserved, and not named." * bool(hidden)
        )
        blocks = [Paragraph(summary), *grid(("case", "also at", "the same"), "lll", rows)]
        sections.append(Section(f"Cases that also occur in {join_first(list(map(str, training_sets)))}", blocks))
    return render_plain(sections)


def verified_view(folder: Path, verified: Verified) -> str:
    report = verified.report
    facts = [
        f"All {verified.file_count} files match their hashes.",
        f"The saved answers give {'today' if verified.corrected else 'the saved verdict'}: {report.headline}.",
        *(f"Corrected since this run was saved: {each}" for each in verified.corrected),
        *report.caveats,
        *(
            f"{each.decision.capitalize()} by {each.by} on {each.time[:10]}: {each.reason}"
            for each in verified.decisions
        ),
    ]
    limit = "Hashes show alteration. Only a signature over statement.json shows who made the run."
    blocks: list[Block] = [Bullets(facts), Paragraph(limit)]
    return render_plain([Section(f"{folder} is intact", blocks)])


def damage_view(folder: Path, damage: list[str]) -> str:
    return render_plain([Section(f"{folder} is NOT intact", [Bullets(damage)])])
