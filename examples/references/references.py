"""Find the context blocks that a coding assistant's turn refers to."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

SHINGLE_LENGTH = 40

Signal = Literal["path", "id", "shingle"]


@dataclass(frozen=True)
class Block:
    id: str
    file_path: str | None
    content: str


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Mapping[str, object]


@dataclass(frozen=True)
class Turn:
    text: str
    tool_calls: tuple[ToolCall, ...] = ()


@dataclass(frozen=True)
class Reference:
    block_id: str
    signal: Signal


def detect(case: Mapping[str, Any]) -> list[dict[str, str]]:
    """The entry point for evalgate: turn a case's input into findings."""
    blocks = [Block(block["id"], block["file_path"], block["content"]) for block in case["blocks"]]
    tool_calls = tuple(ToolCall(call["name"], call["arguments"]) for call in case["turn"]["tool_calls"])
    references = find_references(blocks, Turn(case["turn"]["text"], tool_calls))
    return [{"label": reference.block_id, "signal": reference.signal} for reference in references]


def find_references(blocks: Iterable[Block], turn: Turn) -> list[Reference]:
    """Return the references in block order, each with the first signal that fires."""
    argument_strings = [string for call in turn.tool_calls for string in _strings_in(call.arguments)]
    all_strings = [turn.text, *argument_strings]
    text_shingles = set(_shingles(turn.text))

    references = []
    for block in blocks:
        if _occurs_in(block.file_path, argument_strings):
            references.append(Reference(block.id, "path"))
        elif _occurs_in(block.id, all_strings):
            references.append(Reference(block.id, "id"))
        elif not text_shingles.isdisjoint(_shingles(block.content)):
            references.append(Reference(block.id, "shingle"))
    return references


def _occurs_in(needle: str | None, strings: Iterable[str]) -> bool:
    if not needle:  # The empty string occurs in everything.
        return False
    return any(needle in string for string in strings)


def _strings_in(arguments: object) -> Iterator[str]:
    # Searching the JSON encoding instead would miss paths with backslashes or quotes, which it escapes.
    pending = [arguments]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, Mapping):
            pending.extend(value.keys())  # Some tools take a mapping from path to content.
            pending.extend(value.values())
        elif isinstance(value, list | tuple):
            pending.extend(value)


def _shingles(text: str) -> Iterator[str]:
    for start in range(len(text) - SHINGLE_LENGTH + 1):
        yield text[start : start + SHINGLE_LENGTH]
