"""The tables of counts, metrics, slices and thresholds."""

import math

from evalgate.metrics.registry import metric_named
from evalgate.model.reported.figures import interval
from evalgate.model.reported.report import (
    CaseCounts,
    Composition,
    Count,
    Counts,
    FindingCounts,
    Metrics,
    Rate,
    Report,
    Stratum,
    ThresholdRow,
)
from evalgate.model.settings import TaskName
from evalgate.model.tasks import traits_of
from evalgate.reports.document import Block, Paragraph, grid
from evalgate.reports.gate_notes import has_labelled_cases, threshold_text
from evalgate.scoring.task_kinds import TASKS
from evalgate.support.errors import join_first, plural

SHOWN_ROWS = 40
_SMALL_SAMPLE = "A figure with * rests on fewer than 30 cases or findings."


def composition_blocks(composition: Composition, task: TaskName, most: int | None = SHOWN_ROWS) -> list[Block]:
    """Describes the corpus: its size, its labels and the size of each slice."""
    rows = [
        (f"{tag}={value}", *counts)
        for tag, values in composition.tags.items()
        for value, counts in values.items()
        if is_shown(f"{tag}=", composition)
    ]
    if composition.cases and not has_labelled_cases(composition):
        sizes = grid(("slice", "cases"), "lr", [row[:2] for row in rows], most)
        return [Paragraph(f"{_size(composition)}, unlabelled."), *sizes]
    if traits_of(task).has_one_class:
        return [Paragraph(_of_classes(composition)), *grid(("slice", "cases"), "lr", [row[:2] for row in rows], most)]
    return [Paragraph(_of_findings(composition)), *grid(("slice", "cases", "positive", "negative"), "lrrr", rows, most)]


def _size(composition: Composition) -> str:
    cases, unique = plural(composition.cases, "case"), composition.unique_inputs
    return cases if unique == composition.cases else f"{cases}, {unique:,} unique"


def _of_classes(composition: Composition) -> str:
    sizes = list(composition.labels.values())
    summary = _size(composition)
    if sizes:
        each = f"{sizes[0]:,}" if sizes[0] == sizes[-1] else f"{sizes[-1]:,} to {sizes[0]:,}"
        summary += f": {len(sizes):,} {'class' if len(sizes) == 1 else 'classes'} of {each} each"
    others = {"negative": composition.clean, "unlabelled": composition.unlabelled}
    return summary + "".join(f", {count:,} {kind}" for kind, count in others.items() if count) + "."


