"""Refuses a table that is not what its ending says, going by its first bytes."""

from evalgate.corpus.formats.format import SAVE_AS_XLSX, CorpusFile, format_suffix
from evalgate.support.errors import EvalgateError
from evalgate.support.text_files import unreadable_file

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
    """Refuses a file that is of another kind. `signature` is how its format starts, and text has none."""
    if signature is None and not file.path.is_file():
        return
    try:
        with file.path.open("rb") as stream:
            start = stream.read(32)
    except OSError as error:
        raise unreadable_file(file.name, error) from None
    if signature and start.startswith(signature):
        return
    for known, (kind, fix) in _KINDS.items():
        if start.startswith(known):
            raise EvalgateError(f"despite its ending, this is {kind}.", code="corpus-format", place=file.name, fix=fix)
    if signature is None:
        return
    suffix = format_suffix(file.path)
    if start.startswith(_GZIP):
        raise EvalgateError(
            f"a {suffix} file is not read through gzip.", code="corpus-format", place=file.name, fix="Unpack it first."
        )
    raise EvalgateError(
        f"this is not a {suffix} file{'' if start else ': it is empty'}.",
        code="corpus-format",
        place=file.name,
        fix="Save it again as one, or give it the ending of what it is, such as .csv.",
    )
