"""Reads YAML as it was typed, and keeps the line of each value.

Only true, false, null and JSON's numbers are not text.
"""

import math
import re
from typing import Any

import msgspec
import yaml

from evalgate.support import limits
from evalgate.support.errors import EvalgateError

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,300})(\.[0-9]+)?([eE][-+]?[0-9]{1,4})?")
_WORDS = {"true": True, "false": False, "null": None, "": None}
_PLAIN_TAGS = {None, "!", *(f"tag:yaml.org,2002:{name}" for name in ("str", "map", "seq"))}
_NODE_COST = 32
_MERGE = "<<"


class WrittenInt(int):
    """A whole number that knows how it was written."""

    text: str


class WrittenFloat(float):
    """A fraction that knows how it was written."""

    text: str


class Mapping(dict[str, Any]):
    """A mapping that knows the line of each key."""

    def __init__(self, line: int = 1) -> None:
        super().__init__()
        self.line = line
        self.lines: dict[str, int] = {}


class Items(list[Any]):
    """A list that knows the line of each item."""

    def __init__(self, line: int = 1) -> None:
        super().__init__()
        self.line = line
        self.lines: list[int] = []


def as_text(value: object) -> str:
    """Returns a scalar as its author wrote it, so that 1.10 stays 1.10."""
    if isinstance(value, WrittenInt | WrittenFloat):
        return value.text
    if isinstance(value, bool):
        return "true" if value else "false"
    return "null" if value is None else str(value)


def plain(value: Any) -> Any:
    """Returns the same value in built-in types."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, WrittenInt):
        return int(value)
    return float(value) if isinstance(value, WrittenFloat) else value


def load_documents(text: str, source: str) -> list[Any]:
    """Returns the value of each document in a YAML text. `source` names the text in errors."""
    builder = _Builder(source)
    try:
        for event in yaml.parse(text, Loader=_LOADER):
            builder.take(event)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "nesting depth" in (error.problem or ""):
            raise builder.too_deep(line) from None
        opened = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        raise EvalgateError(
            code="invalid-yaml",
            place=f"{source}:{line}",
            detail=f"not valid YAML: {error.problem}{opened}.",
            fix="Indent with spaces, not tabs, and quote text that holds ': ' or braces, or starts with one of * "
            "& % @ [.",
        ) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
        raise EvalgateError(
            f"YAML does not allow the control character {error.character:#04x}.",
            code="invalid-yaml",
            place=f"{source}:{line}",
            fix="Save the file as UTF-8, and write such a character as an escape in double quotes.",
        ) from None
    return builder.documents


def _scalar(event: yaml.ScalarEvent) -> Any:
    text = event.value
    if event.style or event.tag:
        return text
    if text in _WORDS:
        return _WORDS[text]
    shape = _NUMBER.fullmatch(text)
    if not shape or not math.isfinite(float(text)):
        return text
    number = WrittenFloat(text) if shape[1] or shape[2] else WrittenInt(text)
    number.text = text
    return number


class _Node(msgspec.Struct, eq=False):
    value: Any
    anchor: str | None
    cost: int = _NODE_COST
    depth: int = 0
    key: str | None = None


class _Builder:
    """Builds values from parser events without recursion, and counts what aliases expand to."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.documents: list[Any] = []
        self.open: list[_Node] = []
        self.anchors: dict[str, _Node] = {}
        self.aliased_bytes = 0

    def refuse(self, line: int, cause: str = "", *, code: str, detail: str = "", fix: str = "") -> EvalgateError:
        return EvalgateError(cause, code=code, place=f"{self.source}:{line}", detail=detail, fix=fix)

    def take(self, event: Any) -> None:
        line = event.start_mark.line + 1
        if getattr(event, "tag", None) not in _PLAIN_TAGS:
            raise self.refuse(
                line,
                code="invalid-yaml",
                detail=f"the YAML tag '{event.tag}' is not read.",
                fix="Remove it, or quote the value.",
            )
        if isinstance(event, yaml.ScalarEvent):
            self.place(_Node(_scalar(event), event.anchor, _NODE_COST + len(event.value)), line)
        elif isinstance(event, yaml.CollectionStartEvent):
            empty = Mapping(line) if isinstance(event, yaml.MappingStartEvent) else Items(line)
            self.check_depth(1, line)
            self.open.append(_Node(empty, event.anchor, depth=1))
        elif isinstance(event, yaml.CollectionEndEvent):
            node = self.open.pop()
            if isinstance(node.value, Mapping) and _MERGE in node.value:
                self.merge(node.value)
            self.place(node, node.value.line)
        elif isinstance(event, yaml.AliasEvent):
            self.place(self.expand(str(event.anchor), line), line)

    def check_depth(self, added: int, line: int) -> None:
        if len(self.open) + added > limits.NESTING:
            raise self.too_deep(line)

    def too_deep(self, line: int) -> EvalgateError:
        return limits.too_deep(f"{self.source}:{line}")

    def expand(self, anchor: str, line: int) -> _Node:
        if anchor not in self.anchors:
            raise self.refuse(
                line, code="invalid-yaml", detail=f"*{anchor} names no finished anchor.", fix="Quote it if it is text."
            )
        node = self.anchors[anchor]
        self.check_depth(node.depth, line)
        self.aliased_bytes += node.cost
        if self.aliased_bytes > limits.ALIAS_BYTES:
            limit = limits.size(limits.ALIAS_BYTES)
            raise self.refuse(
                line, f"aliases expand past the limit of {limit}.", code="file-too-large", fix="Write the values out."
            )
        return _Node(node.value, None, node.cost, node.depth)

    def merge(self, mapping: Mapping) -> None:
        merged = mapping.pop(_MERGE)
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, Mapping):
                raise self.refuse(
                    mapping.lines[_MERGE], "'<<' takes a mapping or a list of mappings.", code="invalid-yaml"
                )
            for key in other:
                mapping.setdefault(key, other[key])
                mapping.lines.setdefault(key, other.lines[key])

    def place(self, node: _Node, line: int) -> None:
        if node.anchor:
            self.anchors[node.anchor] = node
        if not self.open:
            self.documents.append(node.value)
            return
        parent = self.open[-1]
        parent.cost += node.cost
        parent.depth = max(parent.depth, node.depth + 1)
        if isinstance(parent.value, Items):
            parent.value.append(node.value)
            parent.value.lines.append(line)
        elif parent.key is not None:
            parent.value[parent.key] = node.value
            parent.key = None
        elif node.depth:
            raise self.refuse(
                line, "a key must be text.", code="invalid-yaml", fix="Quote a value that starts with { or [."
            )
        else:
            parent.key = as_text(node.value)
            if parent.key in parent.value:
                first = parent.value.lines[parent.key]
                raise self.refuse(
                    line,
                    code="invalid-yaml",
                    detail=f"the key '{parent.key}' is repeated from line {first}.",
                    fix="Keep one.",
                )
            parent.value.lines[parent.key] = line
