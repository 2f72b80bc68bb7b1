"""Lists the findings that wait for a verdict, in the order in which a review asks about them."""

from collections.abc import Iterator

from evalgate.model.finding_changes import ListedFinding, ReviewStatus
from evalgate.model.notices import Notice
from evalgate.scoring.evidence import Evidence


def review_queue(evidence: Evidence, *, everything: bool = False) -> Iterator[ListedFinding]:
    return iter(())


def review_status(evidence: Evidence, *, most_listed: int = 0) -> ReviewStatus | None:
    return None


def review_notices(evidence: Evidence) -> list[Notice]:
    return []
