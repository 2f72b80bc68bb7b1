"""Makes cases of records, whatever their source."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, islice
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import msgspec

from evalgate.corpus.builder import ENCODER, SORTED_ENCODER, CaseBuilder
from evalgate.corpus.fields import ANNOTATOR_COLUMNS, Records, expected_columns, named_columns
from evalgate.corpus.formats.registry import Source
from evalgate.corpus.labels.expected import BadLabel, LabelReader
from evalgate.corpus.labels.spans import SpanSettler
from evalgate.corpus.labels.token_tags import TagLists
from evalgate.model.answers import field_marker
from evalgate.model.cases import NO_TAGS, UNLABELLED
from evalgate.model.corpus_settings import Column, Fields
from evalgate.model.findings import Finding
from evalgate.model.settings import Spec
from evalgate.model.tasks import traits_of
from evalgate.support.errors import EvalgateError, brief, suggest
from evalgate.support.jsontext import RecordBatch
from evalgate.support.memo import Memo
from evalgate.support.values import MISSING, folded
from evalgate.support.yamltext import as_text

if TYPE_CHECKING:
    from evalgate.corpus.labels.label_sets import LabelSetReader
    from evalgate.corpus.layouts.listed_files import ListedFiles

_KEYS_OF_EXPORTS = ("annotations", "answer", "spans")
"""Records with none of these are no export of an annotation tool."""
_RESERVED_SPLITS = ("reserved", "holdout")
_MEMO_ENTRIES = 50_000
_FILES_AT_ONCE = 64
_SUGGESTED_KEYS = 1000
_SPAN_END = re.compile(field_marker(Finding, "end") + rb"(\d+)")


def read_records(sources: Iterable[Source], spec: Spec, labels: LabelReader, builder: CaseBuilder) -> None:
    """Adds the cases of every source to the builder, and refuses a name in `fields` that no case has."""
    settings, seen, starts = spec.corpus, _Seen(set(), set()), []
    may_have_tags = traits_of(spec.task).allows_tag_lists and settings.positive is None
    tag_lists = TagLists(settings, builder, are_possible=may_have_tags)
    labels.negative = builder.clean_label
    for source in sources:
        before = len(builder)
        starts.append(source.start)
        _SourceReader(source, spec, labels, tag_lists, builder, seen).read()
        if len(builder) == before:
            raise EvalgateError("it holds no cases.", code="no-cases", place=source.start, fix=source.fix_if_empty)
    tag_lists.finish()
    builder.clean_label = labels.negative
    optional = msgspec.structs.replace(settings.fields, id=None, input=[], expected={})
    for column in named_columns(optional):
        if column not in seen.columns:
            hint = suggest(str(column), sorted(seen.keys)) if seen.keys else ""
            raise EvalgateError(
                f"'fields' names '{column}', but no case has it.",
                code="missing-column",
                place=starts[0],
                detail=hint,
                fix=f"Correct the name '{column}' in 'fields'.",
            )


class _Seen(NamedTuple):
    columns: set[Column]
    """The optional columns that some case has."""
    keys: set[str]
    """Those to suggest. None are a table's, whose records hold only the columns that were asked for."""


