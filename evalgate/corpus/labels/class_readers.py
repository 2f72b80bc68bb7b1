"""Reads `expected` values that name classes: under `classes`, `task: classification`, or both."""

import re
from collections.abc import Sequence
from typing import Any

from evalgate.corpus.labels.expected import (
    CLEAN,
    FRACTION,
    BadLabel,
    LabelReader,
    cell_list,
    class_number,
    findings_json,
    is_triple,
    labels_as_written,
    refuse_row,
    refuse_spreadsheet_error,
)
from evalgate.model.cases import EXPECTED, NO_VALUE
from evalgate.model.corpus_settings import CorpusSettings
from evalgate.model.reading.classes import ClassList, UnknownClass
from evalgate.model.reading.other_tools_keys import OTHER_NAMES, under_our_names
from evalgate.support.errors import brief, join_first, suggest
from evalgate.support.yamltext import WrittenFloat, as_text

_BOOLEAN_WORDS = ("true", "false")
_NOT_A_NUMBER = re.compile(r"[-+]?\.?(nan|inf)|<NA>", re.IGNORECASE)


class ClassNameReader(LabelReader):
    """Reads the names and numbers of classes."""

    def __init__(self, settings: CorpusSettings, names: Sequence[str]) -> None:
        super().__init__(settings)
        self.classes = ClassList(names)
        self.listed = frozenset(names)
        self.booleans = {name.lower(): name for name in names if name.lower() in _BOOLEAN_WORDS}

    def as_written(self, value: Any) -> Any:
        if isinstance(value, WrittenFloat) and value.text not in self.listed:
            return float(value)
        if not isinstance(value, list):
            return labels_as_written(value)
        return [labels_as_written([item])[0] if is_triple(item) else self.as_written(item) for item in value]

    def parts(self, value: Any, is_cell: bool) -> list[Any]:
        """Returns the labels or findings that a value holds."""
        if not isinstance(value, str):
            value = self.in_our_shape(value)
            return value if isinstance(value, list) else [value]
        separator = self.settings.separator
        if value in self.listed or not (is_cell or separator):
            return [value]
        refuse_spreadsheet_error(value, self.column)
        if (listed := cell_list(value)) is not None:
            return self.parts(listed, is_cell)
        return [part for part in value.split(separator) if part.strip()] if separator else [value]

    def named_findings(self, value: Any, is_cell: bool) -> bytes:
        parts = self.parts(value, is_cell)
        refuse_row(parts, self.column)
        if not parts and isinstance(value, str) and cell_list(value) is None:
            return self.blank()
        named = [self.named_finding(part, is_cell) for each in parts for part in _under_our_names(each)]
        return findings_json(named, self.column)

    def named_finding(self, part: Any, is_cell: bool) -> Any:
        if not isinstance(part, dict):
            return self.name(part, is_cell)
        return part if part.get("label") is None else {**part, "label": self.name(part["label"], is_cell)}

    def name(self, value: Any, is_cell: bool) -> str:
        if isinstance(value, bool):
            value, is_cell = as_text(value), True
        if isinstance(value, str):
            value = self.spelt_plainly(value.strip(), is_cell)
        elif not isinstance(value, int | float):
            raise BadLabel(
                code="label-not-a-class",
                detail=f"'{self.column}' holds {brief(value, 60)}, which is no class.",
                fix="Write a name or a whole number.",
            )
        try:
            name = self.classes.name_of(value)
        except UnknownClass as error:
            advice = f" {self.fix_for_scores()}" if isinstance(value, float) and not value.is_integer() else ""
            fix = f"Write a class's name or number.{advice}"
            raise BadLabel(code="label-not-a-class", detail=f"in '{self.column}', {error}.", fix=fix) from None
        if self.listed and name not in self.listed:
            raise BadLabel(
                code="label-not-a-class",
                detail=f"'{self.column}' is {brief(name, 60)}, which 'classes' does not list. "
                f"{suggest(name, self.classes.names)}",
                fix="Correct it, or add it to 'classes'.",
            )
        return name

    def spelt_plainly(self, text: str, is_cell: bool) -> str:
        if text in self.listed:
            return text
        if is_cell and text.lower() in _BOOLEAN_WORDS:
            return self.booleans.get(text.lower(), text.lower())
        if number := class_number(text):
            return number
        if _NOT_A_NUMBER.fullmatch(text) or (is_cell and FRACTION.fullmatch(text)):
            raise BadLabel(
                code="label-not-a-class",
                detail=f"'{self.column}' is {text}, which is not plainly a whole number, so it is no class.",
                fix="Correct it, or list it in 'classes' if it is a name."
                + (f" {self.fix_for_scores()}" if FRACTION.fullmatch(text) else ""),
            )
        if text == NO_VALUE:
            raise BadLabel(
                code="label-not-a-class",
                detail=f"'{self.column}' is {NO_VALUE}, which reports use for no class.",
                fix="Write [] for a clean case.",
            )
        return text


def _under_our_names(part: Any) -> list[Any]:
    """Returns a part's findings with our keys, so that a label is checked however it was written."""
    if is_triple(part):
        return [dict(zip(("start", "end", "label"), part, strict=True))]
    if not isinstance(part, dict):
        return [part]
    return [{key: value for key, value in each.items() if key not in OTHER_NAMES} for each in under_our_names(part)]


class ListedLabelReader(ClassNameReader):
    """Reads any labels and findings, so long as `classes` lists their names."""

    def read_filled(self, value: Any, is_cell: bool) -> bytes:
        if self.settings.positive is not None:
            positive = self.settings.positive.strip()
            return self.two_valued(self.name(value, is_cell), self.positive_class(positive))
        word = as_text(value).lower() if isinstance(value, str | bool) else ""
        if word in _BOOLEAN_WORDS and word not in self.booleans:
            return self.word(word)
        return self.named_findings(value, is_cell)

    def positive_class(self, positive: str) -> str:
        """Returns the listed class that `positive` names."""
        try:
            return self.name(positive, is_cell=True)
        except BadLabel:
            hint = suggest(positive, self.classes.names)
            raise BadLabel(
                f"'positive' is '{positive}', which 'classes' does not list.", code="label-not-a-class", fix=hint
            ) from None


class OneClassReader(ClassNameReader):
    """Reads labels where each case is one class, or negative."""

    def read_filled(self, value: Any, is_cell: bool) -> bytes:
        text = self.named_findings(value, is_cell)
        findings = EXPECTED.decode(text)
        if text == CLEAN or not isinstance(findings, list):
            return text
        fix = "remove 'task: classification' to judge findings."
        if any(found.start is not None or found.line is not None or found.steps is not None for found in findings):
            raise BadLabel(
                f"'{self.column}' has a span, a line or steps, but a class has none.",
                code="label-not-a-class",
                fix=f"Give only the class, or {fix}",
            )
        labels = [found.label for found in findings if found.label]
        if not labels:
            raise BadLabel(
                f"'{self.column}' names no class.", code="label-not-a-class", fix=f"Give it a 'label', or {fix}"
            )
        if len(labels) > 1:
            raise BadLabel(
                code="label-not-a-class",
                detail=f"'{self.column}' holds several classes ({join_first(labels)}), but a case has one.",
                fix=f"Keep one, or set 'task: multilabel', or {fix}",
            )
        return findings_json(labels)
