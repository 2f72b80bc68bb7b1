"""Reads a multi-label model's answers as findings, each with a label and perhaps a score."""

import math
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import compress
from operator import countOf
from typing import TYPE_CHECKING, Any

from evalgate.model.findings import FINDING_KEYS, Finding, MisfitAnswer
from evalgate.model.reading.classes import ClassReader, best_first, in_builtins
from evalgate.model.reading.fields import require_finding
from evalgate.support.errors import brief, join_first, plural

if TYPE_CHECKING:
    from evalgate.model.reading.reader import Reading

_NUMBERS = {bool, int, float}


def row_labels(answer: object, reading: "Reading") -> tuple[str, ...] | None:
    """Returns the label of each position if an answer is a plain row of finite floats, and otherwise None.

    Such an answer means a finding with a score for each label, best first. Any other must be read in full.
    """
    takes_rows = reading.has_row_order if reading.label_set else reading.one_class and len(reading.classes) > 2
    if not takes_rows or type(answer) is not list or len(answer) != len(reading.classes):
        return None
    return reading.classes if countOf(map(type, answer), float) == len(answer) and math.isfinite(sum(answer)) else None


class LabelSetReader(ClassReader):
    """Reads labels, findings, and rows or mappings of scores or of yes and no."""

    lacks_label = "has no label. Give it one, or name that key in 'detector.fields'"

    def __init__(self, reading: "Reading") -> None:
        super().__init__(reading.classes)
        self.has_row_order, self.aliases = reading.has_row_order, [pattern for pattern, _ in reading.aliases]

    def labelled(self, answer: object) -> list[Finding]:
        """Reads an answer about a case that has any number of labels."""
        value = in_builtins(answer)
        # A model that takes a batch answers one case with a list of one.
        while type(value) is list and len(value) == 1 and type(inner := in_builtins(value[0])) in (list, dict):
            value = inner
        if value is False:
            return []
        if isinstance(value, set | frozenset):
            return self.with_labels(sorted(self._findings(map(in_builtins, value)), key=repr))
        if type(value) is dict:
            return self._of_mapping(value)
        if type(value) in _NUMBERS and (type(value) is not int or len(self.names) == 1):
            value = [value]
        items = value if type(value) is list else [value]
        if not _NUMBERS.issuperset(map(type, items)):
            items = list(map(in_builtins, items))
        if items and type(value) is list and _NUMBERS.issuperset(map(type, items)):
            return self._of_row(items)
        if items and all(map(_holds_numbers, items)):
            raise MisfitAnswer(
                f"{brief(items, 60)} has a list of numbers for each label, as MultiOutputClassifier gives. "
                "Give one score for each label, as in numpy.column_stack([p[:, 1] for p in probabilities])"
            )
        if any(type(item) in _NUMBERS for item in items) and len(items) > 1:
            raise MisfitAnswer(f"{brief(items, 60)} is no row of numbers. Give a finite number for every label")
        return self.with_labels(self._findings(items))

    def _of_row(self, row: list[Any]) -> list[Finding]:
        if not self.has_row_order:
            raise MisfitAnswer(f"{brief(row, 60)} is a row. Name the label of each position in 'corpus.classes'")
        if len(row) != len(self.names):
            raise MisfitAnswer(
                f"the row has {plural(len(row), 'value')}, and the corpus has {plural(len(self.names), 'label')}. "
                f"Give one for each, in the order {join_first(list(self.names), 12)}, or give the labels' names"
            )
        return _said(self.names, row)

    def _of_mapping(self, mapping: dict[Any, Any]) -> list[Finding]:
        values = list(map(in_builtins, mapping.values()))
        is_finding = "label" in mapping and FINDING_KEYS.issuperset(mapping) and "label" not in self.known
        if mapping and not is_finding and _NUMBERS.issuperset(map(type, values)):
            names = list(map(self._name, mapping))
            if len(set(names)) < len(names):
                raise MisfitAnswer(f"{brief(mapping)} has a label twice. Give each once, by name or by number")
            if not any(map(self._is_label, names)):
                raise MisfitAnswer(
                    f"no key of {brief(mapping)} is a label. Use the corpus's names, or map them in 'scoring.aliases'"
                )
            return _said(names, values)
        if mapping and self.known.issuperset(mapping) and "label" not in mapping:
            raise MisfitAnswer(f"{brief(mapping)} has a value that is no number. Give each label a score or a boolean")
        require_finding(mapping, frozenset())
        return self.with_labels(self._findings([mapping])) if mapping else []

    def _is_label(self, name: str) -> bool:
        return name in self.known or any(name == pattern or fnmatchcase(name, pattern) for pattern in self.aliases)


def _holds_numbers(item: object) -> bool:
    return type(item) is list and bool(item) and all(type(each) is list or type(each) in _NUMBERS for each in item)


def _said(names: Sequence[str], values: list[Any]) -> list[Finding]:
    """Returns a finding without a score for each yes, or else one with a score for every label."""
    if float not in map(type, values) and {0, 1}.issuperset(values):
        return list(map(Finding, compress(names, values)))
    try:
        return best_first(names, list(map(float, values)))
    except OverflowError:
        raise MisfitAnswer("a score is too large. Give a finite number for every label") from None
