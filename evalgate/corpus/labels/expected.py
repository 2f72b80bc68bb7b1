"""Reads `expected` values. Each becomes the JSON of true, false, a list of findings or null."""

import re
from typing import Any

import msgspec

from evalgate.corpus.fields import label_column
from evalgate.corpus.labels.cell_values import cell_value
from evalgate.model.cases import UNLABELLED
from evalgate.model.corpus_settings import CorpusSettings
from evalgate.model.findings import FINDING_KEYS, Finding, UnreadableAnswer, read_findings, unread_keys
from evalgate.model.reading.classes import number_as_name
from evalgate.model.reading.other_tools_keys import OTHER_NAMES, OVERRIDING, QUOTING_KEYS, SPELLINGS
from evalgate.support.errors import EvalgateError, brief
from evalgate.support.yamltext import WrittenFloat, WrittenInt, as_text, plain

TRUE, FALSE, CLEAN = b"true", b"false", b"[]"
BOOLEANS = dict.fromkeys(("true", "yes", "1"), TRUE) | dict.fromkeys(("false", "no", "0"), FALSE)
_WHOLE_NUMBER = re.compile(r"\d{1,15}(?:[.,]0{1,2})?|\d(?:[.,]\d{1,15})?[eE]\+\d\d?", re.ASCII)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)")
_ZERO_PADDED = re.compile(r"0\d")
FRACTION = re.compile(r"[-+]?\d*[.,]\d+([eE][-+]?\d+)?|\d+[eE]-\d+", re.ASCII)
_ONE_FOR_EACH_FINDING = frozenset({"line"}.union(*SPELLINGS.values()))
_YAML_NULLS = ("~", "Null", "NULL")


class BadLabel(EvalgateError):
    """A label that cannot be read. It has no place yet, since only the caller knows the row."""


def whole_number(text: str) -> int | None:
    """Returns the number in 12, or in 12.0, 12,00 or 1.2E+01 as a spreadsheet may save it.

    It returns None for 1,000 and 1.000, which are ambiguous.
    """
    if not _WHOLE_NUMBER.fullmatch(text):
        return None
    number = float(text.replace(",", "."))
    return int(number) if number.is_integer() else None


def class_number(text: str) -> str | None:
    """Returns the whole number that a class is, however a spreadsheet saved it. A code like 007 stays a name."""
    digits = text.removeprefix("-")
    number = None if _ZERO_PADDED.match(digits) else whole_number(digits)
    return None if number is None else number_as_name(number if digits == text else -number)


def as_boolean(text: str) -> bytes | None:
    """Returns TRUE or FALSE for a text that spells a boolean, and otherwise None."""
    return BOOLEANS.get(text.lower()) or BOOLEANS.get(str(whole_number(text)))


def is_triple(value: Any) -> bool:
    """Says whether a value is `[start, end, label]`, where the label may be a number."""
    is_flat = isinstance(value, list) and len(value) == 3 and isinstance(value[2], str | int | float)
    return is_flat and all(isinstance(offset, int | float) for offset in value[:2])


def labels_as_written(value: Any) -> Any:
    """Returns YAML's numbers as labels, as in `[404, 1.10]`. A lone 0 or 1 stays a number, to be asked about."""
    if isinstance(value, WrittenInt | WrittenFloat):
        return plain(value) if as_boolean(value.text) else value.text
    if isinstance(value, list):
        return list(map(_item_as_written, value))
    if isinstance(value, dict) and isinstance(value.get("label"), WrittenInt | WrittenFloat):
        return {**plain(value), "label": value["label"].text}
    return None if value in _YAML_NULLS else plain(value)


def _item_as_written(item: Any) -> Any:
    if is_triple(item):
        return [*plain(item[:2]), as_text(item[2])]
    return as_text(item) if isinstance(item, WrittenInt | WrittenFloat) else labels_as_written(item)


