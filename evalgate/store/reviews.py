"""Reads and writes the file beside a spec that lists reviewers' verdicts on findings."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evalgate.model.decisions.reviews import Verdict
from evalgate.store.files import reviews_file
from evalgate.store.listing_file import Row, insert_row, listing_text, locked_listing, read_listing, write_listing
from evalgate.support.errors import EvalgateError, suggest
from evalgate.support.yamltext import Mapping, as_text

REVIEWS_FORMAT = 1
"""Each entry has it, so that files from two branches can be merged line by line."""

_HEADING = "# Written by 'evalgate review'. Each entry says whether one finding is true.\n"
_EXAMPLE = "- {finding: HASH, case: ID, label: LABEL, verdict: true, by: NAME, format: 1}"
_KEYS = ("finding", "case", "label", "verdict", "by", "reason", "format")
_OPTIONAL = ("label", "reason")
_FINDING = re.compile("[0-9a-f]{16,64}")
_CONFLICT = re.compile(r"^(?:<{7}|={7}|>{7})(?: |$)", re.MULTILINE)
_REVIEW_AGAIN = "Correct the entry, or delete it and run 'evalgate review' again."


def read_verdicts(spec_path: Path) -> list[Verdict]:
    """Returns a spec's verdicts in the order of their findings' identities, or none if it has no such file."""
    return sorted(ReviewFile(spec_path).verdicts.values(), key=lambda verdict: verdict.finding)


class ReviewFile:
    """A spec's file of verdicts. It is parsed again only if something else has changed it.

    Entries are sorted by identity, which is a hash. So two branches seldom add theirs at the same place.
    """

    def __init__(self, spec_path: Path) -> None:
        self.path = reviews_file(spec_path)
        self.name = os.path.relpath(self.path)
        self.verdicts: dict[str, Verdict] = {}
        self._positions: dict[str, int] = {}
        self._text = ""
        self.refresh()

    def refresh(self) -> None:
        """Takes in what has been written since, such as the verdicts of a second reviewer."""
        if (text := listing_text(self.path)) != self._text:
            self._parse(text)

    def record(self, verdicts: Sequence[Verdict]) -> None:
        """Saves verdicts, each in place of any earlier one on its finding."""
        with locked_listing(self.path):
            self.refresh()
            if len(verdicts) == 1 and self._insert(verdicts[0]):
                return
            if not self._positions:
                self._parse(self._text)
            merged = self.verdicts | {verdict.finding: verdict for verdict in verdicts}
            rows = [Row(_fields(merged[finding]), self._positions.get(finding)) for finding in sorted(merged)]
            write_listing(self.path, _HEADING, rows)
            self.verdicts, self._positions, self._text = merged, {}, listing_text(self.path)

    def _insert(self, verdict: Verdict) -> bool:
        """Adds a new verdict without rewriting the others, if the file's layout allows that."""
        if verdict.finding in self.verdicts or not (text := insert_row(self.path, self._text, _fields(verdict))):
            return False
        self.verdicts[verdict.finding], self._positions, self._text = verdict, {}, text
        return True

    def _parse(self, text: str) -> None:
        if marker := _CONFLICT.search(text):
            line = text.count("\n", 0, marker.start()) + 1
            raise _invalid(
                f"{self.name}:{line}",
                "git left a merge conflict here.",
                "Delete the marker lines, and keep the entries of both sides.",
            )
        items = read_listing(self.path, what="verdicts", code="invalid-verdict", example=_EXAMPLE)
        verdicts, positions = dict[str, Verdict](), dict[str, int]()
        for position, (item, line) in enumerate(items):
            verdict = _entry(item, f"{self.name}:{line}")
            first = positions.setdefault(verdict.finding, position)
            # After a merge, the same finding may be there twice.
            if verdicts.setdefault(verdict.finding, verdict).is_true != verdict.is_true:
                raise _invalid(
                    f"{self.name}:{line}",
                    f"this verdict contradicts the one on line {items[first][1]}, which is about the same finding.",
                    "Delete the one that is wrong.",
                )
        self.verdicts, self._positions, self._text = verdicts, positions, text


def _fields(verdict: Verdict) -> dict[str, Any]:
    values = (verdict.finding, verdict.case, verdict.label, verdict.is_true, verdict.by, verdict.reason or None)
    return {key: value for key, value in zip(_KEYS, (*values, REVIEWS_FORMAT), strict=True) if value is not None}


def _invalid(place: str, cause: str, fix: str | None = None) -> EvalgateError:
    return EvalgateError(cause, code="invalid-verdict", place=place, fix=fix or _REVIEW_AGAIN)


def _entry(item: Any, place: str) -> Verdict:
    if not isinstance(item, Mapping):
        raise _invalid(place, "this is not a verdict.")
    if "format" in item and as_text(item["format"]) != str(REVIEWS_FORMAT):
        cause = f"this entry is not in format {REVIEWS_FORMAT}, which this release reads."
        raise _invalid(place, cause, "Upgrade evalgate.")
    for key, value in item.items():
        if key not in _KEYS:
            raise _invalid(place, f"'{key}' is not a key of a verdict.", suggest(key, _KEYS))
        if key != "verdict" and isinstance(value, list | dict | None):
            raise _invalid(place, f"'{key}' must be text.", "Put it in quotes.")
    if lacking := [key for key in _KEYS if key not in item and key not in _OPTIONAL]:
        raise _invalid(place, f"this entry has no '{lacking[0]}'.")
    if not isinstance(item["verdict"], bool):
        raise _invalid(place, "'verdict' must be true or false, without quotes.")
    texts = {key: as_text(value) for key, value in item.items()}
    if not _FINDING.fullmatch(texts["finding"]):
        raise _invalid(place, "'finding' is not a hash that evalgate wrote.")
    return Verdict(
        texts["finding"], texts["case"], texts.get("label"), item["verdict"], texts["by"], texts.get("reason", "")
    )
