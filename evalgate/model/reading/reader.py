"""Reads the answers of a detector or validator in the way that the corpus and the task call for."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import msgspec
from msgspec.structs import replace

from evalgate.model.findings import Finding, builtin, is_yes_or_no, read_findings, unwrapped, with_own_file
from evalgate.model.reading.choices import Choices
from evalgate.model.reading.classes import ClassReader
from evalgate.model.reading.fields import FieldNames, refuse_error_report, require_finding
from evalgate.model.reading.other_tools_keys import names_label_or_place
from evalgate.model.reading.yes_no import WORDS, YesNo

KEEP = Finding(valid=True)
"""A validator's verdict that keeps the finding as it is. It may come with a score."""
_WORDS = ClassReader(())
_SCALARS = (str, int, float, type(None))


class Reading(msgspec.Struct, frozen=True, omit_defaults=True, dict=True):
    """What the corpus and the task decide about answers. It travels with each job, and is part of the cache key."""

    one_class: bool = False
    """Whether each case has one class, so that an answer may also be a score for each."""
    classes: tuple[str, ...] = ()
    yes_no: bool = False
    """Whether the corpus says only yes or no, so that words and numbers are no labels."""
    positive: str | None = None
    negative: str | None = None
    word_labels: tuple[str, ...] = ()
    """The corpus's labels that are spelt like a yes or no, in lower case."""
    has_tokens: bool = False
    """Whether an answer may be a tag for each token."""
    aliases: tuple[tuple[str, str], ...] = ()
    """`scoring.aliases`, only with `positive` or `label_set`: a model may have its own name for a value."""
    names_default_labels: bool = False
    """Whether the spec of a yes/no corpus names LABEL_0 or LABEL_1, which are then labels like any other."""
    label_set: bool = False
    """Whether a case has a yes or no for each of `classes`, and an answer may have a score for each."""
    has_row_order: bool = False
    """With `label_set`: whether the spec gives the order of `classes`, so that a row can be read."""

    @property
    def has_two_values(self) -> bool:
        return self.yes_no and self.positive is not None and self.negative is not None

    @property
    def default_label(self) -> str | None:
        """The one of LABEL_0 and LABEL_1 that means yes, where they are read as numbers."""
        if not self.yes_no or self.names_default_labels:
            return None
        return YesNo(self.positive, self.negative, self.classes, has_threshold=False).default_label()

    def choices(self, choices: Mapping[str, Any], *, are_verdicts: bool) -> Choices:
        """Returns a detector's `choices`, or a validator's, as they are read for this corpus."""
        return Choices(choices, self._reader.verdict if are_verdicts else self._meaning)

    def _meaning(self, answer: object) -> list[Finding]:
        findings = self.findings(answer)
        return [found for found in findings if not (self.yes_no and found.label and found.label == self.negative)]

    @cached_property
    def _reader(self) -> "AnswerReader":
        return AnswerReader(self, {}, has_threshold=False)

    def findings(self, answer: object) -> list[Finding]:
        """Reads an answer that needs no detector's `fields` or `threshold`."""
        return self._reader.findings(answer)

    def scanned(self, findings: list[Finding]) -> list[Finding]:
        """Reads the findings of a SARIF log as `findings` does, without checking their fields a second time."""
        if self.classes or self.one_class or self.label_set:
            return list(map(with_own_file, self.findings(findings)))
        return self._reader.without_noes(findings) if self.yes_no else findings

    def checked(self, findings: list[Finding]) -> list[Finding]:
        """Returns what a validator has left, after checking that it fits the task."""
        return _WORDS.with_labels(findings) if self.one_class else findings


