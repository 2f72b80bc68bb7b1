"""Describes findings in a few words."""

from evalgate.model.cases import Expected
from evalgate.model.findings import Finding
from evalgate.support.errors import join_first

_SHOWN_FINDINGS = 8


def describe_finding(found: Finding) -> str:
    """Returns a finding's label, position and details, such as `email [3:9] (score 0.8)`."""
    span = f"[{found.start}:{found.end}]" if found.start is not None else ""
    place = span if found.line is None else f"at line {found.line}"
    details = [
        found.signal,
        None if found.score is None else f"score {found.score:.4g}",
        "invalid" if found.valid is False else None,
    ]
    aside = ", ".join(filter(None, details))
    return " ".join(
        filter(None, [found.label or "flagged", found.file and f"in {found.file}", place, aside and f"({aside})"])
    )


def describe_findings(findings: list[Finding], shown: int = _SHOWN_FINDINGS) -> str:
    """Describes the first few findings, and says how many more there are."""
    names = [describe_finding(found) for found in findings[:shown]] + [""] * (len(findings) - shown)
    return join_first(names, shown) or "clean"


def describe_expected(expected: Expected, shown: int = _SHOWN_FINDINGS) -> str:
    """Describes what a case expects."""
    if isinstance(expected, list):
        return describe_findings(expected, shown)
    if expected is None:
        return "no label"
    return "flagged" if expected else "clean"
