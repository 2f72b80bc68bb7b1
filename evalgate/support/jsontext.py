"""Reads JSON and JSONL files in batches, with the line of each record."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from evalgate.support import limits
from evalgate.support.bom import without_bom
from evalgate.support.errors import EvalgateError
from evalgate.support.text_files import read_blocks, read_text

_DECODER = msgspec.json.Decoder()
_BATCH_RECORDS = 2048
_BATCH_BYTES = 2**20


class RecordBatch(NamedTuple):
    """Some records of a file, and the line on which each starts."""

    records: list[Any]
    lines: Sequence[int]


class LoneRecord(RecordBatch):
    """The one value of a JSON file that holds no list."""

    __slots__ = ()


def read_jsonl(path: Path, name: str, encoding: str | None = None) -> Iterator[RecordBatch]:
    """Yields the records of a file that has one JSON value on each line."""
    for first, block in read_blocks(path, name, encoding):
        if block.isspace():
            continue
        texts = block.removesuffix("\n").split("\n")
        lines: Sequence[int] = range(first, first + len(texts))
        try:
            records = list(map(_DECODER.decode, texts))
        except (msgspec.DecodeError, RecursionError):
            # Files that were joined end to end keep the BOM of each.
            texts = list(map(without_bom, texts))
            lines = [line for line in lines if texts[line - first].strip()]
            fix = "JSONL has one whole JSON object on each line."
            records = [_decode(texts[line - first].encode(), name, line, fix) for line in lines]
        yield RecordBatch(records, lines)


def read_json(path: Path, name: str, encoding: str | None = None) -> Iterator[RecordBatch]:
    """Yields the records of a JSON file, which holds one record or a list of them."""
    data = read_text(path, name, encoding, limits.JSON_FILE_BYTES).encode()
    fix = "JSON has no comments or trailing commas, and a file with a case on each line must end in .jsonl."
    if not data.strip():
        return
    if not re.match(rb"\s*\[", data):
        line = 1 + data.count(b"\n", 0, len(data) - len(data.lstrip()))
        yield LoneRecord([_decode(data.strip(), name, line, fix)], [line])
        return
    items = _decode(data, name, 1, fix, msgspec.json.Decoder(list[msgspec.Raw]))
    records, lines, position, line, batch_start = [], [], 0, 1, 0
    for text in map(bytes, items):
        start = data.index(text, position)
        line += data.count(b"\n", position, start)
        records.append(_decode(text, name, line, fix))
        lines.append(line)
        position, line = start + len(text), line + text.count(b"\n")
        if len(records) == _BATCH_RECORDS or position - batch_start > _BATCH_BYTES:
            yield RecordBatch(records, lines)
            records, lines, batch_start = [], [], position
    yield RecordBatch(records, lines)


def _decode(data: bytes, name: str, line: int, fix: str, decoder: Any = _DECODER) -> Any:
    try:
        return decoder.decode(data)
    except RecursionError:
        raise limits.too_deep(f"{name}:{line}") from None
    except msgspec.DecodeError as error:
        # msgspec gives the position only in its message, which never quotes the data.
        offset = re.search(r"\(byte (\d+)\)", str(error))
        line += data.count(b"\n", 0, int(offset[1]) if offset else len(data.rstrip()))
        problem = re.sub(r"^JSON is malformed: | \(byte \d+\)", "", str(error))
        raise EvalgateError(
            f"not valid JSON ({problem}).", code="invalid-json", place=f"{name}:{line}", fix=fix
        ) from None