class LabelReader:
    """Reads the labels of one corpus. It keeps what it has seen, since a value is suspect only beside others."""

    def __init__(self, settings: CorpusSettings) -> None:
        self.settings = settings
        self.column = str(label_column(settings.fields) or "expected")
        self.negative: str | None = None
        self.boolean_cell: str | None = None
        self.label_cell: str | None = None

    def as_written(self, value: Any) -> Any:
        """Returns a YAML value with its numbers spelt as they were written."""
        return labels_as_written(value)

    def read(self, value: Any, *, is_cell: bool) -> bytes:
        """Returns the JSON of one label. `is_cell` says that text may stand for a boolean or a list."""
        if isinstance(value, str):
            value = value.strip()
        if value is None or value == "":
            return self.blank()
        return self.read_filled(value, is_cell)

    def read_filled(self, value: Any, is_cell: bool) -> bytes:
        """Returns the JSON of a label that is not blank."""
        if self.settings.positive is not None:
            return self.two_valued(value, self.settings.positive.strip())
        if isinstance(value, str):
            return self.cell(value) if is_cell or self.settings.separator else self.word(value)
        if isinstance(value, bool):
            return TRUE if value else FALSE
        if isinstance(value, int | float):
            self.refuse_scores(as_text(value))
            raise BadLabel(
                code="label-unreadable",
                detail=f"'{self.column}' is the number {value}.",
                fix="Set 'positive: 1' if 1 means true, or 'task: classification' if numbers are classes, or "
                "quote a label.",
            )
        return findings_json(self.in_our_shape(value), self.column)

    def in_our_shape(self, value: Any) -> Any:
        """Turns other ways to list labels into a list, and renames the keys that `fields.finding` names."""
        names = self.settings.fields.finding or {}
        if isinstance(value, list):
            return [_renamed(item, names) for item in value] if names else value
        if isinstance(value, dict) and (rows := _rows_of_lists(_renamed(value, names), self.column)) is not None:
            return rows
        if not isinstance(value, dict) or not value or value.keys() & {*FINDING_KEYS, *OTHER_NAMES, *names.values()}:
            return _renamed(value, names)
        if value.keys() == {"choices"} and isinstance(value["choices"], list):
            return value["choices"]
        if not all(isinstance(flag, int | float) for flag in value.values()):
            return value
        if not all(flag in (0, 1) for flag in value.values()):
            raise BadLabel(
                code="label-unreadable",
                detail=f"'{self.column}' is {brief(value, 60)}, which has values other than 0 and 1.",
                fix="Give each label 0 or 1, or name a finding's keys in 'fields.finding'.",
            )
        return [label for label, flag in value.items() if flag]

    def blank(self) -> bytes:
        """Returns what a blank label means, or refuses it where the spec does not say."""
        if self.settings.blank == "clean":
            return CLEAN if self.settings.positive is None else FALSE
        if self.settings.unlabelled:
            return UNLABELLED
        raise BadLabel(
            f"'{self.column}' is blank.",
            code="label-blank",
            fix="Fill it in, or set 'blank: clean' if blank means clean, or 'unlabelled: true' if it means unknown.",
        )

    def two_valued(self, value: Any, positive: str) -> bytes:
        """Returns TRUE for the value that `positive` names, and FALSE for the one other value."""
        if isinstance(value, list | dict):
            raise BadLabel(
                code="label-unreadable",
                detail=f"with 'positive', '{self.column}' is one value, not {brief(value, 60)}.",
            )
        text = as_text(value)
        if _same(text, positive):
            return TRUE
        if self.negative is None:
            self.negative = text
        if not _same(text, self.negative):
            self.refuse_scores(self.negative, text)
            are_numbers = all(whole_number(each) is not None for each in (self.negative, text))
            raise BadLabel(
                code="label-values-mixed",
                detail=f"'{positive}' means true, and one other value may mean false, but there are both "
                f"'{self.negative}' and '{text}'.",
                fix="Correct 'positive', or the value that is mistyped."
                + (f" {self.fix_for_scores()}" if are_numbers else ""),
            )
        return FALSE

    def word(self, text: str) -> bytes:
        """Reads a text that is typed as text: true, false or one label."""
        return BOOLEANS[text.lower()] if text.lower() in ("true", "false") else findings_json(text)

    def cell(self, text: str) -> bytes:
        """Reads a table's cell: a list, separated labels, a boolean or one label."""
        refuse_spreadsheet_error(text, self.column)
        if (listed := cell_list(text)) is not None:
            return findings_json(self.in_our_shape(listed), self.column)
        if separator := self.settings.separator:
            labels = [label.strip() for label in text.split(separator) if label.strip()]
            return findings_json(labels) if labels else self.blank()
        if as_boolean(text):
            self.boolean_cell = text
        else:
            self.label_cell = text
        if self.boolean_cell and self.label_cell:
            self.refuse_scores(self.label_cell)
            raise BadLabel(
                code="label-values-mixed",
                detail=f"'{self.column}' holds both the boolean '{self.boolean_cell}' and the label "
                f"'{self.label_cell}'.",
                fix="Correct the one that is mistyped, or set 'task: classification' if each value is a class, or "
                "'separator' to read every value as labels.",
            )
        return as_boolean(text) or findings_json(text)

    def refuse_scores(self, *unreadable: str) -> None:
        """Gives the reason for values that cannot be read, if one is a fraction such as a mean of ratings."""
        for text in unreadable:
            if FRACTION.fullmatch(text) and whole_number(text.lstrip("+-")) is None:
                raise BadLabel(
                    f"'{self.column}' holds scores, such as the mean of several raters, and a score is no label.",
                    code="label-is-a-score",
                    detail=f"One is {brief(text, 40)}.",
                    fix=self.fix_for_scores(),
                )

    def fix_for_scores(self) -> str:
        """Returns the advice for a column of scores."""
        return (
            "To turn raters' scores into labels, choose a cut-off and add a column of true and false, as in "
            f"df['verdict'] = df[{self.column!r}] >= 0.5. Name it in 'fields.expected', and set no 'positive'."
        )


