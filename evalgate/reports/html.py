"""The HTML report: one file that needs no network, to read on a screen or on paper."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from evalgate.model import metrics
from evalgate.model.figures import percent
from evalgate.model.report import GateResult, Report
from evalgate.reports import failures, sections, tables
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
    page = environment.get_template("report.html").render(
        report=report,
        sections=sections,
        failures=failures,
        tables=tables,
        leading=[section for section in rest if section.title in (sections.BASELINE, "Warnings")],
        trailing=[section for section in rest if section.title not in (sections.BASELINE, "Warnings")],
        axis_start=_axis_start(report.gates),
        is_drawn=_is_drawn,
        kind=lambda block: type(block).__name__,
        lines=printable_lines,
        percent=percent,
        summary_of=summary_of,
    )
    return no_commands(page + "\n")


def _is_drawn(gate: GateResult) -> bool:
    return gate.ci_low is not None and metrics.kind_of(gate.metric or "").is_proportion


def _axis_start(gates: list[GateResult]) -> float:
    """All gates share one axis, which ends at 100% and starts as late as it can."""
    drawn = [
        point for gate in filter(_is_drawn, gates) for point in (gate.ci_low, gate.min, gate.max) if point is not None
    ]
    return max(0, int((min(drawn, default=0) - 0.02) * 10)) / 10
