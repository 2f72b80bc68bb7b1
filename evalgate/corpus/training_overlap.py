"""Finds the cases that also occur in a training set."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from evalgate.corpus.builder import SORTED_ENCODER
from evalgate.corpus.find_files import discover
from evalgate.corpus.formats.format import CorpusFile, format_suffix
from evalgate.corpus.formats.registry import BY_SUFFIX, file_sources
from evalgate.corpus.repeated_warnings import CorpusWarnings
from evalgate.model.cases import Cases
from evalgate.model.contents import is_binary, is_folder
from evalgate.model.corpus_settings import CorpusSettings, Fields
from evalgate.support.errors import EvalgateError
from evalgate.support.text_files import read_blocks
from evalgate.support.values import folded
from evalgate.support.yamltext import plain


class Overlap(NamedTuple):
    """A case, where the training set has it, and whether it is there letter for letter."""

    case: int
    place: str
    exact: bool


def find_overlaps(cases: Cases, settings: CorpusSettings, training: Path, field: str | None) -> list[Overlap]:
    """Returns the cases that occur in a training set. That is streamed, so it may be far larger than the corpus."""
    by_loose_key: dict[int, list[int]] = {}
    for index, line in cases.inputs.each():
        by_loose_key.setdefault(_loose_key(msgspec.json.decode(line)), []).append(index)
    found: dict[int, Overlap] = {}
    is_empty = True
    for place, value in _training_inputs(training, _read_like(settings, training), field):
        is_empty = False
        for index in by_loose_key.get(_loose_key(value), ()):
            if index not in found or not found[index].exact:
                exact = plain(value) == cases.input(index)
                if exact or index not in found:
                    found[index] = Overlap(index, place, exact)
    if is_empty:
        raise EvalgateError(
            "it holds no cases, so it shows nothing.",
            code="no-cases",
            place=f"{training}:1",
            fix="Name the training set.",
        )
    return sorted(found.values())


def _read_like(corpus: CorpusSettings, training: Path) -> CorpusSettings:
    """Returns the entry whose settings a training set is read by: the first of its shape, with labelled ones first."""

    def unlikeness(entry: CorpusSettings) -> tuple[bool, bool, bool]:
        ends_alike = any(format_suffix(Path(name)) == format_suffix(training) for name in entry.path)
        return training.is_file() and entry.layout != "records", not ends_alike, entry.unlabelled

    return min(corpus.parts or (corpus,), key=unlikeness)


def _loose_key(value: Any) -> int:
    def loosened(part: Any) -> Any:
        if is_binary(part) or is_folder(part):
            return part
        if isinstance(part, dict):
            return {key: loosened(item) for key, item in part.items()}
        if isinstance(part, list):
            return list(map(loosened, part))
        return folded(part).replace(" ", "") if isinstance(part, str) else part

    return hash(SORTED_ENCODER.encode(loosened(value)))


def _training_inputs(path: Path, corpus: CorpusSettings, field: str | None) -> Iterator[tuple[str, Any]]:
    suffix = format_suffix(path)
    ends_alike = any(format_suffix(Path(name)) == suffix for name in corpus.path)
    named_format = corpus.format if ends_alike or suffix not in (*BY_SUFFIX, ".txt") else None
    if path.suffix.lower() == ".txt" and named_format != "conll":
        for first, block in read_blocks(path, str(path), corpus.encoding):
            yield from ((f"{path}:{first + at}", line) for at, line in enumerate(block.split("\n")) if line.strip())
        return
    layout = corpus.layout if path.is_dir() else "records"
    if corpus.fields.file and path.is_dir():
        layout = "files"
    elif corpus.fields.file:
        field = field or "input"
    fields = Fields(input=corpus.fields.input, expected={})
    if field:
        fields = Fields(input=int(field) if field.isdecimal() else field, expected={})
    if named_format:
        fields = msgspec.structs.replace(fields, expected=corpus.fields.expected)
    settings = msgspec.structs.replace(
        corpus, path=(str(path),), exclude=(), layout=layout, fields=fields, unlabelled=True, format=named_format
    )
    if layout == "folders":
        from evalgate.corpus.layouts.folders import case_folders, read_folder

        folders = case_folders(settings, Path(), "--against")
        yield from ((folder.name, read_folder(folder, settings, CorpusWarnings())) for folder in folders)
        return
    for file in discover(settings, Path(), "--against")[0]:
        try:
            yield from _inputs_of(file, settings)
        except EvalgateError as error:
            fix = f"{error.fix} For a training set, --against-field names the field of its inputs."
            raise error.replace(fix=fix.lstrip()) from None


def _inputs_of(file: CorpusFile, settings: CorpusSettings) -> Iterator[tuple[str, Any]]:
    if settings.layout == "files":
        from evalgate.corpus.layouts.files import input_without_labels

        yield file.name, input_without_labels(file, settings)
        return
    for records in next(file_sources([file], settings)).records(CorpusWarnings()):
        for row, value in enumerate(records.inputs(settings.fields)):
            yield records.place(row), value
