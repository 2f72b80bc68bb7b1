"""Reads `expected` values. Each becomes the JSON of true, false, a list of findings or null.

Lists and mappings in a table's cells, as JSON, Python or numpy writes them.
"""

import ast
import re
import warnings
from typing import Any

import msgspec

from evalgate.model.cases import UNLABELLED
from evalgate.model.findings import FINDING_KEYS, Finding, UnreadableAnswer, read_findings, unread_keys
from evalgate.model.reading.classes import number_as_name
from evalgate.model.reading.other_tools_keys import OTHER_NAMES, OVERRIDING, QUOTING_KEYS
from evalgate.model.settings import CorpusSettings
from evalgate.support.errors import brief
from evalgate.support.yamltext import WrittenFloat, WrittenInt, as_text, plain

_QUOTED = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""")
_NUMPY_NUMBERS = re.compile(r"\[[-\d.\s]+\]")
_TWO_IN_A_ROW = re.compile(r"''\s*''")
_LONGEST_LITERAL = 2**20


def cell_value(text: str) -> list[Any] | dict[str, Any] | None:
    """None where the text is not plainly a list or a mapping."""
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    try:
        value = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        value = _python_literal(text) if len(text) <= _LONGEST_LITERAL else None
    return value if isinstance(value, list | dict) else None


def _python_literal(text: str) -> Any:
    outline = _QUOTED.sub("''", text)
    if _NUMPY_NUMBERS.fullmatch(text):
        text = f"[{','.join(text[1:-1].split())}]"
    elif _TWO_IN_A_ROW.search(outline):
        # numpy writes ['a' 'b'], which Python would read as ['ab'].
        if outline[1:-1].replace("''", "").strip():
            return None
        text = f"[{','.join(_QUOTED.findall(text))}]"
    # Bytes and sets are no JSON, and would be turned into something else.
    if re.search(r"[bB]''|\{[^:]*\}", outline):
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return msgspec.json.decode(msgspec.json.encode(ast.literal_eval(text)))
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError, msgspec.MsgspecError):
        return None


TRUE, FALSE, CLEAN = b"true", b"false", b"[]"
BOOLEANS = dict.fromkeys(("true", "yes", "1"), TRUE) | dict.fromkeys(("false", "no", "0"), FALSE)
_WHOLE_NUMBER = re.compile(r"\d{1,15}(?:[.,]0{1,2})?|\d(?:[.,]\d{1,15})?[eE]\+\d\d?", re.ASCII)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)")
_ZERO_PADDED = re.compile(r"0\d")
_YAML_NULLS = ("~", "Null", "NULL")


class BadLabel(ValueError):
    def __init__(self, problem: str, fix: str = "") -> None:
        """A `fix` quotes no data."""
        super().__init__(problem)
        self.fix = fix


def whole_number(text: str) -> int | None:
    """12, or as a spreadsheet may save it: 12.0, 12,00 or 1.2E+01. Never 1,000 or 1.000, which are ambiguous."""
    number = float(text.replace(",", ".")) if _WHOLE_NUMBER.fullmatch(text) else 0.5
    return int(number) if number.is_integer() else None


def class_number(text: str) -> str | None:
    """The whole number that a class is, however a spreadsheet saved it. A code like 007 stays a name."""
    digits = text.removeprefix("-")
    number = None if _ZERO_PADDED.match(digits) else whole_number(digits)
    return None if number is None else number_as_name(number if digits == text else -number)


def as_boolean(text: str) -> bytes | None:
    return BOOLEANS.get(text.lower()) or BOOLEANS.get(str(whole_number(text)))


def is_triple(value: Any) -> bool:
    """`[start, end, label]`, where the label may be a number."""
    is_flat = isinstance(value, list) and len(value) == 3 and isinstance(value[2], str | int | float)
    return is_flat and all(isinstance(offset, int | float) for offset in value[:2])


def labels_as_written(value: Any) -> Any:
    """YAML's `[404, 1.10]` are labels, not numbers. A lone 0 or 1 stays a number, to be asked about."""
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
    """Keeps what it has seen, since a value is suspect only beside the others."""

    def __init__(self, settings: CorpusSettings) -> None:
        self.settings = settings
        self.negative: str | None = None
        self.boolean_cell: str | None = None
        self.label_cell: str | None = None

    def as_written(self, value: Any) -> Any:
        return labels_as_written(value)

    def read(self, value: Any, *, is_cell: bool) -> bytes:
        if isinstance(value, str):
            value = value.strip()
        if value is None or value == "":
            return self.blank()
        return self.read_filled(value, is_cell)

    def read_filled(self, value: Any, is_cell: bool) -> bytes:
        if self.settings.positive is not None:
            return self.two_valued(value, self.settings.positive.strip())
        if isinstance(value, str):
            return self.cell(value) if is_cell or self.settings.separator else self.word(value)
        if isinstance(value, bool):
            return TRUE if value else FALSE
        if isinstance(value, int | float):
            raise BadLabel(
                f"'expected' is the number {value}. Set 'positive: 1' if 1 means true, "
                "or 'task: classification' if numbers are classes, or quote a label."
            )
        return findings_json(self.in_our_shape(value))

    def in_our_shape(self, value: Any) -> Any:
        """Other ways to list labels become a list, and the keys that `fields.finding` names become ours."""
        names = self.settings.fields.finding or {}
        if isinstance(value, list):
            return [_renamed(item, names) for item in value] if names else value
        if not isinstance(value, dict) or not value or value.keys() & {*FINDING_KEYS, *OTHER_NAMES, *names.values()}:
            return _renamed(value, names)
        if value.keys() == {"choices"} and isinstance(value["choices"], list):
            return value["choices"]
        if not all(isinstance(flag, int | float) for flag in value.values()):
            return value
        if not all(flag in (0, 1) for flag in value.values()):
            problem = f"'expected' is {brief(value, 60)}, which has values other than 0 and 1."
            raise BadLabel(problem, "Give each label 0 or 1, or name a finding's keys in 'fields.finding'.")
        return [label for label, flag in value.items() if flag]

    def blank(self) -> bytes:
        if self.settings.blank == "clean":
            return CLEAN if self.settings.positive is None else FALSE
        if self.settings.unlabelled:
            return UNLABELLED
        raise BadLabel(
            "'expected' is blank. Fill it in, or set 'blank: clean' if blank means clean, "
            "or 'unlabelled: true' if it means unknown."
        )

    def two_valued(self, value: Any, positive: str) -> bytes:
        if isinstance(value, list | dict):
            raise BadLabel(f"with 'positive', 'expected' is one value, not {brief(value, 60)}.")
        text = as_text(value)
        if _same(text, positive):
            return TRUE
        if self.negative is None:
            self.negative = text
        if not _same(text, self.negative):
            raise BadLabel(
                f"'{positive}' means true, and one other value may mean false, but there are both "
                f"'{self.negative}' and '{text}'. Correct 'positive', or the value that is mistyped."
            )
        return FALSE

    def word(self, text: str) -> bytes:
        return BOOLEANS[text.lower()] if text.lower() in ("true", "false") else findings_json(text)

    def cell(self, text: str) -> bytes:
        refuse_spreadsheet_error(text)
        if (listed := cell_list(text)) is not None:
            return findings_json(self.in_our_shape(listed))
        if separator := self.settings.separator:
            labels = [label.strip() for label in text.split(separator) if label.strip()]
            return findings_json(labels) if labels else self.blank()
        if as_boolean(text):
            self.boolean_cell = text
        else:
            self.label_cell = text
        if self.boolean_cell and self.label_cell:
            raise BadLabel(
                f"'expected' holds both the boolean '{self.boolean_cell}' and the label '{self.label_cell}'. "
                "Correct the one that is mistyped, or set 'task: classification' if each value is a class, "
                "or 'separator' to read every value as labels."
            )
        return as_boolean(text) or findings_json(text)


