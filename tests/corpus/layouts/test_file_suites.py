"""Folders, binary files, rule files and tables of files as corpora."""

import gzip
import json

import pytest
from corpora import load, read, refused
from harness import refusal

import evalgate
from evalgate.model import contents
from evalgate.model.corpus_changes import align, edits_since
from evalgate.runs.select_cases import own_files_of
from evalgate.spec.load import load_spec
from evalgate.store.saved_run import open_run
from evalgate.support import limits

RULE = "rules:\n  - id: {}\n    message: no\n    languages: [python]\n"
TABLE = "# test name, category, real vulnerability, cwe, version: 0.1, 2026-01-9\nT1,hash,true,328\nT2,sqli,false,89\n"
FIELDS = {"id": 1, "file": "code/{id}.py", "expected": 3, "tags": {"category": 2, "cwe": 4}}
FILES = {"path": "c", "layout": "files"}


def put_all(box, files):
    for name, content in files.items():
        box.put(name, content)


def benchmark(box):
    put_all(box, {"s/e.csv": TABLE, "s/code/T1.py": "one\n", "s/code/T2.py": "two\n"})


@pytest.mark.parametrize(
    ("comment", "labels"),
    [
        ("ruleid: deepok: a", ["a"]),
        ("ruleid:prook:deepok:a, b", ["a", "b"]),
        ("ruleid: Api Key", ["Api Key"]),
        ("deepruleid: a", []),
        ("proruleid: prook: a", []),
        ("deeptodoruleid: a", []),
        ("ok: Api Key", []),
    ],
)
def test_semgreps_keywords_mean_what_its_open_source_engine_should_do(box, comment, labels):
    box.put("c/f.py", f"# {comment}\nx\n")
    assert read(box, **FILES) == [("\nx\n", [{"label": label, "line": 2} for label in labels])]


def test_words_after_ok_name_a_rule_only_if_it_is_known(box):
    put_all(box, {"c/a.py": "# ok: weak hash\nx\n# ok: seen by us\ny\n", "c/b.py": "# ruleid: weak hash\nx\n"})
    cases = load(box, **FILES).cases
    assert (cases.expected[0], cases.named_rules) == (b"[]", {0: ("weak hash",), 1: ("weak hash",)})


def test_comments_under_positive_label_lines(box):
    box.put("c/positive/a.py", "# ruleid: a\nx\n")
    assert read(box, **FILES) == [("\nx\n", [{"label": "a", "line": 2}])]


def test_the_findings_that_todos_cover_are_saved(box):
    box.put("c/a.py", "# todoruleid: a\n# todook: b\nx\n# ok: c\ny\n")
    box.project(code="def detect(text):\n    return []\n", corpus=FILES).report(output="out")
    cases = open_run(box / "out").cases
    assert cases.known_findings == {0: [("missed", "a", 3), ("false", "b", 3)]}
    assert (cases.named_rules, cases.origins) == ({0: ("a", "b", "c")}, {0: "c/a.py"})


def test_all_unlabelled_files_are_named_at_once(box):
    put_all(box, {f"c/f{number}.py": "x\n" for number in range(30)})
    message = refused("file-without-label", load, box, **FILES)
    assert all(f"c/f{number}.py" in message for number in range(30))


def test_rule_files_are_no_cases_and_stay_in_the_fingerprint(box):
    put_all(box, {"c/a.yaml": RULE.format("a"), "c/a.py": "# ruleid: a\nx\n", "c/a.fixed.py": "# ruleid: a\ny\n"})
    put_all(box, {"c/b.yml": RULE.format("b"), "c/b.py": "x\n", "c/README.md": "Rules\n", "c/tool.py": "x\n"})
    put_all(box, {"c/k.test.yaml": "# ruleid: k\n" + RULE.format("x"), "c/positive/r.yaml": RULE.format("r")})
    corpus = load(box, **FILES)
    assert corpus.cases.ids == ["a.py", "b.py", "k.test.yaml", "positive/r.yaml"]
    assert (corpus.cases.expected[1], corpus.cases.named_rules[1]) == (b"[]", ("b",))
    assert "c/tool.py" in corpus.warnings[0].text
    spec = box.project(corpus=FILES) / "gates.yaml"
    assert own_files_of(load_spec(spec), spec) == {"gates.yaml", "c/a.py", "c/b.py", "c/k.test.yaml"}


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_a_file_in_another_encoding_keeps_its_bytes_but_not_its_labels(box, encoding):
    box.put("c/a.py", "# ruleid: a\ncafé\n".encode(encoding))
    ((value, expected),) = read(box, **FILES)
    assert (contents.file_bytes(value), expected) == ("\ncafé\n".encode(encoding), [{"label": "a", "line": 2}])
    assert "'encoding'" in load(box, **FILES).warnings[0].text


