import json

import pandas as pd
import pytest
from corpora import load, read, refused

from evalgate.corpus.columns import read_columns
from evalgate.corpus.formats.format import CorpusFile

ROWS = {"input": [{"q": "a/é"}, {"q": "b"}, {"q": None}], "expected": [["X", "Y"], [], None]}
INDEXES = [None, [7, -1, 3], ["x", "text", "z"], [0.5, 1.5, 2.5], pd.MultiIndex.from_tuples([(1, 1), (1, 2), (2, 1)])]


def codes(box, **keys):
    return [notice.code for notice in load(box, "c.json", **keys).warnings]


def columns(box):
    return read_columns(CorpusFile(box / "c.json", "c.json", "c.json")).columns


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("index", INDEXES)
def test_the_default_orient_has_a_case_for_each_row(box, index, indent):
    pd.DataFrame(ROWS, index=index).to_json(box / "c.json", indent=indent)
    labels = [[{"label": "X"}, {"label": "Y"}], [], None]
    assert read(box, "c.json", unlabelled=True) == list(zip(ROWS["input"], labels, strict=True))
    assert columns(box) == ROWS


def test_gaps_do_not_turn_ids_and_tags_into_floats(box):
    frame = {"id": [12345678901, None], "turns": [["a"], ["b"]], "expected": [True, False], "year": [2024, None]}
    pd.DataFrame(frame).to_json(box / "c.json")
    corpus = load(box, "c.json", fields={"input": "turns.0", "tags": ["year"]})
    assert (corpus.cases.ids, corpus.cases.tags_of(0)["year"]) == (["12345678901", "c.json:2"], "2024")
    assert (corpus.cases.input(1), corpus.warnings) == ("b", [])


@pytest.mark.parametrize("index", [None, ["x", "y", "z"]])
@pytest.mark.parametrize("orient", ["index", "split", "table", "values"])
def test_other_orients_name_the_one_to_use(box, orient, index):
    pd.DataFrame({"text": list("abc"), "label": [1, 0, 1]}, index=index).to_json(box / "c.json", orient=orient)
    code = "case-shape" if orient == "values" else "corpus-format"
    assert 'orient="records"' in refused(code, load, box, "c.json", fields={"input": "text", "expected": "label"})
    assert 'orient="records"' in refused(code, columns, box)


def test_an_empty_frame_holds_no_cases(box):
    pd.DataFrame({"input": [], "expected": []}).to_json(box / "c.json")
    assert "c.json" in refused("no-cases", load, box, "c.json")


@pytest.mark.parametrize("separators", [None, (",", ":")])
@pytest.mark.parametrize(
    "case",
    [
        {"input": {"q": "a"}, "expected": {"label": "X"}},
        {"input": {"label": "a"}, "expected": {"label": "X"}},
        {"input": {"0": "a", "1": "b"}, "expected": True},
    ],
)
def test_one_case_whose_fields_are_mappings_stays_one(box, case, separators):
    box.put("c.json", json.dumps(case, separators=separators))
    assert ([value for value, _ in read(box, "c.json")], codes(box)) == ([case["input"]], [])


def test_a_doubtful_file_says_how_it_was_read_until_a_list_or_fields_settle_it(box):
    case = {"input": {"a": "x", "b": "y"}, "expected": {"a": True, "b": False}}
    compact = json.dumps(case, separators=(",", ":"))
    for text, keys, size, notices in [
        (json.dumps(case), {}, 2, ["json-read-as-frame"]),
        (compact, {}, 2, ["json-read-as-frame"]),
        ('{"input":{"0":"x","1":"y"},"expected":{"0":true}}', {}, 1, ["json-may-be-frame"]),
        (f"[{compact}]", {}, 1, []),
        (compact, {"fields": {"input": "input.a", "expected": "expected.a"}}, 1, []),
    ]:
        box.put("c.json", text)
        assert (len(read(box, "c.json", **keys)), codes(box, **keys)) == (size, notices)
