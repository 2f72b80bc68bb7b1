"""The corpus formats. A new one is a `Format` beside its read function, and a line here."""

from evalgate.corpus import conll, delimited, documents, label_studio, parquet, prodigy, workbooks
from evalgate.corpus.reader import CorpusFile, Format, format_suffix
from evalgate.support.errors import DataFreeError

FORMATS = (
    documents.JSONL,
    documents.JSON,
    documents.YAML,
    conll.CONLL,
    label_studio.LABEL_STUDIO,
    prodigy.PRODIGY,
    delimited.TABLE,
    parquet.PARQUET,
    workbooks.WORKBOOK,
)
BY_SUFFIX = {suffix: known for known in FORMATS for suffix in known.suffixes}
BY_NAME = {known.name: known for known in FORMATS}


def format_of(file: CorpusFile, named: str | None) -> Format:
    by_ending = BY_SUFFIX.get(format_suffix(file.path))
    if named is None:
        return BY_SUFFIX[format_suffix(file.path)]
    is_export = not BY_NAME[named].suffixes
    if is_export and by_ending not in (None, documents.JSON, documents.JSONL):
        raise DataFreeError(
            f"{file.name}:1: 'format: {named}' reads the tool's JSON, which this is not.",
            cure="Export as JSON, or remove 'format' and name the columns in 'fields'.",
        )
    return BY_NAME[named]