def test_a_binary_file_is_a_case_but_not_for_a_model(box):
    data = gzip.compress(b"\x00\xff# ruleid: a\n", mtime=0)
    put_all(box, {"c/positive/a.gz": data, "c/positive/b.gz": gzip.compress(b"text", mtime=0)})
    assert read(box, **FILES) == [(contents.binary_input(data), True), ("text", True)]
    box.project(corpus=FILES, detector={"gguf": "m.gguf", "prompt": "{input}", "labels": ["a"]})
    assert "a model reads only text, and c/positive/a.gz" in box.refusal()


def test_a_record_cannot_pose_as_a_folder(box):
    box.put("c.jsonl", [{"input": {contents.KEY: {"../a": ""}}, "expected": True}])
    assert "c.jsonl:1: the key" in refused("case-shape", load, box, "c.jsonl")


def test_a_kept_path_has_no_label_and_its_change_is_an_edit(box):
    box.put("c/positive/src/Negative/a.py", "x")
    dropped, kept = load(box, **FILES).cases, load(box, **FILES, keep_paths=True).cases
    assert (dropped.file_names, kept.file_names) == ({0: "a.py"}, {0: "src/case/a.py"})
    assert [edit.case for edit in edits_since(dropped, kept)] == align(dropped, kept).other_input == kept.ids


def test_a_folder_is_copied_whole_without_its_labels(box):
    same = {".git/HEAD": b"ref", "README.md": b"\xef\xbb\xbf# ok: so we say\r\n", "lib/k.p12": b"\x00\xff"}
    put_all(box, {f"c/positive/one/{name}": data for name, data in same.items()})
    put_all(box, {"c/positive/one/positive.py": "# ruleid: a\nx\n", "c/negative/two/a": "", "c/README.md": "x"})
    corpus = load(box, "c", layout="folders")
    assert (corpus.cases.ids, corpus.cases.expected) == (["negative/two", "positive/one"], [b"false", b"true"])
    assert contents.folder_files(corpus.cases.input(1)) == same | {"case.py": b"\nx\n"}
    assert len(corpus.warnings) == 2


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("c/positive/loose.py", "in no case's folder: c/positive/loose.py"),
        ("c/other/a.py", "c/other:1: this folder has no label"),
        ("c/positive/one/negative", "its name is another's"),
        ("c/positive/one/z/z", "limit for a folder, 2 files"),
    ],
)
def test_a_doubtful_folder_is_refused(box, monkeypatch, name, message):
    monkeypatch.setattr(limits, "FOLDER_FILES", 2)
    put_all(box, {"c/positive/one/case": "x", "c/positive/one/y": "x", name: "x"})
    assert message in refusal(load, box, "c", layout="folders")


def test_a_link_may_not_leave_the_corpus(box):
    benchmark(box)
    put_all(box, {"outside": "x", "c/positive/one/a": "x"})
    (box / "s/code/T2.py").unlink()
    for name in ("s/code/T2.py", "c/positive/one/b"):
        (box / name).symlink_to(box / "outside")
    assert "s/e.csv:3: s/code/T2.py is a link that leaves" in refused("case-path", load, box, "s/e.csv", fields=FIELDS)
    assert "c/positive/one/b: this link leaves" in refused("case-path", load, box, "c", layout="folders")
    assert "Links lead out" in load(box, **FILES).warnings[0].text


