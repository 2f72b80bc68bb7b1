import gzip
import json

import pytest
from corpora import load, read, refused
from harness import raised, refusal

from evalgate.support import limits
from evalgate.support.text_files import read_text

ROWS = [{"id": "a", "input": "thé\u2028", "expected": True}, {"id": "b", "input": {"k": [1]}, "expected": ["x"]}]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
YAML = '- {id: a, input: "thé\\u2028", expected: true}\n- id: b\n  input: {k: [1]}\n  expected: x\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.jsonl", JSONL.encode()),
        ("c.JSONL", ("\ufeff" + JSONL.replace("\n", "\r\n\r\n")).encode()),
        ("c.ndjson", JSONL.strip().replace("\n", "\r").encode()),
        ("c.jsonl", JSONL.replace('"expected"', '"Expected"', 1).encode()),
        ("c.jsonl.gz", gzip.compress(JSONL.encode(), mtime=0)),
        ("c.json", json.dumps(ROWS, indent=2).encode()),
        ("c.yaml", YAML.encode()),
        ("c.yml", "".join(f"---\n{json.dumps(row)}\n" for row in ROWS).encode()),
    ],
)
def test_every_form_gives_the_same_cases(box, name, content):
    box.put(name, content)
    assert read(box, name) == [("thé\u2028", True), ({"k": [1]}, [{"label": "x"}])]


GOOD = '{"input": "a", "expected": true}\n'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.jsonl", GOOD + "\n{'input': 1}\n", "c.jsonl:3: not valid JSON"),
        ("c.jsonl", GOOD + GOOD.strip() * 2, "c.jsonl:2: not valid JSON"),
        ("c.jsonl", GOOD + '{"input": "b", "expectd": true}', "c.jsonl:2: this case has no 'expected'. Did you"),
        ("c.jsonl", GOOD + '{"input": "b", "expected": null}', "c.jsonl:2: 'expected' is blank"),
        ("c.jsonl", GOOD + '{"input": "b", "expected": 0}', "Set 'positive: 1'"),
        ("c.jsonl", GOOD + '{"input": "b", "expected": [{"start": 1}]}', "both 'start' and 'end'"),
        ("c.jsonl", GOOD + '{"input": "b", "expected": [{"kind": "x"}]}', "none of a finding's keys"),
        ("c.jsonl", GOOD + '{"input": "b", "expected": true, "tags": ["x"]}', "c.jsonl:2: 'tags' is a mapping"),
        ("c.jsonl", GOOD + '"text"', "c.jsonl:2: a case is a mapping"),
        ("c.jsonl", GOOD * 40_000 + "oops", "c.jsonl:40001: not valid JSON"),
        ("c.jsonl", GOOD.encode() + b'{"input": "caf\xe9"}', "c.jsonl:2: this is not UTF-8"),
        ("c.jsonl", GOOD.encode("utf-16-le"), "c.jsonl:1: this is not UTF-8"),
        ("c.jsonl", "\n\n", "holds no cases"),
        ("c.json", f'[\n{GOOD},\n{{"input": "b"}}]', "c.json:4: this case has no 'expected'"),
        ("c.json", GOOD * 2, "must end in .jsonl"),
        ("c.json", f'{{"cases": [{GOOD}]}}', "move the list out of 'cases'"),
        ("c.yaml", "- {input: a, expected: true}\n- {input: b, expected: ~}\n", "c.yaml:2: 'expected' is blank"),
        ("c.jsonl.gz", gzip.compress(GOOD.encode(), mtime=0)[:-9], "not a whole gzip file"),
        ("c.docx", "PK", "must end in .jsonl"),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_a_bad_file_is_refused_at_its_line(box, name, content, message):
    box.put(name, content)
    assert message in refusal(load, box, name)


def test_a_repeated_id_names_both_places(box):
    box.put("d/one.jsonl", ROWS)
    box.put("d/two.yaml", "\nid: b\ninput: x\nexpected: false\n")
    assert "d/two.yaml:2: the id 'b' is repeated from d/one.jsonl:2" in refused("case-id", load, box, "d")


def test_yaml_ids_tags_and_labels_are_read_as_written(box):
    box.put("c.yaml", "id: 1.10\ninput: [1.10, no]\nexpected: [404, {label: 2.50}]\ntags: {v: 3.10, new: true}\n")
    cases = load(box, "c.yaml").cases
    assert (cases.ids, cases.tags_of(0)) == (["1.10"], {"v": "3.10", "new": "true"})
    assert read(box, "c.yaml") == [([1.1, "no"], [{"label": "404"}, {"label": "2.50"}])]


