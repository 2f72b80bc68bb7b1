import json
import sys
from datetime import date, datetime
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpora import load, read, refused
from harness import refusal


def write(box, metadata=None, **columns):
    pq.write_table(pa.table(columns, metadata=metadata), box / "c.parquet", row_group_size=3000)
    return "c.parquet"


def class_label(feature):
    return {"huggingface": json.dumps({"info": {"features": {"expected": feature}}})}


@pytest.mark.parametrize("labels", [[1, 0], [1.0, 0.0], [True, False], ["yes", "no"]])
def test_labels_read_as_in_a_csv_and_other_columns_are_not_read(box, labels):
    path = write(box, Input=["007", "é"], EXPECTED=labels, year=[2024.0, None], photo=[b"\xff", b""])
    assert read(box, path) == read(box, path, fields={"input": 1, "expected": 2}) == [("007", True), ("é", False)]
    cases = load(box, path, fields={"tags": ["year"]}).cases
    assert [cases.tags_of(index).get("year") for index in (0, 1)] == ["2024", None]


def test_lists_structs_and_maps_stay_typed(box):
    span = {"label": "A", "start": 0, "end": 1}
    path = write(
        box,
        doc=[{"Text": "ab", "seen": date(2024, 1, 1), "gold": [span]}],
        turns=[["x", "y"]],
        tags=pa.array([[("lang", "en")]], pa.map_(pa.string(), pa.string())),
    )
    assert read(box, path, fields={"input": "doc.text", "expected": "doc.gold"}) == [("ab", [span])]
    cases = load(box, path, fields={"input": "turns.1", "expected": "doc.gold"}).cases
    assert (cases.input(0), cases.tags_of(0)) == ("y", {"lang": "en"})


@pytest.mark.parametrize(
    ("value", "named"),
    [
        (float("nan"), "NaN"),
        ([1.0, float("inf")], "an infinity"),
        (b"x", "bytes"),
        (Decimal("1.10"), "a decimal"),
        ({"at": datetime(2024, 1, 1)}, "a date"),
    ],
)
def test_values_that_are_no_text_are_refused_at_their_row(box, value, named):
    path = write(box, input=["a"] * 5000, expected=[1] * 5000, extra=[None] * 4999 + [value])
    assert f"c.parquet:5000: the column 'extra' holds {named}" in refused(
        "unreadable-cell", load, box, path, fields={"note": "extra"}
    )


def test_nulls(box):
    assert "c.parquet:2: the column 'input' is null" in refused(
        "unreadable-cell", load, box, write(box, input=["a", None], expected=[1, 0])
    )
    path = write(box, input=["a", "b"], expected=[1, None])
    assert "c.parquet:2: 'expected' is blank" in refused("label-blank", load, box, path)
    assert read(box, path, unlabelled=True) == [("a", True), ("b", None)]


def test_hugging_face_class_labels(box):
    feature = {"names": ["ham", "spam"], "_type": "ClassLabel"}
    path = write(box, class_label(feature), input=["a", "b"], expected=[1, -1])
    assert read(box, path, classes=["ham", "spam"], unlabelled=True) == [("a", [{"label": "spam"}]), ("b", None)]
    assert "in this order: [ham, spam]" in refused("class-list", load, box, path, classes=["spam", "ham"])
    path = write(box, class_label({"feature": feature}), input=["a"], expected=[[0, 1]])
    assert "[ham, spam]. Set 'classes'" in refused("class-list", load, box, path)


def test_bad_files(box, monkeypatch):
    path = write(box, text=["a"], expected=[1])
    whole = (box / path).read_bytes()
    assert "there is no column 'input'" in refused("missing-column", load, box, path)
    assert "Remove 'sheet'" in refused("workbook-sheet", load, box, path, sheet=1)
    for name, content, cause in [
        ("cut.parquet", whole[:-20], "truncated"),
        ("text.parquet", b"input,expected\n", "not a .parquet file"),
        ("lfs.parquet", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("c.csv", whole, "End its name in .parquet"),
    ]:
        box.put(name, content)
        message = refusal(load, box, name)
        assert message.startswith(name) and cause in message
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "pip install '.[tables]'" in box.project(corpus=path, redact=True).refusal()


def test_redact_keeps_the_row_and_the_cure(box):
    message = box.project(corpus=write(box, input=[b"secret"], expected=[1]), redact=True).refusal()
    assert message.startswith("c.parquet:1:") and "Cast the column" in message and "secret" not in message


def test_a_long_float_id_keeps_its_digits(box):
    path = write(box, id=[12345678901.0, 2.0**53, 0.0, 1.5], input=list("abcd"), expected=[1] * 4)
    assert load(box, path).cases.ids == ["12345678901", "9007199254740992", "0", "1.5"]


def test_a_uuid_is_text(box):
    name = "12345678-1234-5678-1234-56781234abcd"
    ids = pa.array([UUID(name).bytes], pa.uuid())
    cases = load(box, write(box, id=ids, input=pa.StructArray.from_arrays([ids], ["user"]), expected=[1])).cases
    assert (cases.ids, cases.input(0)) == ([name], {"user": name})
