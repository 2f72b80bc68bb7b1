"""The sections that follow the gates. Each appears only where it has something to say."""

from collections.abc import Mapping

from evalgate.model.reported.figures import duration
from evalgate.model.reported.listed_cases import CaseRow
from evalgate.model.reported.report import GateResult, Report
from evalgate.model.tasks import traits_of
from evalgate.reports.comparison import change_blocks
from evalgate.reports.document import Block, Bullets, Entry, Grid, Paragraph, Section, grid
from evalgate.reports.failures import OUTCOME_WORDS, SHOWN_FAILURES, broken_blocks, failure_blocks
from evalgate.reports.gate_notes import has_labelled_cases
from evalgate.reports.labels import confusion_blocks, label_blocks, label_set_blocks, weakest_blocks
from evalgate.reports.notices import NOTES, WARNINGS, notice_sections, other_notices
from evalgate.reports.tables import (
    SHOWN_ROWS,
    composition_blocks,
    metric_blocks,
    span_error_blocks,
    stratum_blocks,
    stratum_count_blocks,
    threshold_blocks,
)
from evalgate.support.errors import join_first

FAILURES, ALL_CASES, BASELINE, STRATA = "Failures", "Other cases", "Change from the baseline", "Slices"
BROKEN, GATE_LIMITS = "Broken by this change", "Sample size"
FINDINGS = "Findings"
EACH_LABEL = "Labels"
WEAKEST, CONFUSIONS = OF_CLASSES = "Weakest classes", "Confusions"


def title_of(report: Report) -> str:
    """Returns the report's title."""
    return f"{report.name}: benchmark report" if report.name else "evalgate report"


def origin_of(report: Report) -> list[str]:
    """Returns when the run was made, from which commit and on which corpus."""
    provenance, git = report.provenance, report.provenance.git
    parts = [f"Generated {provenance.finished[:16].replace('T', ' ')} UTC"]
    if git and git.commit:
        parts.append(f"Branch {git.branch} @ {git.commit[:7]}" if git.branch else f"Commit {git.commit[:7]}")
    return [*parts, f"Corpus {provenance.corpus_sha256[:8]}"]


def gate_table(gates: list[GateResult], marks: Mapping[str, str] | None = None) -> Grid:
    """Returns a row for each gate, with its requirement if any has one. `marks` has a sign for each status."""
    rows = [
        (
            gate.name,
            (f"{marks[gate.status]} " if marks else "") + gate.status.upper(),
            gate.detail,
            gate.requirement or "",
        )
        for gate in gates
    ]
    columns = 4 if any(gate.requirement for gate in gates) else 3
    return Grid(("gate", "result", "detail", "requirement")[:columns], [row[:columns] for row in rows], "l" * columns)


def has_findings(report: Report) -> bool:
    """Says whether a report has findings to compare with a baseline's, or unlabelled cases whose findings it counts."""
    return bool(report.finding_changes or report.findings_by_label)


def finding_blocks(report: Report, most: int | None) -> list[Block]:
    """Returns how the findings changed, or else how many each label gave."""
    if not has_findings(report):
        return []
    from evalgate.reports.findings import report_blocks

    return report_blocks(report, most)


def sections_of(report: Report, verbose: bool) -> list[Section]:
    """Returns the sections that have something to say, in the text report's order."""
    most = None if verbose else SHOWN_ROWS
    traits = traits_of(report.task)
    # A lone label has the figures of the whole corpus.
    has_labels = not (traits.has_one_class or report.labels) and (verbose or len(report.by_label) > 1)
    of_classes = [
        Section(EACH_LABEL, label_set_blocks(report, most)),
        Section(WEAKEST, weakest_blocks(report, verbose)),
        Section(CONFUSIONS, confusion_blocks(report, verbose)),
    ]
    sections = [
        Section(BROKEN, broken_blocks(report, verbose)),
        Section(FINDINGS, finding_blocks(report, most)),
        *([] if traits.is_ranked else of_classes),
        Section(FAILURES, failure_blocks(report, verbose)),
        Section(GATE_LIMITS, list(map(Paragraph, dict.fromkeys(gate.note for gate in report.gates if gate.note)))),
        *notice_sections(other_notices(report)),
        Section(
            "Repeated runs", grid(("gate", "run", "result"), "lrl", [(r.gate, r.run, r.result) for r in report.repeats])
        ),
        Section("Tests by module", _tests(report, most)),
    ]
    if report.counts.cases:
        sections.append(Section("Corpus", composition_blocks(report.composition, report.task, most)))
    if has_labelled_cases(report.composition):
        sections += [
            Section("Counts and metrics", metric_blocks(report, verbose)),
            Section(STRATA, stratum_blocks(report, most)),
            Section("Counts by slice", stratum_count_blocks(report, most)),
            Section(EACH_LABEL, label_blocks(report, most) if has_labels else []),
            Section("Span errors", span_error_blocks(report)),
            Section("Thresholds", threshold_blocks(report)),
            Section("Where cases went wrong", _causes(report, verbose)),
            Section("Signal coverage", _signals(report, most)),
            Section("Known failures", grid(("case", "reason"), "ll", report.known_failures.items(), most)),
        ]
    elif report.counts.errors:
        sections.append(Section(STRATA, stratum_blocks(report, most)))
    if report.counts.cases:
        sections += [Section(BASELINE, _change(report, most)), Section("Runtime", _runtime(report))]
    sections.append(Section("Provenance", _provenance(report, verbose)))
    sections += [Section(title, [Paragraph(text.rstrip())], is_note=True) for title, text in report.notes.items()]
    sections.append(Section("Open items", [Bullets(report.open_items)] if report.open_items else []))
    sections.append(Section(ALL_CASES, [_passing(row) for row in report.cases if verbose and not row.is_failure]))
    return [section for section in sections if section.blocks]


