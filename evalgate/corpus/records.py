"""Makes cases of records, whatever their source.

One row an entity: joins the rows that share an id into one case.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import msgspec

from evalgate.corpus.builder import ENCODER, SORTED_ENCODER, CaseBuilder
from evalgate.corpus.fields import MISSING, Records, folded, label_column, named_columns
from evalgate.corpus.formats.annotation_tools import fill_short_export, refuse_unnamed_export
from evalgate.corpus.formats.registry import Source
from evalgate.corpus.labels.expected import BadLabel, LabelReader, whole_number
from evalgate.corpus.labels.spans_and_tags import SpanSettler, TagLists
from evalgate.corpus.layouts.listed_files import ListedFiles, stage_at_given_path
from evalgate.model.cases import NO_TAGS
from evalgate.model.settings import Column, Fields, Spec
from evalgate.support.errors import DataFreeError, EvalgateError, brief, suggest
from evalgate.support.jsontext import RecordBatch
from evalgate.support.memo import Memo
from evalgate.support.yamltext import as_text

_JOINED = "(entities)"


def join_entities(batches: Iterable[Records], fields: Fields, columns: dict[str, Column]) -> tuple[RecordBatch, Fields]:
    """One record a case, and the fields by which to read those."""
    cases: dict[str, tuple[dict[str, Any], int, list[Any]]] = {}
    input_columns = fields.input if isinstance(fields.input, list) else [fields.input]
    for records in batches:
        ids = records.required(fields.id or "id", "id")
        inputs = [records.column(column) or [MISSING] * len(records) for column in input_columns]
        parts = {key: records.column(column) or records.required(column, "expected") for key, column in columns.items()}
        for row, name in enumerate(as_text(name).strip() for name in ids):
            given = [values[row] for values in inputs]
            record, line, first = cases.setdefault(name, ({**records.records[row]}, records.lines[row], given))
            if any(not _is_blank(new) and new != old for new, old in zip(given, first, strict=True)):
                earlier = f"{records.place_prefix}{line}"
                raise records.refuse(row, f"the id '{name}' has another input than at {earlier}. Give it its own id.")
            entity = {key: values[row] for key, values in parts.items() if not _is_blank(values[row])}
            if entity and len(entity) < len(parts):
                raise records.refuse(row, f"this entity has no '{min(parts.keys() - entity)}'. Fill it in.")
            if entity:
                record.setdefault(_JOINED, []).append(_typed(entity, records, row))
    joined = [{_JOINED: None, **record} for record, _, _ in cases.values()]
    return RecordBatch(joined, [line for _, line, _ in cases.values()]), msgspec.structs.replace(
        fields, expected=_JOINED
    )


def _is_blank(value: Any) -> bool:
    return value is MISSING or value is None or (isinstance(value, str) and not value.strip())


def _typed(entity: dict[str, Any], records: Records, row: int) -> dict[str, Any]:
    typed: dict[str, Any] = {}
    for key, value in entity.items():
        text = as_text(value).strip()
        if key == "label":
            typed[key] = text
        elif (number := whole_number(text)) is not None:
            typed[key] = number
        else:
            raise records.refuse(row, f"'{key}' is {brief(text, 40)}. Write it as a whole number, in digits only.")
    return typed


_RESERVED_SPLITS = ("reserved", "holdout")
_MEMO_ENTRIES = 50_000
_FILES_AT_ONCE = 64
_SUGGESTED_KEYS = 1000
_SPAN_END = re.compile(rb'"end":(\d+)')


def read_records(sources: Iterable[Source], spec: Spec, labels: LabelReader, builder: CaseBuilder) -> None:
    settings, seen, starts = spec.corpus, _Seen(set(), set()), []
    tag_lists = TagLists(settings, builder, are_possible=spec.task != "classification" and settings.positive is None)
    for source in sources:
        before = len(builder)
        starts.append(source.start)
        _SourceReader(source, spec, labels, tag_lists, builder, seen).read()
        if len(builder) == before:
            raise DataFreeError(f"{source.start}: it holds no cases. {source.cure_if_empty}")
    tag_lists.finish()
    builder.clean_label = labels.negative
    optional = msgspec.structs.replace(settings.fields, id=None, input=[], expected={})
    for column in named_columns(optional):
        if column not in seen.columns:
            hint = f" {suggest(str(column), sorted(seen.keys))}" if seen.keys else ""
            raise EvalgateError(
                f"{starts[0]}: 'fields' names '{column}', but no case has it.{hint}",
                fix=f"Correct the name '{column}' in 'fields'.",
            )


class _Seen(NamedTuple):
    columns: set[Column]
    """The optional columns that some case has."""
    keys: set[str]
    """Those to suggest. None are a table's, whose records hold only the columns that were asked for."""


