"""Finds the files that a known tool could not parse, where it says so outside SARIF, and warns where it may not say."""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from evalgate.detectors.scanners.known_tools import UNPARSED_RULES, Tool, tool_run_by, words_of
from evalgate.detectors.scanners.sarif import Log, Problem
from evalgate.model.detector_settings import DetectorSettings
from evalgate.model.notices import Notice
from evalgate.model.reading.fields import value_at


class Unread(NamedTuple):
    """What a run of a tool shows about files that it could not read."""

    problems: list[Problem]
    notices: list[Notice]


def beside_sarif(log: Log, settings: DetectorSettings, argv: Sequence[str] = (), stderr: bytes = b"") -> Unread:
    """Returns the problems that the tools of a SARIF log wrote only to stderr, and any warnings."""
    labels = {result.finding.label for result in log.results}
    return Unread(
        [problem for tool in log.tools for problem in _logged(tool, stderr)],
        [notice for tool in log.tools for notice in _doubts(tool, labels, settings, argv)],
    )


def in_json(items: Any, settings: DetectorSettings, argv: Sequence[str], stderr: bytes) -> Unread:
    """Returns the problems among a known tool's own JSON findings and in its log, and any warnings."""
    findings = [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
    tool = tool_run_by(argv, findings[0] if findings else ())
    if tool is None:
        return Unread([], [])

    def field(item: dict[str, Any], name: str) -> str:
        return str(value_at(item, settings.fields.get(name, name)) or "")

    problems = [
        Problem(field(item, "file"), f"{label} {field(item, 'message')}", True, label == tool.fatal_rule)
        for item in findings
        if (label := field(item, "label")) in UNPARSED_RULES or label == tool.fatal_rule
    ]
    labels = {field(item, "label") for item in findings}
    return Unread([*problems, *_logged(tool, stderr)], _doubts(tool, labels, settings, argv))


def _logged(tool: Tool, stderr: bytes) -> list[Problem]:
    lines = tool.failure_log.finditer(stderr.decode(errors="replace")) if tool.failure_log else ()
    return [Problem(line["file"], f"its log says that it cannot parse {line['file']}", True) for line in lines]


def _doubts(tool: Tool, labels: Container[str | None], settings: DetectorSettings, argv: Sequence[str]) -> list[Notice]:
    notices = []
    if not settings.error_labels and (counted := [rule for rule in tool.doubtful_rules if rule in labels]):
        # The labels are either all names or all ids, such as E0001.
        alike = [rule for rule in tool.doubtful_rules if rule.isupper() == counted[0].isupper()]
        text = (
            f"{tool.name} reported '{counted[0]}', which means that it could not read a file, but that case was scored "
            f"as if it had. Add this to the detector: error_labels: [{', '.join(alike)}]"
        )
        notices.append(Notice("parse-error-as-finding", text))
    if tool.hides_log and tool.hides_log.search(" ".join(words_of(argv))):
        text = (
            f"{tool.name} reports a file that it cannot parse only in its log, which this command hides, so such a "
            "file counts as a negative. Remove --quiet, -q or the redirection of stderr."
        )
        notices.append(Notice("scanner-log-hidden", text))
    return notices
