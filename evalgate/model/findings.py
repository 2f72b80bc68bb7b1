"""Findings, and the one reading of an answer or an `expected` value as a list of them."""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from evalgate.support import limits
from evalgate.support.errors import brief

Offset = Annotated[int, Meta(ge=0, le=2**53)]


class Finding(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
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

    def as_mapping(self) -> dict[str, Any]:
        """The finding as the user's code sees it."""
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return {**fields.pop("extra", {}), **fields}


FINDING_KEYS = frozenset(Finding.__struct_fields__) - {"cwe", "extra"}
_SHAPES = "true, false, a label, or a list of labels or findings"


class UnreadableAnswer(ValueError):
    pass


class MisfitAnswer(UnreadableAnswer):
    """It has the shape of an answer, so a stream must not skip it as noise."""


def read_findings(value: Any) -> list[Finding]:
    if type(value) is not list:
        value = builtin(value)
        if isinstance(value, bool):
            return [Finding()] if value else []
        if isinstance(value, set | frozenset):
            return sorted(map(_finding, value), key=lambda found: (found.label or "", repr(found)))
        if not isinstance(value, list | tuple | Iterator):
            return [_finding(value)]
    return [_finding(item, value) for item in value]


def is_yes_or_no(value: object) -> bool:
    """Python's booleans and numpy's."""
    return type(value).__name__ in ("bool", "bool_")


def _finding(item: Any, whole: Any = None) -> Finding:
    if type(item) is not str and type(item) is not dict:
        item = builtin(item)
    if isinstance(item, str) and item.strip():
        return Finding(item)
    if not isinstance(item, dict):
        raise UnreadableAnswer(f"{brief(whole or item)} is not {_SHAPES}")
    if not item or not FINDING_KEYS.issuperset(item):
        item = _set_extra_keys_aside(item)
    try:
        try:
            found = msgspec.convert(item, Finding)
        except msgspec.ValidationError:
            found = msgspec.convert({key: _whole(value) for key, value in _as_json(item).items()}, Finding)
    except msgspec.ValidationError as error:
        raise UnreadableAnswer(f"the finding {brief(item)} is not valid: {error}") from None
    if found.score is not None and not math.isfinite(found.score):
        raise UnreadableAnswer(f"a finding's score is {found.score}, not a finite number")
    if found.start is not None and found.end is not None and found.end < found.start:
        raise UnreadableAnswer(f"the finding {brief(item)} ends before it starts")
    if found.steps or found.extra:
        return msgspec.structs.replace(found, steps=_as_json(found.steps), extra=_as_json(found.extra))
    return found


def _set_extra_keys_aside(item: dict[Any, Any]) -> dict[str, Any]:
    known = {key: value for key, value in item.items() if key in FINDING_KEYS}
    if not known:
        raise UnreadableAnswer(f"{brief(item)} has none of a finding's keys: {', '.join(sorted(FINDING_KEYS))}")
    if item.get("error") and "label" not in item:
        raise UnreadableAnswer(f"{brief(item)} reports an error")
    weaknesses = item.get("cwe")
    if isinstance(weaknesses, list) and all(isinstance(name, str) for name in weaknesses):
        known["cwe"] = weaknesses
    return {**known, "extra": {str(key): value for key, value in item.items() if key not in known} or None}


def _whole(value: Any) -> Any:
    """pandas writes an offset as 3.0."""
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
    converted = builtin(value)
    return repr(value) if converted is value else converted


def builtin(value: Any) -> Any:
    """Unwraps what detectors commonly return: numpy values, enums of text, dataclasses, named tuples."""
    if isinstance(value, Finding):
        return value.as_mapping() or {"label": None}
    if isinstance(value, str):
        return str.__str__(value)
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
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
