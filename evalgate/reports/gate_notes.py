"""What a report says right under its gates: whether they can fail, and what they leave out."""

from evalgate.model.report import Composition, DummyResult, Report
from evalgate.scoring.dummy_scores import DESCRIPTIONS
from evalgate.support.errors import join_first, plural


def dummy_notes(trivial: list[DummyResult]) -> list[str]:
    """Says which dummy detectors would pass the gates, or that none would."""
    notes = [
        f"Weak gates: a detector that {DESCRIPTIONS[each.name]} ({each.name}) would pass. {each.advice}."
        for each in trivial
        if each.passes
    ]
    if notes or not trivial:
        return notes
    which = "both" if len(trivial) == 2 else f"all {len(trivial)}"
    return [f"These gates can fail: they stop {which} trivial detectors."]


def ignored_notes(composition: Composition) -> list[str]:
    """Says which expected findings `scoring` leaves out, if any."""
    if not composition.ignored:
        return []
    labels = join_first([f"{label} ({count:,})" for label, count in composition.ignored.items()], 8)
    findings = plural(sum(composition.ignored.values()), "expected finding")
    return [f"Not scored: {findings} that 'scoring' leaves out: {labels}."]


def advice_notes(report: Report) -> list[str]:
    """Says which thresholds would pass, if the one in use is what fails."""
    advice = report.threshold_advice
    is_met_now = any(row.is_current and not row.failed_gates for row in report.thresholds)
    if report.passed or is_met_now or not advice or advice.lowest_passing is None:
        return []
    failed = {gate.name for gate in report.gates if gate.status == "fail"}
    if not any(failed.intersection(row.failed_gates or ()) for row in report.thresholds):
        return []
    lowest, highest = advice.lowest_passing, advice.highest_passing
    note = f"Another threshold would pass: the lowest is {lowest!r}, and the highest {highest!r}."
    if advice.safe is None:
        return [f"{note} None is shown to hold with 95% confidence."]
    return [f"{note} {advice.safe!r} holds with 95% confidence."]


def gate_notes(report: Report) -> list[str]:
    """Returns every remark that stands right under the gates."""
    # A red run has shown that its gates can fail.
    is_telling = report.passed or any(each.passes for each in report.trivial)
    return [
        *(dummy_notes(report.trivial) if is_telling else []),
        *advice_notes(report),
        *ignored_notes(report.composition),
    ]