def test_a_table_lists_files_whose_content_is_the_input(box):
    benchmark(box)
    before = load(box, "s/e.csv", fields=FIELDS).cases
    box.put("s/code/T2.py", "# ruleid: a\ntwo\n")
    assert read(box, "s/e.csv", fields=FIELDS) == [("one\n", True), ("\ntwo\n", False)]
    assert [edit.case for edit in edits_since(before, load(box, "s/e.csv", fields=FIELDS).cases)] == ["T2"]
    spec = box.project(corpus={"path": "s/e.csv", "fields": FIELDS}) / "gates.yaml"
    assert own_files_of(load_spec(spec), spec) == {"gates.yaml", "s/e.csv", "s/code/T1.py", "s/code/T2.py"}


@pytest.mark.parametrize(("file", "staged"), [("name", "case/a_true.py"), ("{real}/a_{real}.py", "case/a_case.py")])
def test_a_listed_path_does_not_show_the_label(box, file, staged):
    put_all(box, {"e.csv": "name,real\ntrue\\a_true.py,true\n", "true/a_true.py": "x"})
    fields = {"file": file, "expected": "real", "tags": ["real"]}
    assert load(box, "e.csv", fields=fields, keep_paths=True).cases.file_names == {0: staged}


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("code/{id}.java", "s/e.csv:2: there is no file s/code/T1.java"),
        ("../s/code/{id}.py", "leaves the corpus"),
        ("/{id}.py", "leaves the corpus"),
        ("{categry}/{id}.py", "Did you mean 'category'?"),
    ],
)
def test_a_bad_listed_path_is_refused(box, file, message):
    benchmark(box)
    assert message in refusal(load, box, "s/e.csv", fields=FIELDS | {"file": file})


def test_a_template_reads_each_records_own_tags(box):
    rows = [{"id": "a", "expected": True, "tags": {"lang": "py"}}, {"id": "b", "expected": True}]
    put_all(box, {"e.jsonl": rows, "a.py": "x"})
    assert "e.jsonl:2: 'fields.file' names {lang}" in refused(
        "case-path", load, box, "e.jsonl", fields={"file": "{id}.{lang}"}
    )
    assert "relative to a table" in refused(
        "corpus-format", evalgate.evaluate, bool, rows, {"errors": {"max": 0}}, fields={"file": "id"}
    )


@pytest.mark.parametrize("path", ["../a", "/a", "C:\\a", "a\\..\\..\\b", ".", "a/", "a\0", "a" * 300, ["a"]])
def test_an_inline_case_is_staged_only_inside_its_folder(box, path):
    box.put("e.jsonl", json.dumps({"input": "x", "expected": True, "at": path}))
    assert refused("case-path", load, box, "e.jsonl", fields={"path": "at"}).startswith("e.jsonl:1: ")


def test_a_workbook_lists_files_below_its_comment_row(box):
    benchmark(box)
    book = pytest.importorskip("openpyxl").Workbook()
    for row in TABLE.splitlines():
        book.active.append(row.split(","))
    book.save(box / "s/e.xlsx")
    assert read(box, "s/e.xlsx", fields=FIELDS) == [("one\n", True), ("two\n", False)]


def test_reports_describe_a_folder_instead_of_quoting_it(box):
    box.put("c/positive/one/k.p12", b"\x00\xff")
    box.project(code="def detect(path):\n    return False\n", corpus={"path": "c", "layout": "folders"})
    assert box.report(output="out").cases[0].input == "(a folder of 1 file: k.p12)"
    assert "(a folder of 1 file: k.p12)" in box.cli("explain", "out", "positive/one").stdout


def test_a_comment_in_a_negative_folder_is_hidden_with_a_warning(box):
    put_all(box, {"c/positive/a/m.py": "x\n", "c/negative/b/t.py": "# ruleid: foo\nx\n"})
    corpus = load(box, "c", layout="folders")
    assert (corpus.cases.expected[0], contents.folder_files(corpus.cases.input(0))) == (b"false", {"t.py": b"\nx\n"})
    assert [notice.code for notice in corpus.warnings] == ["label-comments-ignored"]
