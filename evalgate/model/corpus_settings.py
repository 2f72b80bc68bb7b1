"""The settings of a spec's `corpus` section, as frozen records.

Their field names are part of fingerprints and saved runs, so they cannot be renamed.
"""

import re
from typing import Literal

import msgspec

from evalgate.model.offsets import Unit

Column = str | int
PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


class Fields(msgspec.Struct, frozen=True):
    """Says where a record keeps each part of a case. None means the part's own name, if the record has it."""

    id: Column | None = None
    input: Column | list[Column] = "input"
    expected: Column | list[Column] | dict[str, Column] = "expected"
    """One column, a column for each label, or the columns of a table with a row for each entity."""
    tags: Column | list[Column] | dict[str, Column] | None = None
    note: Column | None = None
    split: Column | None = None
    finding: dict[str, str] | None = None
    """Maps evalgate's keys of an expected finding to the corpus's names for them."""
    file: Column | None = None
    """A column or a template. With it, `input` holds the columns that the file's path is made from."""
    path: Column | None = None
    """The column with the path at which a scanner sees the case. Unlike with `file`, the record holds the text."""

    @property
    def file_placeholders(self) -> list[str]:
        return PLACEHOLDER.findall(self.file) if isinstance(self.file, str) else []

    def column_of(self, placeholder: str) -> Column | None:
        """Returns the column that holds the id or this tag, or None if `tags` lists the tags without this one."""
        if placeholder == "id":
            return self.id or "id"
        if isinstance(self.tags, dict):
            return self.tags.get(placeholder)
        if isinstance(self.tags, list):
            return next((column for column in self.tags if str(column) == placeholder), None)
        return self.tags or "tags"


class CorpusSettings(msgspec.Struct, frozen=True):
    """The `corpus` section: where the cases are, and how to read them."""

    path: tuple[str, ...]
    fields: Fields = Fields()
    exclude: tuple[str, ...] = ()
    layout: Literal["records", "files", "folders"] = "records"
    keep_paths: bool = False
    positive: str | None = None
    unlabelled: bool = False
    encoding: str | None = None
    delimiter: str | None = None
    quotes: Literal["auto", "standard", "none"] = "auto"
    separator: str | None = None
    format: str | None = None
    sheet: str | int | None = None
    offsets: Unit = "characters"
    blank: Literal["refuse", "clean"] = "refuse"
    classes: str | tuple[str, ...] | dict[str, str] | None = None
    """As written: a file, names, or names by position. `Cases.classes` has them read and checked."""
    class_lines: tuple[int, ...] = ()
    """The spec's line for each of those."""
    parts: tuple["CorpusSettings", ...] = ()
    """The entries of a list of mappings, each with its own settings. `path` then has all their paths."""
    line: int = 1
