"""Looks into Python values of any origin: follows a dotted path, and unwraps arrays. It imports no numpy."""

from collections.abc import Iterable, Mapping
from typing import Any

MISSING: Any = object()
"""Stands for a field that is not there, which differs from one that is null."""


def folded(name: str) -> str:
    """Returns a name without its letter case and spacing, for comparing."""
    return " ".join(name.split()).casefold()


def follow_path(value: Any, steps: Iterable[str], *, attributes: bool = False, fold_keys: bool = False) -> Any:
    """Returns what the steps of a dotted path lead to, or MISSING.

    A step is a mapping's key or a position in a list. With `attributes`, it may also be an object's attribute. With
    `fold_keys`, a key that differs only in letter case or spacing serves where there is no exact one.
    """
    for step in steps:
        # Testing for dict first is much faster than testing for Mapping alone.
        if isinstance(value, dict | Mapping):
            key = _key_spelt_like(step, value) if fold_keys and step not in value else step
            value = value.get(key, MISSING)
        elif isinstance(value, list | tuple) and step.isdecimal():
            value = value[int(step)] if int(step) < len(value) else MISSING
        elif attributes and not isinstance(value, str):
            value = getattr(value, step, MISSING)
        else:
            return MISSING
        if value is MISSING:
            break
    return value


def _key_spelt_like(step: str, mapping: Mapping[Any, Any]) -> Any:
    return next((key for key in mapping if folded(str(key)) == folded(step)), step)


def is_array(value: Any) -> bool:
    """Says whether a value is an array or a scalar of numpy, pandas, torch or a library like them."""
    return hasattr(value, "tolist")


def unwrap_array(value: Any) -> Any:
    """Returns an array as a list and an array's scalar as a built-in value. Anything else is returned as it is."""
    return value.tolist() if is_array(value) else value
