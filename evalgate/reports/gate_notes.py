"""What a report says right under its gates: whether they can fail, and what they leave out."""

from evalgate.model.report import Composition, Report, Trivial
from evalgate.scoring.trivial import DESCRIPTIONS
from evalgate.support.errors import plural, some


def trivial_notes(trivial: list[Trivial]) -> list[str]:
    notes = [
        f"Weak gates: a detector that {DESCRIPTIONS[each.name]} ({each.name}) would pass. {each.advice}."
        for each in trivial
        if each.passes
    ]
    return notes or ([f"These gates can fail: they stop all {len(trivial)} trivial detectors."] if trivial else [])


def ignored_notes(composition: Composition) -> list[str]:
    if not composition.ignored:
        return []
    labels = some([f"{label} ({count:,})" for label, count in composition.ignored.items()], 8)
    findings = plural(sum(composition.ignored.values()), "expected finding")
    return [f"Not scored: {findings} that 'scoring' leaves out: {labels}."]


def gate_notes(report: Report) -> list[str]:
    return [*trivial_notes(report.trivial), *ignored_notes(report.composition)]