def refuse_spreadsheet_error(text: str, column: str) -> None:
    """Refuses a label such as #N/A, which a failed formula left."""
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise BadLabel(
            code="unreadable-cell",
            detail=f"'{column}' is the spreadsheet error {text}.",
            fix="Repair the formula and save again.",
        )


def refuse_row(value: Any, column: str) -> None:
    """Refuses a row of 0 and 1, which would be read as the classes 0 and 1. Only a row has one of them twice."""
    if not isinstance(value, list) or len(value) < 2 or not all(item in (0, 1, "0", "1", None) for item in value):
        return
    if len(set(value)) < len(value):
        raise BadLabel(
            f"'{column}' is a row of 0 and 1, with a yes or no for each label.",
            code="label-row",
            fix="Set 'task: multilabel', and name the positions in 'corpus.classes'.",
        )


def cell_list(text: str) -> list[Any] | dict[str, Any] | None:
    """Returns the list or mapping in a cell, or None. One that only looks like a list is refused."""
    value = cell_value(text)
    if value is None and text.startswith(("[", "{'", '{"')) and text.endswith(("]", "}")):
        fix = "Write it like [\"a\", \"b\"] or ['a', 'b'], or use 'separator'."
        raise BadLabel(code="label-unreadable", detail=f"{brief(text, 60)} is no JSON list, nor a Python one.", fix=fix)
    return value


def _renamed(item: Any, names: dict[str, str]) -> Any:
    if not isinstance(item, dict) or not names:
        return item
    ours = {our: item[their] for our, their in names.items() if their in item}
    replaced = {*names.values(), *map(OVERRIDING.get, ours)}
    return {key: value for key, value in item.items() if key not in replaced} | ours


