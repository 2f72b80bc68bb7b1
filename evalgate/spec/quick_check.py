"""Tells a plainly valid spec without jsonschema, whose import would be a fifth of a small run.

It may only ever say yes where jsonschema would. All else, and the wording of every fault, is left to jsonschema.
"""

import re
from collections.abc import Callable
from functools import reduce
from typing import Any

Schema = dict[str, Any]

_TYPES = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "object": (dict,),
    "array": (list,),
}
_REMARKS = {"$schema", "$defs", "title", "description"}
_RULES: dict[str, tuple[tuple[type, ...], Callable[[Any, Any], object]]] = {
    "minimum": ((int, float), lambda value, least: value >= least),
    "exclusiveMinimum": ((int, float), lambda value, least: value > least),
    "maximum": ((int, float), lambda value, most: value <= most),
    "minLength": ((str,), lambda value, least: len(value) >= least),
    "maxLength": ((str,), lambda value, most: len(value) <= most),
    "minItems": ((list,), lambda value, least: len(value) >= least),
    "maxItems": ((list,), lambda value, most: len(value) <= most),
    "minProperties": ((dict,), lambda value, least: len(value) >= least),
    "maxProperties": ((dict,), lambda value, most: len(value) <= most),
    "pattern": ((str,), lambda value, pattern: re.search(pattern, value)),
    "required": ((dict,), lambda value, keys: value.keys() >= set(keys)),
}


def is_plainly_valid(document: Any, root: Schema) -> bool:
    """Says whether the document surely fits the schema. False means only that jsonschema must decide."""

    def fits(value: Any, schema: Schema | bool) -> bool:
        if isinstance(schema, bool):
            return schema
        return all(meets(value, word, schema) for word in schema.keys() - _REMARKS)

    def meets(value: Any, word: str, schema: Schema) -> bool:
        rule = schema[word]
        if word == "$ref":
            return fits(value, reduce(dict.__getitem__, rule.split("/")[1:], root))
        if word == "type":
            return any(type(value) in _TYPES.get(name, ()) for name in ([rule] if isinstance(rule, str) else rule))
        if word == "enum":
            return any(type(value) is type(choice) and value == choice for choice in rule)
        if word == "items":
            return not isinstance(value, list) or all(fits(item, rule) for item in value)
        if word == "properties":
            return not isinstance(value, dict) or all(fits(value[key], rule[key]) for key in value if key in rule)
        if word == "additionalProperties":
            named = schema.get("properties", {})
            return not isinstance(value, dict) or all(fits(value[key], rule) for key in value if key not in named)
        if word not in _RULES:
            return False
        types, holds = _RULES[word]
        return type(value) not in types or bool(holds(value, rule))

    return fits(document, root)