class AnswerReader:
    """Reads the answers of one detector or validator."""

    def __init__(
        self, reading: Reading, fields: dict[str, str], *, has_threshold: bool, flags: Choices | None = None
    ) -> None:
        """`flags` are the words that the field `flag` may hold."""
        self.reading, self.has_threshold = reading, has_threshold
        self.classes = ClassReader(reading.classes)
        if reading.label_set:
            from evalgate.model.reading.label_sets import LabelSetReader

            self.classes = LabelSetReader(reading)
        self.names = FieldNames(fields, flags.means_yes if flags else None) if fields else None
        self.is_judged_by_score = has_threshold and "score" in fields

    @cached_property
    def _answers(self) -> YesNo:
        return YesNo(self.reading.positive, self.reading.negative, self.reading.classes, self.has_threshold)

    @cached_property
    def _verdicts(self) -> YesNo:
        return YesNo(None, None, (), self.has_threshold)

    def findings(self, answer: object) -> list[Finding]:
        """Reads a detector's answer."""
        answer = _without_wrapping(answer)
        if self.reading.label_set:
            return self.classes.labelled(self.names.applied(answer, self._answers) if self.names else answer)
        if type(answer) is not list or self.names:
            answer = self._named(answer, self._answers)
        if not self.reading.yes_no:
            found = self._labelled(answer)
            return self.classes.with_labels(found) if self.reading.one_class else found
        said = self._answers.read(answer)
        return self.without_noes(self._labelled(answer)) if said is None else said

    def without_noes(self, findings: list[Finding]) -> list[Finding]:
        """Returns the findings without those whose label is a word for no."""
        return self._answers.without_noes(findings)

    def words(self, answer: object) -> list[Finding]:
        """Reads an answer's words and labels as they are, for `choices` to say what they mean."""
        value = self._named(_without_wrapping(answer), self._answers)
        if self.reading.one_class:
            return _WORDS.classified(value)
        return _WORDS.labelled(str(value).lower() if type(value) is bool else value)

    def verdict(self, answer: object) -> list[Finding]:
        """Reads a validator's answer, where yes keeps the finding and no drops it, in every task."""
        if is_yes_or_no(answer):
            return read_findings(answer)
        answer = _without_wrapping(answer)
        value = builtin(answer)
        if self.names and self.names.is_one_tuple(value):
            value = tuple(value)
        if self.names and self.names.flag and type(value) is not list:
            value = self.names.renamed(value)
            if not self.names.is_flagged(answer, self._verdicts):
                return []
            return self._labelled([value]) if names_label_or_place(value) else self._kept(value)
        renamed = self.names.renamed(value) if self.names else value
        if type(renamed) is dict and renamed.get("valid") is not None and not names_label_or_place(renamed):
            refuse_error_report(renamed)
            if not self._verdicts.flag(renamed["valid"], "valid"):
                return []
            if renamed.get("steps") is None:
                return self._kept(renamed)
        if self._is_verdict(value) and (said := self._verdicts.read(value)) is not None:
            return [replace(KEEP, score=found.score) for found in said]
        return self._labelled(self._named(answer, self._verdicts))

    def _is_verdict(self, value: Any) -> bool:
        """Says whether a value may be read as yes or no, which it may not if it could be one of the corpus's labels."""
        alone = value[0] if type(value) is list and len(value) == 1 else value
        if isinstance(alone, str) and (word := alone.strip().lower()) in WORDS:
            return word not in self.reading.word_labels
        if self.reading.one_class or self.reading.classes:
            return False
        return self.reading.yes_no or not isinstance(alone, str)

    @staticmethod
    def _kept(verdict: dict[str, Any]) -> list[Finding]:
        return read_findings({"valid": True, "score": verdict.get("score")})

    def _named(self, answer: object, yes_no: YesNo) -> object:
        """Returns the answer under a finding's own keys, and rejects a mapping that is no finding."""
        if isinstance(answer, Finding):
            return [answer]
        value = self.names.applied(answer, yes_no) if self.names else unwrapped(answer)
        has_score = self.is_judged_by_score and type(value) is dict and value.get("score") is not None
        if type(value) is dict and not self.reading.one_class and not has_score:
            require_finding(value, self.names.read_keys if self.names else frozenset())
        return value

    def _labelled(self, answer: object) -> list[Finding]:
        if self.reading.one_class:
            return self.classes.classified(answer)
        return self.classes.labelled(answer) if self.reading.classes else read_findings(answer)


def _without_wrapping(answer: object) -> object:
    """Returns the list of findings that is a list's only item, and any other answer as it is.

    A list of words or numbers stays wrapped, since it may be one span, pair or row.
    """
    if type(answer) is not list or len(answer) != 1 or type(answer[0]) is not list:
        return answer
    return answer if any(isinstance(builtin(item), _SCALARS) for item in answer[0]) else answer[0]
