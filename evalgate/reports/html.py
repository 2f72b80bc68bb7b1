"""The HTML report: one file that needs no network, to read on a screen or on paper."""

import math
from functools import partial

import msgspec
from markupsafe import Markup

from evalgate.metrics.registry import metric_named
from evalgate.model.reported.figures import RATE, interval
from evalgate.model.reported.report import GateResult, Report
from evalgate.model.tasks import traits_of
from evalgate.reports import failures, labels, sections, tables
from evalgate.reports.comparison import accepted_edit_lines, summary_of
from evalgate.reports.document import Bullets, Section, grid
from evalgate.reports.gate_notes import gate_notes, has_labelled_cases
from evalgate.reports.next_step import (
    FOR_REVIEW,
    Location,
    failed_gates,
    next_steps,
    review_command,
    verdict_sentence,
    why_not,
)
from evalgate.reports.notices import NOTES, WARNINGS, caveats_of, notice_line, other_notices
from evalgate.reports.page.case_data import case_data, in_script, limits_of
from evalgate.reports.page.curve import plot_of
from evalgate.reports.page.deciding import Deciding, confused_pairs
from evalgate.reports.page.links import Links
from evalgate.reports.page.outline import MOST_ROWS, page_sections
from evalgate.reports.page.templates import template
from evalgate.support.safetext import no_commands


def render_fragment(report: Report) -> str:
    """Returns a short report for a notebook's cell, whose page has its own styles."""
    gates = [(gate.name, gate.status.upper(), gate.detail) for gate in report.gates]
    blocks = grid(("gate", "result", "detail"), "lll", gates)
    blocks += labels.label_set_blocks(report, tables.SHOWN_ROWS)
    blocks += labels.weakest_blocks(report, verbose=False) + labels.confusion_blocks(report, verbose=False)
    blocks += sections.finding_blocks(report, tables.SHOWN_ROWS)
    blocks.append(Bullets([*gate_notes(report), *map(notice_line, other_notices(report))]))
    return template("fragment.html").render(report=report, caveats=caveats_of(report), links=None, blocks=blocks)


def render_html(report: Report, location: Location | None = None) -> str:
    """Returns the report as one HTML page. Without a `location`, its commands have RUN for the run's folder."""
    deciding = Deciding(report)
    rest = page_sections(report, deciding)

    def titled(*titles: str) -> list[Section]:
        return [section for section in rest if section.title in titles and not section.is_note]

    of_classes = titled(sections.EACH_LABEL) if report.labels else titled(*sections.OF_CLASSES)
    thresholds = titled("Thresholds")
    warnings, leading, links = titled(WARNINGS), titled(sections.BASELINE, NOTES), Links(report)
    # The page may be read long after this run was the newest.
    location = location and location._replace(is_newest=False)
    # Without a saved run, there is nothing to import the verdicts into.
    queue = report.review.queue if report.review and (not location or location.folder) else []
    to_look_at = [gate for gate in failed_gates(report) if not (queue and gate.metric in FOR_REVIEW)]
    page = template("report.html").render(
        report=report,
        caveats=caveats_of(report),
        traits=traits_of(report.task),
        sections=sections,
        failures=failures,
        verdict=verdict_sentence(report),
        why_not=why_not(report),
        first_to_look_at=next(filter(links.of_gate, to_look_at), None),
        steps=next_steps(report, location),
        findings=sections.finding_blocks(report, MOST_ROWS),
        review_command=review_command(location),
        queue=queue,
        review_data=Markup(in_script(msgspec.json.encode(queue).decode())),
        has_labels=has_labelled_cases(report.composition),
        is_located=location is not None,
        warnings=warnings,
        gate_notes=gate_notes(report),
        matrix=labels.confusion_matrix(report),
        deciding=deciding,
        pairs=confused_pairs(report),
        most_rows=MOST_ROWS,
        plot=plot_of(report),
        tables=tables,
        links=links,
        case_data=Markup(case_data(report)),
        limits=limits_of(report),
        of_classes=of_classes,
        thresholds=thresholds,
        leading=leading,
        trailing=[section for section in rest if section not in (*of_classes, *thresholds, *warnings, *leading)],
        axis_start=_axis_start(report.gates),
        is_drawn=_is_drawn,
        interval_text=partial(interval, scale=RATE),
        accepted_edits=accepted_edit_lines(report.baseline),
        summary_of=summary_of,
    )
    return no_commands(page + "\n")


def _is_drawn(gate: GateResult) -> bool:
    return gate.ci_low is not None and gate.metric is not None and metric_named(gate.metric).scale.has_interval


def _axis_start(gates: list[GateResult]) -> float:
    """Returns where the axis that all gates share starts, which is as late as it can. It ends at 100%."""
    drawn = [
        point for gate in filter(_is_drawn, gates) for point in (gate.ci_low, gate.min, gate.max) if point is not None
    ]
    least = min(drawn, default=0)
    return max(-1 if least < 0 else 0, math.floor((least - 0.02) * 10) / 10)
