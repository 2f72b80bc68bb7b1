"""Links from a figure to its cases. Each is a filter, in the form that case_filter.js reads."""

from collections.abc import Sequence
from urllib.parse import urlencode

from evalgate.model.reported.report import GateResult, Report
from evalgate.reports.failures import OUTCOME_WORDS
from evalgate.support.errors import plural

_OUTCOMES = {words: outcome for outcome, words in OUTCOME_WORDS.items()}
_FILTER_OF_COLUMN = {"label": "label", "class": "class", "signal": "signal", "case": "id"}


class Links:
    """Makes the links of one report."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.held = {row.id for row in report.cases}

    def to(self, **wanted: str) -> str | None:
        """Returns a link to the cases that match, or None where the page lists no cases."""
        return f"#{urlencode(wanted, errors='replace')}" if self.report.cases else None

    def of_gate(self, gate: GateResult) -> tuple[str, str | None] | None:
        """Returns the text and target of the link to a gate's cases, or None where the page holds none of them."""
        held = len(self.held.intersection(gate.cases))
        if gate.status == "pass" or not held:
            return None
        which = (
            f"{held:,} of its {gate.case_count:,} cases" if held < gate.case_count else f"its {plural(held, 'case')}"
        )
        return f"Show {which}", self.to(gate=gate.name)

    def of_row(self, headers: Sequence[str], row: Sequence[str]) -> dict[int, str | None]:
        """Returns the links of a table's row, by column. A table is known by its headers."""
        name = row[0]
        if tuple(headers[:2]) == ("expected", "got"):
            return dict.fromkeys(range(len(row)), self.to(expected=name, got=row[1]))
        if headers[0] in _FILTER_OF_COLUMN:
            return {0: self.to(**{_FILTER_OF_COLUMN[headers[0]]: name})}
        if headers[0] == "cause":
            return {0: self.to(cause=_OUTCOMES[name])}
        if headers[-1] == "broken":
            changes = {at: self.to(stratum=name, show=headers[at]) for at in range(len(row))[-2:] if row[at] != "0"}
            return {0: self.to(stratum=name), **changes}
        if headers[0] in ("slice", "stratum", "cases of") and "=" in name:
            return {0: self.to(stratum=name)}
        return {}
