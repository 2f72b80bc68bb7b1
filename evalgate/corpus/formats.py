"""The corpus formats. A new one is a `Format` beside its read function, and a line here."""

from pathlib import Path

from evalgate.corpus import documents, tables
from evalgate.corpus.reader import Format, format_suffix

FORMATS = (
    documents.JSONL,
    documents.JSON,
    documents.YAML,
    tables.TABLE,
)
BY_SUFFIX = {suffix: known for known in FORMATS for suffix in known.suffixes}


def format_of(path: Path) -> Format:
    return BY_SUFFIX[format_suffix(path)]
