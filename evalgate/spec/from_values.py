"""Turns Python values into a spec's document, as if it had been read from a file."""

import os
import re
from collections import abc
from typing import Any

import msgspec

from evalgate.model.settings import NO_LINE
from evalgate.support import limits
from evalgate.support.errors import EvalgateError, brief
from evalgate.support.yamltext import Items, Mapping

# JSON may hold these as they are, but YAML rejects them or reads them as line ends.
_UNSAFE_IN_YAML = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_LONGEST_YAML_KEY = 1024


def as_document(values: dict[str, Any], source: str) -> tuple[Mapping, str]:
    """Returns the document, which has no lines, and a JSON text that YAML reads as the same document."""

    def refuse(cause: str, fix: str = "Give text, numbers, lists and mappings.") -> EvalgateError:
        return EvalgateError(cause, code="invalid-setting", place=source, fix=fix)

    def as_builtin(value: Any) -> Any:
        if hasattr(value, "tolist"):
            return value.tolist()
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, abc.Mapping):
            return dict(value)
        if isinstance(value, range):
            return list(value)
        cause = f"{brief(value)} cannot stand in a spec."
        raise refuse(cause, 'Name a function as "module:function".') if callable(value) else refuse(cause)

    def as_node(value: Any, depth: int) -> Any:
        if not isinstance(value, dict | list):
            return value
        if depth > limits.NESTING:
            raise limits.too_deep(source)
        if isinstance(value, list):
            items = Items(NO_LINE)
            items.extend(as_node(item, depth + 1) for item in value)
            items.lines = [NO_LINE] * len(items)
            return items
        mapping = Mapping(NO_LINE)
        for key, item in value.items():
            if key == "<<" or len(_as_text(msgspec.json.encode(key))) > _LONGEST_YAML_KEY:
                raise refuse(f"{brief(key, 60)} cannot be a key in a spec.", "Choose a short, plain name.")
            mapping[key], mapping.lines[key] = as_node(item, depth + 1), NO_LINE
        return mapping

    try:
        encoded = msgspec.json.encode(values, enc_hook=as_builtin)
        document = as_node(msgspec.json.decode(encoded), 1)
    except RecursionError:
        raise limits.too_deep(source) from None
    except (TypeError, ValueError) as error:
        raise refuse(f"these values cannot stand in a spec: {error}.") from None
    return document, _as_text(msgspec.json.format(encoded)) + "\n"


def _as_text(encoded: bytes) -> str:
    return _UNSAFE_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", encoded.decode())
