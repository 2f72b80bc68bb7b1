"""Reads the formats whose records are typed already: JSONL, JSON and YAML."""

from collections.abc import Iterator

from evalgate.corpus.fields import Records
from evalgate.corpus.formats.format import SAVE_AS_RECORDS, CorpusFile
from evalgate.corpus.repeated_warnings import CorpusWarning
from evalgate.model.corpus_settings import CorpusSettings
from evalgate.support import limits
from evalgate.support.errors import EvalgateError
from evalgate.support.jsontext import LoneRecord, RecordBatch, read_json, read_jsonl
from evalgate.support.text_files import read_text
from evalgate.support.yamltext import Items, load_documents


def read_jsonl_file(file: CorpusFile, settings: CorpusSettings) -> Iterator[RecordBatch]:
    """Yields the records of a JSONL file."""
    return read_jsonl(file.path, file.name, settings.encoding)


def read_json_file(file: CorpusFile, settings: CorpusSettings) -> Iterator[RecordBatch | CorpusWarning]:
    """Yields the records of a JSON file, which holds one case, a list of cases or a pandas frame."""
    for batch in read_json(file.path, file.name, settings.encoding):
        first = batch.records[0] if batch.records else None
        if isinstance(batch, LoneRecord) and isinstance(first, dict):
            from evalgate.corpus.formats.pandas_json import read_lone_mapping

            yield from read_lone_mapping(batch, file, settings)
            continue
        if isinstance(first, list):
            _refuse_bare_row(RecordBatch([first], batch.lines), file)
        yield batch


def _refuse_bare_row(row: RecordBatch, file: CorpusFile) -> None:
    """Refuses a list that is no case, such as a row that pandas wrote with orient="values"."""
    try:
        Records(row, f"{file.name}:")
    except EvalgateError as error:
        raise error.replace(fix=f"{error.fix} {SAVE_AS_RECORDS}") from None


def read_yaml_file(file: CorpusFile, settings: CorpusSettings) -> Iterator[RecordBatch]:
    """Yields the records of a YAML file, in which each document is one record or a list of them."""
    text = read_text(file.path, file.name, settings.encoding, limits.YAML_FILE_BYTES)
    for document in load_documents(text, file.name):
        if isinstance(document, Items):
            yield RecordBatch(list(document), document.lines)
        elif document is not None:
            yield RecordBatch([document], [getattr(document, "line", 1)])
