"""Reads `layout: folders`, in which each folder in positive/ and negative/ is one case."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evalgate.corpus.builder import CaseBuilder
from evalgate.corpus.find_files import is_excluded, is_litter, is_paperwork, matches_of
from evalgate.corpus.formats.format import CorpusFile
from evalgate.corpus.layouts.case_file import (
    NEUTRAL_NAME,
    bytes_without_labels,
    has_labels,
    leaves,
    note_ignored_comments,
    read_bytes,
    without_label_words,
)
from evalgate.corpus.layouts.files import folder_label, refuse_unlabelled
from evalgate.corpus.repeated_warnings import CorpusWarning, CorpusWarnings
from evalgate.model.cases import NO_TAGS, UNLABELLED
from evalgate.model.contents import folder_input
from evalgate.model.corpus_settings import CorpusSettings
from evalgate.support import limits
from evalgate.support.errors import EvalgateError, join_first

# These come and go as a folder is used, and compiled Python holds the path of its source.
_NEVER_COPIED = ("__pycache__", ".DS_Store")
_WHOLE_FOLDER = "A folder is labelled as a whole. To label lines, use 'layout: files'."


def read_folders(settings: CorpusSettings, base: Path, place: str, builder: CaseBuilder) -> None:
    """Adds a case for each folder to the builder."""
    folders = case_folders(settings, base, place, by_label=builder.reads_labels)
    if not settings.unlabelled:
        unlabelled = [folder.name for folder in folders if not folder_label(folder.relative)]
        refuse_unlabelled(unlabelled, "folder", "Put each in positive/ or negative/")
    for folder in folders:
        builder.first_without_text = builder.first_without_text or folder.name
        builder.origins[len(builder)] = folder.name
        builder.file_names[len(builder)] = NEUTRAL_NAME
        value = read_folder(folder, settings, builder.notices, hide_labels=builder.reads_labels)
        name = folder.name if builder.of_entries else folder.relative
        expected = folder_label(folder.relative) or UNLABELLED
        builder.add(f"{folder.name}:", [1], [name], [value], [expected], [NO_TAGS], are_files=True)


def case_folders(settings: CorpusSettings, base: Path, place: str, *, by_label: bool = True) -> list[CorpusFile]:
    """Returns the folders that are cases, and refuses files that lie loose among them."""
    found: dict[str, CorpusFile] = {}
    loose: list[str] = []
    for root in (match for pattern in settings.path for match in matches_of(pattern, base, place)):
        for top in _entries(CorpusFile(base / root, root.as_posix(), ""), settings):
            is_label = by_label and top.path.is_dir() and folder_label(f"{top.relative}/")
            for entry in _entries(top, settings) if is_label else [top]:
                if is_litter(entry.path.name) or (not is_label and entry.path.name.startswith(".")):
                    continue
                if entry.path.is_dir():
                    found.setdefault(os.path.normpath(entry.path), entry)
                elif is_label and not is_paperwork(entry.path.name):
                    loose.append(entry.name)
    if loose:
        fix = "Put each in a folder of its own, or leave it out with 'exclude'."
        raise EvalgateError(
            f"corpus: these files are in no case's folder: {join_first(loose, 100)}.",
            code="case-folder",
            place=place,
            fix=fix,
        )
    if not found:
        fix = "Give each case a folder in positive/ or negative/."
        raise EvalgateError(
            f"corpus: {join_first(settings.path)} holds no case.", code="no-cases", place=place, fix=fix
        )
    return list(found.values())


def read_folder(
    folder: CorpusFile, settings: CorpusSettings, notices: CorpusWarnings, *, hide_labels: bool = True
) -> dict[str, Any]:
    """Returns a folder as an input, by default with no label in its files' comments or names."""
    files: dict[str, bytes] = {}
    size = 0
    root = os.path.realpath(folder.path.parents[folder.relative.count("/")])
    for file in _walk(folder, settings, root, 0):
        data = read_bytes(file.path, file.name)
        size += len(data)
        if len(files) == limits.FOLDER_FILES or size > limits.BINARY_BYTES:
            most = f"{limits.FOLDER_FILES:,} files and {limits.size(limits.BINARY_BYTES)}"
            raise EvalgateError(
                f"larger than the limit for a folder, {most}.",
                code="file-too-large",
                place=folder.name,
                fix="Split it.",
            )
        own_name = file.relative.removeprefix(f"{folder.relative}/")
        if not hide_labels:
            files[own_name] = data
            continue
        data, comments = bytes_without_labels(data, file.name)
        if has_labels(comments):
            note_ignored_comments(notices, file.name, _WHOLE_FOLDER)
        name = without_label_words(own_name)
        if name in files:
            raise EvalgateError(
                "without 'positive' and 'negative', its name is another's.",
                code="case-folder",
                place=file.name,
                fix="Rename it.",
            )
        if name != own_name:
            fix = "Rename them if other files refer to them."
            notices.add(
                CorpusWarning(
                    "label-words-renamed", "In names, 'positive' and 'negative' became 'case'", file.name, fix, "file"
                )
            )
        files[name] = data
    if not files:
        raise EvalgateError(
            "this folder holds no file.", code="case-folder", place=folder.name, fix="Add one, or remove the folder."
        )
    return folder_input(files)


def _entries(folder: CorpusFile, settings: CorpusSettings) -> list[CorpusFile]:
    try:
        paths = sorted(folder.path.iterdir())
    except OSError as error:
        raise EvalgateError(
            f"cannot be read as a folder: {error.strerror}.",
            code="file-unreadable",
            place=folder.name,
            fix="Check the path.",
        ) from None
    entries = (
        CorpusFile(path, f"{folder.name}/{path.name}".removeprefix("./"), f"{folder.relative}/{path.name}".lstrip("/"))
        for path in paths
    )
    return [entry for entry in entries if not is_excluded(entry, settings)]


def _walk(entry: CorpusFile, settings: CorpusSettings, root: str, depth: int) -> Iterator[CorpusFile]:
    if (not depth or entry.path.is_symlink()) and leaves(entry.path, root):
        raise EvalgateError(
            "this link leaves the corpus.", code="case-path", place=entry.name, fix="Put a copy in its place."
        )
    if not entry.path.is_dir():
        yield entry
        return
    if depth and entry.path.is_symlink():
        raise EvalgateError(
            "this is a link to a folder.", code="case-path", place=entry.name, fix="Put a copy in its place."
        )
    if depth > limits.NESTING:
        raise limits.too_deep(entry.name)
    for inner in _entries(entry, settings):
        if inner.path.name not in _NEVER_COPIED:
            yield from _walk(inner, settings, root, depth + 1)
