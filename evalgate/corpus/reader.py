"""What a corpus format is: a record that says how its files become batches of records."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from evalgate.corpus.notices import Notice
from evalgate.model.settings import CorpusSettings
from evalgate.support.jsontext import Batch


class CorpusFile(NamedTuple):
    path: Path
    name: str
    """As messages show it: the way to it from the spec's folder."""
    relative: str
    """Its path below the folder that the spec names."""


class ValueStyle(NamedTuple):
    """How a source's values differ from JSON's."""

    are_cells: bool = False
    """Every value is text, which may stand for a boolean, a number or a list."""
    keep_spelling: bool = False
    """Numbers know how they were written, so that the label 1.10 is not 1.1."""
    are_tagged: bool = False
    """Every input is tokens joined by spaces, and every label a tag for each."""


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    read: Callable[[CorpusFile, CorpusSettings], Iterator[Batch | Notice]]
    values: ValueStyle = ValueStyle()


def format_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
