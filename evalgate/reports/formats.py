"""Picks the renderer of a format. Each is imported only when it is asked for."""

from collections.abc import Sequence

import msgspec

from evalgate.model.reported.report import Report
from evalgate.reports.document import Section
from evalgate.reports.next_step import Location
from evalgate.support.safetext import safe_json


def as_json(value: object) -> str:
    """Returns a record as indented JSON that is safe to print."""
    return safe_json(msgspec.json.format(msgspec.json.encode(value)).decode()) + "\n"


def render(
    report: Report,
    format: str = "text",
    *,
    verbose: bool = False,
    colour: bool = False,
    location: Location | None = None,
) -> str:
    """Returns the report as summary, text, json, markdown, junit, html or csv.

    `location` says where the run is saved. Without it, the suggested commands have RUN for its folder.
    """
    if format == "summary":
        from evalgate.reports.summary import render_summary

        return render_summary(report, location, colour=colour)
    if format == "json":
        return as_json(report)
    if format == "text":
        from evalgate.reports.text import render_text

        return render_text(report, location, verbose=verbose, colour=colour)
    if format == "markdown":
        from evalgate.reports.markdown import render_markdown

        return render_markdown(report, location, verbose=verbose)
    if format == "junit":
        from evalgate.reports.junit import render_junit

        return render_junit(report, location)
    if format == "html":
        from evalgate.reports.html import render_html

        return render_html(report, location)
    if format == "csv":
        from evalgate.reports.csv_report import render_csv

        return render_csv(report)
    raise ValueError(f"unknown format {format!r}")


def render_plain(sections: Sequence[Section]) -> str:
    """Returns sections as text of 80 columns."""
    from evalgate.reports.text_layout import page, section_lines

    return page([line for section in sections for line in section_lines(section)][1:])


def render_listing(record: object, sections: Sequence[Section], format: str) -> str:
    """Returns what a command lists: the record itself as JSON, and otherwise its sections."""
    if format == "markdown":
        from evalgate.reports.markdown import render_sections

        return render_sections(sections)
    return as_json(record) if format == "json" else render_plain(sections)