def test_a_capital_false_is_never_a_label(box):
    box.put("c.yaml", "- {input: a, expected: False}\n- {input: b, expected: 'TRUE'}\n")
    assert read(box, "c.yaml") == [("a", False), ("b", True)]


def test_fields_rename_reach_and_gather(box):
    box.put("c.jsonl", [{"n": 7, "q": "a", "r": "b", "gold": {"is": 1}, "lang": "en", "why": "because"}])
    fields = {"id": "n", "input": ["q", "r"], "expected": "gold.is", "tags": ["lang"], "note": "why"}
    cases = load(box, "c.jsonl", fields=fields, positive=1).cases
    assert (cases.ids, cases.input(0), cases.expected) == (["7"], {"q": "a", "r": "b"}, [b"true"])
    assert (cases.tags_of(0), cases.notes) == ({"lang": "en"}, {0: "because"})
    assert "names 'spilt'" in refused(
        "missing-column", load, box, "c.jsonl", fields=fields | {"split": "spilt"}, positive=1
    )


def test_folders_globs_excludes_and_generated_ids(box):
    for name in ("d/a/cases.jsonl", "d/b/cases.jsonl", "d/old/x.jsonl", "d/.hidden.jsonl", "d/README.md", "d/more.txt"):
        box.put(name, GOOD)
    box.put("d/two.jsonl", GOOD + "\n" + GOOD)
    corpus = load(box, ["d", "d/*.jsonl"], exclude="old")
    assert corpus.cases.ids == ["d/a/cases.jsonl:1", "d/b/cases.jsonl:1", "two.jsonl:1", "two.jsonl:2"]
    assert [corpus.cases.tags_of(index) for index in (0, 3)] == [{}, {"file": "two"}]
    assert "d/more.txt" in corpus.warnings[0].text and "README" not in corpus.warnings[0].text
    assert "Did you mean 'two.jsonl'?" in refused("corpus-not-found", load, box, ["d", "d/tow.jsonl"])


def test_unlabelled_cases_must_be_asked_for(box):
    box.put("c.jsonl", GOOD + '{"input": "b"}\n')
    assert read(box, "c.jsonl", unlabelled=True) == [("a", True), ("b", None)]


def test_another_encoding_is_read_when_named(box):
    box.put("c.jsonl", '{"input": "thé", "expected": true}\n'.encode("utf-16"))
    assert read(box, "c.jsonl", encoding="utf-16") == [("thé", True)]


@pytest.mark.parametrize("depth", [limits.NESTING + 1, 100_000])
def test_nesting_has_a_limit(box, depth):
    box.put("c.jsonl", GOOD + f'{{"input": {"[" * depth}{"]" * depth}, "expected": true}}')
    assert "c.jsonl:2: nested deeper than the limit" in refused("nested-too-deep", load, box, "c.jsonl")


@pytest.mark.parametrize(("filler", "message"), [(b"x", "longer than the limit"), (b"\n", "expands over")])
def test_a_gzip_bomb_is_refused(box, monkeypatch, filler, message):
    monkeypatch.setattr(limits, "RECORD_BYTES", limits.MIB)
    monkeypatch.setattr(limits, "GZIP_FREE_BYTES", 2 * limits.MIB)
    box.put("c.jsonl.gz", gzip.compress(filler * 2**20, mtime=0) * 50)
    assert message in refused("file-too-large", load, box, "c.jsonl.gz")


def test_offsets_with_a_point_and_labels_with_spaces_are_tidied(box):
    box.put("c.jsonl", [{"input": "abc", "expected": [{"label": " P ", "start": 0.0, "end": 3.0}]}])
    assert read(box, "c.jsonl") == [("abc", [{"label": "P", "start": 0, "end": 3}])]


def test_an_empty_input_and_a_span_past_the_text_are_warned_of(box):
    box.put("c.jsonl", [{"input": "abc", "expected": [{"start": 0, "end": 4}]}, {"input": "", "expected": []}])
    empty, overlong = load(box, "c.jsonl").warnings
    assert "c.jsonl:2" in empty.text and "ends past the text, first at c.jsonl:1" in overlong.text
    assert (empty.code, overlong.code) == ("empty-input", "span-past-end")


@pytest.mark.parametrize("name", ["cases.json", "cases.yaml"])
def test_a_huge_file_is_refused_unread(box, name):
    # A hole of zeros: reading any of it would give a complaint about the encoding.
    with (box / name).open("wb") as file:
        file.truncate(2 * limits.JSON_FILE_BYTES)
    assert raised(load, box, name).code == "file-too-large"
    assert read_text(box.put(name, "[]"), name, None, 2) == "[]"
