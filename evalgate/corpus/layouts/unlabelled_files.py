"""Reads an `unlabelled` entry with `layout: files`: real material, in which each file is a case just as it is."""

import os
from typing import Any

from evalgate.corpus.builder import CaseBuilder
from evalgate.corpus.formats.format import CorpusFile
from evalgate.corpus.layouts.case_file import content_of, leaves, note_bytes, stage, untouched_input
from evalgate.corpus.repeated_warnings import CorpusWarning
from evalgate.model.cases import NO_TAGS, UNLABELLED
from evalgate.model.settings import CorpusSettings
from evalgate.support.errors import EvalgateError


def read_unlabelled_files(files: list[CorpusFile], settings: CorpusSettings, builder: CaseBuilder) -> None:
    """Adds a case for each file to the builder."""
    before = len(builder)
    for file in files:
        if not os.path.isfile(file.path) and (os.path.islink(file.path) or os.path.exists(file.path)):  # noqa: PTH110, PTH113, PTH114
            what = "Broken links, sockets and pipes are no cases"
            builder.notices.add(CorpusWarning("not-plain-files", what, file.name, noun="file"))
            continue
        _add(file, _input(file, settings, builder), settings, builder)
    if len(builder) == before:
        raise EvalgateError(
            "this is not a plain file, and its entry holds none.",
            code="no-cases",
            place=files[0].name,
            fix="Check the entry's path and its links.",
        )


def _input(file: CorpusFile, settings: CorpusSettings, builder: CaseBuilder) -> Any:
    data = content_of(file, settings.encoding)
    value = untouched_input(data, file.name, settings.encoding)
    if not isinstance(value, str):
        note_bytes(builder, data, file.name)
    if file.path.is_symlink() and leaves(file.path, os.path.realpath(file.path.parents[file.relative.count("/")])):
        what = "Links to files outside the corpus were followed"
        builder.notices.add(CorpusWarning("links-followed", what, file.name, noun="file"))
    return value


def _add(file: CorpusFile, value: Any, settings: CorpusSettings, builder: CaseBuilder) -> None:
    index = len(builder)
    stage(builder, index, file.relative, file.name, keep_paths=settings.keep_paths)
    builder.origins[index] = file.name
    builder.add(f"{file.name}:", [1], [file.name], [value], [UNLABELLED], [NO_TAGS], are_files=True)
