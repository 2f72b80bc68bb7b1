"""Reads an `unlabelled` entry with `layout: files`: real material, in which each file is a case just as it is."""

import os
from typing import Any

from evalgate.corpus.builder import CaseBuilder
from evalgate.corpus.formats.format import CorpusFile
from evalgate.corpus.layouts.case_file import content_of, leaves, link_followed, note_bytes, stage, untouched_input
from evalgate.corpus.repeated_warnings import CorpusWarning
from evalgate.model.cases import NO_TAGS, UNLABELLED
from evalgate.model.corpus_settings import CorpusSettings
from evalgate.support.errors import EvalgateError

_FILES_AT_ONCE = 16


def read_unlabelled_files(files: list[CorpusFile], settings: CorpusSettings, builder: CaseBuilder) -> None:
    """Adds a case for each file to the builder."""
    plain = []
    for file in files:
        if os.path.isfile(file.path) or not os.path.lexists(file.path):  # noqa: PTH113
            plain.append(file)
        else:
            what = "Broken links, sockets and pipes are no cases"
            builder.notices.add(CorpusWarning("not-plain-files", what, file.name, noun="file"))
    for start in range(0, len(plain), _FILES_AT_ONCE):
        _add(plain[start : start + _FILES_AT_ONCE], settings, builder)
    if not plain:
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
        builder.notices.add(link_followed(file.name))
    return value


def _add(files: list[CorpusFile], settings: CorpusSettings, builder: CaseBuilder) -> None:
    for index, file in enumerate(files, len(builder)):
        stage(builder, index, file.relative, file.name, keep_paths=settings.keep_paths)
        builder.origins[index] = file.name
    names, inputs = [file.name for file in files], [_input(file, settings, builder) for file in files]
    places, count = [f"{name}:1" for name in names], len(files)
    builder.add("", places, names, inputs, [UNLABELLED] * count, [NO_TAGS] * count, are_files=True)
