"""Keeps the label from the detector: neither the input nor the tag by which `by` chooses a variant may be the label."""

from collections.abc import Iterator, Sequence

from evalgate.corpus.fields import expected_columns, input_columns
from evalgate.corpus.formats.format import CorpusFile, format_suffix
from evalgate.corpus.formats.registry import BY_SUFFIX
from evalgate.model.cases import UNLABELLED, Cases
from evalgate.model.corpus_settings import Column, Fields
from evalgate.model.notices import Notice
from evalgate.model.settings import Spec
from evalgate.support.errors import EvalgateError
from evalgate.support.values import folded

_FEWEST_CASES = 10
_FEWEST_OF_A_VALUE = 3


def refuse_routing_by_label(spec: Spec, files: Sequence[CorpusFile]) -> None:
    """Refuses a spec whose input or `by` tag is read from the column of the label."""
    fields = spec.corpus.fields
    labels = expected_columns(fields)
    for column in input_columns(fields):
        if any(_share_a_position(column, label, spec, files) for label in labels):
            raise EvalgateError(
                f"corpus: the input '{column}' is the column of the expected label, so the detector would see the "
                "label.",
                code="label-reaches-detector",
                place=spec.at(spec.corpus.line),
                fix="List only the fields that it may see in 'input'.",
            )
    for role, tag, line in _routes(spec):
        for column in _columns_of(tag, fields):
            if any(_overlap(column, label) or _share_a_position(column, label, spec, files) for label in labels):
                raise EvalgateError(
                    f"{role}: 'by: {tag}' reads the column of the expected label, so the label would choose the "
                    "variant.",
                    code="label-reaches-detector",
                    place=spec.at(line),
                    fix="Route by a tag that is known without the label.",
                )


def routing_warnings(spec: Spec, cases: Cases) -> Iterator[Notice]:
    """Yields a warning for each `by` tag whose values go one to one with the labels."""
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
            yield Notice(
                "tag-reveals-label",
                f"The tag '{tag}' and the label determine each other, so 'by: {tag}' tells the {role} the label. "
                "Route by a tag that is known without the label.",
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
    """Says whether the column is the label, or a part of it."""
    return f"{folded(str(column))}.".startswith(f"{folded(str(label))}.")


def _share_a_position(column: Column, label: Column, spec: Spec, files: Sequence[CorpusFile]) -> bool:
    """Says whether a column's name and a column's number mean the same column in some table."""
    if isinstance(column, int) == isinstance(label, int):
        return False
    for file in files:
        known = BY_SUFFIX.get(format_suffix(file.path))
        positions = known.column_positions(file, spec.corpus) if known else {}
        if str(column) in positions and positions[str(column)] == positions.get(str(label)):
            return True
    return False
