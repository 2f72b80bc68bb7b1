"""Under GitHub Actions: the step summary, the `verdict` output, and annotations."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evalgate.model.reported.report import Report
from evalgate.reports.next_step import Location
from evalgate.support.errors import EvalgateError
from evalgate.support.safetext import printable

# GitHub drops a summary over 1 MiB whole.
_SUMMARY_BYTES = 1_000_000
_ANNOTATIONS_OF_A_LEVEL = 10
_CUT_NOTICE = b"\n\nThe rest is cut for length; the saved run has it all.\n"


def is_active() -> bool:
    """Says whether this is a step of GitHub Actions."""
    return os.environ.get("GITHUB_ACTIONS", "").lower() not in ("", "false", "0")


def publish(report: Report, location: Location | None = None) -> None:
    """Writes the step summary and the verdict, and annotates the gates and cases that failed."""
    from evalgate.reports.markdown import render_markdown

    _append_summary(render_markdown(report, location))
    _set_verdict(report.verdict)
    spec = Path(report.provenance.spec)
    for status, level in (("fail", "error"), ("warn", "warning")):
        notes = [
            (f"{gate.name}: {gate.detail}", spec, gate.line, f"Gate {gate.name}")
            for gate in report.gates
            if gate.status == status
        ]
        if notes and status == "fail":
            notes += [
                (f"expected {row.expected}; got {row.got}", spec.parent / row.origin, row.line or 1, f"Case {row.id}")
                for row in report.cases
                if row.origin and row.is_failure and not row.known_failure
            ]
        for message, file, line, title in notes[:_ANNOTATIONS_OF_A_LEVEL]:
            _annotate(level, message, file=_in_workspace(file), line=str(line), title=title)


def _in_workspace(file: Path) -> str:
    resolved, workspace = file.resolve(), Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    return str(resolved.relative_to(workspace) if resolved.is_relative_to(workspace) else file)


@contextmanager
def reporting_no_verdict() -> Iterator[None]:
    """Tells GitHub Actions of an error that leaves no verdict, and raises it again."""
    try:
        yield
    except EvalgateError as error:
        if is_active():
            from evalgate.reports.markdown import escape
            from evalgate.reports.notices import with_code

            # The error's `output` is a program's own, and may quote cases.
            cause = with_code(error.headline, error.code)
            _append_summary(f"## \u26d4 NO VERDICT\n\n{escape(cause)}\n")
            _set_verdict("none")
            _annotate("error", cause, title="evalgate gave no verdict")
        raise


def _append_summary(markdown: str) -> None:
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(path).open("ab") as file:
            data, room = markdown.encode(), max(0, _SUMMARY_BYTES - file.tell())
            if file.tell():
                file.write(b"\n")
            file.write(data if len(data) <= room else data[:room].rpartition(b"\n")[0] + _CUT_NOTICE)


def _set_verdict(verdict: str) -> None:
    if path := os.environ.get("GITHUB_OUTPUT"):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(f"verdict={verdict}\n")


def _annotate(level: str, message: str, **properties: str) -> None:
    def escaped(text: str) -> str:
        return printable(text).replace("%", "%25")

    listed = ",".join(
        f"{key}={escaped(value).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items()
    )
    print(f"::{level} {listed}::{escaped(message[:4000])}", file=sys.stderr, flush=True)
