"""Guesses how to read a table, for `init`. The user sees the guess in the spec, and nothing else guesses."""

import re
from typing import Any, NamedTuple

from evalgate.corpus.column_names import INPUT_NAMES, LABEL_NAMES, with_name
from evalgate.corpus.columns import Table
from evalgate.corpus.labels.cell_values import cell_value
from evalgate.corpus.labels.expected import as_boolean
from evalgate.support.errors import EvalgateError, brief, join_first, suggest
from evalgate.support.values import folded

_ID_NAME = re.compile(r"(.*[ _.-])?(id|uuid|idx|index)|row( ?(no|number))?|no\.?|#|unnamed: \d+|__index_level_\d+__")
_OWN_NAMES = ("split", "note", "tags")
_PLAIN_PAIRS = {"positive": "negative", "pos": "neg", "y": "n", "t": "f", "1": "-1"}


class Guess(NamedTuple):
    """The keys of the spec's `corpus` section besides `path`, and whether each case has one class."""

    keys: dict[str, Any]
    is_classification: bool = False


def guess_corpus(table: Table, name: str, inputs: tuple[str, ...], expected: str | None, positive: str | None) -> Guess:
    """Picks the input and label columns that are not given, and tells from the labels what the task is."""
    columns = table.columns
    if not any(columns.values()):
        raise EvalgateError("it holds no cases.", code="no-cases", place=name, fix="Add rows below the header.")
    inputs = tuple(_named(column, "--input", columns) for column in inputs)
    expected = None if expected is None else _named(expected, "--expected", columns)
    free = {key: values for key, values in columns.items() if key not in (*inputs, expected) and _may_be(key, values)}
    inputs = inputs or tuple(with_name(free, INPUT_NAMES)[:1])
    if expected is None:
        expected = _label_column({key: values for key, values in free.items() if key not in inputs})
    if expected is None:
        raise _undecided(name, "holds the labels", "--expected", columns)
    if not inputs and (longest := _longest({key: values for key, values in free.items() if key != expected})):
        inputs = (longest,)
    if not inputs:
        raise _undecided(name, "the detector should get", "--input", columns)
    keys: dict[str, Any] = {"fields": {"input": inputs[0] if len(inputs) == 1 else list(inputs), "expected": expected}}
    if table.delimiter:
        keys["delimiter"] = table.delimiter
    labels = _read_labels(columns[expected], expected, positive)
    return labels._replace(keys=keys | labels.keys)


def _named(given: str, flag: str, columns: dict[str, list[Any]]) -> str:
    for column in columns:
        if folded(column) == folded(given):
            return column
    raise EvalgateError(
        f"there is no column '{given}'.", code="missing-column", place=flag, detail=suggest(given, columns)
    )


def _undecided(name: str, role: str, flag: str, columns: dict[str, list[Any]]) -> EvalgateError:
    return EvalgateError(
        f"init cannot tell which column {role}.",
        code="init-cannot-tell",
        place=name,
        detail=f"The header has {join_first([brief(column, 40) for column in columns], 20)}.",
        fix=f"Name it with {flag} COLUMN. If the table has no header row, add one.",
    )


def _filled(values: list[Any]) -> list[Any]:
    return [value for value in values if value is not None and str(value).strip()]


def _may_be(name: str, values: list[Any]) -> bool:
    """Says whether a column may be the input or the label, which ids and row numbers may not."""
    if folded(name) in _OWN_NAMES or not _filled(values):
        return False
    texts = [str(value).strip() for value in values]
    is_distinct = len(set(texts)) == len(texts)
    counts_rows = len(texts) > 2 and all(text.isdecimal() for text in texts)
    return not (is_distinct and (counts_rows or _ID_NAME.fullmatch(name.casefold())))


def _as_list(value: Any) -> Any:
    """Returns the list or mapping that a value is or spells, and otherwise None."""
    if isinstance(value, str):
        value = cell_value(value.strip())
    return value if isinstance(value, list | dict) else None


def _label_column(columns: dict[str, list[Any]]) -> str | None:
    """Returns the one column that has a label's name, or else the one whose values repeat or are lists."""

    def looks_like_labels(values: list[Any]) -> bool:
        filled = _filled(values)
        return _as_list(filled[0]) is not None or 2 * len(set(map(str, filled))) <= len(values)

    named = with_name(columns, LABEL_NAMES[:3]) or with_name(columns, LABEL_NAMES)
    found = named or [name for name, values in columns.items() if looks_like_labels(values)]
    return found[0] if len(found) == 1 else None


def _longest(columns: dict[str, list[Any]]) -> str | None:
    """Returns the column that has over twice the text of any other."""
    sizes = sorted((sum(len(str(value)) for value in _filled(values)), name) for name, values in columns.items())
    return sizes[-1][1] if sizes and (len(sizes) == 1 or sizes[-1][0] > 2 * sizes[-2][0]) else None


def _read_labels(values: list[Any], column: str, positive: str | None) -> Guess:
    filled = _filled(values)
    has_blanks = len(filled) < len(values)
    if any(_as_list(value) is not None for value in filled[:1000]) and positive is None:
        return Guess({"blank": "clean"} if has_blanks else {})
    words = {text.casefold(): text for text in (str(value).strip() for value in filled)}
    keys: dict[str, Any] = {}
    if has_blanks:
        keys = {"blank": "clean"} if len(words) == 1 else {"unlabelled": True}
    shown = join_first([brief(word, 40) for word in sorted(words.values())], 10)
    if positive is not None:
        meanings = {as_boolean(word) or word for word in words}
        if len(meanings) > 2 or (as_boolean(positive) or positive.strip().casefold()) not in meanings:
            raise EvalgateError(
                f"'{column}' must have two values, of which --positive names one.",
                code="init-cannot-tell",
                place="--positive",
                detail=f"It has {shown}.",
                fix="Name the one that the detector should flag. For more than two classes, leave out --positive.",
            )
        return Guess({"positive": positive} | keys)
    if all(map(as_boolean, words)):
        is_typed = all(isinstance(value, bool) for value in filled) or words.keys() <= {"true", "false"}
        return Guess(keys if is_typed else {"positive": "yes" if "yes" in words else "1"} | keys)
    if len(words) > 2:
        return Guess(keys, is_classification=True)
    for word, written in words.items():
        opposites = {_PLAIN_PAIRS.get(word), *(f"{no}{gap}{word}" for no in ("not", "non", "no") for gap in "-_ ")}
        if opposites & words.keys() or (len(words) == 1 and has_blanks):
            return Guess({"positive": written} | keys)
    raise EvalgateError(
        f"init cannot tell which value of '{column}' the detector should flag.",
        code="init-cannot-tell",
        place="--corpus",
        detail=f"It has {shown}.",
        fix="Name it with --positive VALUE.",
    )