def refuse_spreadsheet_error(text: str) -> None:
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise BadLabel(f"'expected' is the spreadsheet error {text}. Repair the formula and save again.")


def cell_list(text: str) -> list[Any] | dict[str, Any] | None:
    value = cell_value(text)
    if value is None and text.startswith(("[", "{'", '{"')) and text.endswith(("]", "}")):
        fix = "Write it like [\"a\", \"b\"] or ['a', 'b'], or use 'separator'."
        raise BadLabel(f"{brief(text, 60)} is no JSON list, nor a Python one.", fix)
    return value


def _renamed(item: Any, names: dict[str, str]) -> Any:
    if not isinstance(item, dict) or not names:
        return item
    ours = {our: item[their] for our, their in names.items() if their in item}
    replaced = {*names.values(), *map(OVERRIDING.get, ours)}
    return {key: value for key, value in item.items() if key not in replaced} | ours


def _same(one: str, other: str) -> bool:
    return (as_boolean(one) or one.casefold()) == (as_boolean(other) or other.casefold())


def findings_json(value: Any) -> bytes:
    try:
        findings = read_findings(value)
    except UnreadableAnswer as error:
        is_numbered = isinstance(value, list) and any(type(item) in (int, float) for item in value)
        fix = "For numbered labels, set 'classes' or 'task: classification'." if is_numbered else ""
        if "none of a finding's keys" in str(error):
            fix = "Write it like 'fields: {finding: {label: kind, start: from, end: to}}'."
        raise BadLabel(f"'expected' cannot be read: {error}.", fix) from None
    shapes = {(found.label is None, found.start is None, found.end is None, found.line is None) for found in findings}
    if any(no_start != no_end for _, no_start, no_end, _ in shapes):
        raise BadLabel("an expected span needs both 'start' and 'end'. Add the other.")
    if len({(no_label, no_start, no_start and no_line) for no_label, no_start, _, no_line in shapes}) > 1:
        raise BadLabel("some expected findings of this case have a label, span or line and some do not. Add them.")
    return msgspec.json.encode(list(map(_tidied, findings)))


def _tidied(found: Finding) -> Finding:
    """A message is never scored. Other keys stay only where they are yet to be held against the input."""
    label = found.label and found.label.strip()
    if found.extra or found.message or label != found.label:
        is_checked = quoted_text(found) is not None or keys_to_point_out(found) or "answer" in (found.extra or ())
        extra = found.extra if is_checked else None
        return msgspec.structs.replace(found, label=label or None, extra=extra, message=None)
    return found


def quoted_text(found: Finding) -> str | None:
    quotes = map((found.extra or {}).get, QUOTING_KEYS if found.start is not None else ())
    return next((quoted for quoted in quotes if isinstance(quoted, str)), None)


def keys_to_point_out(found: Finding) -> list[str]:
    """The unread keys of a finding that lacks a label or a place, which one of them may hold."""
    has_place = found.start is not None or found.line is not None or found.steps is not None
    return [] if found.label and has_place else unread_keys(found)
