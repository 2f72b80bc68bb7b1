"""The corpus formats. A new one is a `Format` beside its read function, and a line here.

Where records come from. A file of any format is one source, and so are cases in memory.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from evalgate.corpus.fields import Records
from evalgate.corpus.formats import annotation_tools, conll, csv, excel, json_yaml, parquet
from evalgate.corpus.formats.format import CorpusFile, Format, ValueStyle, format_suffix
from evalgate.corpus.repeated_warnings import CorpusWarning, CorpusWarnings
from evalgate.model.settings import CorpusSettings
from evalgate.support.errors import DataFreeError
from evalgate.support.jsontext import RecordBatch

FORMATS = (
    json_yaml.JSONL,
    json_yaml.JSON,
    json_yaml.YAML,
    conll.CONLL,
    annotation_tools.LABEL_STUDIO,
    annotation_tools.PRODIGY,
    csv.TABLE,
    parquet.PARQUET,
    excel.WORKBOOK,
)
BY_SUFFIX = {suffix: known for known in FORMATS for suffix in known.suffixes}
BY_NAME = {known.name: known for known in FORMATS}


def format_of(file: CorpusFile, named: str | None) -> Format:
    by_ending = BY_SUFFIX.get(format_suffix(file.path))
    if named is None:
        return BY_SUFFIX[format_suffix(file.path)]
    is_export = not BY_NAME[named].suffixes
    if is_export and by_ending not in (None, json_yaml.JSON, json_yaml.JSONL):
        raise DataFreeError(
            f"{file.name}:1: 'format: {named}' reads the tool's JSON, which this is not.",
            fix="Export as JSON, or remove 'format' and name the columns in 'fields'.",
        )
    return BY_NAME[named]


class Source(NamedTuple):
    batches: Iterable[RecordBatch | CorpusWarning]
    as_records: Callable[[RecordBatch], Records]
    values: ValueStyle
    start: str
    """The place to name for a fault of the whole source."""
    id_prefix: str
    file_tag: str | None = None
    cure_if_empty: str = "Add some."
    file: CorpusFile | None = None

    def records(self, notices: CorpusWarnings) -> Iterator[Records]:
        for batch in self.batches:
            if isinstance(batch, CorpusWarning):
                notices.add(batch)
            elif batch.records:
                yield self.as_records(batch)


def file_sources(files: list[CorpusFile], settings: CorpusSettings) -> Iterator[Source]:
    namesakes = Counter(file.path.name for file in files)
    for file in files:
        name, file_format = file.path.name, format_of(file, settings.format)
        yield Source(
            file_format.read(file, settings),
            partial(Records, place_prefix=f"{file.name}:"),
            file_format.values,
            start=f"{file.name}:1",
            id_prefix=name if namesakes[name] == 1 else file.name,
            file_tag=name[: name.lower().rindex(format_suffix(file.path))],
            cure_if_empty="Add some, or leave it out with 'exclude'.",
            file=file,
        )
