"""Lists the corpus formats, and opens a file of any of them as a source of records.

A new format is a module with a read function, and a line in FORMATS.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import msgspec

from evalgate.corpus.fields import Records
from evalgate.corpus.formats.format import CorpusFile, Format, ValueStyle, format_suffix
from evalgate.corpus.repeated_warnings import CorpusWarning, CorpusWarnings
from evalgate.model.corpus_settings import CorpusSettings
from evalgate.support.errors import EvalgateError
from evalgate.support.jsontext import RecordBatch

_CELLS = ValueStyle(are_cells=True)
JSONL = Format("jsonl", (".jsonl", ".ndjson"), "json_yaml", "read_jsonl_file")
JSON = Format("json", (".json",), "json_yaml", "read_json_file")
WORKBOOK = Format("xlsx", (".xlsx",), "excel", "read_workbook", _CELLS, has_numbered_columns=True)
FORMATS = (
    JSONL,
    JSON,
    Format("yaml", (".yaml", ".yml"), "json_yaml", "read_yaml_file", ValueStyle(keep_spelling=True)),
    Format("conll", (".conll", ".bio", ".iob"), "conll", "read_conll", ValueStyle(are_tagged=True)),
    Format("label-studio", (), "label_studio", "read_label_studio"),
    Format("prodigy", (), "prodigy", "read_prodigy"),
    Format("table", (".csv", ".tsv", ".tab"), "csv", "read_table", _CELLS, has_numbered_columns=True),
    Format("parquet", (".parquet",), "parquet", "read_parquet", _CELLS, has_numbered_columns=True),
    WORKBOOK,
)
BY_SUFFIX = {suffix: known for known in FORMATS for suffix in known.suffixes}
BY_NAME = {known.name: known for known in FORMATS}


class Source(msgspec.Struct, frozen=True):
    """Where records come from: one file of any format, or the cases in memory."""

    batches: Iterable[RecordBatch | CorpusWarning]
    as_records: Callable[[RecordBatch], Records]
    values: ValueStyle
    start: str
    """The place to name for a fault of the whole source."""
    id_prefix: str
    file_tag: str | None = None
    fix_if_empty: str = "Add some."
    file: CorpusFile | None = None

    def records(self, notices: CorpusWarnings) -> Iterator[Records]:
        """Yields the batches that hold records, and adds the source's warnings to `notices`."""
        for batch in self.batches:
            if isinstance(batch, CorpusWarning):
                notices.add(batch)
            elif batch.records:
                yield self.as_records(batch)


def file_sources(files: list[CorpusFile], settings: CorpusSettings) -> Iterator[Source]:
    """Yields a source for each file."""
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
            fix_if_empty="Add some, or leave it out with 'exclude'.",
            file=file,
        )


def format_of(file: CorpusFile, named: str | None) -> Format:
    """Returns the format that the spec names, or else the one that the file's ending tells."""
    by_ending = BY_SUFFIX.get(format_suffix(file.path))
    if named is None:
        return BY_SUFFIX[format_suffix(file.path)]
    is_export = not BY_NAME[named].suffixes
    if is_export and by_ending not in (None, JSON, JSONL):
        raise EvalgateError(
            f"'format: {named}' reads the tool's JSON, which this is not.",
            code="corpus-format",
            place=f"{file.name}:1",
            fix="Export as JSON, or remove 'format' and name the columns in 'fields'.",
        )
    return BY_NAME[named]


def refuse_sheet_without_workbook(files: list[CorpusFile], settings: CorpusSettings) -> None:
    """Refuses the key `sheet` where no file is read as a workbook."""
    if settings.sheet is None:
        return
    if settings.layout == "files" or not any(format_suffix(file.path) in WORKBOOK.suffixes for file in files):
        raise EvalgateError(
            "'sheet' is set, but this is not read as a workbook.",
            code="workbook-sheet",
            place=files[0].name,
            fix="Remove 'sheet', or name an .xlsx file.",
        )
