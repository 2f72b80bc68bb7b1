"""The sections that follow the gates. Each appears only where it has something to say."""

from collections import Counter
from fractions import Fraction

from evalgate.model import metrics
from evalgate.model.figures import duration, percent
from evalgate.model.report import CaseRow, Composition, Count, Metrics, Rate, Report
from evalgate.reports.changes import change_blocks
from evalgate.reports.document import Block, Bullets, Entry, Paragraph, Section, Verbatim, grid
from evalgate.support.errors import plural, some

FAILURES, ALL_CASES, BASELINE, STRATA = "Failures", "Other cases", "Change from the baseline", "Strata"
OUTCOME_WORDS = {
    "missed_by_detector": "missed by the detector",
    "dropped_by_validator": "dropped by the validator",
    "false_alarm": "false alarm",
    "wrong_label": "wrong or incomplete findings",
    "error": "error",
    "ranked_lower": "not ranked first",
    "not_found": "not found",
    "correct": "correct",
    "unlabelled": "unlabelled",
}
_SHOWN_FAILURES = 10
_SHOWN_ALIKE = 3
_SHOWN_ROWS = 40
_RELIABILITY = {"LOW_N": "few cases", "EXTREME_P": "few on one side", None: ""}


def title_of(report: Report) -> str:
    return f"{report.name}: benchmark report" if report.name else "evalgate report"


def origin_of(report: Report) -> list[str]:
    provenance, git = report.provenance, report.provenance.git
    parts = [f"Generated {provenance.finished[:16].replace('T', ' ')} UTC"]
    if git and git.commit:
        parts.append(f"Branch {git.branch} @ {git.commit[:7]}" if git.branch else f"Commit {git.commit[:7]}")
    return [*parts, f"Corpus {provenance.corpus_sha256[:8]}"]


def sections_of(report: Report, verbose: bool) -> list[Section]:
    most = None if verbose else _SHOWN_ROWS
    sections = [
        Section(FAILURES, _failures(report, verbose)),
        Section("Warnings", [Bullets(report.warnings)] if report.warnings else []),
        Section(
            "Repeated runs", grid(("gate", "run", "result"), "lrl", [(r.gate, r.run, r.result) for r in report.repeats])
        ),
        Section("Tests by module", _tests(report, most)),
    ]
    if report.counts.cases:
        sections += [
            Section("Corpus", composition_blocks(report.composition, most)),
            Section("Counts and metrics", _metrics(report)),
            Section(STRATA, _strata(report, most)),
            Section("Labels", _labels(report, most)),
            Section("Thresholds", _thresholds(report)),
            Section(
                "Where cases went wrong",
                grid(
                    ("cause", "cases"),
                    "lr",
                    [(OUTCOME_WORDS[c], n) for c, n in report.stages.items() if n and not report.ranked],
                ),
            ),
            Section(
                "Signal coverage",
                grid(
                    ("signal", "right", "false"),
                    "lrr",
                    [(s, c["tp"], c["fp"]) for s, c in report.by_signal.items()],
                    most,
                ),
            ),
            Section("Known failures", grid(("case", "reason"), "ll", report.known_failures.items(), most)),
            Section(BASELINE, change_blocks(report.baseline, most) if report.baseline else []),
            Section("Runtime", _runtime(report)),
        ]
    sections.append(Section("Provenance", _provenance(report)))
    sections += [Section(title, [Paragraph(text.rstrip())]) for title, text in report.notes.items()]
    sections.append(Section("Open items", [Bullets(report.open_items)] if report.open_items else []))
    sections.append(Section(ALL_CASES, [_passing(row) for row in report.cases if verbose and not row.is_failure]))
    return [section for section in sections if section.blocks]


def command_outputs(report: Report) -> list[Block]:
    return [Verbatim(f"The end of the output of {gate.name}", gate.output) for gate in report.gates if gate.output]


def _failures(report: Report, verbose: bool) -> list[Block]:
    blocks = command_outputs(report)
    failures = [row for row in report.cases if row.is_failure]
    # In a passing run, the section of known failures says enough about them.
    explained = 0 if verbose or not report.passed else len(report.known_failures)
    rows = failures if verbose else _telling([row for row in failures if not (explained and row.known_failure)])
    for row in rows:
        fields = [("expected", row.expected), ("got", row.got)]
        if not row.excerpts and not (row.note and row.input.startswith(("{", "["))):
            fields.append(("input", row.input or "(empty)"))
        fields += [(name, text) for name, text in (("note", row.note), ("known", row.known_failure)) if text]
        blocks.append(Entry(f"{row.id}: {OUTCOME_WORDS[row.outcome]}", fields, row.excerpts))
        blocks += [Verbatim("", row.stderr)] if row.stderr else []
    if unlisted := report.failed_cases - explained - len(rows):
        hidden = f"{plural(unlisted, 'reserved case')} went wrong. Reserved cases are never named."
        blocks.append(
            Paragraph(hidden if report.provenance.reserved else f"And {unlisted:,} more, which --verbose lists.")
        )
    return blocks


