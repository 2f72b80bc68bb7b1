"""Translates what spaCy, transformers, Presidio, doccano and Label Studio call a finding's keys."""

from collections.abc import Iterable
from typing import Any

from evalgate.support.values import unwrap_array

SPELLINGS = {
    "label": ("label_", "label", "entity_type", "entity_group"),
    "start": ("start_char", "start", "start_offset", "start_position"),
    "end": ("end_char", "end", "end_offset", "end_position"),
}
"""The first that is there wins. In spaCy `label` is a hash, and `start` and `end` count tokens."""
OVERRIDING = {key: spellings[0] for key, spellings in SPELLINGS.items()}
OTHER_NAMES = frozenset({"labels"}.union(*SPELLINGS.values()) - SPELLINGS.keys())
QUOTING_KEYS = ("text", "word", "entity_value")
"""Where a span repeats the text that it marks."""
_DATA = (str, int, float, list, dict, type(None))


def under_our_names(item: dict[Any, Any]) -> list[dict[Any, Any]]:
    """Returns one mapping with a finding's own keys for each label of the item. The original keys stay."""
    if OTHER_NAMES.isdisjoint(item):
        return [item]
    named = dict(item)
    for key, spellings in SPELLINGS.items():
        for spelling in spellings:
            if item.get(spelling) is not None:
                named[key] = item[spelling]
                break
    if isinstance(item.get("label_"), str) and not item["label_"]:
        named["label"] = None
    labels = _listed(item.get("labels"))
    if labels is None or named.get("label") is not None:
        return [named]
    if not labels:
        return [named] if any(named.get(key) is not None for key in ("start", "end", "line")) else []
    # As a zero-shot pipeline gives them.
    scores = _listed(item.get("scores"))
    if scores and len(scores) == len(labels) and item.get("score") is None:
        # Each finding has its own part of the two lists, and a copy of both in each would grow with their square.
        del named["labels"], named["scores"]
        return [{**named, "label": label, "score": score} for label, score in zip(labels, scores, strict=True)]
    return [{**named, "label": label} for label in labels]


def with_edits_winning(reply: Any, shown: dict[str, Any]) -> Any:
    """Returns a validator's reply with its edits copied to the spaCy names that it left alone.

    A validator may hand back what it was shown, and those names would otherwise undo the edits.
    """
    if type(reply) in (list, tuple):
        return [with_edits_winning(item, shown) for item in reply]
    if type(reply) is not dict:
        return reply
    echoed = {key: name for key, name in OVERRIDING.items() if name in shown and reply.get(name) == shown[name]}
    return reply | {name: reply[key] for key, name in echoed.items() if key in reply}


def names_label_or_place(item: dict[Any, Any]) -> bool:
    """Says whether a mapping has a label or a position, in any tool's spelling."""
    if any(item.get(key) is not None for key in ("label", "start", "end", "line")):
        return True
    return _listed(item.get("labels")) is not None or any(item.get(key) is not None for key in OTHER_NAMES - {"labels"})


def attributes(item: object, our_keys: Iterable[str]) -> dict[str, Any]:
    """Returns an object's own data, and whatever it has under a name that is read. No other property is computed."""
    slots = [name for kind in type(item).__mro__ for name in _listed(vars(kind).get("__slots__")) or ()]
    stored = [name for name in (*getattr(item, "__dict__", ()), *slots) if not name.startswith("_")]
    data = {name: value for name in stored if isinstance(value := getattr(item, name, None), _DATA)}
    read = ((name, getattr(item, name, None)) for name in sorted({*our_keys, *OTHER_NAMES, *QUOTING_KEYS, "scores"}))
    return data | {name: value for name, value in read if value is not None and not callable(value)}


def _listed(value: Any) -> list[Any] | None:
    value = unwrap_array(value)
    if isinstance(value, str):
        return [value]
    return list(value) if isinstance(value, list | tuple) else None
