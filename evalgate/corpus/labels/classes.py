"""Reads `expected` values that name classes: under `classes`, `task: classification`, or both.

Reads `corpus.classes`: names by position, from the spec or from a file.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from evalgate.corpus.formats.format import format_suffix
from evalgate.corpus.labels.expected import (
    CLEAN,
    BadLabel,
    LabelReader,
    cell_list,
    class_number,
    findings_json,
    is_triple,
    labels_as_written,
    refuse_spreadsheet_error,
)
from evalgate.model.cases import EXPECTED, NO_VALUE
from evalgate.model.reading.classes import ClassList, UnknownClass
from evalgate.model.reading.other_tools_keys import OTHER_NAMES, under_our_names
from evalgate.model.settings import CorpusSettings, Spec
from evalgate.support import limits
from evalgate.support.errors import EvalgateError, brief, join_first, suggest
from evalgate.support.jsontext import read_json
from evalgate.support.text_files import read_text
from evalgate.support.yamltext import Items, Mapping, WrittenFloat, as_text, load_documents

_BOOLEAN_WORDS = ("true", "false")
_NOT_A_NUMBER = re.compile(r"[-+]?\.?(nan|inf)|<NA>", re.IGNORECASE)
_FRACTION = re.compile(r"[-+]?\d*[.,]\d+([eE][-+]?\d+)?|\d+[eE]-\d+", re.ASCII)


def label_reader(spec: Spec, names: Sequence[str]) -> LabelReader:
    if spec.task == "classification":
        return OneClassReader(spec.corpus, names)
    return ListedLabelReader(spec.corpus, names) if names else LabelReader(spec.corpus)


class _ClassReader(LabelReader):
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
        """The labels or findings that a value holds."""
        if not isinstance(value, str):
            value = self.in_our_shape(value)
            return value if isinstance(value, list) else [value]
        separator = self.settings.separator
        if value in self.listed or not (is_cell or separator):
            return [value]
        refuse_spreadsheet_error(value)
        if (listed := cell_list(value)) is not None:
            return self.parts(listed, is_cell)
        return [part for part in value.split(separator) if part.strip()] if separator else [value]

    def named_findings(self, value: Any, is_cell: bool) -> bytes:
        parts = self.parts(value, is_cell)
        if not parts and isinstance(value, str) and cell_list(value) is None:
            return self.blank()
        return findings_json([self.named_finding(part, is_cell) for each in parts for part in _under_our_names(each)])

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
            raise BadLabel(f"'expected' holds {brief(value, 60)}, which is no class. Write a name or a whole number.")
        try:
            name = self.classes.name_of(value)
        except UnknownClass as error:
            raise BadLabel(f"in 'expected', {error}. Write a class's name or number.") from None
        if self.listed and name not in self.listed:
            raise BadLabel(
                f"'expected' is {brief(name, 60)}, which 'classes' does not list. "
                f"{suggest(name, self.classes.names)} Correct it, or add it to 'classes'."
            )
        return name

    def spelt_plainly(self, text: str, is_cell: bool) -> str:
        if text in self.listed:
            return text
        if is_cell and text.lower() in _BOOLEAN_WORDS:
            return self.booleans.get(text.lower(), text.lower())
        if number := class_number(text):
            return number
        if _NOT_A_NUMBER.fullmatch(text) or (is_cell and _FRACTION.fullmatch(text)):
            raise BadLabel(
                f"'expected' is {text}, which is not plainly a whole number, so it is no class. "
                "Correct it, or list it in 'classes' if it is a name."
            )
        if text == NO_VALUE:
            raise BadLabel(f"'expected' is {NO_VALUE}, which reports use for no class. Write [] for a clean case.")
        return text


def _under_our_names(part: Any) -> list[Any]:
    """So that a label is held against the classes however it was written."""
    if is_triple(part):
        return [dict(zip(("start", "end", "label"), part, strict=True))]
    if not isinstance(part, dict):
        return [part]
    return [{key: value for key, value in each.items() if key not in OTHER_NAMES} for each in under_our_names(part)]


class ListedLabelReader(_ClassReader):
    """Any labels and findings, so long as `classes` lists their names."""

    def read_filled(self, value: Any, is_cell: bool) -> bytes:
        if self.settings.positive is not None:
            positive = self.settings.positive.strip()
            return self.two_valued(self.name(value, is_cell), self.positive_class(positive))
        word = as_text(value).lower() if isinstance(value, str | bool) else ""
        if word in _BOOLEAN_WORDS and word not in self.booleans:
            return self.word(word)
        return self.named_findings(value, is_cell)

    def positive_class(self, positive: str) -> str:
        try:
            return self.name(positive, is_cell=True)
        except BadLabel:
            hint = suggest(positive, self.classes.names)
            raise BadLabel(f"'positive' is '{positive}', which 'classes' does not list. {hint}") from None


class OneClassReader(_ClassReader):
    """Each case is one class, or clean."""

    def read_filled(self, value: Any, is_cell: bool) -> bytes:
        text = self.named_findings(value, is_cell)
        findings = EXPECTED.decode(text)
        if text == CLEAN or not isinstance(findings, list):
            return text
        fix = "remove 'task: classification' to judge findings."
        if any(found.start is not None or found.line is not None or found.steps is not None for found in findings):
            raise BadLabel(
                f"'expected' has a span, a line or steps, but a class has none. Give only the class, or {fix}"
            )
        labels = [found.label for found in findings if found.label]
        if not labels:
            raise BadLabel(f"'expected' names no class. Give it a 'label', or {fix}")
        if len(labels) > 1:
            raise BadLabel(
                f"'expected' holds several classes ({join_first(labels)}), but a case has one. Keep one, or {fix}"
            )
        return findings_json(labels)


_TEXT_SUFFIXES = (".txt", ".names", ".labels", "")
_NUMBERED_LINE = re.compile(r"\s*\d+(?:[\s,;:=]+|[.)]\s+)[^\d\s,]")
_SHAPES = "Give a list of names, or a mapping of position to name like {0: cat, 1: dog}."


class _Entry(NamedTuple):
    value: Any
    place: str


def read_class_names(spec: Spec, folder: Path) -> tuple[str, ...]:
    given, lines = spec.corpus.classes, spec.corpus.class_lines
    if given is None:
        return ()
    place = spec.at(lines[0] if lines else spec.corpus.line)
    if not isinstance(given, str):
        return _names(given, [spec.at(line) for line in lines] or [place] * len(given), place)
    if not (folder / given).is_file():
        raise EvalgateError(
            f"{place}: classes: there is no file '{given}'. Paths are relative to the spec. "
            "To name the classes here, write a list like [cat, dog]."
        )
    return _from_file(folder / given, given, spec.corpus.encoding)


def _from_file(path: Path, name: str, encoding: str | None) -> tuple[str, ...]:
    suffix = format_suffix(path)
    if suffix in _TEXT_SUFFIXES:
        given, lines = _text_lines(path, name, encoding)
    elif suffix == ".json":
        given, lines = _json_value(path, name)
    elif suffix in (".yaml", ".yml"):
        given, lines = _yaml_value(path, name)
    else:
        raise EvalgateError(
            f"{name}:1: a file of classes must end in .json, .yaml, .yml or .txt (a name on each line). "
            "Save it as one of those."
        )
    return _names(given, [f"{name}:{line}" for line in lines], f"{name}:1")


def _text_lines(path: Path, name: str, encoding: str | None) -> tuple[Any, list[int]]:
    """Only blank lines at the end are dropped: any other would shift the positions after it."""
    text = read_text(path, name, encoding, limits.SPEC_BYTES).rstrip()
    names = text.split("\n") if text else []
    if len(names) > 1 and all(map(_NUMBERED_LINE.match, names)):
        raise EvalgateError(
            f"{name}:1: classes: each line starts with a number, which would be part of its name. "
            "Leave only the names, in order from class 0, or list them in JSON or YAML."
        )
    if len(names) == 1 and re.search(r"[,;\t]", text):
        raise EvalgateError(f"{name}:1: classes: the names are all on one line. Put each on a line of its own.")
    return names, list(range(1, len(names) + 1))


def _json_value(path: Path, name: str) -> tuple[Any, list[int]]:
    opening = read_text(path, name, None, limits.SPEC_BYTES).lstrip()[:1]
    batches = list(read_json(path, name))
    values = [value for batch in batches for value in batch.records]
    lines = [line for batch in batches for line in batch.lines]
    if opening == "[":
        return values, lines
    given = _id2label(values[0]) if values else None
    # JSON's reader knows only the line at which a mapping starts.
    return given, lines * len(given) if isinstance(given, list | dict) else []


def _yaml_value(path: Path, name: str) -> tuple[Any, list[int]]:
    documents = load_documents(read_text(path, name, None, limits.SPEC_BYTES), name)
    filled = [document for document in documents if document is not None]
    given = _id2label(filled[0]) if len(filled) == 1 else None
    return given, _entry_lines(given)


def _id2label(document: Any) -> Any:
    """A transformers config.json holds the mapping under this key."""
    return document.get("id2label", document) if isinstance(document, dict) else document


def _entry_lines(value: Any) -> list[int]:
    if isinstance(value, Mapping):
        return [value.lines[key] for key in value]
    return value.lines if isinstance(value, Items) else []


def _names(given: Any, places: list[str], start: str) -> tuple[str, ...]:
    if not given or not isinstance(given, list | tuple | dict):
        raise EvalgateError(f"{start}: classes: no names are listed. {_SHAPES}")
    entries = _by_position(given, places) if isinstance(given, dict) else list(map(_Entry, given, places))
    positions: dict[str, int] = {}
    for position, entry in enumerate(entries):
        name = _name(entry, position)
        if positions.setdefault(name, position) != position:
            problem = f"'{name}' names both class {positions[name]} and class {position}. Give each its own name."
            raise EvalgateError(f"{entry.place}: classes: {problem}")
    return tuple(positions)


def _by_position(given: dict[str, Any], places: list[str]) -> list[_Entry]:
    entries = dict(zip(given, map(_Entry, given.values(), places), strict=True))
    wanted = dict.fromkeys(map(str, range(len(entries))))
    for key, entry in entries.items():
        if not key.isdecimal():
            raise EvalgateError(f"{entry.place}: classes: the key {brief(key, 60)} is no position. {_SHAPES}")
        if key not in wanted:
            missing = next(position for position in wanted if position not in entries)
            problem = f"there is a class {key} but no class {missing}. Number them from 0, without gaps."
            raise EvalgateError(f"{entry.place}: classes: {problem}")
    return [entries[position] for position in wanted]


def _name(entry: _Entry, position: int) -> str:
    subject = f"{entry.place}: classes: class {position}"
    if isinstance(entry.value, list | dict):
        raise EvalgateError(f"{subject} is {brief(entry.value, 60)}, not a name. {_SHAPES}")
    name = "" if entry.value is None else as_text(entry.value).replace("\ufeff", "").strip()
    if not name:
        raise EvalgateError(f"{subject} has a blank name. Name it, or remove it if the next class is {position}.")
    if name == NO_VALUE:
        raise EvalgateError(f"{subject} is named {NO_VALUE}, which reports use for no class. Rename it.")
    return class_number(name) or name
