"""Reads the CWE tags of a SARIF rule or result, wherever its tool puts them."""

import re
from collections.abc import Iterator
from typing import Any

_KEYS = frozenset({"properties", "relationships", "taxa"})
_TAG = re.compile(r"(?i)(?:^|/)cwe[-_/: ]?0*(\d+)")
_NAME_OR_NUMBER = re.compile(r"(?i)(?:^|,)\s*(?:cwe[-_/: ]?)?0*(\d+)(?=$|[\s:,])")


def weaknesses(owner: dict[str, Any], taxonomies: list[dict[str, Any]]) -> list[str]:
    """Returns the CWE tags of a rule or a result, such as "CWE-79", each once."""
    if _KEYS.isdisjoint(owner):
        return []
    return list(dict.fromkeys(f"CWE-{number}" for number in _numbers(owner, taxonomies)))


def _numbers(owner: dict[str, Any], taxonomies: list[dict[str, Any]]) -> Iterator[str]:
    properties = owner.get("properties") or {}
    for tag in _listed(properties.get("tags")):
        yield from _TAG.findall(str(tag))[:1]
    for name in _listed(properties.get("cwe") or properties.get("CWE")):
        yield from _NAME_OR_NUMBER.findall(str(name))
    related = [each["target"] for each in owner.get("relationships") or () if "disjoint" not in each.get("kinds", ())]
    for reference in [*related, *(owner.get("taxa") or ())]:
        component = reference.get("toolComponent") or {}
        taxonomy = _referred_to(component, taxonomies, "name")
        name = str(reference.get("id") or _referred_to(reference, taxonomy.get("taxa") or [], "id").get("id", ""))
        # A bare number may be another taxonomy's, such as OWASP's.
        is_cwe = str(taxonomy.get("name") or component.get("name")).upper().startswith("CWE")
        yield from (_NAME_OR_NUMBER if is_cwe else _TAG).findall(name)


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _referred_to(reference: dict[str, Any], among: list[dict[str, Any]], name_key: str) -> dict[str, Any]:
    for key in ("guid", name_key):
        if key in reference and (found := next((each for each in among if each.get(key) == reference[key]), None)):
            return found
    index = reference.get("index", -1)
    return among[index] if name_key not in reference and 0 <= index < len(among) else {}