def _telling(rows: list[CaseRow]) -> list[CaseRow]:
    """The first few failures, where one error that strikes many cases does not crowd out the rest."""
    seen = Counter[str]()
    kept = []
    for row in rows:
        seen[row.got] += row.outcome == "error"
        if seen[row.got] <= _SHOWN_ALIKE:
            kept.append(row)
    return kept[:_SHOWN_FAILURES]


def _passing(row: CaseRow) -> Block:
    return Entry(f"{row.id}: {row.outcome}, {row.got}")


def _tests(report: Report, most: int | None) -> list[Block]:
    several = len({each.gate for each in report.tests}) > 1
    rows = [
        (f"{each.gate}: " * several + each.module, each.passed, each.failed, each.skipped)
        for each in sorted(report.tests, key=lambda each: not each.failed)
    ]
    return grid(("module", "passed", "failed", "skipped"), "lrrr", rows, most)


def composition_blocks(composition: Composition, most: int | None = _SHOWN_ROWS) -> list[Block]:
    unlabelled = f", {composition.unlabelled:,} unlabelled" if composition.unlabelled else ""
    summary = (
        f"{plural(composition.cases, 'case')}, {composition.unique_inputs:,} unique: "
        f"{composition.positive:,} positive, {composition.clean:,} clean{unlabelled}."
    )
    if labels := composition.labels:
        commonest = (
            f": {some([f'{label} ({count:,})' for label, count in labels.items()], 8)}"
            if len(labels) <= min(_SHOWN_ROWS, composition.cases // 2)
            else ""
        )
        summary += f" {plural(sum(labels.values()), 'expected finding')} of {plural(len(labels), 'label')}{commonest}."
    rows = [
        (f"{tag}={value}", *counts)
        for tag, values in composition.tags.items()
        for value, counts in values.items()
        if is_shown(f"{tag}=", composition)
    ]
    return [Paragraph(summary), *grid(("stratum", "cases", "positive", "clean"), "lrrr", rows, most)]


def interval_of(rate: Rate) -> str:
    return "" if rate.ci_low is None else f"{percent(rate.ci_low)} to {percent(rate.ci_high)}"


def _metrics(report: Report) -> list[Block]:
    findings, cases = report.counts.findings, report.counts.case_level
    counts = [
        ("findings", findings.tp, findings.fp, findings.fn, "", ""),
        ("cases", cases.tp, cases.fp, cases.fn, cases.tn, report.counts.errors),
    ]
    rates = {name: rate for name, rate in report.metrics.items() if isinstance(rate, Rate)}
    gated = {gate.metric for gate in report.gates}

    def says_more(name: str) -> bool:
        """With one finding a case and no errors, several metrics are the same figure."""
        twin = (
            "accuracy"
            if name == "exact_match"
            else name.removesuffix("_completed")
            if name.endswith("_completed")
            else name.removeprefix("case_")
        )
        return name in gated or twin == name or rates[name].fraction != rates[twin].fraction

    rows = [
        (name, rate.text, rate.fraction, interval_of(rate), _RELIABILITY[rate.reliability])
        for name, rate in rates.items()
        if says_more(name) and (not report.ranked or name in gated or name not in metrics.KINDS)
    ]
    blocks = (
        grid(("", "TP", "FP", "FN", "TN", "errors"), "lrrrrr", counts)
        if "precision" in rates and not report.ranked
        else []
    )
    blocks += grid(("metric", "value", "fraction", "95% interval", "caution"), "lrrrl", rows)
    duplicates = report.metrics.get("duplicate_findings")
    if isinstance(duplicates, Count) and duplicates.value:
        blocks.append(Paragraph(f"{plural(duplicates.value, 'repeated finding')} counted once."))
    return blocks


def stratum_columns(report: Report) -> list[str]:
    """The gated rates first, then the usual ones."""
    usual = ["mrr", "valid_rate", "top_1"] if report.ranked else ["precision", "recall", "exact_match", "valid_rate"]
    wanted = dict.fromkeys([*(gate.metric or "" for gate in report.gates), *usual])
    rates = [name for name in wanted if isinstance(report.metrics.get(name), Rate)]
    return [name for name in rates if any(each.metrics[name].value is not None for each in report.by_stratum.values())][
        :3
    ]


def is_shown(stratum: str, composition: Composition) -> bool:
    """The automatic tag `file` often just repeats another."""
    splits = {tag: sorted(values.values()) for tag, values in composition.tags.items()}
    return not stratum.startswith("file=") or splits.pop("file", None) not in splits.values()


def _strata(report: Report, most: int | None) -> list[Block]:
    names = stratum_columns(report)

    def cell(figures: Metrics, name: str) -> str:
        rate = figures[name]
        assert isinstance(rate, Rate)
        return rate.text + ("*" if rate.value is not None and rate.reliability == "LOW_N" else "\u00a0")

    rows = [
        (key, stratum.counts.cases, stratum.counts.errors, *(cell(stratum.metrics, name) for name in names))
        for key, stratum in report.by_stratum.items()
        if is_shown(key, report.composition)
    ]
    blocks = grid(("stratum", "cases", "errors", *names), "lrr" + "r" * len(names), rows, most)
    if any(str(cell).endswith("*") for row in rows for cell in row[3:]):
        blocks.append(Paragraph("A figure with * rests on fewer than 30 trials."))
    return blocks


def _labels(report: Report, most: int | None) -> list[Block]:
    def share(metric: str, part: int, rest: int) -> str:
        marks = [
            Fraction(str(mark))
            for gate in report.gates
            if gate.metric == metric
            for mark in (gate.min, gate.max)
            if mark is not None
        ]
        return percent(Fraction(part, part + rest) if part + rest else None, marks)

    labels = report.by_label
    # Where nearly every case has labels of its own, they are names and not classes.
    if most and (report.ranked or len(labels) > max(most, report.counts.cases // 2)):
        return []
    worst_first = sorted(labels.items(), key=lambda pair: -(pair[1].fp + pair[1].fn))
    rows = [
        (label, c.tp, c.fp, c.fn, share("precision", c.tp, c.fp), share("recall", c.tp, c.fn))
        for label, c in worst_first
    ]
    return grid(("label", "TP", "FP", "FN", "precision", "recall"), "lrrrrr", rows, most)


def _thresholds(report: Report) -> list[Block]:
    def gates(failed: list[str] | None) -> str:
        return "" if failed is None else f"fails {some(failed, 3)}" if failed else "meets the gates"

    rows = [
        (
            "now " * row.is_current + f"{row.threshold:.15g}",
            row.precision,
            row.recall,
            row.f1,
            row.false_positive_rate,
            gates(row.failed_gates),
        )
        for row in report.thresholds
    ]
    remark = "These are the detector's scores, before any validator. Confirm a threshold picked here on other cases."
    return (
        [
            *grid(
                ("threshold", "precision", "recall", "f1", "FP rate", "gates" * any(row[-1] for row in rows)),
                "rrrrrl",
                rows,
            ),
            Paragraph(remark),
        ]
        if rows
        else []
    )


def _runtime(report: Report) -> list[Block]:
    runtime = report.runtime
    fields = [("wall", duration(runtime.wall_s))]
    if runtime.mean_s is not None:
        times = {"mean": runtime.mean_s, "median": runtime.p50_s, "p95": runtime.p95_s, "max": runtime.max_s}
        fields.append(("a case", ", ".join(f"{name} {duration(seconds)}" for name, seconds in times.items())))
    if len(runtime.stage_s) > 1:
        fields.append(
            ("stages", "; ".join(f"{stage} {duration(seconds)}" for stage, seconds in runtime.stage_s.items()))
        )
    fields += [
        ("tokens", f"{stage}: {asked:,} in prompts, {replied:,} in replies")
        for stage, (asked, replied) in runtime.tokens.items()
    ]
    return [Entry("", fields)]


def _provenance(report: Report) -> list[Block]:
    provenance, git = report.provenance, report.provenance.git
    parts = provenance.fingerprint
    runs = [
        f"{name} {text}"
        for name, text in parts.items()
        if name.endswith((".target", ".argv")) and not name.startswith("constraints")
    ]
    fields = [
        ("evalgate", f"{provenance.evalgate} on {provenance.platform}"),
        (
            "commit",
            f"{git.commit or 'none yet'}{', with uncommitted changes' * git.dirty}"
            if git
            else "not in a git repository",
        ),
        (
            "ran",
            some(list(dict.fromkeys(run.partition(".target ")[2] or run.partition(".argv ")[2] for run in runs)), 4),
        ),
        *(
            ("model", f"{name.partition(' ')[2]} {digest[:16]}")
            for name, digest in parts.items()
            if name.startswith(("model ", "adapter "))
        ),
        *(("built", parts[name]) for name in ("llama.cpp build", "cpu") if name in parts),
        ("spec", provenance.spec_sha256),
        ("corpus", provenance.corpus_sha256),
        ("detector", provenance.detector_sha256),
        ("answers", report.digest),
        ("method", provenance.method),
    ]
    if provenance.shards > 1:
        fields.append(("shards", str(provenance.shards)))
    return [Entry("", fields)]
