"""Reads what `task: multilabel` adds to a spec: a list of label columns, and a default threshold."""

from collections.abc import Iterator

from msgspec.structs import replace

from evalgate.detectors.registry import KINDS
from evalgate.model.detector_settings import DEFAULT_LABEL, DetectorSettings, Stage
from evalgate.model.settings import Spec
from evalgate.spec.section import SpecSection
from evalgate.support.values import folded
from evalgate.support.yamltext import Items, Mapping

DEFAULT_THRESHOLD = 0.5


def _corpus_entries(top: SpecSection) -> Iterator[SpecSection]:
    return (top.child("corpus").within(entry) for entry in top.listed("corpus") if isinstance(entry, Mapping))


def read_label_columns(top: SpecSection) -> None:
    """Checks each entry of a valid corpus, and rewrites a list in `fields.expected` as a mapping by position.

    All that keeps a label's column from the detector reads such a mapping already.
    """
    rewritten = set()
    for entry in _corpus_entries(top):
        if "positive" in entry or entry.values.get("layout", "records") != "records":
            key = "positive" if "positive" in entry else "layout"
            problem = f"'{key}' gives no yes or no for each label, which 'task: multilabel' needs."
            entry.lint(key, problem, fix="Remove one of the two.", code="conflicting-settings")
        fields = entry.child("fields", "corpus")
        columns = fields.values.get("expected")
        # A YAML anchor lets entries share their fields.
        if isinstance(columns, Mapping) and id(columns) not in rewritten:
            problem = "under 'task: multilabel', 'fields.expected' is one field or a list of label columns."
            raise fields.refuse("expected", problem, fix="Write it like [hate, spam].")
        if isinstance(columns, Items):
            _check_columns(columns, fields)
            by_position = fields.values["expected"] = Mapping(fields.values.lines["expected"])
            by_position.update({str(position): column for position, column in enumerate(columns)})
            by_position.lines = dict(zip(by_position, columns.lines, strict=True))
            rewritten.add(id(by_position))


def _check_columns(columns: Items, fields: SpecSection) -> None:
    def is_column(value: object) -> bool:
        is_number = isinstance(value, int) and not isinstance(value, bool) and value > 0
        return is_number or (isinstance(value, str) and bool(value.strip()))

    if not columns or not all(map(is_column, columns)):
        problem = "'fields.expected' lists a column for each label, by name or by number from 1."
        raise fields.refuse("expected", problem, fix="Write it like [hate, spam].")
    seen = set()
    for column in columns:
        if folded(str(column)) in seen:
            raise fields.refuse("expected", f"'fields.expected' lists '{column}' twice.", fix="Keep one.")
        seen.add(folded(str(column)))


def with_default_threshold(spec: Spec) -> Spec:
    """Returns the spec with a threshold for each label that has none. A language model gives its likeliest answer."""

    def completed(member: DetectorSettings) -> DetectorSettings:
        if isinstance(member.threshold, dict):
            default = member.threshold.get(DEFAULT_LABEL, DEFAULT_THRESHOLD)
            return replace(member, threshold={**member.threshold, DEFAULT_LABEL: default})
        needs_one = member.threshold is None and not KINDS[member.kind].is_model
        return replace(member, threshold=DEFAULT_THRESHOLD) if needs_one else member

    variants = {value: tuple(map(completed, members)) for value, members in spec.detector.variants.items()}
    return replace(spec, detector=Stage(variants, spec.detector.by, spec.detector.line))
