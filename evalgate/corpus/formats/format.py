"""What a corpus format is: a record that says how its files become batches of records.

Refuses a table that is not what its ending says, by its first bytes.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from evalgate.corpus.repeated_warnings import CorpusWarning
from evalgate.model.settings import CorpusSettings
from evalgate.support.errors import DataFreeError
from evalgate.support.jsontext import RecordBatch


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
    read: Callable[[CorpusFile, CorpusSettings], Iterator[RecordBatch | CorpusWarning]]
    values: ValueStyle = ValueStyle()


def format_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


SAVE_AS_XLSX = "Open it, and save it as .xlsx with no password."
ZIP, PARQUET, _GZIP = b"PK\x03\x04", b"PAR1", b"\x1f\x8b"
_KINDS = {
    ZIP: ("a workbook or another zip archive", "End its name in .xlsx if it is an Excel workbook, or unpack it."),
    # The fifth byte tells Parquet from a CSV whose first column is named PAR1.
    PARQUET + b"\x15": ("a Parquet file", "End its name in .parquet."),
    b"\xd0\xcf\x11\xe0": ("an old .xls workbook, or one with a password", SAVE_AS_XLSX),
    b"ARROW1": ("an Arrow or Feather file", "Save it as Parquet."),
    b"version https://git-lfs": ("a Git LFS pointer, without the data", "Run: git lfs pull"),
}


def refuse_other_kind(file: CorpusFile, signature: bytes | None = None) -> None:
    """`signature` is how the format starts. Text has none."""
    if signature is None and not file.path.is_file():
        return
    try:
        with file.path.open("rb") as stream:
            start = stream.read(32)
    except OSError as error:
        raise DataFreeError(f"{file.name}: cannot be read: {error.strerror}. Check the path.") from None
    if signature and start.startswith(signature):
        return
    for known, (kind, fix) in _KINDS.items():
        if start.startswith(known):
            raise DataFreeError(f"{file.name}: despite its ending, this is {kind}. {fix}")
    if signature is None:
        return
    suffix = format_suffix(file.path)
    if start.startswith(_GZIP):
        raise DataFreeError(f"{file.name}: a {suffix} file is not read through gzip. Unpack it first.")
    raise DataFreeError(
        f"{file.name}: this is not a {suffix} file{'' if start else ': it is empty'}. "
        "Save it again as one, or give it the ending of what it is, such as .csv."
    )
