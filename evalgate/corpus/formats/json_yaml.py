"""Reads the formats whose records are typed already: JSONL, JSON and YAML."""

from collections.abc import Iterator

from evalgate.corpus.formats.format import CorpusFile
from evalgate.model.settings import CorpusSettings
from evalgate.support import limits
from evalgate.support.jsontext import RecordBatch, read_json, read_jsonl
from evalgate.support.text_files import read_text
from evalgate.support.yamltext import Items, load_documents


def read_jsonl_file(file: CorpusFile, settings: CorpusSettings) -> Iterator[RecordBatch]:
    """Yields the records of a JSONL file."""
    return read_jsonl(file.path, file.name, settings.encoding)


def read_json_file(file: CorpusFile, settings: CorpusSettings) -> Iterator[RecordBatch]:
    """Yields the records of a JSON file."""
    return read_json(file.path, file.name, settings.encoding)


def read_yaml_file(file: CorpusFile, settings: CorpusSettings) -> Iterator[RecordBatch]:
    """Yields the records of a YAML file, in which each document is one record or a list of them."""
    text = read_text(file.path, file.name, settings.encoding, limits.YAML_FILE_BYTES)
    for document in load_documents(text, file.name):
        if isinstance(document, Items):
            yield RecordBatch(list(document), document.lines)
        elif document is not None:
            yield RecordBatch([document], [getattr(document, "line", 1)])
