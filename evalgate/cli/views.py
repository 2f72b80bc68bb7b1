"""What `check` and `verify` print."""

from pathlib import Path

from evalgate.reports.document import Block, Bullets, Paragraph, Section, grid
from evalgate.reports.formats import render_plain
from evalgate.reports.gate_notes import ignored_notes, trivial_notes
from evalgate.reports.tables import composition_blocks
from evalgate.support.errors import plural, some
from evalgate.workflows.check import Checked
from evalgate.workflows.signoff import Verified


def check_view(checked: Checked, training_sets: tuple[Path, ...]) -> str:
    spec = checked.spec
    gates = f"{plural(len(spec.gates), 'gate')}: {some([gate.name for gate in spec.gates], 20)}."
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
        sections.append(Section("Warnings", [Bullets(checked.warnings)]))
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
        sections.append(Section(f"Cases that also occur in {some(list(map(str, training_sets)))}", blocks))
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