class _SourceReader:
    def __init__(
        self, source: Source, spec: Spec, labels: LabelReader, tag_lists: TagLists, builder: CaseBuilder, seen: _Seen
    ) -> None:
        settings = spec.corpus
        self.source, self.settings, self.labels, self.builder, self.seen = source, settings, labels, builder, seen
        self.fields = settings.fields
        self.tag_lists = tag_lists
        self.spans = SpanSettler(settings.offsets, builder.notices, redact=spec.redact)
        self.first_index = len(builder)
        self.listed = ListedFiles(source.file, settings, builder) if source.file and self.fields.file else None
        self.own_tags: dict[str, str] = {}
        self.label_name = label_column(settings.fields) or "expected"
        is_cell = source.values.are_cells
        self.expected_json = Memo[bytes, bytes](lambda text: labels.read(msgspec.json.decode(text), is_cell=is_cell))
        self.tags_json = Memo[bytes, bytes](lambda text: self.tag_set(msgspec.json.decode(text)))

    def read(self) -> None:
        batches = self.source.records(self.builder.notices)
        if isinstance(self.fields.expected, dict):
            joined, self.fields = join_entities(batches, self.fields, self.fields.expected)
            batches = iter([self.source.as_records(joined)] if joined.records else [])
        opening = list(islice(batches, 2))
        if self.source.file_tag is not None and sum(map(len, opening)) > 1:
            self.own_tags = {"file": self.source.file_tag}
        for records in chain(opening, batches):
            for part in _in_small_batches(records) if self.listed else [records]:
                self.add(part)

    def add(self, records: Records) -> None:
        start = len(self.builder)
        if self.settings.format is None:
            refuse_unnamed_export(records, self.fields, self.builder.notices)
        if self.listed:
            inputs = self.listed.inputs(records, self.ids(records), self.tags(records))
        else:
            inputs = records.inputs(self.fields)
        if not self.source.values.are_cells:
            self.seen.keys.update(islice(records.keys, _SUGGESTED_KEYS - len(self.seen.keys)))
        ids, expected = self.ids(records), self.expected(records, inputs)
        tags, are_files = self.tags(records), self.listed is not None
        self.builder.add(records.place_prefix, records.lines, ids, inputs, expected, tags, are_files=are_files)
        for row, path in self.given(records, self.fields.path) if self.fields.path else ():
            stage_at_given_path(self.builder, records, row, start + row, path)
        self.note_long_spans(start, inputs)
        for row, note in self.given(records, self.fields.note or "note"):
            self.builder.notes[start + row] = as_text(note)
        for row, split in self.given(records, self.fields.split or "split"):
            if folded(as_text(split)) in _RESERVED_SPLITS:
                self.builder.reserved.append(start + row)

    def note_long_spans(self, start: int, inputs: list[Any]) -> None:
        expected = self.builder.expected[start:]
        ends = {text: max(map(int, found)) for text in set(expected) if (found := _SPAN_END.findall(text))}
        for row, (value, text) in enumerate(zip(inputs, expected, strict=True) if ends else ()):
            if isinstance(value, str) and ends.get(text, 0) > len(value):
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
                raise records.refuse(row, f"an id is text or a number, not {brief(value, 60)}.")
            name = "" if value is MISSING or value is None else as_text(value).strip()
            if not name and self.fields.id:
                raise records.refuse(row, f"'{self.fields.id}' is blank. Give the case an id.")
            ids.append(name or f"{self.source.id_prefix}:{first + row}")
        return ids

    def expected(self, records: Records, inputs: list[Any]) -> list[bytes]:
        column = self.fields.expected
        assert not isinstance(column, dict)
        given = records.column(column)
        values = fill_short_export(records, given) if given else [MISSING] * len(records)
        if not self.settings.unlabelled and MISSING in values:
            raise records.lacks(values.index(MISSING), column, "expected")
        if (tagged := self.tag_lists.read(records, inputs, values, self.source.values)) is not None:
            return tagged
        if self.settings.unlabelled and MISSING in values:
            # A case without the field is unlabelled even where a blank one is clean.
            present = [row for row, value in enumerate(values) if value is not MISSING]
            known = self.labelled(records, [values[row] for row in present], present.__getitem__)
            by_row = dict(zip(present, known, strict=True))
            expected = [by_row.get(row, b"null") for row in range(len(records))]
        else:
            expected = self.labelled(records, values, int)
        return self.spans.settled(expected, inputs, records.place)

    def labelled(self, records: Records, values: list[Any], row_of: Callable[[int], int]) -> list[bytes]:
        if self.source.values.keep_spelling:
            values = list(map(self.labels.as_written, values))
        return self.interned(self.expected_json, values, records, row_of)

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
        return self.interned(self.tags_json, values, records, int)

    def holds_token_tags(self, records: Records, values: list[Any]) -> bool:
        """Whether the field `tags` is the label, or a tag for each token, and so names no strata."""
        is_label = folded(str(self.fields.expected)) == "tags"
        return is_label or ("tokens" in records.keys and all(isinstance(value, list | None) for value in values))

    def tag_set(self, given: Any) -> bytes:
        if not isinstance(given, dict) and given not in (None, []):
            raise BadLabel(
                f"'tags' is a mapping like {{dataset: GDPR}}, not {brief(given, 60)}. "
                "To read no tags, set 'fields: {tags: []}'."
            )
        tags = dict(self.own_tags)
        for name, value in (given or {}).items():
            if isinstance(value, list | dict):
                raise BadLabel(f"the tag '{name}' must have one value, not {brief(value, 60)}.")
            if value is not None and (text := as_text(value).strip()):
                tags[name] = text
        return SORTED_ENCODER.encode(tags)

    def interned(
        self, memo: Memo[bytes, bytes], values: list[Any], records: Records, row_of: Callable[[int], int]
    ) -> list[bytes]:
        """Reads each distinct value once."""
        if len(memo) > _MEMO_ENTRIES:
            memo.clear()
        texts = ENCODER.encode_lines(values).splitlines()
        try:
            return list(map(memo.__getitem__, texts))
        except BadLabel as error:
            first_unread = next(position for position, text in enumerate(texts) if text not in memo)
            raise records.refuse(
                row_of(first_unread), str(error).replace("'expected'", f"'{self.label_name}'"), error.fix
            ) from None


def _in_small_batches(records: Records) -> Iterator[Records]:
    """A short row may list a large file."""
    for start in range(0, len(records), _FILES_AT_ONCE):
        rows = slice(start, start + _FILES_AT_ONCE)
        yield Records(RecordBatch(records.records[rows], records.lines[rows]), records.place_prefix)


def _tags_as_written(tags: Any) -> Any:
    if not isinstance(tags, dict):
        return tags
    return {name: as_text(value) if isinstance(value, int | float) else value for name, value in tags.items()}
