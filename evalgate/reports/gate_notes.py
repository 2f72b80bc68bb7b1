"""What a report says right under its gates: whether they can fail, and what they leave out."""

import json
import re
from collections.abc import Sequence
from decimal import Decimal

from evalgate.metrics.metric import Subject
from evalgate.metrics.registry import metric_named
from evalgate.model.reported.report import Composition, DummyResult, Report, ThresholdRow
from evalgate.scoring.dummy_scores import DESCRIPTIONS
from evalgate.support.errors import join_first, plural

_NAMED_GATES = 8
_PLAIN_KEY = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)\Z)[a-z]\w*", re.ASCII | re.IGNORECASE)
"""A name that YAML reads as text without quotes."""


def has_labelled_cases(composition: Composition) -> bool:
    """Says whether any case has a label, without which no answer is right or wrong."""
    return composition.cases > composition.unlabelled


def dummy_notes(dummies: list[DummyResult], untried: Sequence[str] = ()) -> list[str]:
    """Says which dummy detectors would pass the gates, or that none would.

    `untried` names the gates against a baseline, which might stop a dummy that passes the others.
    """
    if untried and (unstopped := [each.name for each in dummies if each.passes]):
        return [
            f"The gates against the baseline ({join_first(list(untried), _NAMED_GATES)}) were not tried on dummy "
            f"detectors. No other gate stops one that {' or that '.join(DESCRIPTIONS[name] for name in unstopped)}."
        ]
    notes = [
        f"Weak gates: a dummy detector that {DESCRIPTIONS[each.name]} ({each.name}) would pass. {each.advice}."
        for each in dummies
        if each.passes
    ]
    if notes or not dummies:
        return notes
    return [f"A dummy detector, such as one that {DESCRIPTIONS[dummies[0].name]}, would fail these gates."]


def ignored_notes(composition: Composition) -> list[str]:
    """Says which expected findings `scoring` leaves out, if any."""
    if not composition.ignored:
        return []
    labels = join_first([f"{label} ({count:,})" for label, count in composition.ignored.items()], 8)
    findings = plural(sum(composition.ignored.values()), "expected finding")
    return [f"The spec's 'scoring' leaves {findings} out of every figure: {labels}."]


def advice_notes(report: Report) -> list[str]:
    """Says which thresholds would pass, or that none would, if a gate that depends on the threshold failed."""
    advice = report.threshold_advice
    is_met_now = any(row.is_current and not row.failed_gates for row in report.thresholds)
    failed = {gate.name for gate in report.gates if gate.status == "fail"}
    if is_met_now or not advice or not any(failed.intersection(row.failed_gates or ()) for row in report.thresholds):
        return []
    if advice.lowest_passing is None:
        return [f"No threshold {'' if advice.exact else 'that was tried '}passes all the gates."]
    texts = {name: threshold_text(row) for row in report.thresholds for name in row.advised_as}
    lowest, highest = texts["lowest_passing"], texts["highest_passing"]
    outcome = "would pass the gates that could be tried" if advice.left_out else "would pass"
    if lowest == highest:
        sentences = [f"A threshold of {lowest} {outcome}."]
    else:
        sentences = [f"Another threshold {outcome}: the lowest is {lowest}, and the highest {highest}."]
    passes = "pass those gates" if advice.left_out else "pass"
    if advice.safe is None:
        sentences.append("These cases do not show that it would pass on new ones.")
    else:
        sentences.append(f"{texts['safe']} should also {passes} on new cases, with 95% confidence.")
    if advice.left_out:
        sentences.append(f"This leaves out {join_first(advice.left_out, _NAMED_GATES)}.")
    if advice.still_failing:
        sentences.append(f"The run may still fail on {join_first(advice.still_failing, _NAMED_GATES)}.")
    return [" ".join(sentences)]


def threshold_text(row: ThresholdRow) -> str:
    """Returns a threshold in the fewest digits that keep the same findings."""
    return f"{row.threshold:.15g}" if row.is_current else row.text or repr(row.threshold)


def as_decimal(threshold: float) -> str:
    """Returns a threshold exactly and without an exponent, which some readers of YAML take for text."""
    return f"{Decimal(repr(float(threshold))):f}"


def operating_point_notes(report: Report) -> list[str]:
    """Gives the thresholds that each gate with `at` found, as the line to paste into the spec."""
    notes = []
    for gate in report.gates:
        if gate.thresholds:
            pairs = (f"{_as_key(label)}: {as_decimal(each)}" for label, each in gate.thresholds.items())
            setting = "{" + ", ".join(pairs) + "}"
        elif gate.threshold is not None:
            setting = as_decimal(gate.threshold)
        else:
            continue
        notes.append(f"For the value of the gate '{gate.name}', give the detector this line: threshold: {setting}")
    return notes


def _as_key(label: str) -> str:
    return label if _PLAIN_KEY.fullmatch(label) else json.dumps(label, ensure_ascii=False)


def _against_baseline(report: Report) -> list[str]:
    """Returns the gates that judge answers only by comparing them with the baseline's."""
    return [
        gate.name
        for gate in report.gates
        if gate.metric and not gate.is_derived and (metric := metric_named(gate.metric))
        if metric.subject is Subject.REGRESSIONS
        or (metric.judges_answers and (metric.needs_baseline or (gate.min is None and gate.max is None)))
    ]


def gate_notes(report: Report) -> list[str]:
    """Returns every remark that stands right under the gates."""
    # A red run has shown that its gates can fail.
    is_telling = report.passed or any(each.passes for each in report.trivial)
    is_telling = is_telling and has_labelled_cases(report.composition)
    return [
        *(dummy_notes(report.trivial, _against_baseline(report)) if is_telling else []),
        *advice_notes(report),
        *operating_point_notes(report),
        *ignored_notes(report.composition),
    ]
