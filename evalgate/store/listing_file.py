"""Updates a YAML list that users commit and comment on: one entry to a line, under a lock, with every comment kept."""

import fcntl
import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from evalgate.store.files import write_whole
from evalgate.support import limits
from evalgate.support.errors import EvalgateError
from evalgate.support.text_files import read_text
from evalgate.support.yamltext import Items, Mapping, load_documents

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_LINE_END = re.compile("\r\n|[\r\n\x85\u2028\u2029]")


class _OneLineDumper(_DUMPER):  # type: ignore[valid-type,misc]
    """Puts text with a line break in double quotes, where the break is written as an escape."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return yaml.ScalarNode(tag, value, style='"' if _LINE_END.search(value) else style)


class Row(NamedTuple):
    """An entry to write."""

    fields: dict[str, Any]
    was: int | None = None
    """The position in `read_listing` of the entry that it keeps or replaces, whose comments go with it."""


def read_listing(path: Path, *, what: str, code: str, example: str) -> list[tuple[Any, int]]:
    """Returns each entry with its line, or none if there is no such file. `what` names the entries in an error."""
    name, entries = os.path.relpath(path), list[tuple[Any, int]]()
    for document in load_documents(listing_text(path), name):
        if isinstance(document, Items):
            entries += zip(document, document.lines, strict=True)
        elif document is not None:
            place = f"{name}:{document.line if isinstance(document, Mapping) else 1}"
            raise EvalgateError(
                f"this is not a list of {what}.", code=code, place=place, fix=f"Write each as: {example}"
            )
    return entries


@contextmanager
def locked_listing(path: Path) -> Iterator[None]:
    """Waits until no other process is updating the file. Read it and write it inside this block.

    The lock is on its folder, since writing replaces the file. So these blocks must not be nested.
    """
    descriptor = os.open(path.resolve().parent, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def write_listing(path: Path, heading: str, rows: Iterable[Row]) -> None:
    """Replaces the entries of a file that `read_listing` has read with `rows`, in their order.

    `heading` is the comment that starts a new file. A removed entry's comments go to the next entry that stays.
    """
    text, rows = listing_text(path), list(rows)
    documents = load_documents(text, os.path.relpath(path))
    starts = [line - 1 for document in documents if document for line in document.lines]
    top, above, beside = _sort_comments(text, starts, heading)
    staying, waiting = {row.was for row in rows}, list[str]()
    for position in range(len(starts)):
        waiting += above.pop(position, [])
        if position in staying:
            above[position], waiting = waiting, []
        elif position in beside:
            waiting.append(beside.pop(position))
    lines = top if text.strip() else [heading.rstrip("\n")]
    for fields, was in rows:
        line = _line(fields)
        if was is not None:
            lines += above.pop(was, [])
            line += f"  {beside.pop(was)}" if was in beside else ""
        lines.append(line)
    lines += [*waiting, *above.get(len(starts), [])]
    write_whole(path.resolve(), "".join(f"{line}\n" for line in lines).encode())


def insert_row(path: Path, text: str, fields: dict[str, Any]) -> str | None:
    """Adds one entry to a file that is sorted by its first field, which is one word, and returns the new text.

    `text` is the file as `read_listing` accepted it. It is not parsed again, so this is quick for a long file. If it is
    not laid out as `write_listing` leaves it, nothing is written, and None is returned.
    """
    key, value = next(iter(fields.items()))
    entry = re.compile(rf"- \{{{key}: '?(\w+)'?, .*\}}(?:  #.*)?")
    lines = text.removesuffix("\n").split("\n")
    found = {number: entry.fullmatch(line) for number, line in enumerate(lines) if line and not line.startswith("#")}
    values = [match[1] for match in found.values() if match]
    if not values or len(values) < len(found) or values != sorted(set(values)):
        return None
    numbers, position = list(found), bisect_left(values, value)
    # Comments above an entry stay with it. Above the first, only `write_listing` can tell them from the heading.
    if not position and any(lines[1 : numbers[0]]):
        return None
    lines.insert(numbers[position - 1] + 1 if position else numbers[0], _line(fields))
    text = "".join(f"{line}\n" for line in lines)
    write_whole(path.resolve(), text.encode())
    return text


def _line(fields: dict[str, Any]) -> str:
    style: dict[str, Any] = {"default_flow_style": True, "sort_keys": False, "allow_unicode": True, "width": 2**30}
    return "- " + str(yaml.dump(fields, Dumper=_OneLineDumper, **style)).rstrip("\n")


def listing_text(path: Path) -> str:
    """Returns the file's text, which is empty if there is no such file."""
    return read_text(path, os.path.relpath(path), None, limits.YAML_FILE_BYTES) if os.path.lexists(path) else ""


def _sort_comments(
    text: str, starts: list[int], heading: str
) -> tuple[list[str], dict[int, list[str]], dict[int, str]]:
    """Returns the comments at the top, and by position those above and beside each entry."""
    lines, comments = _LINE_END.split(text), _comments(text)
    top, beside = list[str](), dict[int, str]()
    above: dict[int, list[str]] = defaultdict(list)
    # Only a comment that touches the first entry is about that entry.
    first = starts[0] if starts else len(lines)
    while starts and first - 1 in comments and lines[first - 1].strip() not in heading.splitlines():
        first -= 1
    for number, comment in comments.items():
        position = bisect_left(starts, number)
        if number < first:
            top.append(comment)
        elif lines[number].lstrip().startswith("#") or not starts or number < starts[0]:
            above[position].append(comment)
        elif starts[position : position + 1] == [number]:
            beside[position] = comment
        else:
            above[position - 1].append(comment)
    if top and starts and not lines[first - 1].strip():
        top.append("")
    return top, above, beside


def _comments(text: str) -> dict[int, str]:
    """Returns the comment of each line that has one. A '#' inside a value starts none."""
    lines = _LINE_END.split(text)
    free_from = [0] * (len(lines) + 1)
    for token in yaml.scan(text, Loader=_LOADER):
        if isinstance(token, yaml.ScalarToken):
            start, end = token.start_mark, token.end_mark
            for number in range(start.line, end.line):
                free_from[number] = start.column if token.style in ("|", ">") and number == start.line else 2**60
            free_from[end.line] = end.column
    marks = ((number, line.find("#", free_from[number])) for number, line in enumerate(lines))
    return {number: lines[number][column:].rstrip() for number, column in marks if column >= 0}
