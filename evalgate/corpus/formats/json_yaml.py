"""The formats whose records are typed already: JSONL, JSON and YAML."""

from collections.abc import Iterator

from evalgate.corpus.formats.format import CorpusFile, Format, ValueStyle
from evalgate.model.settings import CorpusSettings
from evalgate.support import limits
from evalgate.support.jsontext import RecordBatch, read_json, read_jsonl
from evalgate.support.text_files import read_text
from evalgate.support.yamltext import Items, load_documents


def _read_jsonl(file: CorpusFile, settings: CorpusSettings) -> Iterator[RecordBatch]:
    return read_jsonl(file.path, file.name, settings.encoding)


def _read_json(file: CorpusFile, settings: CorpusSettings) -> Iterator[RecordBatch]:
    return read_json(file.path, file.name, settings.encoding)


def _read_yaml(file: CorpusFile, settings: CorpusSettings) -> Iterator[RecordBatch]:
    text = read_text(file.path, file.name, settings.encoding, limits.YAML_FILE_BYTES)
    for document in load_documents(text, file.name):
        if isinstance(document, Items):
            yield RecordBatch(list(document), document.lines)
        elif document is not None:
            yield RecordBatch([document], [getattr(document, "line", 1)])


JSONL = Format("jsonl", (".jsonl", ".ndjson"), _read_jsonl)
JSON = Format("json", (".json",), _read_json)
YAML = Format("yaml", (".yaml", ".yml"), _read_yaml, ValueStyle(keep_spelling=True))
