"""Reads words and numbers as the answer to a question of yes or no."""

import re
from collections.abc import Sequence
from typing import Any

from evalgate.model.findings import Finding, MisfitAnswer, builtin
from evalgate.model.reading.classes import ClassList, number_as_name
from evalgate.support.errors import brief

WORDS = {"true": True, "yes": True, "false": False, "no": False}
_DIGITS = {"1": True, "0": False}
_OPPOSITES = {"0": "1", "no": "yes", "false": "true"}
_NUMBER = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf)", re.ASCII)
_LARGEST_SCORE = 1e308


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

    def read(self, answer: Any) -> list[Finding] | None:
        """Reads a single word or number, and returns None for any other answer."""
        if type(answer) is list and len(answer) == 1 and isinstance(answer[0], str):
            answer = answer[0]
        if type(answer) in (int, float):
            return self._number(answer)
        if not isinstance(answer, str):
            return None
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


def _spelling(value: str | float) -> str:
    return number_as_name(value) or str.__str__(value if isinstance(value, str) else str(value)).strip().casefold()


def _findings(is_yes: bool) -> list[Finding]:
    return [Finding()] if is_yes else []
