"""Reads a classifier's answers as findings whose labels are the names of classes.

An answer that could mean two things is rejected, with the way to write each.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from operator import attrgetter
from typing import Any

from evalgate.model.findings import (
    FINDING_KEYS,
    Finding,
    MisfitAnswer,
    UnknownShape,
    UnreadableAnswer,
    as_span,
    read_findings,
    unwrapped,
)
from evalgate.model.reading.other_tools_keys import under_our_names
from evalgate.support.errors import brief
from evalgate.support.values import is_array

_NUMBERS = {int, float}
_PLAIN = {str, int, float, bool, list, dict}
_MOST_WRAPPINGS = 3
_SHAPES = "a class, findings, a mapping of class to score, or a row of scores"
_NEEDS_CLASSES = "Name the class of each position in 'corpus.classes'"


class UnknownClass(ValueError):
    """A number names no class."""


def number_as_name(value: object) -> str | None:
    """Returns the class "2" for 2, 2.0, "2" and "2.0", and None for anything but a whole number."""
    if isinstance(value, str):
        digits, _, zeros = value.strip().partition(".")
        is_plain = digits.removeprefix("-").isdecimal() and digits.isascii() and len(digits) < 16
        return digits if is_plain and str(int(digits)) == digits and not zeros.strip("0") else None
    if isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
        return str(int(value))
    return None


class ClassList:
    """Names the classes by position, from 0. Where a name is itself a whole number, numbers are names."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.numbers_are_positions = bool(names) and not any(map(number_as_name, names))

    def name_of(self, value: str | float) -> str:
        """Returns the name of a class.

        Text that is no whole number stays as it is, whether or not the list holds it.
        """
        number = number_as_name(value)
        if number is None and not isinstance(value, str):
            raise UnknownClass(f"{value} is not a whole number, so it is no class")
        if number is None or not self.numbers_are_positions:
            return number or str(value)
        if not 0 <= int(number) < len(self.names):
            raise UnknownClass(f"there is no class {number}: 'classes' numbers them from 0 to {len(self.names) - 1}")
        return self.names[int(number)]


