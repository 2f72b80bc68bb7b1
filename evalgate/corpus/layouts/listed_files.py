"""Reads the files that records list in `fields.file`, and stages cases at the paths in `fields.path`."""

import os
import posixpath
from collections.abc import Iterator
from typing import Any

import msgspec

from evalgate.corpus.builder import CaseBuilder
from evalgate.corpus.fields import Records, expected_columns, label_column
from evalgate.corpus.formats.format import CorpusFile
from evalgate.corpus.layouts.case_file import (
    NEUTRAL_NAME,
    file_input,
    has_labels,
    leaves,
    note_bytes,
    note_ignored_comments,
    path_problem,
    read_bytes,
    stage,
    untouched_input,
)
from evalgate.corpus.layouts.semgrep_comments import Comments
from evalgate.model.corpus_settings import PLACEHOLDER, CorpusSettings
from evalgate.support.errors import brief, suggest
from evalgate.support.values import MISSING, folded
from evalgate.support.yamltext import as_text

_STAY_INSIDE = "Give the path of a file, with no '..' and no leading '/'."
_TABLE_DECIDES = "The table labels these files. To label lines by comments, use 'layout: files'."


class ListedFiles:
    """Reads the files that the rows of one table name."""

    def __init__(self, table: CorpusFile, settings: CorpusSettings, builder: CaseBuilder) -> None:
        self.table, self.settings, self.builder = table, settings, builder
        self.real_root = os.path.realpath(table.path.parent)

    def inputs(self, records: Records, ids: list[str], tags: list[bytes]) -> list[Any]:
        """Returns the inputs of the cases that are about to be added, and stages each."""
        fields, inputs = self.settings.fields, []
        labels = records.column(label_column(fields) or "expected") or [None] * len(records)
        own_paths = (records.column(fields.path) if fields.path else None) or [None] * len(records)
        for row, (given, shown) in enumerate(self.paths(records, ids, tags)):
            index, path = len(self.builder) + row, _checked(records, row, given, "file")
            inputs.append(self.read(records, row, index, path))
            if not own_paths[row] or own_paths[row] is MISSING:
                shown = _without_label_folder(_checked(records, row, shown, "file"), labels[row])
                stage(self.builder, index, shown, records.place(row), keep_paths=self.settings.keep_paths)
        return inputs

    def paths(self, records: Records, ids: list[str], tags: list[bytes]) -> Iterator[tuple[Any, Any]]:
        """Yields each file's path, and the same path without a tag that is the label."""
        fields = self.settings.fields
        if not (names := fields.file_placeholders):
            yield from ((path, path) for path in records.required(fields.file or "file", "file"))
            return
        template = str(fields.file)
        labels = {folded(str(column)) for column in expected_columns(fields)}
        hidden = {name: NEUTRAL_NAME for name in names if folded(str(fields.column_of(name))) in labels}
        for row, (name, encoded) in enumerate(zip(ids, tags, strict=True)):
            values = msgspec.json.decode(encoded) | {"id": name}
            if unknown := [name for name in names if name not in values]:
                problem = f"'fields.file' names {{{unknown[0]}}}, but this case has no such tag."
                fix = "Give the case that tag, or correct the template."
                raise records.refuse(row, problem, code="case-path", detail=suggest(unknown[0], values), fix=fix)
            yield _filled(template, values), _filled(template, values | hidden)

    def read(self, records: Records, row: int, index: int, relative: str) -> Any:
        """Returns one listed file as an input. It must lie inside the table's folder."""
        path = self.table.path.parent / relative
        name = posixpath.normpath(posixpath.join(posixpath.dirname(self.table.name), relative))
        if leaves(path, self.real_root):
            raise records.refuse(
                row,
                code="case-path",
                detail=f"{name} is a link that leaves the corpus.",
                fix="Put a copy in the link's place.",
            )
        if not os.path.isfile(path):  # noqa: PTH113
            fix = "Paths in 'fields.file' are relative to the table. Add the file, or correct the row."
            raise records.refuse(row, code="case-path", detail=f"there is no file {name}.", fix=fix)
        data = read_bytes(path, name)
        if self.builder.reads_labels:
            value, comments = file_input(data, name, self.settings.encoding, keep_prose=True)
        else:
            value, comments = untouched_input(data, name, self.settings.encoding), Comments("")
        if not isinstance(value, str):
            note_bytes(self.builder, data, name)
        if has_labels(comments):
            note_ignored_comments(self.builder.notices, name, _TABLE_DECIDES)
        if comments.named:
            self.builder.named_rules[index] = tuple(sorted(set(comments.named)))
        self.builder.origins[index] = name
        return value


def stage_at_given_path(builder: CaseBuilder, records: Records, row: int, index: int, given: Any) -> None:
    """Stages a case at the path that its record gives."""
    stage(builder, index, _checked(records, row, given, "path"), records.place(row), keep_paths=True)


def _filled(template: str, values: dict[str, str]) -> str:
    return PLACEHOLDER.sub(lambda name: values[name[1]], template)


def _checked(records: Records, row: int, given: Any, key: str) -> str:
    # A table made on Windows separates folders so.
    path = "" if given is None or isinstance(given, list | dict) else as_text(given).strip().replace("\\", "/")
    if problem := path_problem(path):
        raise records.refuse(
            row, code="case-path", detail=f"{brief(given, 80)}, from 'fields.{key}', {problem}.", fix=_STAY_INSIDE
        )
    return path


def _without_label_folder(path: str, label: Any) -> str:
    *folders, name = path.split("/")
    word = folded(as_text(label)) if isinstance(label, str | int) else None
    return "/".join([*(NEUTRAL_NAME if folded(folder) == word else folder for folder in folders), name])
