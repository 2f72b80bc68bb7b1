"""Reads the `cats` and `spans` of a spaCy Doc, for `fields` that name them."""

from typing import Any

from evalgate.model.findings import MisfitAnswer, unwrapped
from evalgate.support.errors import join_first
from evalgate.support.values import MISSING, follow_path

DOC_PARTS = ("cats", "spans")


def read_doc(doc: Any, paths: list[str]) -> dict[str, Any] | list[Any]:
    """Returns the findings if a path ends at all `cats` or at a group of spans, and otherwise a mapping of both."""
    parts = {
        "cats": dict(getattr(doc, "cats", {})),
        "spans": {name: list(group) for name, group in getattr(doc, "spans", {}).items()},
    }
    for path in paths:
        part, _, name = path.partition(".")
        if part not in parts:
            continue
        if path == "cats" and parts["cats"]:
            ranked = sorted(parts["cats"].items(), key=lambda pair: pair[1], reverse=True)
            return [{"label": label, "score": score} for label, score in ranked]
        if part == "spans" and name in parts["spans"]:
            return _with_scores(doc.spans[name])
        if not name or follow_path(parts[part], name.split(".")[:1]) is MISSING:
            known = join_first([f"'{part}.{key}'" for key in parts[part]], 12) or f"no {part}"
            raise MisfitAnswer(f"'fields' names '{path}', but this Doc has {known}")
    return parts


def _with_scores(group: Any) -> list[Any]:
    spans = list(map(unwrapped, group))
    # The span categorizer keeps its scores beside the spans.
    scores = getattr(group, "attrs", {}).get("scores")
    if scores is None or len(scores) != len(spans):
        return spans
    return [{**span, "score": float(score)} for span, score in zip(spans, scores, strict=True)]
