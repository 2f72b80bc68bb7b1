"""Links from a figure to its cases. Each is a filter, in the form that case_filter.js reads."""

from collections.abc import Sequence
from urllib.parse import urlencode

from evalgate.model.report import Report
from evalgate.reports.failures import OUTCOME_WORDS

_OUTCOMES = {words: outcome for outcome, words in OUTCOME_WORDS.items()}
_FILTER_OF_COLUMN = {"label": "label", "class": "class", "signal": "signal", "case": "id"}


class Links:
    """Makes the links of one report."""

    def __init__(self, report: Report) -> None:
        self.report = report

    def to(self, **wanted: str) -> str | None:
        """Returns a link to the cases that match, or None where the page lists no cases."""
        return f"#{urlencode(wanted, errors='replace')}" if self.report.cases else None

    def of_row(self, headers: Sequence[str], row: Sequence[str]) -> dict[int, str | None]:
        """Returns the links of a table's row, by column. A table is known by its headers."""
        name = row[0]
        if tuple(headers[:2]) == ("expected", "got"):
            return dict.fromkeys(range(len(row)), self.to(expected=name, got=row[1]))
        if headers[0] in _FILTER_OF_COLUMN:
            return {0: self.to(**{_FILTER_OF_COLUMN[headers[0]]: name})}
        if headers[0] == "cause":
            return {0: self.to(outcome=_OUTCOMES[name])}
        if headers[-1] == "broken":
            changes = {at: self.to(stratum=name, show=headers[at]) for at in range(len(row))[-2:] if row[at] != "0"}
            return {0: self.to(stratum=name), **changes}
        if headers[0] in ("stratum", "cases of") and "=" in name:
            return {0: self.to(stratum=name)}
        return {}
