import json
from pathlib import Path

import pytest
from harness import raised

from evalgate.corpus.column_names import offer_fields
from evalgate.corpus.columns import Table, read_columns
from evalgate.corpus.formats.format import CorpusFile
from evalgate.corpus.guess import guess_corpus

TEXTS = [f"a rather long text, number {number}" for number in range(6)]
COLUMNS = {"said": TEXTS, "flag": ["yes", "no"] * 3}


def guess(columns, inputs=(), expected=None, positive=None):
    return guess_corpus(Table(columns), "t.csv", inputs, expected, positive)


def read(path):
    return read_columns(CorpusFile(Path(path), path.name, path.name))


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_a_table_is_read_below_its_title_whatever_its_delimiter(tmp_path, delimiter):
    rows = [["said", "flag"], *([f'"{text}"', flag] for text, flag in zip(*COLUMNS.values(), strict=True))]
    (tmp_path / "t.csv").write_text("Export\n" + "\n".join(map(delimiter.join, rows)))
    assert read(tmp_path / "t.csv") == (COLUMNS, "|" if delimiter == "|" else None)


def test_a_field_that_a_record_lacks_is_blank(tmp_path):
    (tmp_path / "t.json").write_text(json.dumps([{"a": 1}, {"a": 2, "b": True}]))
    assert read(tmp_path / "t.json").columns == {"a": [1, 2], "b": [None, True]}


def test_ids_and_row_numbers_are_neither_input_nor_label():
    ids = {"n": list("123456"), "ticket_id": [f"{number}" + "f" * 90 for number in range(6)]}
    assert guess(ids | COLUMNS).keys["fields"] == {"input": "said", "expected": "flag"}


@pytest.mark.parametrize(
    ("labels", "keys", "is_classification"),
    [
        ([True, False], {}, False),
        ([1, 0], {"positive": "1"}, False),
        (["Negative", "Positive"], {"positive": "Positive"}, False),
        (["not spam", "spam"], {"positive": "spam"}, False),
        (["x", ""], {"positive": "x", "blank": "clean"}, False),
        (["true", "false", ""], {"unlabelled": True}, False),
        (["a", "b", "c"], {}, True),
        ([[[0, 3, "NAME"]], []], {}, False),
        (['["a"]', ""], {"blank": "clean"}, False),
    ],
)
def test_the_labels_tell_the_task(labels, keys, is_classification):
    guessed = guess({"text": TEXTS, "label": (labels * 3)[:6]})
    assert guessed == ({"fields": {"input": "text", "expected": "label"}} | keys, is_classification)


@pytest.mark.parametrize(
    ("columns", "given", "flag"),
    [
        (COLUMNS | {"language": ["en", "de"] * 3}, {}, "--expected"),
        (COLUMNS | {"reply": TEXTS}, {}, "--input"),
        (COLUMNS | {"flag": ["spam", "ham"] * 3}, {}, "--positive"),
        (COLUMNS | {"flag": ["spam", "ham"] * 3}, {"positive": "spma"}, "--positive"),
        (COLUMNS, {"inputs": ("sadi",)}, "--input"),
    ],
)
def test_what_cannot_be_told_names_its_flag(columns, given, flag):
    assert flag in str(raised(guess, columns, **given))


def test_a_missing_default_column_gets_the_line_to_paste():
    assert "fields: {input: Text, expected: label}" in offer_fields("input", ["id", "Text", "label"])
    assert offer_fields("input", ["a", "b"]) == offer_fields("mistyped", ["text", "label"]) == ""
