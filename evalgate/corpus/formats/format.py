"""Defines a corpus format and a corpus file."""

from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

from evalgate.corpus.repeated_warnings import CorpusWarning
from evalgate.model.corpus_settings import CorpusSettings
from evalgate.support.jsontext import RecordBatch

SAVE_AS_XLSX = "Open it, and save it as .xlsx with no password."
SAVE_AS_RECORDS = 'Save a pandas frame with to_json(path, orient="records").'


class CorpusFile(msgspec.Struct, frozen=True):
    """A file or a folder of a corpus, with the names by which it is known."""

    path: Path
    name: str
    """As messages show it: the way to it from the spec's folder."""
    relative: str
    """Its path below the folder that the spec names."""


class ValueStyle(msgspec.Struct, frozen=True):
    """Says how a source's values differ from JSON's."""

    are_cells: bool = False
    """Every value is text, which may stand for a boolean, a number or a list."""
    keep_spelling: bool = False
    """Numbers know how they were written, so that the label 1.10 is not 1.1."""
    are_tagged: bool = False
    """Every input is tokens joined by spaces, and every label a tag for each."""


class Format(msgspec.Struct, frozen=True):
    """Says how the files of one format are read. Its module is imported only when a file needs it."""

    name: str
    suffixes: tuple[str, ...]
    module: str
    """The module in this package that reads it."""
    reader: str
    """The name of that module's function that yields a file's records."""
    values: ValueStyle = ValueStyle()
    has_numbered_columns: bool = False
    """Whether `fields` may name a column by its number. The module then has a function `column_positions`."""

    def read(self, file: CorpusFile, settings: CorpusSettings) -> Iterator[RecordBatch | CorpusWarning]:
        """Yields a file's records in batches, and any warnings about them."""
        yield from self.function(self.reader)(file, settings)

    def column_positions(self, file: CorpusFile, settings: CorpusSettings) -> dict[str, int]:
        """Returns the position in a table of each column that `fields` names, by name or by number."""
        return dict(self.function("column_positions")(file, settings)) if self.has_numbered_columns else {}

    def function(self, name: str) -> Callable[[CorpusFile, CorpusSettings], Any]:
        """Imports the format's module, and returns one of its functions."""
        found: Callable[[CorpusFile, CorpusSettings], Any] = getattr(
            import_module(f".{self.module}", __package__), name
        )
        return found


def format_suffix(path: Path) -> str:
    """Returns the ending that tells a file's format, in lower case and without `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix
