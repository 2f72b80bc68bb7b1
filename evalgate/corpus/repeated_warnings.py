"""Gives a warning that many cases share only once, with a count and its first place."""

from collections import Counter

import msgspec

from evalgate.model.notices import Notice
from evalgate.support.errors import plural


class CorpusWarning(msgspec.Struct, frozen=True):
    """One occurrence of a warning or a note. Occurrences with the same `what` are counted together."""

    code: str
    what: str
    place: str
    fix: str = ""
    noun: str = "case"
    """What is counted, if anything is."""


class CorpusWarnings:
    """Collects occurrences while a corpus is read."""

    def __init__(self) -> None:
        self._first: dict[str, CorpusWarning] = {}
        self._counts: Counter[str] = Counter()

    def add(self, notice: CorpusWarning) -> None:
        """Counts one occurrence."""
        self._first.setdefault(notice.what, notice)
        self._counts[notice.what] += 1

    def warnings(self) -> list[Notice]:
        """Returns one notice for each kind of occurrence."""
        return [Notice(each.code, self._worded(each)) for each in self._first.values()]

    def _worded(self, notice: CorpusWarning) -> str:
        count = f"{plural(self._counts[notice.what], notice.noun)}, first " if notice.noun else ""
        return f"{notice.what} ({count}at {notice.place}). {notice.fix}".rstrip()
