"""The usual names of the input and label columns, for `init` and for the line that an error offers to paste."""

from collections.abc import Iterable

from evalgate.support.values import folded

INPUT_NAMES = ("input", "text", "message", "sentence", "content", "body", "prompt", "query", "code", "review")
LABEL_NAMES = ("expected", "label", "labels", "class", "category", "target", "spans", "entities", "verdict", "intent")
NAME_THE_COLUMNS = "Name the columns like 'corpus: {path: FILE, fields: {input: COLUMN, expected: COLUMN}}'"


def with_name(columns: Iterable[str], names: tuple[str, ...]) -> list[str]:
    """Returns the columns that have one of the names, in the order of `names`."""
    return [column for name in names for column in columns if folded(column) == name]


def offer_fields(missing: str, columns: list[str]) -> str:
    """Returns a `fields` line to paste, if a default column is missing and the likely ones have usual names."""
    inputs, labels = with_name(columns, INPUT_NAMES), with_name(columns, LABEL_NAMES)
    if missing not in ("input", "expected") or not (inputs and labels):
        return ""
    return f"This corpus probably needs 'fields: {{input: {inputs[0]}, expected: {labels[0]}}}'."
