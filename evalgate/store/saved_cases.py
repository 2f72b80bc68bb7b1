"""Saves a run's cases as two files: the inputs, and all that a detector must not see."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Raw
from msgspec.structs import astuple, replace

from evalgate.model.cases import Cases
from evalgate.model.corpus_changes import redacted_input
from evalgate.model.run_records import Manifest
from evalgate.model.tokens import outline_of
from evalgate.store import files
from evalgate.support.hashing import sha256
from evalgate.support.lines import Lines, MemoryFile, OpenFile, line_lengths
from evalgate.support.memo import Memo

_BLOCK_CASES = 8192


class _SavedCase(msgspec.Struct, omit_defaults=True, gc=False):
    id: str
    expected: Raw
    tags: Raw
    same_input_as: int | None = None
    note: str | None = None
    file_name: str | None = None
    known_failure: str | None = None
    outline: str | None = None
    named_rules: tuple[str, ...] | None = None
    origin: str | None = None
    known_findings: list[tuple[str, str, int]] | None = None
    unknown_labels: tuple[str, ...] | None = None


def _sparse_columns(cases: Cases) -> list[dict[int, Any]]:
    """Returns the columns that few cases have, in the order of the last fields of _SavedCase."""
    return [
        cases.notes,
        cases.file_names,
        cases.known_failures,
        cases.outlines,
        cases.named_rules,
        cases.origins,
        cases.known_findings,
        cases.unknown_labels,
    ]


def _case_blocks(cases: Cases, outlines: dict[int, str]) -> Iterator[bytes]:
    repeats = np.flatnonzero(cases.same_input != cases.everything())
    sparse = [dict(zip(repeats.tolist(), cases.same_input[repeats].tolist(), strict=True))]
    optional: list[dict[int, Any]] = [*sparse, *_sparse_columns(replace(cases, outlines=outlines))]
    while optional and not optional[-1]:
        optional.pop()
    encoder = msgspec.json.Encoder()
    for start in range(0, len(cases), _BLOCK_CASES):
        block = slice(start, start + _BLOCK_CASES)
        columns = [map(column.get, range(start, start + _BLOCK_CASES)) for column in optional]
        expected, tags = map(Raw, cases.expected[block]), map(Raw, cases.tags[block])
        yield encoder.encode_lines(list(map(_SavedCase, cases.ids[block], expected, tags, *columns)))


def _input_blocks(cases: Cases, redact: bool) -> Iterator[bytes]:
    for _, data in cases.inputs.blocks():
        if redact and not cases.redacted:
            data = b"".join(redacted_input(line) + b"\n" for line in data.split(b"\n")[:-1])
        yield data


def _outlines(cases: Cases) -> dict[int, str]:
    blocks = (zip(block.tolist(), cases.texts(block), strict=True) for block, _ in cases.inputs.blocks())
    return {index: outline_of(text) for texts in blocks for index, text in texts if text is not None}


def _contents(cases: Cases, manifest: Manifest) -> dict[str, Iterator[bytes]]:
    outlines = _outlines(cases) if manifest.keeps_outlines else {}
    return {files.CASES: _case_blocks(cases, outlines), files.INPUTS: _input_blocks(cases, manifest.redacted)}


def freeze(cases: Cases, manifest: Manifest, folder: Path | None) -> dict[str, str]:
    """Returns the hash of each of the two files, and writes them if there is a folder."""
    hashes = {}
    for name, blocks in _contents(cases, manifest).items():
        digest = hashlib.sha256()
        with (folder / name).open("wb") if folder else nullcontext() as file:
            for block in blocks:
                digest.update(block)
                if file:
                    file.write(block)
        hashes[name] = digest.hexdigest()
    return hashes


def corpus_sha256(hashes: dict[str, str]) -> str:
    """Returns the corpus's hash, from the hashes that `freeze` gives."""
    return sha256(f"{hashes[files.CASES]} {hashes[files.INPUTS]}".encode())


def thaw(folder: Path, manifest: Manifest) -> Cases:
    """Reads the cases of a saved run. Their inputs stay on disk."""
    with (folder / files.INPUTS).open("rb") as file:
        lengths = np.fromiter(map(len, file), np.int64)
    inputs = Lines.in_order(OpenFile((folder / files.INPUTS).open("rb")), lengths)
    with (folder / files.CASES).open("rb") as file:
        return _decode_cases(file, inputs, manifest)


def as_if_saved(cases: Cases, manifest: Manifest) -> Cases:
    """Returns what `freeze` and `thaw` would make of the cases, without touching the disk."""
    contents = {name: b"".join(blocks) for name, blocks in _contents(cases, manifest).items()}
    inputs = Lines.in_order(MemoryFile(contents[files.INPUTS]), line_lengths(contents[files.INPUTS]))
    return _decode_cases(contents[files.CASES].splitlines(), inputs, manifest)


def _decode_cases(lines: Iterable[bytes], inputs: Lines, manifest: Manifest) -> Cases:
    cases = Cases([], inputs, [], [], np.arange(len(inputs.lengths)))
    cases.redacted, cases.reserved = manifest.redacted, manifest.choices.reserved
    cases.clean_label = manifest.clean_label
    cases.classes, cases.is_part_of_classes = manifest.classes, manifest.has_classes
    cases.has_tokens = manifest.has_tokens
    columns = _sparse_columns(cases)
    decoder, shared = msgspec.json.Decoder(_SavedCase), Memo[bytes, bytes](bytes)
    shared_unknown: dict[tuple[str, ...], tuple[str, ...]] = {}
    for index, case in enumerate(map(decoder.decode, lines)):
        if unknown := case.unknown_labels:
            case.unknown_labels = shared_unknown.setdefault(unknown, unknown)
        cases.ids.append(case.id)
        cases.expected.append(shared[bytes(case.expected)])
        cases.tags.append(shared[bytes(case.tags)])
        if case.same_input_as is not None:
            cases.same_input[index] = case.same_input_as
        if any(optional := astuple(case)[-len(columns) :]):
            for column, value in zip(columns, optional, strict=True):
                if value is not None:
                    column[index] = value
    return cases
