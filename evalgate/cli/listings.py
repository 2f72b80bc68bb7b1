"""Words what `check` and `verify` print."""

from pathlib import Path
from typing import TYPE_CHECKING

from evalgate.reports.document import Block, Bullets, Paragraph, Section, grid
from evalgate.reports.formats import render_plain
from evalgate.reports.gate_notes import dummy_notes, ignored_notes
from evalgate.reports.notices import caveats_of, notice_sections
from evalgate.reports.tables import composition_blocks
from evalgate.support.errors import join_first, plural

if TYPE_CHECKING:
    from evalgate.commands.check import Checked, TrainingOverlap
    from evalgate.commands.verify import Verified


def check_view(checked: "Checked", training_sets: tuple[Path, ...]) -> str:
    """Describes a valid spec, its corpus, its warnings and notes, and the cases that a training set holds too."""
    spec = checked.spec
    gates = f"The spec has {plural(len(spec.gates), 'gate')}: {join_first([gate.name for gate in spec.gates], 20)}."
    stages = ". ".join(
        f"{role}: {stage.kind}" + (f", in {plural(len(stage.variants), 'variant')} by {stage.by}" if stage.by else "")
        for role, stage in (("Detector", spec.detector), ("Validator", spec.validator))
        if stage
    )
    corpus = composition_blocks(checked.composition, checked.task)
    if checked.reserved:
        corpus.append(
            Paragraph(f"It also has {plural(checked.reserved, 'reserved case')}, which only --reserved runs.")
        )
    summary = [
        f"{stages}. {gates}",
        *dummy_notes(checked.trivial, [gate.name for gate in spec.metric_gates if gate.compares_with_baseline]),
        *ignored_notes(checked.composition),
    ]
    sections = [
        Section(f"{spec.source} is valid", list(map(Paragraph, summary))),
        Section("Corpus", corpus),
        *notice_sections(checked.warnings),
    ]
    if training_sets:
        title = f"Cases that also occur in {join_first(list(map(str, training_sets)))}"
        sections.append(Section(title, _overlap_blocks(checked.seen)))
    return render_plain(sections)


def _overlap_blocks(overlaps: list["TrainingOverlap"]) -> list[Block]:
    rows = [
        (each.id, each.place, "exactly" if each.exact else "apart from letter case and spacing")
        for each in overlaps
        if each.id
    ]
    summary = f"{plural(len(overlaps), 'case')} found."
    if hidden := len(overlaps) - len(rows):
        summary += f" Of those, {hidden:,} are reserved, and not named."
    return [Paragraph(summary), *grid(("case", "also at", "the same"), "lll", rows)]


def verified_view(folder: Path, verified: "Verified") -> str:
    """Describes an intact run, with its verdict and its sign-offs."""
    report = verified.report
    judged = "This release judges the saved answers" if verified.corrected else "The answers give the saved verdict"
    facts = [
        f"All {verified.file_count} files match their hashes.",
        f"{judged}: {report.headline}.",
        *(f"Corrected since this run was saved: {each}" for each in verified.corrected),
        *caveats_of(report),
        *(
            f"{each.decision.capitalize()} by {each.by} on {each.time[:10]}: {each.reason}"
            for each in verified.decisions
        ),
    ]
    limit = "Hashes show that no file was changed. To show who made the run, sign statement.json."
    blocks: list[Block] = [Bullets(facts), Paragraph(limit)]
    return render_plain([Section(f"{folder} is intact", blocks)])


def damage_view(folder: Path, damage: list[str]) -> str:
    """Lists what is wrong with a run that was altered."""
    fix = "Do not rely on its verdict. Restore the folder from a copy, or run again."
    return render_plain([Section(f"{folder} is NOT intact", [Bullets(damage), Paragraph(fix)])])
