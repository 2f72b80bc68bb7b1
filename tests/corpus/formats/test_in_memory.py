"""Cases that are Python objects already."""

import json
import threading
from uuid import UUID

import numpy as np
import pytest
from corpora import load, refused
from harness import refusal

from evalgate.corpus.formats.in_memory import load_from_memory
from evalgate.spec.load import parse_spec

COLUMNS = {"input": "text", "expected": "label"}


def from_memory(cases, task="classification", **keys):
    spec = {"corpus": {"path": "cases", **keys}, "detector": {"python": "a:b"}, "gates": {"errors": {"max": 0}}}
    return load_from_memory(cases, parse_spec(json.dumps(spec | {"task": task}), "evaluate"))


@pytest.fixture(params=["pandas", "polars"])
def frame(request):
    return pytest.importorskip(request.param).DataFrame


def test_plain_data_gives_the_cases_of_a_file(box):
    rows = [
        {"id": "a", "input": {"z": [1, 2.5, None], "a": "é"}, "expected": True, "note": "n"},
        {"id": 7, "input": ("x", {3: 10**30}), "expected": [{"label": "k", "start": 0, "end": 1}], "split": "reserved"},
    ]
    box.put("c.jsonl", rows)
    filed, (given, input_of) = load(box, "c.jsonl"), from_memory(iter(rows), "detection")
    for part in ("ids", "expected", "notes"):
        assert getattr(given.cases, part) == getattr(filed.cases, part)
    assert list(given.cases.inputs.each()) == list(filed.cases.inputs.each())
    assert given.reserved.tolist() == [1] and input_of(1) is rows[1]["input"]


def test_a_frame_with_numbered_and_missing_labels(frame):
    table = frame({"text": ["a", "b", "c", "d"], "label": [1.0, None, float("nan"), 0.0], "n": [1, 2, 3, 4]})
    corpus, input_of = from_memory(table, fields=COLUMNS | {"tags": ["n"]}, classes=["cat", "dog"], unlabelled=True)
    assert corpus.cases.expected == [b'[{"label":"dog"}]', b"null", b"null", b'[{"label":"cat"}]']
    assert (corpus.cases.ids[3], input_of(3), corpus.cases.tags_of(3)) == ("cases:4", "d", {"n": "4"})
    assert refused("label-blank", from_memory, table, fields=COLUMNS).startswith("cases, row 2: 'label' is blank")


def test_a_frame_without_the_named_column(frame):
    table = frame({"text": ["a"], "labels": ["x"], "language": ["en"]})
    assert "no column 'label'. Did you mean 'labels'?" in refused("missing-column", from_memory, table, fields=COLUMNS)
    fields = {"input": "text", "expected": "labels", "tags": ["langauge"]}
    assert "Did you mean 'language'?" in refused("missing-column", from_memory, table, fields=fields)


def test_the_blanks_of_pandas_are_no_classes():
    pandas = pytest.importorskip("pandas")
    rows = [{"input": 1, "expected": blank} for blank in (pandas.NA, pandas.NaT, np.float32("nan"), None)]
    assert from_memory(rows, blank="clean")[0].cases.expected == [b"[]"] * 4


@pytest.mark.slow
def test_numpy_values_in_every_part_past_the_first_batch():
    rows = [
        {"input": vector, "expected": np.int64(n % 2), "tags": {"odd": np.bool_(n % 2)}}
        for n, vector in enumerate(np.arange(6000).reshape(3000, 2))
    ]
    corpus, input_of = from_memory(rows)
    assert input_of(2999) is rows[2999]["input"] and corpus.cases.input(2999) == [5998, 5999]
    assert (corpus.cases.expected[2999], corpus.cases.tags_of(2999)) == (b'[{"label":"1"}]', {"odd": "true"})
    rows[2500]["expected"] = np.array(["a", "b"])
    assert refused("label-not-a-class", from_memory, rows).startswith(
        "cases, row 2501: 'expected' holds several classes"
    )


def test_rows_of_entities_keep_one_input_a_case():
    rows = [{"id": n // 2, "input": np.array([n // 2]), "kind": f"k{n}"} for n in range(4)]
    corpus, input_of = from_memory(rows, "detection", fields={"expected": {"label": "kind"}})
    assert corpus.cases.expected[1] == b'[{"label":"k2"},{"label":"k3"}]' and input_of(1) is rows[2]["input"]


def test_only_equal_inputs_are_repeats_and_their_stand_ins_are_stable():
    def stand_ins():
        large, loop = np.zeros(10_000), []
        loop.append(loop)
        inputs = [large, large + (np.arange(10_000) == 5000), large.reshape(2, -1), object(), object(), loop]
        inputs += [threading.Lock(), threading.Lock(), b"\xff", b"\xfe", "\ud800", {1: 0, "1": 1}, {1: 1, "1": 1}]
        inputs += [float("inf"), -float("inf"), None, 1j, 2j, np.longdouble(1), np.longdouble(2)]
        cases = from_memory({"input": each, "expected": 0} for each in [*inputs, large.copy(), inputs[3]])[0].cases
        assert cases.same_input.tolist() == [*range(len(inputs)), 0, 3]
        return [cases.input(index) for index in range(len(inputs) - 2)]

    assert stand_ins() == stand_ins()


@pytest.mark.parametrize(
    ("cases", "start"),
    [
        ([], "cases: it holds no cases"),
        ("cases.csv", "cases: this is a str"),
        ({"input": ["a"], "expected": [1]}, "cases: this is a dict"),
        ([("a", 1)], "cases, row 1: a case is a mapping"),
        ([{"input": "a", "expected": 1}, {"input": "b"}], "cases, row 2: this case has no 'expected'"),
        ([{"input": "a", "expected": object()}], "cases, row 1: 'expected' cannot be read"),
    ],
)
def test_what_is_no_corpus_is_refused(cases, start):
    assert refusal(from_memory, cases).startswith(start)


def test_cases_from_memory_need_no_temporary_file(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    corpus, _ = from_memory([{"input": f"text {number}", "expected": True} for number in range(3000)])
    assert [corpus.cases.input(index) for index in (0, 2999)] == ["text 0", "text 2999"]


@pytest.mark.parametrize(("given", "name"), [(12345678901.0, "12345678901"), (UUID(int=10), str(UUID(int=10)))])
def test_a_frame_keeps_a_long_float_id_and_a_uuid(frame, given, name):
    corpus, _ = from_memory(frame({"id": [given], "input": ["a"], "expected": ["x"]}))
    assert corpus.cases.ids == [name]