class ClassReader:
    """Reads classes, rankings, rows of scores and mappings of class to score."""

    lacks_label = (
        "has no class. Give it a 'label', name that key in 'detector.fields', "
        "or if its keys are classes, list them in 'corpus.classes'"
    )

    def __init__(self, names: Sequence[str]) -> None:
        self.names, self.known, self.classes = names, frozenset(names), ClassList(names)
        self.spellings = {name.lower(): name for name in names}

    def classified(self, answer: object) -> list[Finding]:
        """Reads an answer about a case that has one class."""
        value = in_builtins(answer)
        # A model that takes a batch answers one case with a list of one.
        for _ in range(_MOST_WRAPPINGS):
            if type(value) is list and len(value) == 1:
                value = in_builtins(value[0])
        if isinstance(value, set | frozenset):
            if len(value) > 1:
                raise MisfitAnswer(f"the set {brief(value)} has no first class. Give a list, best first")
            value = list(value)
        if type(value) is dict and self._holds_scores(value):
            return self._from_mapping(value)
        if type(value) is not list:
            return self._findings([value])
        if not _NUMBERS.issuperset(map(type, value)):
            value = list(map(in_builtins, value))
        if value and _NUMBERS.issuperset(map(type, value)) and self._is_row(value):
            return self._from_row(value)
        if any(type(item) in (bool, float) for item in value):
            raise MisfitAnswer(f"{brief(value)} is not a list of classes. Give {_SHAPES}")
        return self._findings(value)

    def labelled(self, answer: object) -> list[Finding]:
        """Reads an answer about a case with any number of findings, where the classes only name their numbers."""
        value = in_builtins(answer)
        if type(value) is bool:
            return read_findings(value)
        if isinstance(value, set | frozenset):
            return sorted(self._findings(map(in_builtins, value)), key=lambda found: (found.label or "", repr(found)))
        items = list(map(in_builtins, value)) if type(value) is list else [value]
        if len(items) == len(self.names) > 1 and all(item in (0, 1) for item in items):
            raise MisfitAnswer(f"{brief(items)} may be classes, or a yes or no for each. Give the classes' names")
        if any(type(item) is bool for item in items):
            raise UnreadableAnswer(f"{brief(items)} is not a list of labels or findings")
        return self._findings(items)

    def with_labels(self, findings: list[Finding]) -> list[Finding]:
        """Returns the findings, after checking that each has a label."""
        for found in findings:
            if found.label is None:
                raise MisfitAnswer(f"the finding {brief(found.as_mapping())} {self.lacks_label}")
        return findings

    def _name(self, value: object) -> str:
        if type(value) is str and value in self.known:
            return value
        value = in_builtins(value)
        if isinstance(value, bool):
            word = "true" if value else "false"
            return self.spellings.get(word, word)
        if not isinstance(value, str | int | float) or not str(value).strip():
            problem = UnreadableAnswer if value is None or isinstance(value, str) else UnknownShape
            raise problem(f"{brief(value)} is not {_SHAPES}")
        try:
            name = self.classes.name_of(value)
        except UnknownClass as error:
            raise MisfitAnswer(f"{error}. Give a class's name or number, or a score for each class") from None
        if self.names and name not in self.known and not isinstance(value, str):
            raise MisfitAnswer(f"there is no class {name}: the numbers in 'classes' are names. Give one of them")
        return name

    def _findings(self, items: Iterable[Any]) -> list[Finding]:
        findings: list[Finding] = []
        for item in items:
            if type(item) is dict:
                findings += map(self._finding, under_our_names(item))
            else:
                findings.append(self._finding(as_span(item) or item))
        return findings

    def _finding(self, item: Any) -> Finding:
        if type(item) is not dict:
            return Finding(self._name(item))
        label = item.get("label")
        if label is None:
            return read_findings(item)[0]
        name = self._name(label)
        (found,) = read_findings({**item, "label": name})
        return found

    def _holds_scores(self, mapping: dict[Any, Any]) -> bool:
        """Says whether a mapping's keys are classes, which may be called as a finding's keys are."""
        scores = mapping.values()
        if not mapping or not (_NUMBERS.issuperset(map(type, scores)) or all(map(_is_number, scores))):
            return False
        if "label" not in mapping:
            is_finding = FINDING_KEYS.issuperset(mapping) and not self.known.issuperset(mapping)
            return not is_finding and self.known.issuperset(mapping.keys() & {"score", "error"})
        label, has_other_keys = in_builtins(mapping["label"]), not FINDING_KEYS.issuperset(mapping)
        if self.known.issuperset(mapping) and (has_other_keys or number_as_name(label) is None):
            return True
        if "label" in self.known or (type(label) is float and has_other_keys and not self.names):
            raise MisfitAnswer(
                f"{brief(mapping)} may be a finding, or scores of which one is for the class 'label'. "
                "Give a list of findings, with each class as text"
            )
        return False

    def _is_row(self, numbers: list[Any]) -> bool:
        """Says whether numbers are a row of scores and not a ranking, which is whole numbers, each once."""
        types = list(map(type, numbers))
        if types == [int, float] and not math.isclose(numbers[0] + numbers[1], 1, abs_tol=0.01):
            raise MisfitAnswer(
                f"{brief(numbers)} may be a class and its score, or a row. Give {{label, score}}, or a row of floats"
            )
        if float in types or len(set(numbers)) < len(numbers):
            return True
        if len(numbers) == len(self.names) > 1 or (not self.names and set(numbers) == {0, 1}):
            raise MisfitAnswer(
                f"{brief(numbers)} may be ranked classes, or a row of scores. "
                "Give classes as text, or scores as floats or as a mapping"
            )
        return False

    def _from_row(self, row: list[float]) -> list[Finding]:
        if not self.names:
            raise MisfitAnswer(f"{brief(row, 60)} is a row of scores. {_NEEDS_CLASSES}")
        if len(row) != len(self.names):
            raise MisfitAnswer(
                f"the row has {len(row):,} scores, and 'classes' has {len(self.names):,} names. "
                "Give one score for each, in that order"
            )
        return best_first(self.names, list(map(float, row)))

    def _from_mapping(self, scores: dict[Any, Any]) -> list[Finding]:
        names = list(scores) if self.known.issuperset(scores) else list(map(self._name, scores))
        if len(set(names)) < len(names):
            raise MisfitAnswer(f"{brief(scores)} scores a class twice. Give each once, by name or by number")
        return best_first(names, list(map(float, scores.values())))


def best_first(names: Sequence[str], scores: list[float]) -> list[Finding]:
    """Returns a finding for each name and its score, which must be finite."""
    if not all(map(math.isfinite, scores)):
        name, score = next(pair for pair in zip(names, scores, strict=True) if not math.isfinite(pair[1]))
        shown = "NaN" if math.isnan(score) else score
        raise MisfitAnswer(f"the score of '{name}' is {shown}. Give a finite number for every class")
    nowhere = repeat(None)
    findings = list(map(Finding, names, nowhere, nowhere, nowhere, scores))
    findings.sort(key=attrgetter("score"), reverse=True)
    return findings


def _is_number(value: object) -> bool:
    return type(in_builtins(value)) in _NUMBERS


def in_builtins(value: Any) -> Any:
    """Returns a value in built-in types, whichever library's array or scalar it is."""
    if type(value) in _PLAIN:
        return value
    if is_array(value):
        # A pandas Series that names its scores is a mapping, since its order need not be that of the classes.
        keys = list(value.keys()) if hasattr(value, "keys") else []
        is_named = len(keys) > 1 and keys != list(range(len(keys)))
        return dict(zip(keys, value.tolist(), strict=True)) if is_named else value.tolist()
    value = unwrapped(value)
    return list(value) if isinstance(value, list | tuple | Iterator) else value
