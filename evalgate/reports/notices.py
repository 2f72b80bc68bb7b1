"""Words a report's warnings and notes, each with its code."""

from collections.abc import Iterable

from evalgate.model.notices import ReportedNotice
from evalgate.model.reported.report import Report
from evalgate.reports.document import Bullets, Section

WARNINGS, NOTES = "Warnings", "Notes"


def with_code(text: str, code: str) -> str:
    """Returns a message followed by its code, if it has one."""
    return f"{text} [{code}]" if code else text


def caveats_of(report: Report) -> list[str]:
    """Returns the warnings and notes that stand beside the verdict."""
    codes = {each.text: each.code for each in report.notices}
    return [with_code(text, codes.get(text, "")) for text in report.caveats]


def other_notices(report: Report) -> list[ReportedNotice]:
    """Returns the warnings and notes that do not stand beside the verdict."""
    return [each for each in report.notices if each.text not in report.caveats]


def urgent_notices(report: Report) -> list[ReportedNotice]:
    """Returns every notice once: those that limit the verdict, then the other warnings, then the notes."""
    notices = dict.fromkeys(report.notices)
    return sorted(notices, key=lambda each: (each.text not in report.caveats, each.level != "warning"))


def notice_sections(notices: Iterable[ReportedNotice]) -> list[Section]:
    """Returns a section of the warnings and one of the notes, where there are any."""
    by_title: dict[str, list[str]] = {WARNINGS: [], NOTES: []}
    for each in notices:
        by_title[WARNINGS if each.level == "warning" else NOTES].append(with_code(each.text, each.code))
    return [Section(title, [Bullets(items)]) for title, items in by_title.items() if items]


def notice_line(notice: ReportedNotice) -> str:
    """Returns a notice with its level and its code, for a place that has no sections."""
    return f"{notice.level.capitalize()}: {with_code(notice.text, notice.code)}"