class _SourceReader:
    """Adds the cases of one source to the builder, a batch at a time."""

    def __init__(
        self, source: Source, spec: Spec, labels: LabelReader, tag_lists: TagLists, builder: CaseBuilder, seen: _Seen
    ) -> None:
        settings = spec.corpus
        self.source, self.settings, self.labels, self.builder, self.seen = source, settings, labels, builder, seen
        self.fields = settings.fields
        self.tag_lists = tag_lists
        self.spans = SpanSettler(settings.offsets, builder.notices, redact=spec.redact)
        self.first_index = len(builder)
        self.listed: ListedFiles | None = None
        if source.file and self.fields.file:
            from evalgate.corpus.layouts import listed_files

            self.listed = listed_files.ListedFiles(source.file, settings, builder)
        self.own_tags: dict[str, str] = {}
        is_cell = source.values.are_cells
        self.expected_json = Memo[bytes, bytes](lambda text: labels.read(msgspec.json.decode(text), is_cell=is_cell))
        self.tags_json = Memo[bytes, bytes](lambda text: self.tag_set(msgspec.json.decode(text)))
        self.last_end = Memo[bytes, int](lambda text: max(map(int, _SPAN_END.findall(text)), default=0))

    def read(self) -> None:
        batches = self.source.records(self.builder.notices)
        if isinstance(self.fields.expected, dict):
            from evalgate.corpus.entity_rows import join_entities

            joined, self.fields = join_entities(batches, self.fields, self.fields.expected)
            batches = iter([self.source.as_records(joined)] if joined.records else [])
        else:
            batches = _one_row_for_each_task(batches, self.fields)
        opening = list(islice(batches, 2))
        if self.source.file_tag is not None and sum(map(len, opening)) > 1:
            self.own_tags = {"file": self.source.file_tag}
        for records in chain(opening, batches):
            for part in _in_small_batches(records) if self.listed else [records]:
                self.add(part)

    def add(self, records: Records) -> None:
        start = len(self.builder)
        if self.settings.format is None and not records.keys.isdisjoint(_KEYS_OF_EXPORTS):
            from evalgate.corpus.formats.annotation_tools import refuse_unnamed_export

            refuse_unnamed_export(records, self.fields, self.builder.notices)
        if self.listed:
            inputs = self.listed.inputs(records, self.ids(records), self.tags(records))
        else:
            inputs = records.inputs(self.fields)
        if not self.source.values.are_cells:
            self.seen.keys.update(islice(records.keys, _SUGGESTED_KEYS - len(self.seen.keys)))
        ids, expected = self.ids(records), self.expected(records, inputs)
        tags, are_files = self.tags(records), self.listed is not None
        if self.builder.of_entries:
            ids = self.with_path(ids)
        self.builder.add(records.place_prefix, records.lines, ids, inputs, expected, tags, are_files=are_files)
        if self.fields.path:
            from evalgate.corpus.layouts.listed_files import stage_at_given_path

            for row, path in self.given(records, self.fields.path):
                stage_at_given_path(self.builder, records, row, start + row, path)
        self.note_long_spans(start, inputs)
        for row, note in self.given(records, self.fields.note or "note"):
            self.builder.notes[start + row] = as_text(note)
        for row, split in self.given(records, self.fields.split or "split"):
            if folded(as_text(split)) in _RESERVED_SPLITS:
                self.builder.reserved.append(start + row)

    def note_long_spans(self, start: int, inputs: list[Any]) -> None:
        expected = self.builder.expected[start:]
        if len(self.last_end) > _MEMO_ENTRIES:
            self.last_end.clear()
        ends = list(map(self.last_end.__getitem__, expected))
        for row in compress(range(len(ends)), ends):
            if isinstance(inputs[row], str) and ends[row] > len(inputs[row]):
                self.builder.spans_past_the_end.append(start + row)

    def optional(self, records: Records, column: Column) -> list[Any] | None:
        values = records.column(column)
        if values is None:
            return None
        self.seen.columns.add(column)
        return [None if value is MISSING else value for value in values]

    def given(self, records: Records, column: Column) -> Iterator[tuple[int, Any]]:
        return (
            (row, value) for row, value in enumerate(self.optional(records, column) or ()) if value not in (None, "")
        )

    def ids(self, records: Records) -> list[str]:
        values = records.required(self.fields.id, "id") if self.fields.id else records.column("id")
        if values and set(map(type, values)) == {str}:
            names = list(map(str.strip, values)) if self.source.values.are_cells else values
            if "" not in names:
                return names
        first = len(self.builder) - self.first_index + 1
        if not values:
            return [f"{self.source.id_prefix}:{number}" for number in range(first, first + len(records))]
        ids = []
        for row, value in enumerate(values):
            if isinstance(value, list | dict):
                raise records.refuse(row, code="case-id", detail=f"an id is text or a number, not {brief(value, 60)}.")
            name = "" if value is MISSING or value is None else as_text(value).strip()
            if not name and self.fields.id:
                raise records.refuse(row, f"'{self.fields.id}' is blank.", code="case-id", fix="Give the case an id.")
            ids.append(name or f"{self.source.id_prefix}:{first + row}")
        return ids

    def with_path(self, ids: list[str]) -> list[str]:
        """Returns ids that start with their table's path. A numbered id keeps the form by which it is known."""
        assert self.source.file
        path, numbered = self.source.file.name, f"{self.source.id_prefix}:"
        return [
            f"{path}:{name.removeprefix(numbered)}" if name.startswith(numbered) else f"{path}/{name}" for name in ids
        ]

    def expected(self, records: Records, inputs: list[Any]) -> list[bytes]:
        if not self.builder.reads_labels:
            return [UNLABELLED] * len(records)
        if self.builder.label_sets:
            return cast("LabelSetReader", self.labels).of_batch(records, self.source.values)
        column = self.fields.expected
        assert not isinstance(column, dict | list)
        given = records.column(column)
        values = given or [MISSING] * len(records)
        if given and "annotation_id" in records.keys:
            from evalgate.corpus.formats.annotation_tools import fill_short_export

            values = fill_short_export(records, given)
        if not self.settings.unlabelled and MISSING in values:
            raise records.lacks(values.index(MISSING), column, "expected")
        if (tagged := self.tag_lists.read(records, inputs, values, self.source.values)) is not None:
            return tagged
        if self.settings.unlabelled and MISSING in values:
            # A case without the field is unlabelled even where a blank one is clean.
            present = [row for row, value in enumerate(values) if value is not MISSING]
            known = self.labelled(records, [values[row] for row in present], present)
            by_row = dict(zip(present, known, strict=True))
            expected = [by_row.get(row, UNLABELLED) for row in range(len(records))]
        else:
            expected = self.labelled(records, values, range(len(records)))
        return self.spans.settled(expected, inputs, records.place)

    def labelled(self, records: Records, values: list[Any], rows: Sequence[int]) -> list[bytes]:
        if self.source.values.keep_spelling:
            values = list(map(self.labels.as_written, values))
        return self.interned(self.expected_json, values, records, rows)

    def tags(self, records: Records) -> list[bytes]:
        named = self.fields.tags
        if isinstance(named, list | dict):
            columns = named if isinstance(named, dict) else {str(column): column for column in named}
            present = {name: cells for name, column in columns.items() if (cells := self.optional(records, column))}
            values: list[Any] | None = [
                dict(zip(present, row, strict=True)) for row in zip(*present.values(), strict=True)
            ]
        else:
            values = self.optional(records, named or "tags")
            if not named and values and self.holds_token_tags(records, values):
                values = None
            if named and values:
                values = [value if isinstance(value, dict) else {str(named): value} for value in values]
        if not values:
            return [self.tags_json[NO_TAGS]] * len(records)
        if self.source.values.keep_spelling:
            values = list(map(_tags_as_written, values))
        return self.interned(self.tags_json, values, records, range(len(records)))

    def holds_token_tags(self, records: Records, values: list[Any]) -> bool:
        """Says whether the field `tags` is the label, or a tag for each token, and so names no slices."""
        is_label = any(folded(str(column)) == "tags" for column in expected_columns(self.fields))
        return is_label or ("tokens" in records.keys and all(isinstance(value, list | None) for value in values))

    def tag_set(self, given: Any) -> bytes:
        if not isinstance(given, dict) and given not in (None, []):
            raise BadLabel(
                code="case-tags",
                detail=f"'tags' is a mapping like {{dataset: GDPR}}, not {brief(given, 60)}.",
                fix="To read no tags, set 'fields: {tags: []}'.",
            )
        tags = dict(self.own_tags)
        for name, value in (given or {}).items():
            if isinstance(value, list | dict):
                raise BadLabel(
                    code="case-tags", detail=f"the tag '{name}' must have one value, not {brief(value, 60)}."
                )
            if value is not None and (text := as_text(value).strip()):
                tags[name] = text
        return SORTED_ENCODER.encode(tags)

    def interned(
        self, memo: Memo[bytes, bytes], values: list[Any], records: Records, rows: Sequence[int]
    ) -> list[bytes]:
        """Reads each distinct value once."""
        if len(memo) > _MEMO_ENTRIES:
            memo.clear()
        texts = ENCODER.encode_lines(values).splitlines()
        try:
            return list(map(memo.__getitem__, texts))
        except BadLabel as error:
            first_unread = next(position for position, text in enumerate(texts) if text not in memo)
            raise error.replace(place=records.place(rows[first_unread])) from None


def _one_row_for_each_task(batches: Iterator[Records], fields: Fields) -> Iterator[Records]:
    """Drops the rows in which Label Studio's short exports repeat a task for another annotator."""
    tasks = None
    for records in batches:
        if records.keys.issuperset(ANNOTATOR_COLUMNS):
            from evalgate.corpus.formats.repeated_tasks import RepeatedTasks

            tasks = tasks or RepeatedTasks(fields)
            tasks.drop_repeats(records)
        if records.records:
            yield records


def _in_small_batches(records: Records) -> Iterator[Records]:
    """Splits a batch, since a short row may list a large file."""
    for start in range(0, len(records), _FILES_AT_ONCE):
        rows = slice(start, start + _FILES_AT_ONCE)
        yield Records(RecordBatch(records.records[rows], records.lines[rows]), records.place_prefix)


def _tags_as_written(tags: Any) -> Any:
    if not isinstance(tags, dict):
        return tags
    return {name: as_text(value) if isinstance(value, int | float) else value for name, value in tags.items()}
