"""Reads `corpus.classes`, which names the classes by position, in the spec or in a file."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from evalgate.corpus.formats.format import format_suffix
from evalgate.corpus.labels.expected import (
    class_number,
)
from evalgate.model.cases import NO_VALUE
from evalgate.model.settings import Spec
from evalgate.support import limits
from evalgate.support.bom import BOM
from evalgate.support.errors import EvalgateError, brief
from evalgate.support.jsontext import read_json
from evalgate.support.text_files import read_text
from evalgate.support.yamltext import Items, Mapping, as_text, load_documents

_TEXT_SUFFIXES = (".txt", ".names", ".labels", "")
_NUMBERED_LINE = re.compile(r"\s*\d+(?:[\s,;:=]+|[.)]\s+)[^\d\s,]")
_SHAPES = "Give a list of names, or a mapping of position to name like {0: cat, 1: dog}."


class _Entry(NamedTuple):
    value: Any
    place: str


def read_class_names(spec: Spec, folder: Path) -> tuple[str, ...]:
    """Returns the names of the classes in order, or none where the spec has no `classes`."""
    given, lines = spec.corpus.classes, spec.corpus.class_lines
    if given is None:
        return ()
    place = spec.at(lines[0] if lines else spec.corpus.line)
    if not isinstance(given, str):
        return _names(given, [spec.at(line) for line in lines] or [place] * len(given), place)
    if not (folder / given).is_file():
        raise EvalgateError(
            f"classes: there is no file '{given}'.",
            code="class-list",
            place=place,
            fix="Paths are relative to the spec. To name the classes here, write a list like [cat, dog].",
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
            "a file of classes must end in .json, .yaml, .yml or .txt (a name on each line).",
            code="class-list",
            place=f"{name}:1",
            fix="Save it as one of those.",
        )
    return _names(given, [f"{name}:{line}" for line in lines], f"{name}:1")


def _text_lines(path: Path, name: str, encoding: str | None) -> tuple[Any, list[int]]:
    """Returns a name for each line. Only blank lines at the end are dropped, since others hold a position."""
    text = read_text(path, name, encoding, limits.SPEC_BYTES).rstrip()
    names = text.split("\n") if text else []
    if len(names) > 1 and all(map(_NUMBERED_LINE.match, names)):
        raise EvalgateError(
            "classes: each line starts with a number, which would be part of its name.",
            code="class-list",
            place=f"{name}:1",
            fix="Leave only the names, in order from class 0, or list them in JSON or YAML.",
        )
    if len(names) == 1 and re.search(r"[,;\t]", text):
        raise EvalgateError(
            "classes: the names are all on one line.",
            code="class-list",
            place=f"{name}:1",
            fix="Put each on a line of its own.",
        )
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
    """Returns the mapping that a transformers config.json holds, or else the document itself."""
    return document.get("id2label", document) if isinstance(document, dict) else document


def _entry_lines(value: Any) -> list[int]:
    if isinstance(value, Mapping):
        return [value.lines[key] for key in value]
    return value.lines if isinstance(value, Items) else []


def _names(given: Any, places: list[str], start: str) -> tuple[str, ...]:
    if not given or not isinstance(given, list | tuple | dict):
        raise EvalgateError("classes: no names are listed.", code="class-list", place=start, fix=_SHAPES)
    entries = _by_position(given, places) if isinstance(given, dict) else list(map(_Entry, given, places))
    positions: dict[str, int] = {}
    for position, entry in enumerate(entries):
        name = _name(entry, position)
        if positions.setdefault(name, position) != position:
            raise EvalgateError(
                f"classes: '{name}' names both class {positions[name]} and class {position}.",
                code="class-list",
                place=entry.place,
                fix="Give each its own name.",
            )
    return tuple(positions)


def _by_position(given: dict[str, Any], places: list[str]) -> list[_Entry]:
    entries = dict(zip(given, map(_Entry, given.values(), places), strict=True))
    wanted = dict.fromkeys(map(str, range(len(entries))))
    for key, entry in entries.items():
        if not key.isdecimal():
            raise EvalgateError(
                f"classes: the key {brief(key, 60)} is no position.", code="class-list", place=entry.place, fix=_SHAPES
            )
        if key not in wanted:
            missing = next(position for position in wanted if position not in entries)
            raise EvalgateError(
                f"classes: there is a class {key} but no class {missing}.",
                code="class-list",
                place=entry.place,
                fix="Number them from 0, without gaps.",
            )
    return [entries[position] for position in wanted]


def _name(entry: _Entry, position: int) -> str:
    if isinstance(entry.value, list | dict):
        raise EvalgateError(
            f"classes: class {position} is {brief(entry.value, 60)}, not a name.",
            code="class-list",
            place=entry.place,
            fix=_SHAPES,
        )
    name = "" if entry.value is None else as_text(entry.value).replace(BOM, "").strip()
    if not name:
        raise EvalgateError(
            f"classes: class {position} has a blank name.",
            code="class-list",
            place=entry.place,
            fix=f"Name it, or remove it if the next class is {position}.",
        )
    if name == NO_VALUE:
        raise EvalgateError(
            f"classes: class {position} is named {NO_VALUE}, which reports use for no class.",
            code="class-list",
            place=entry.place,
            fix="Rename it.",
        )
    return class_number(name) or name