def _rows_of_lists(value: dict[str, Any], column: str) -> list[dict[str, Any]] | None:
    """Returns the findings in `{start: [0, 8], end: [3, 11]}`, or None for any other shape."""
    counts = [len(part) for key, part in value.items() if key in _ONE_FOR_EACH_FINDING and isinstance(part, list)]
    if not counts:
        return None
    lists = {key: part for key, part in value.items() if isinstance(part, list) and len(part) == counts[0]}
    for key in sorted(value.keys() - lists.keys()):
        if value[key] is not None and (key in _ONE_FOR_EACH_FINDING or key == "labels"):
            raise BadLabel(
                f"'{column}' is a mapping of lists, but they do not all have the same length.",
                code="label-unreadable",
                detail=f"'{key}' is {brief(value[key], 60)}, and another has {counts[0]:,}.",
                fix="Give each key a list with one value for each finding.",
            )
    if lists.keys().isdisjoint(SPELLINGS["label"]) and not any(isinstance(x, list) for x in lists.get("labels", [[]])):
        lists["label"] = lists.pop("labels")
    return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]


def _same(one: str, other: str) -> bool:
    return (as_boolean(one) or one.casefold()) == (as_boolean(other) or other.casefold())


def findings_json(value: Any, column: str = "expected") -> bytes:
    """Returns the JSON of expected findings, which must all have the same parts."""
    refuse_row(value, column)
    try:
        findings = read_findings(value)
    except UnreadableAnswer as error:
        raise BadLabel(
            code="label-unreadable", detail=f"'{column}' cannot be read: {error}.", fix=_fix_for_unreadable(value)
        ) from None
    shapes = {(found.label is None, found.start is None, found.end is None, found.line is None) for found in findings}
    if any(no_start != no_end for _, no_start, no_end, _ in shapes):
        raise BadLabel("an expected span needs both 'start' and 'end'.", code="label-unreadable", fix="Add the other.")
    if len({(no_label, no_start, no_start and no_line) for no_label, no_start, _, no_line in shapes}) > 1:
        raise BadLabel(
            "some expected findings of this case have a label, span or line and some do not.",
            code="label-unreadable",
            fix="Add them.",
        )
    return msgspec.json.encode(list(map(_tidied, findings)))


def _fix_for_unreadable(value: Any) -> str:
    items = value if isinstance(value, list) else [value]
    known_keys = {*FINDING_KEYS, *OTHER_NAMES}
    if any(isinstance(item, dict) and known_keys.isdisjoint(item) for item in items):
        return "Write it like 'fields: {finding: {label: kind, start: from, end: to}}'."
    if any(type(item.get("label") if isinstance(item, dict) else item) in (int, float) for item in items):
        return "For numbered labels, set 'classes', or 'task: classification' or 'task: multilabel'."
    return ""


def _tidied(found: Finding) -> Finding:
    """Drops a finding's message, and its other keys unless they are yet to be held against the input."""
    label = found.label and found.label.strip()
    if found.extra or found.message or label != found.label:
        is_checked = quoted_text(found) is not None or keys_to_point_out(found) or "answer" in (found.extra or ())
        extra = found.extra if is_checked else None
        return msgspec.structs.replace(found, label=label or None, extra=extra, message=None)
    return found


def quoted_text(found: Finding) -> str | None:
    """Returns the text that a span says it marks, if it says so."""
    quotes = map((found.extra or {}).get, QUOTING_KEYS if found.start is not None else ())
    return next((quoted for quoted in quotes if isinstance(quoted, str)), None)


def keys_to_point_out(found: Finding) -> list[str]:
    """Returns the unread keys of a finding that lacks a label or a place, which one of them may hold."""
    has_place = found.start is not None or found.line is not None or found.steps is not None
    return [] if found.label and has_place else unread_keys(found)