def _of_findings(composition: Composition) -> str:
    unlabelled = f", {composition.unlabelled:,} unlabelled" if composition.unlabelled else ""
    summary = f"{_size(composition)}: {composition.positive:,} positive, {composition.clean:,} negative{unlabelled}."
    labels = composition.labels
    if not labels:
        return summary
    summary += f" {plural(sum(labels.values()), 'expected finding')} of {plural(len(labels), 'label')}"
    if len(labels) <= min(SHOWN_ROWS, composition.cases // 2):
        summary += ": " + join_first([f"{label} ({count:,})" for label, count in labels.items()], 8)
    return summary + "."


def _interval(name: str, rate: Rate) -> str:
    if rate.ci_low is None or rate.ci_high is None:
        return ""
    return interval(rate.ci_low, rate.ci_high, metric_named(name).scale)


def _starred(rate: Rate | Count) -> str:
    assert isinstance(rate, Rate)
    return rate.text + ("*" if rate.value is not None and rate.reliability == "LOW_N" else "\u00a0")


def _misses(metrics: Metrics, recall: str, counts: FindingCounts | CaseCounts) -> int:
    """Returns the false negatives as recall counts them. `counts` leaves out those of cases with an error."""
    rate = metrics.get(recall)
    return int(rate.fraction.partition("/")[2].replace(",", "")) - counts.tp if isinstance(rate, Rate) else counts.fn


def _count_blocks(report: Report) -> list[Block]:
    if "precision" not in report.metrics or not traits_of(report.task).shows_finding_counts:
        return []
    findings, cases = report.counts.findings, report.counts.case_level
    of_findings = findings.tp, findings.fp, _misses(report.metrics, "recall", findings)
    of_cases = cases.tp, cases.fp, _misses(report.metrics, "case_recall", cases)
    rows = [("findings", *of_findings, "", "")] if of_findings != of_cases else []
    blocks = grid(
        ("", "TP", "FP", "FN", "TN", "errors"), "lrrrrr", [*rows, ("cases", *of_cases, cases.tn, report.counts.errors)]
    )
    if errored := of_cases[2] - cases.fn:
        blocks.append(Paragraph(f"FN includes {plural(errored, 'positive case')} with an error."))
    return blocks


def _telling_rates(report: Report, verbose: bool) -> dict[str, Rate]:
    """Returns the rates to list. Unless it is gated, one that is undefined or follows from others is left out."""
    gated = {gate.metric for gate in report.gates}
    implied = {"false_discovery_rate"} | (set() if report.counts.errors else {"completion_rate"})
    return {
        name: rate
        for name, rate in report.metrics.items()
        if isinstance(rate, Rate) and name in report.shown_metrics
        if verbose or name in gated or (rate.value is not None and name not in implied)
    }


def metric_blocks(report: Report, verbose: bool) -> list[Block]:
    """Returns the tables of counts and of metrics."""
    rates = _telling_rates(report, verbose)
    rows = [(name, _starred(rate), rate.fraction, _interval(name, rate)) for name, rate in rates.items()]
    blocks = _count_blocks(report) + grid(("metric", "value", "fraction", "likely range (95%)"), "lrrr", rows)
    if any(row[1].endswith("*") for row in rows):
        blocks.append(Paragraph(_SMALL_SAMPLE))
    unjudged = "had a label that its case leaves unknown" if report.labels else "fell outside scoring.scope"
    remarks = {
        "duplicate_findings": ("repeated finding", "counted only once."),
        "unjudged_findings": ("finding", f"{unjudged}, and so counted as neither right nor wrong."),
        "untested_rules": ("declared rule", "had no case. A gate on untested_rules names them."),
    }
    for name, (noun, remark) in remarks.items():
        if isinstance(count := report.metrics.get(name), Count) and count.value:
            blocks.append(Paragraph(f"{plural(count.value, noun)} {remark}"))
    return blocks


def stratum_columns(report: Report) -> list[str]:
    """Returns up to three rates to show for each slice: the gated ones first, then the usual ones."""
    wanted = dict.fromkeys([*(gate.metric or "" for gate in report.gates), *TASKS[report.task].key_metrics])
    rates = [name for name in wanted if isinstance(report.metrics.get(name), Rate)]
    strata = [each.metrics for each in report.by_stratum.values()]
    return [name for name in rates if any(name in each and each[name].value is not None for each in strata)][:3]


def is_shown(stratum: str, composition: Composition) -> bool:
    """Says whether a slice is shown. Those of the automatic tag `file` are not, if it only repeats another tag."""
    if not stratum.startswith("file="):
        return True
    splits = {tag: sorted(values.values()) for tag, values in composition.tags.items()}
    by_file = splits.pop("file", None)
    return by_file not in splits.values()


def weakest_strata(report: Report) -> list[tuple[str, Stratum]]:
    """Returns the slices, weakest first by the first rate that each has a value for."""
    names = stratum_columns(report)

    def strength(stratum: Stratum) -> float:
        for name in names:
            if (value := stratum.metrics[name].value) is not None:
                return 1 - value if metric_named(name).higher_is_worse else value
        return math.inf

    shown = [(key, stratum) for key, stratum in report.by_stratum.items() if is_shown(key, report.composition)]
    return sorted(shown, key=lambda pair: strength(pair[1]))


def left_out_strata(report: Report) -> list[Block]:
    """Says which tags have no slices in the report, and why."""
    listed = {key.partition("=")[0] for key in report.by_stratum}
    many = [f"{tag} ({count:,})" for tag, count in report.composition.unlisted_tags.items() if tag not in listed]
    remarks = []
    if many:
        remarks.append(f"These tags have too many values: {join_first(many)}. A gate with 'each' shows their slices.")
    if "file" in listed and not is_shown("file=", report.composition):
        remarks.append("The tag 'file' is not shown, as it only repeats another.")
    return list(map(Paragraph, remarks))


def stratum_blocks(report: Report, most: int | None) -> list[Block]:
    """Returns the table of each slice's rates."""
    names = stratum_columns(report)
    rows = [
        (key, stratum.counts.cases, stratum.counts.errors, *(_starred(stratum.metrics[name]) for name in names))
        for key, stratum in weakest_strata(report)
    ]
    blocks = grid(("slice", "cases", "errors", *names), "lrr" + "r" * len(names), rows, most)
    is_explained = any(_starred(rate).endswith("*") for rate in _telling_rates(report, most is None).values())
    if not is_explained and any(str(cell).endswith("*") for row in rows for cell in row[3:]):
        blocks.append(Paragraph(_SMALL_SAMPLE))
    return blocks + left_out_strata(report)


def stratum_count_blocks(report: Report, most: int | None) -> list[Block]:
    """Returns the table of each slice's counts of cases. Each tag's slices add up to the total."""

    def row(name: str, counts: Counts, metrics: Metrics) -> tuple[object, ...]:
        cases = counts.case_level
        return name, cases.tp, cases.fp, cases.tn, _misses(metrics, "case_recall", cases), counts.errors

    shown = [row(key, each.counts, each.metrics) for key, each in weakest_strata(report)]
    if not shown or not traits_of(report.task).shows_finding_counts or "precision" not in report.metrics:
        return []
    total = row("total", report.counts, report.metrics)
    return grid(("cases of", "TP", "FP", "TN", "FN", "errors"), "lrrrrr", shown, most, total)


def span_error_blocks(report: Report) -> list[Block]:
    """Returns the table of wrong spans by kind."""
    kinds = {
        "wrong_label": "found at its position, with another label",
        "wrong_boundary": "found in part, or with more",
        "missed": "not touched by any finding",
        "spurious": "a finding that touches no expected span",
    }
    counts = report.span_errors.to_dict() if report.span_errors else {}
    return grid(("kind", "spans", ""), "lrl", [(kind, count, kinds[kind]) for kind, count in counts.items() if count])


def threshold_blocks(report: Report) -> list[Block]:
    """Returns the table of what other thresholds would give."""
    has_untried_gates = bool(report.threshold_advice and report.threshold_advice.left_out)

    def verdict(row: ThresholdRow) -> str:
        said = [name.replace("_", " ") for name in row.advised_as]
        if row.failed_gates:
            said.insert(0, f"fails {join_first(row.failed_gates, 3)}")
        elif row.failed_gates is not None and not set(row.advised_as) - {"best_f1"}:
            said.insert(0, "meets the gates tried" if has_untried_gates else "meets the gates")
        return ", ".join(said)

    rows = [
        (
            f"now {threshold_text(row)}" if row.is_current else threshold_text(row),
            row.precision,
            row.recall,
            row.f1,
            row.false_positive_rate,
            verdict(row),
        )
        for row in report.thresholds
    ]
    if not rows:
        return []
    remark = "These are the detector's scores, before any validator. Confirm a threshold picked here on other cases."
    if report.threshold_advice and not report.threshold_advice.exact:
        remark += " There were too many scores to try them all, so others may pass too."
    if report.threshold_advice and report.threshold_advice.left_out:
        remark += f" These gates were not tried: {join_first(report.threshold_advice.left_out, 8)}."
    return [*grid(("threshold", "precision", "recall", "f1", "FP rate", ""), "rrrrrl", rows), Paragraph(remark)]