def sections_after_notices(report: Report, verbose: bool) -> list[Section]:
    """Returns the sections for a format that prints its warnings and notes beside the verdict."""
    return [each for each in sections_of(report, verbose) if each.is_note or each.title not in (WARNINGS, NOTES)]


def _causes(report: Report, verbose: bool) -> list[Block]:
    # Where every failure is listed with its cause, a table would repeat that.
    is_news = verbose or report.failed_cases > SHOWN_FAILURES or report.stages.get("dropped_by_validator")
    if not is_news or not traits_of(report.task).shows_finding_counts:
        return []
    rows = [(OUTCOME_WORDS[cause], count) for cause, count in report.stages.items() if count]
    return grid(("cause", "cases"), "lr", rows)


def _change(report: Report, most: int | None) -> list[Block]:
    change = report.baseline
    if not change:
        return []
    edits = change.newly_accepted, change.edited_cases, change.edited_gates, change.loosened_gates, change.settings
    has_moved = change.fixed_count or change.broken_count or any(each.delta for each in change.metrics.values())
    return change_blocks(change, most) if has_moved or any(edits) or most is None else []


def _passing(row: CaseRow) -> Block:
    return Entry(f"{row.id}: {row.outcome}, {row.got}")


def _signals(report: Report, most: int | None) -> list[Block]:
    weakest_first = sorted(report.by_signal.items(), key=lambda pair: -pair[1]["fp"] / (pair[1]["tp"] + pair[1]["fp"]))
    rows = [(signal, counts["tp"], counts["fp"]) for signal, counts in weakest_first]
    cases: dict[str, dict[str, None]] = {}
    for row in report.cases if most is None else ():
        for found in row.findings:
            cases.setdefault(found.get("signal", ""), {})[row.id] = None
    listed = [Entry(signal, [("cases", ", ".join(cases[signal]))]) for signal, _ in weakest_first if signal in cases]
    return [*grid(("signal", "TP", "FP"), "lrr", rows, most), *listed]


def _tests(report: Report, most: int | None) -> list[Block]:
    several = len({each.gate for each in report.tests}) > 1
    rows = [
        (f"{each.gate}: {each.module}" if several else each.module, each.passed, each.failed, each.skipped)
        for each in sorted(report.tests, key=lambda each: not each.failed)
    ]
    named = [Entry(each.module, [(status, name) for name, status in each.tests]) for each in report.tests if each.tests]
    return [*grid(("module", "passed", "failed", "skipped"), "lrrr", rows, most), *named]


def _runtime(report: Report) -> list[Block]:
    runtime = report.runtime
    fields = [("in all", duration(runtime.wall_s))]
    if runtime.mean_s is not None:
        times = {"mean": runtime.mean_s, "median": runtime.p50_s, "p95": runtime.p95_s, "max": runtime.max_s}
        fields.append(("per case", ", ".join(f"{name} {duration(seconds)}" for name, seconds in times.items())))
    if len(runtime.stage_s) > 1:
        fields.append(
            ("stages", "; ".join(f"{stage} {duration(seconds)}" for stage, seconds in runtime.stage_s.items()))
        )
    fields += [
        ("tokens", f"{stage}: {asked:,} in prompts, {replied:,} in replies")
        for stage, (asked, replied) in runtime.tokens.items()
    ]
    return [Entry("", fields)]


def _provenance(report: Report, verbose: bool) -> list[Block]:
    provenance = report.provenance
    hashes = {
        "spec": provenance.spec_sha256,
        "corpus": provenance.corpus_sha256,
        "detector": provenance.detector_sha256,
    }
    short = ", ".join(f"{name} {sha256[:12]}" for name, sha256 in hashes.items())
    fields = [
        ("evalgate", f"{provenance.evalgate} on {provenance.platform}"),
        ("commit", _commit(report)),
        *_what_ran(provenance.fingerprint),
        *(hashes.items() if verbose else [("hashes", short)]),
        ("answers", report.digest),
        ("method", provenance.method),
    ]
    if provenance.shards > 1:
        fields.append(("shards", str(provenance.shards)))
    return [Entry("", fields)]


def _commit(report: Report) -> str:
    git = report.provenance.git
    if not git:
        return "not in a git repository"
    commit = git.commit or "none yet"
    return f"{commit}, with uncommitted changes" if git.dirty else commit


def _what_ran(fingerprint: dict[str, str]) -> list[tuple[str, str]]:
    """Returns the fields that name the functions, commands, models and scanners of a fingerprint."""
    targets, models, scanners = [], [], []
    for name, text in fingerprint.items():
        if name.endswith((".target", ".argv")) and not name.startswith("constraints"):
            targets.append(text)
        if name.startswith(("model ", "adapter ")):
            models.append(("model", f"{name.partition(' ')[2]} {text[:16]}"))
        if name.startswith("scanner "):
            scanners.append(("scanner", f"{name.removeprefix('scanner ')} {text}"))
    builds = [("built", fingerprint[name]) for name in ("llama.cpp build", "cpu") if name in fingerprint]
    return [("ran", join_first(list(dict.fromkeys(targets)), 4)), *models, *scanners, *builds]
