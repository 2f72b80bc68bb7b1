"""Under `redact`, an error in reading a corpus keeps its code, place and fix, and quotes no case."""

import csv
import io
import json

import pytest
from harness import raised

from evalgate.corpus.load import load_corpus
from evalgate.spec.load import parse_spec

SECRET = "Moss"
ENTITIES = {"fields": {"id": "id", "expected": {"label": "type", "start": "from", "end": "to"}}}
STUDIO, PRODIGY = {"format": "label-studio"}, {"format": "prodigy"}


def case(expected=True, **keys):
    return {"input": "a", "expected": expected, **keys}


def task(*result, **data):
    return {"data": data or {"text": "a"}, "annotations": [{"result": list(result)}]}


def load(box, name, redact, task=None, **keys):
    spec = {"corpus": {"path": name, **keys}, "detector": {"python": "a:b"}, "gates": {"errors": {"max": 0}}}
    spec |= {"redact": redact} | ({"task": task} if task else {})
    return load_corpus(parse_spec(json.dumps(spec), "gates.yaml"), box.folder)


def assert_withheld(box, name, code, **keys):
    shown, withheld = (raised(load, box, name, redact, **keys) for redact in (False, True))
    assert SECRET in str(shown) and SECRET not in str(withheld)
    assert (shown.code, withheld.code) == (code, code)
    assert withheld.place == shown.place and withheld.place.startswith(name) and shown.fix in withheld.fix


@pytest.mark.parametrize(
    ("name", "content", "keys", "code"),
    [
        ("c.jsonl", [SECRET], {}, "case-shape"),
        ("c.jsonl", [{SECRET: 1}], {}, "missing-column"),
        ("c.jsonl", [case(id=SECRET)] * 2, {}, "case-id"),
        ("c.jsonl", [case(id=[SECRET])], {}, "case-id"),
        ("c.jsonl", [case(tags=SECRET)], {}, "case-tags"),
        ("c.jsonl", [case(tags={"a": [SECRET]})], {}, "case-tags"),
        ("c.jsonl", [case({SECRET: 2})], {}, "label-unreadable"),
        ("c.jsonl", [case([{"kind": SECRET}])], {}, "label-unreadable"),
        ("c.jsonl", [case([SECRET])], {"positive": "a"}, "label-unreadable"),
        ("c.jsonl", [case("b"), case(SECRET)], {"positive": "a"}, "label-values-mixed"),
        ("c.jsonl", [case(SECRET)], {"classes": ["a"]}, "label-not-a-class"),
        ("c.jsonl", [case(["a", SECRET])], {"task": "classification"}, "label-not-a-class"),
        ("c.jsonl", [case(["O", SECRET], input=["a", "b"])], {}, "token-tags"),
        ("c.jsonl", [case(at=f"../{SECRET}")], {"fields": {"path": "at"}}, "case-path"),
        ("c.jsonl", [case(at=SECRET)], {"fields": {"file": "at"}}, "case-path"),
        ("c.json", f'{{"{SECRET}": [1]}}', {}, "missing-column"),
        ("c.yaml", f"input: *{SECRET}", {}, "invalid-yaml"),
        ("c.yaml", f"input: !{SECRET} a", {}, "invalid-yaml"),
        ("c.yaml", f"{SECRET}: 1\n{SECRET}: 2", {}, "invalid-yaml"),
        ("c.conll", f"a O\n{SECRET}\n", {}, "token-tags"),
        ("c.conll", f"a {SECRET}\n", {}, "token-tags"),
        ("c.json", [task(**{SECRET: "a", "b": "c"})], STUDIO, "annotation-export"),
        ("c.json", [task({"type": "rating", "from_name": SECRET})], STUDIO, "annotation-export"),
        ("c.jsonl", [{"text": "a", "answer": SECRET}], PRODIGY, "annotation-export"),
        ("c.jsonl", [{"text": "a", "answer": "accept", "_view_id": SECRET}], PRODIGY, "annotation-export"),
    ],
)
def test_a_text_format_quotes_no_case(box, name, content, keys, code):
    (box / name).write_text(content if isinstance(content, str) else "\n".join(map(json.dumps, content)))
    assert_withheld(box, name, code, **keys)


def write_csv(path, rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    path.write_text(text.getvalue())


def write_xlsx(path, rows):
    workbook = pytest.importorskip("openpyxl").Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.create_sheet("other")
    workbook.save(path)


def write_parquet(path, rows):
    table = pytest.importorskip("pyarrow").table({name: values for name, *values in zip(*rows, strict=True)})
    pytest.importorskip("pyarrow.parquet").write_table(table, path)


WRITERS = {"c.csv": write_csv, "c.xlsx": write_xlsx, "c.parquet": write_parquet}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    ("rows", "keys", "code"),
    [
        ([[SECRET, "true"], ["b", "false"]], {"fields": {"input": "xxxxxxxx"}}, "missing-column"),
        ([["input", "expected"], ["a", "true"], ["b", SECRET]], {}, "label-values-mixed"),
        ([["input", "expected"], ["a", f"[{SECRET}]"]], {}, "label-unreadable"),
        ([["id", "input", "type", "from", "to"], ["1", "a", "b", SECRET, "1"]], ENTITIES, "label-unreadable"),
    ],
)
def test_a_table_quotes_no_case(box, name, rows, keys, code):
    WRITERS[name](box / name, rows)
    assert_withheld(box, name, code, **keys)


def test_a_layout_quotes_no_file(box):
    name = "c/negative/a.py"
    box.put(name, f"# ruleid: {SECRET}\n{SECRET}\n")
    error = raised(load, box, "c", True, layout="files")
    assert (error.code, error.place) == ("label-comment", f"{name}:2") and SECRET not in str(error)
