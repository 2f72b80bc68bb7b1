"""The HTML report: one file that needs no network, to read on a screen or on paper."""

import math
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from evalgate.metrics.registry import metric_named
from evalgate.model.figures import percent
from evalgate.model.report import GateResult, Report
from evalgate.reports import classes, failures, sections, tables
from evalgate.reports.changes import summary_of
from evalgate.support.safetext import no_commands, printable, printable_lines


def render_html(report: Report) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("page")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
    )
    drawn_apart = (sections.FAILURES, sections.ALL_CASES, sections.STRATA)
    rest = [
        section
        for section in sections.sections_of(report, verbose=False)
        if section.is_note or section.title not in drawn_apart
    ]
    leading = (sections.BASELINE, "Warnings")
    page = environment.get_template("report.html").render(
        report=report,
        sections=sections,
        failures=failures,
        matrix=classes.confusion_matrix(report),
        tables=tables,
        of_classes=[section for section in rest if section.title in sections.OF_CLASSES],
        leading=[section for section in rest if section.title in leading],
        trailing=[section for section in rest if section.title not in (*leading, *sections.OF_CLASSES)],
        axis_start=_axis_start(report.gates),
        is_drawn=_is_drawn,
        kind=lambda block: type(block).__name__,
        lines=printable_lines,
        percent=percent,
        summary_of=summary_of,
    )
    return no_commands(page + "\n")


def _is_drawn(gate: GateResult) -> bool:
    return gate.ci_low is not None and gate.metric is not None and metric_named(gate.metric).scale.has_interval


def _axis_start(gates: list[GateResult]) -> float:
    """All gates share one axis, which ends at 100% and starts as late as it can."""
    drawn = [
        point for gate in filter(_is_drawn, gates) for point in (gate.ci_low, gate.min, gate.max) if point is not None
    ]
    least = min(drawn, default=0)
    return max(-1 if least < 0 else 0, math.floor((least - 0.02) * 10) / 10)
