"""`by` chooses a detector's variant from a tag, so that tag must not be the label. Nor may the input's column."""

from collections.abc import Iterator, Sequence

from evalgate.corpus.fields import folded
from evalgate.corpus.formats import csv, excel, parquet
from evalgate.corpus.formats.format import CorpusFile, format_suffix
from evalgate.model.cases import UNLABELLED, Cases
from evalgate.model.notices import Notice
from evalgate.model.settings import Column, Fields, Spec
from evalgate.support.errors import DataFreeError

_FEWEST_CASES = 10
_FEWEST_OF_A_VALUE = 3
_COLUMN_POSITIONS = {
    csv.TABLE: csv.column_positions,
    parquet.PARQUET: parquet.column_positions,
    excel.WORKBOOK: excel.column_positions,
}


def refuse_routing_by_label(spec: Spec, files: Sequence[CorpusFile]) -> None:
    fields = spec.corpus.fields
    labels = list(fields.expected.values()) if isinstance(fields.expected, dict) else [fields.expected]
    for column in fields.input if isinstance(fields.input, list) else [fields.input]:
        if any(_share_a_position(column, label, spec, files) for label in labels):
            raise DataFreeError(
                f"{spec.at(spec.corpus.line)}: corpus: the input '{column}' is the column of the expected label, so "
                "the detector would see the label. List only the fields that it may see in 'input'."
            )
    for role, tag, line in _routes(spec):
        for column in _columns_of(tag, fields):
            if any(_overlap(column, label) or _share_a_position(column, label, spec, files) for label in labels):
                raise DataFreeError(
                    f"{spec.at(line)}: {role}: 'by: {tag}' reads the column of the expected label, so the label "
                    "would choose the variant. Route by a tag that is known without the label."
                )


def routing_warnings(spec: Spec, cases: Cases) -> Iterator[Notice]:
    for role, tag, _ in _routes(spec):
        labelled = [
            (value, cases.expected[index])
            for value, stratum in cases.strata(tag).items()
            for index in stratum.tolist()
            if cases.expected[index] != UNLABELLED
        ]
        pairs = set(labelled)
        is_one_to_one = len(pairs) == len({value for value, _ in pairs}) == len({label for _, label in pairs}) > 1
        if is_one_to_one and len(labelled) >= max(_FEWEST_CASES, _FEWEST_OF_A_VALUE * len(pairs)):
            yield (
                Notice(
                    "tag-reveals-label",
                    f"The tag '{tag}' and the label determine each other, so 'by: {tag}' tells the {role} the label. "
                    "Route by a tag that is known without the label.",
                )
            )


def _routes(spec: Spec) -> list[tuple[str, str, int]]:
    stages = {"detector": spec.detector, "validator": spec.validator}
    return [(role, stage.by, stage.line) for role, stage in stages.items() if stage and stage.by]


def _columns_of(tag: str, fields: Fields) -> list[Column]:
    named = fields.tags
    if isinstance(named, dict):
        return [named[tag]] if tag in named else []
    if isinstance(named, list):
        return [column for column in named if str(column) == tag]
    return [named] if named is not None and str(named) == tag else [f"{named or 'tags'}.{tag}"]


def _overlap(column: Column, label: Column) -> bool:
    """Whether the column is the label, or a part of it."""
    return f"{folded(str(column))}.".startswith(f"{folded(str(label))}.")


def _share_a_position(column: Column, label: Column, spec: Spec, files: Sequence[CorpusFile]) -> bool:
    if isinstance(column, int) == isinstance(label, int):
        return False
    placed = (
        positions_in(file, spec.corpus)
        for file in files
        for known, positions_in in _COLUMN_POSITIONS.items()
        if format_suffix(file.path) in known.suffixes
    )
    return any(positions.get(str(column), -1) == positions.get(str(label)) for positions in placed)
