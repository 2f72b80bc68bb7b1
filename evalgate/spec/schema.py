"""Checks a spec against the JSON Schema, and words the first fault for its author."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from evalgate.detectors.registry import KINDS
from evalgate.model.settings import NO_LINE, place_in
from evalgate.model.tasks import TASK_TRAITS
from evalgate.spec.quick_check import is_plainly_valid
from evalgate.support.errors import EvalgateError, brief, suggest
from evalgate.support.yamltext import Items, Mapping, plain

if TYPE_CHECKING:
    from jsonschema import ValidationError

_TYPE_WORDS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "object": "a mapping",
    "array": "a list",
}
_EXAMPLES = {
    "gates": "A gate is written like recall: {min: 90%}.",
    "detector": 'Write it like {python: "rules:detect"}.',
}
_BOUND_WORDS = {
    "minimum": "must be {} or more",
    "exclusiveMinimum": "must be more than {}",
    "maximum": "must be {} or less",
    "minItems": "needs {} or more items",
    "maxItems": "takes {} items at most",
    "minProperties": "needs {} or more entries",
    "maxProperties": "takes {} entry at most",
    "minLength": "must not be empty",
    "maxLength": 'must be one character (a tab is "\\t", in double quotes)',
    "pattern": "must not be empty or hold a slash",
}


def schema(kind_names: Iterable[str] = KINDS) -> dict[str, Any]:
    """Returns schema.json, completed with the registered tasks and the keys of these kinds of detector."""
    kinds = [KINDS[name] for name in kind_names]
    whole: dict[str, Any] = json.loads(Path(__file__).with_name("schema.json").read_text(encoding="utf-8"))
    whole["properties"]["task"]["enum"] = list(TASK_TRAITS)
    keys = {kind.name: kind.schema for kind in kinds}
    for kind in kinds:
        keys |= kind.keys
    stage, variant = whole["$defs"]["stage"], whole["$defs"]["variant"]
    stage["properties"] = keys | stage["properties"]
    variant["properties"] = {key: {"$ref": f"#/$defs/stage/properties/{key}"} for key in keys}
    corpus = whole["properties"]["corpus"]
    corpus["items"]["properties"] = {
        key: {"$ref": f"#/properties/corpus/properties/{key}"} for key in corpus["properties"]
    }
    return whole


def schema_text() -> str:
    """Returns the schema as `evalgate schema` prints it."""
    return json.dumps(schema(), indent=2) + "\n"


def validate(document: Any, source: str) -> None:
    """Raises an error for the first place where the document does not fit the schema."""
    values = plain(document)
    detector = values.get("detector") if isinstance(values, dict) else None
    # Most specs use one kind, and the others then need not be imported.
    own_kinds = [name for name in KINDS if isinstance(detector, dict) and name in detector]
    if is_plainly_valid(values, schema(own_kinds)):
        return
    rules = schema()
    if is_plainly_valid(values, rules):
        return
    from jsonschema import Draft202012Validator

    faults = [_describe(error, document) for error in Draft202012Validator(rules).iter_errors(values)]
    if faults:
        first = min(faults)
        raise EvalgateError(first.cause, code=first.code, place=place_in(source, first.line), fix=first.fix)


class _Fault(NamedTuple):
    rank: int
    """An unknown key comes first, since a misspelt key also causes a missing one."""
    line: int
    cause: str
    fix: str
    code: str


def _describe(error: "ValidationError", document: Any) -> _Fault:
    path = list(error.absolute_path)
    subject = f"'{'.'.join(map(str, path))}'" if path else "the spec"
    rule: Any = error.validator_value
    instance: Any = error.instance
    if error.validator == "additionalProperties":
        valid = error.schema["properties"]  # type: ignore[index]
        key = next(key for key in instance if key not in valid)
        fix = "Put a space after the colon." if ":" in key else suggest(key, valid)
        return _Fault(0, _line_of(document, [*path, key]), f"unknown key '{key}' in {subject}.", fix, "unknown-key")
    fix, code = "", "invalid-setting"
    if error.validator == "required":
        missing = next(key for key in rule if key not in instance)
        problem, fix, code = f"needs the key '{missing}'.", "Add it.", "missing-key"
    elif error.validator == "enum":
        problem, fix = f"cannot be {brief(instance)}.", suggest(str(instance), map(str, rule))
    elif error.validator == "type":
        wanted = " or ".join(_TYPE_WORDS[name] for name in ([rule] if isinstance(rule, str) else rule))
        problem = f"must be {wanted}, but is {'empty' if instance is None else brief(instance, 60)}."
        if rule == "object" and path:
            fix = _line_to_paste(path, instance) or _EXAMPLES.get(str(path[0]), "")
    else:
        problem = _BOUND_WORDS[str(error.validator)].format(rule) + "."
    return _Fault(1, _line_of(document, path), f"{subject} {problem}", fix, code)


def _line_to_paste(path: list[Any], value: Any) -> str:
    """Returns the fix for a gate that is written as a bare number, or a detector as a bare function."""
    if len(path) == 2 and path[0] == "gates" and re.fullmatch(r"[\d.]{1,12}%?", str(value)):
        return f"Write '{path[1]}: {{min: {value}}}' for a minimum, or use 'max' for a maximum."
    if path == ["detector"] and re.fullmatch(r"[\w./]+:[\w.]+", str(value)):
        return f'Write it like detector: {{python: "{value}"}}.'
    return ""


def _line_of(node: Any, path: Iterable[Any]) -> int:
    line = NO_LINE if getattr(node, "line", 1) == NO_LINE else 1
    for step in path:
        if isinstance(node, Mapping | Items):
            line, node = node.lines[step], node[step]
    return line
