"""Defines a finding, and reads an answer or an `expected` value as a list of findings."""

import math
import os
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from evalgate.model.reading.other_tools_keys import (
    OTHER_NAMES,
    QUOTING_KEYS,
    attributes,
    names_label_or_place,
    under_our_names,
)
from evalgate.support import limits
from evalgate.support.errors import brief, join_first
from evalgate.support.values import is_array

LARGEST_OFFSET = 2**53
Offset = Annotated[int, Meta(ge=0, le=LARGEST_OFFSET)]


class Finding(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """One thing that a detector reports or that a case expects. With no field set, it is a plain yes."""

    label: Annotated[str, Meta(min_length=1)] | None = None
    start: Offset | None = None
    end: Offset | None = None
    line: Offset | None = None
    score: float | None = None
    level: str | None = None
    signal: str | None = None
    message: str | None = None
    valid: bool | None = None
    rank: Annotated[int, Meta(ge=1, le=2**31)] | None = None
    steps: list[Any] | None = None
    cwe: list[str] | None = None
    extra: dict[str, Any] | None = None
    """The detector's own keys: handed to validators and constraints, never scored or compared."""
    file: str | None = None
    """In a case that is a folder: the path below it."""

    def as_mapping(self) -> dict[str, Any]:
        """Returns the finding as the user's code sees it."""
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return {**fields.pop("extra", {}), **fields}


FINDING_KEYS = frozenset(Finding.__struct_fields__) - {"cwe", "extra", "file"}
"""`file` means something only where the case is a folder. Elsewhere it stays one of the detector's own keys."""
_SHAPES = "true, false, a label, or a list of labels or findings"
_NEVER_OBJECTS = (str, dict, int, float, list, tuple, set, frozenset, bytes, Iterator)


class UnreadableAnswer(ValueError):
    """A value cannot be read as findings. The message may quote the value."""


class MisfitAnswer(UnreadableAnswer):
    """A value has the shape of an answer but does not fit the task, so a stream must not skip it as noise."""


class UnknownShape(UnreadableAnswer):
    """A value is of a kind that is never read, so its function needs a wrapper."""


def read_findings(value: Any) -> list[Finding]:
    """Returns the findings that a value stands for, or raises UnreadableAnswer."""
    if type(value) is not list:
        value = unwrapped(value)
        if isinstance(value, bool):
            return [Finding()] if value else []
        if isinstance(value, set | frozenset):
            return sorted(read_findings(list(value)), key=lambda found: (found.label or "", repr(found)))
        if not isinstance(value, list | tuple | Iterator):
            return _in_any_spelling(value, None)
    findings: list[Finding] = []
    for item in value:
        if type(item) is str or (type(item) is dict and FINDING_KEYS.issuperset(item)):
            findings.append(_finding(item, value))
        elif not findings and (span := as_span(value)):
            return [_finding(span)]
        else:
            findings += _in_any_spelling(item, value)
    return findings


def with_own_file(found: Finding) -> Finding:
    """Returns the finding with the `file` among its extra keys as its own. It is for a case that is a folder."""
    if not found.extra or not isinstance(file := found.extra.get("file"), str):
        return found
    extra = {key: value for key, value in found.extra.items() if key != "file"}
    return msgspec.structs.replace(found, file=file.removeprefix("./"), extra=extra or None)


def is_yes_or_no(value: object) -> bool:
    """Says whether a value is a boolean of Python or of numpy."""
    return type(value).__name__ in ("bool", "bool_")


def is_spacy_doc(value: object) -> bool:
    """Says whether a value is a spaCy Doc, without importing spaCy."""
    return hasattr(value, "has_annotation") and hasattr(value, "ents")


def unread_keys(found: Finding) -> list[str]:
    """Returns the keys that a finding came with, and that nothing was read from."""
    return [key for key in found.extra or () if key not in OTHER_NAMES and key not in QUOTING_KEYS]


def as_span(item: Any) -> dict[str, Any] | None:
    """Returns `[start, end, label]`, which a score may follow, as a mapping. Anything else gives None."""
    if not isinstance(item, list | tuple) or len(item) not in (3, 4):
        return None
    span = dict(zip(("start", "end", "label", "score"), map(builtin, item), strict=False))
    has_offsets = type(span["start"]) in (int, float) and type(span["end"]) in (int, float)
    return span if has_offsets and isinstance(span["label"], str) else None


def unwrapped(value: Any) -> Any:
    """Returns a value as `builtin` does.

    An object with a label or a position becomes a mapping, and a spaCy Doc becomes the list of its entities.
    """
    value = builtin(value)
    if value is None or isinstance(value, _NEVER_OBJECTS):
        return value
    if is_spacy_doc(value):
        if len(value) and not value.has_annotation("ENT_IOB"):
            raise MisfitAnswer("nothing in the pipeline has set this Doc's entities. Give a list of its spans")
        return list(value.ents)
    keys = attributes(value, FINDING_KEYS)
    return keys if names_label_or_place(keys) and not isinstance(value, range | slice | BaseException) else value


def _in_any_spelling(item: Any, whole: Any) -> list[Finding]:
    item = unwrapped(item)
    if type(item) is dict:
        return [_finding(named) for named in under_our_names(item)]
    return [_finding(as_span(item) or item, whole)]


def _finding(item: Any, whole: Any = None) -> Finding:
    if isinstance(item, str) and item.strip():
        return Finding(item)
    if not isinstance(item, dict):
        problem = UnreadableAnswer if item is None or isinstance(item, str) else UnknownShape
        raise problem(f"{brief(whole or item)} is not {_SHAPES}{_attributes_seen(item)}")
    if not item or not FINDING_KEYS.issuperset(item):
        item = _set_extra_keys_aside(item)
    try:
        try:
            found = msgspec.convert(item, Finding)
        except msgspec.ValidationError:
            found = msgspec.convert({key: _float_as_int(value) for key, value in _as_json(item).items()}, Finding)
    except msgspec.ValidationError as error:
        raise UnreadableAnswer(f"the finding {brief(item)} is not valid: {error}") from None
    if found.score is not None and not math.isfinite(found.score):
        raise UnreadableAnswer(f"a finding's score is {found.score}, not a finite number")
    if found.start is not None and found.end is not None and found.end < found.start:
        raise UnreadableAnswer(f"the finding {brief(item)} ends before it starts")
    if found.steps or found.extra:
        return msgspec.structs.replace(found, steps=_as_json(found.steps), extra=_as_json(found.extra))
    return found


def _attributes_seen(item: object) -> str:
    names = [] if isinstance(item, _NEVER_OBJECTS) else list(attributes(item, FINDING_KEYS))
    return (
        f". Its attributes are {join_first(names, 12)}. Name its label or place in 'detector.fields'" if names else ""
    )


def _set_extra_keys_aside(item: dict[Any, Any]) -> dict[str, Any]:
    known = {key: value for key, value in item.items() if key in FINDING_KEYS}
    if not known and item.keys() != {"file"}:
        seen = (
            f". Its keys are {join_first([brief(key, 40) for key in item], 12)}. Name them in 'fields'" if item else ""
        )
        raise UnknownShape(f"{brief(item)} has none of a finding's keys: {', '.join(sorted(FINDING_KEYS))}{seen}")
    if item.get("label") is None and item.keys() >= {"entity", "index", "word"}:
        raise MisfitAnswer(
            "it has a tag for each piece of a word, and no entities. Give the pipeline aggregation_strategy='first': "
            + brief(item)
        )
    if item.get("error") and item.get("label") is None:
        raise UnreadableAnswer(f"{brief(item)} reports an error")
    weaknesses = item.get("cwe")
    if isinstance(weaknesses, list) and all(isinstance(name, str) for name in weaknesses):
        known["cwe"] = weaknesses
    return {**known, "extra": {str(key): value for key, value in item.items() if key not in known} or None}


def _float_as_int(value: Any) -> Any:
    """Returns a whole float as an integer, since pandas writes an offset as 3.0."""
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def _as_json(value: Any) -> Any:
    try:
        converted = msgspec.to_builtins(value, enc_hook=_json_stand_in, str_keys=True)
        if not limits.nests_too_deep(converted):
            return converted
    except RecursionError:
        pass
    raise UnreadableAnswer(f"a finding is nested deeper than the limit of {limits.NESTING} levels")


def _json_stand_in(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    converted = builtin(value)
    return repr(value) if converted is value else converted


def builtin(value: Any) -> Any:
    """Unwraps what detectors commonly return: numpy values, enums of text, dataclasses, named tuples."""
    if isinstance(value, Finding):
        return value.as_mapping() or {"label": None}
    if isinstance(value, str):
        return str.__str__(value)
    if type(value).__module__ == "numpy" and is_array(value):
        return value.tolist()
    if isinstance(value, Mapping):
        return value if type(value) is dict else dict(value)
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return value._asdict()
    if hasattr(type(value), "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    if isinstance(value, int | float) and type(value) not in (bool, int, float):
        return int(value) if isinstance(value, int) else float(value)
    return value
