"""Reads words and numbers as the answer to a question of yes or no."""

import re
from collections.abc import Sequence
from typing import Any

from evalgate.model.findings import Finding, MisfitAnswer, builtin
from evalgate.model.reading.classes import ClassList, number_as_name
from evalgate.support.errors import brief
from evalgate.support.values import unwrap_array

WORDS = {"true": True, "yes": True, "false": False, "no": False}
_DIGITS = {"1": True, "0": False}
_OPPOSITES = {"0": "1", "no": "yes", "false": "true"}
_NUMBER = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf)", re.ASCII)
_LARGEST_SCORE = 1e308
_ROUNDING = 0.011


class YesNo:
    """Knows which words and numbers mean yes and no for one corpus."""

    def __init__(self, positive: str | None, negative: str | None, classes: Sequence[str], has_threshold: bool) -> None:
        self.has_threshold, self.has_classes = has_threshold, bool(classes)
        self.values: dict[str, bool] = {}
        """The two values of `corpus.positive`."""
        if positive is not None:
            yes = _spelling(positive)
            # A corpus of positive cases alone does not show its other value.
            no = _OPPOSITES.get(yes) if negative is None else _spelling(negative)
            self.values = {yes: True} if no is None else {no: False, yes: True}
        if ClassList(classes).numbers_are_positions:
            for position, name in enumerate(classes):
                # A class means the same by its number as by its name.
                spellings = (str(position), _spelling(name))
                for spelling in self.values.keys() & set(spellings):
                    self.values |= dict.fromkeys(spellings, self.values[spelling])
        self.positive_column = _positive_column(self.values, classes)

    def read(self, answer: Any) -> list[Finding] | None:
        """Reads a single word, a number or a row of one or two numbers, and returns None for any other answer."""
        if type(answer) is list and len(answer) == 1 and isinstance(answer[0], str):
            answer = answer[0]
        if type(answer) in (int, float):
            return self._number(answer)
        if not isinstance(answer, str):
            return self._row(answer)
        text = _spelling(answer)
        if _NUMBER.fullmatch(text):
            is_whole = number_as_name(text) is not None
            # Without a threshold, a text such as "404" is a rule's name.
            is_name = text.isdecimal() and not (self.has_threshold or text in self.values or text in _DIGITS)
            return None if is_name else self._number(int(text) if is_whole else float(text))
        if text in self.values:
            return [Finding(str.__str__(answer))] if self.values[text] else []
        return _findings(WORDS[text]) if text in WORDS else None

    def flag(self, value: Any, key: str) -> bool:
        """Returns what the value of a flag field means, or raises MisfitAnswer."""
        value = builtin(value)
        if isinstance(value, bool):
            return value
        text = _spelling(value) if isinstance(value, str | int | float) else ""
        for meanings in (self.values, WORDS, _DIGITS):
            if text in meanings:
                return meanings[text]
        raise MisfitAnswer(f"'{key}' is {brief(value, 60)}, which is neither yes nor no. Give true or false")

    def is_other_value(self, label: str) -> bool:
        """Says whether a label is the negative one of the two values of `corpus.positive`."""
        return self.values.get(_spelling(label)) is False

    def without_noes(self, findings: list[Finding]) -> list[Finding]:
        """Returns the findings without those labelled "no" or "false", which have found nothing."""

        def says_no(label: str) -> bool:
            return WORDS.get(label) is False and label not in self.values

        return [found for found in findings if not (found.label and says_no(found.label.strip().lower()))]

    def default_label(self) -> str:
        """Returns the one of LABEL_0 and LABEL_1 whose number means yes."""
        return "LABEL_0" if self.values.get("0") or self.values.get("1") is False else "LABEL_1"

    def _row(self, answer: Any) -> list[Finding] | None:
        row = unwrap_array(answer)
        # A model that takes a batch answers one case with a list of one.
        if type(row) is list and len(row) == 1 and isinstance(inner := unwrap_array(row[0]), list | tuple):
            row = inner
        if not isinstance(row, list | tuple) or len(row) not in (1, 2) or type(row[0]) is dict:
            return None
        row = [builtin(unwrap_array(item)) for item in row]
        if any(type(item) not in (int, float) for item in row):
            return None
        if len(row) == 1:
            return self._number(row[0])
        if not all(0 <= item <= 1 for item in row) or abs(sum(row) - 1) > _ROUNDING:
            return None
        if not self.has_threshold:
            raise MisfitAnswer(f"{brief(row, 60)} is a row of probabilities. Set a 'threshold', such as 0.5")
        if self.positive_column is None:
            raise MisfitAnswer(
                f"either column of {brief(row, 60)} may be the positive class. Give their order in 'corpus.classes'"
            )
        return [Finding(score=float(row[self.positive_column]))]

    def _number(self, number: float) -> list[Finding] | None:
        if not abs(number) < _LARGEST_SCORE:
            raise MisfitAnswer(f"the score {brief(number, 40)} is not a finite number")
        name = number_as_name(number) or ""
        means = self.values.get(name)
        if self.has_threshold and (means is None or type(number) is float or means is _DIGITS.get(name)):
            return [Finding(score=float(number))]
        if means is not None:
            return _findings(means)
        if self.has_classes and name:
            return None
        if name in _DIGITS:
            return _findings(_DIGITS[name])
        raise MisfitAnswer(f"the number {number} is neither 1 nor 0. If it is a score, set a 'threshold'")


def _positive_column(values: dict[str, bool], classes: Sequence[str]) -> int | None:
    """Returns the positive class's column in a row of two, or None if that is not known."""
    if values and classes:
        columns = [column for column, name in enumerate(classes) if values.get(_spelling(name))]
        if len(classes) == 2 and len(columns) == 1:
            return columns[0]
    if len(values) < 2:
        return 1
    yes, no = (next((name for name, means in values.items() if means is side), "") for side in (True, False))
    if number_as_name(yes) and number_as_name(no):
        return int(int(yes) > int(no))
    if _OPPOSITES.get(yes) == no:
        return 0
    # scikit-learn sorts names, but a model that was trained on 0 and 1 has the positive class last.
    return 1 if yes > no else None


def _spelling(value: str | float) -> str:
    return number_as_name(value) or str.__str__(value if isinstance(value, str) else str(value)).strip().casefold()


def _findings(is_yes: bool) -> list[Finding]:
    return [Finding()] if is_yes else []
