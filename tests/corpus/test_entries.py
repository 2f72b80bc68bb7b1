"""A corpus that is a list of mappings, and real code in an unlabelled entry."""

import os

import pytest
from harness import codes, raised
from msgspec.structs import replace

from evalgate.corpus.load import load_corpus
from evalgate.corpus.training_overlap import find_overlaps
from evalgate.model.contents import file_bytes, folder_files
from evalgate.runs.select_cases import own_files_of
from evalgate.spec.load import load_spec

FIXTURES = {"path": "fixtures", "layout": "files"}
REAL = {"path": "real", "layout": "files", "unlabelled": True}
FIXTURE = "# ruleid: eval\neval(x)\n"


def spec_of(box, *entries, **keys):
    box.project(corpus=list(entries), **keys)
    return load_spec(box / "gates.yaml")


def loaded(box, *entries, **keys):
    return load_corpus(spec_of(box, *entries, **keys), box / ".")


def test_each_entry_has_its_own_settings_and_starts_its_ids(box):
    box.put("fixtures/f.py", FIXTURE)
    box.put("real/f.py", FIXTURE)
    box.put("a.jsonl", '{"id": 7, "input": "a", "expected": true}\n{"input": "b", "expected": false}\n')
    box.put("t/b.csv", "id,text,expected\n7,c,true\n")
    table = {"path": "./t", "fields": {"input": "text"}, "unlabelled": True}
    cases = loaded(box, FIXTURES, REAL, "a.jsonl", table).cases
    assert cases.ids == ["fixtures/f.py", "real/f.py", "a.jsonl/7", "a.jsonl:2", "t/b.csv/7"]
    assert list(map(cases.input, range(5))) == ["\neval(x)\n", FIXTURE, "a", "b", "c"]
    assert cases.expected[1:] == [b"null", b"true", b"false", b"null"]


def test_an_unlabelled_entry_reads_no_labels_but_a_single_mapping_does(box):
    files = {"positive/a.py": "x", "r.py": "# ruleid: r\ny\n", "r.yaml": "rules:\n- id: r\n  message: m\n"}
    for name, text in files.items():
        box.put(f"real/{name}", text)
    cases = loaded(box, REAL).cases
    assert {name: cases.input(index) for index, name in cases.file_names.items()} == files
    assert set(cases.expected) == {b"null"} and not cases.named_rules
    box.project(corpus=REAL)
    cases = load_corpus(load_spec(box / "gates.yaml"), box / ".").cases
    assert cases.ids == ["positive/a.py", "r.py"] and b"null" not in cases.expected


def test_unlabelled_folders_and_listed_files_are_untouched(box):
    box.put("real/positive/negative.py", FIXTURE)
    box.put("t/f.py", FIXTURE)
    box.put("t/list.csv", "file\nf.py\n")
    listed = {"path": "t/list.csv", "fields": {"file": "file"}, "unlabelled": True}
    cases, _, warnings, _ = loaded(box, REAL | {"layout": "folders"}, listed)
    assert (cases.ids, cases.expected, warnings) == (["real/positive", "t/list.csv:1"], [b"null"] * 2, [])
    assert (folder_files(cases.input(0)), cases.input(1)) == ({"negative.py": FIXTURE.encode()}, FIXTURE)


def test_real_code_gets_no_warning(box):
    files = {"a/__init__.py": b"", "b/__init__.py": b"", "a/x.py": b"x", "b/x.py": b"x", "old.py": b"# \xe9\n"}
    files |= {"logo.png": b"\x89PNG\0\xff", "d/" * 40 + "deep.py": b"y"}
    for name, data in files.items():
        box.put(f"real/{name}", data)
    box.put("elsewhere.py", "z")
    for name, target in {"out.py": "../elsewhere.py", "broken": "gone", "loop": "loop", "a/up": ".."}.items():
        os.symlink(target, box / f"real/{name}")  # noqa: PTH211
    cases = loaded(box, REAL).cases
    staged = {name: file_bytes(cases.input(index)) for index, name in cases.file_names.items()}
    assert staged == files | {"out.py": b"z"}
    box.project(corpus=[REAL], code="def detect(text):\n    return False\n", gates={"errors": {"max": 0}})
    report = box.report()
    assert report.passed and not codes(report)
    assert {"binary-files", "links-followed", "not-plain-files"} <= set(codes(report, "note"))


@pytest.mark.parametrize("other", [{"path": "real/tests"}, {"path": "real/tests/f.py"}])
def test_a_file_may_not_be_in_two_entries(box, other):
    box.put("real/tests/f.py", FIXTURE)
    box.put("real/g.py", "x")
    for real in (REAL, REAL | {"layout": "folders"}):
        assert raised(loaded, box, FIXTURES | other, real).code == "entries-overlap"
        assert raised(loaded, box, real, FIXTURES | other).code == "entries-overlap"
    assert len(loaded(box, FIXTURES | other, REAL | {"exclude": "tests"}).cases) == 2


@pytest.mark.parametrize("setting", [{"positive": "spam"}, {"classes": ["spam", "ham"]}])
def test_labelled_entries_agree_on_how_answers_are_read(box, setting):
    first = {"path": "a.csv", **setting}
    error = raised(spec_of, box, first, "b.csv")
    assert error.code == "conflicting-settings" and f"'{next(iter(setting))}'" in error.cause
    corpus = spec_of(box, REAL, first, first | {"path": "b.csv"}).corpus
    assert (corpus.positive, corpus.classes) in [("spam", None), (None, ("spam", "ham"))]


def test_entries_share_one_negative_label(box):
    box.put("a.csv", "input,expected\na,spam\nb,ham\n")
    box.put("b.csv", "input,expected\nc,spam\n")
    entries = [{"path": name, "positive": "spam"} for name in ("a.csv", "b.csv")]
    assert loaded(box, *entries).cases.clean_label == "ham"
    box.put("b.csv", "input,expected\nc,eggs\n")
    assert raised(loaded, box, *entries).place == "b.csv:2"


def test_tagged_tokens_do_not_mix_with_other_labels(box):
    box.put("a.conll", "Ann B-PER\nsings O\n")
    box.put("b.csv", "input,expected\nc,true\n")
    assert raised(loaded, box, {"path": "a.conll"}, "b.csv").code == "token-tags"
    assert loaded(box, {"path": "a.conll"}, {"path": "b.csv", "unlabelled": True}).cases.has_tokens


def test_an_entry_is_checked_like_a_mapping(box):
    assert raised(spec_of, box, REAL | {"layuot": "files"}).code == "unknown-key"
    assert raised(spec_of, box, {"layout": "files"}).code == "missing-key"
    assert raised(spec_of, box, FIXTURES, task="classification").code == "conflicting-settings"
    assert spec_of(box, REAL, task="classification").corpus.unlabelled


def test_another_path_is_read_like_its_entry_or_refused(box):
    for name in ("fixtures", "real", "other"):
        box.put(f"{name}/f.py", FIXTURE)

    def read_from(path, *entries):
        spec = spec_of(box, *entries)
        cases = load_corpus(replace(spec, corpus=replace(spec.corpus, path=(path,))), box / ".").cases
        return cases.ids, cases.input(0)

    assert read_from("other", REAL) == (["other/f.py"], FIXTURE)
    assert read_from("fixtures", FIXTURES, REAL) == (["fixtures/f.py"], "\neval(x)\n")
    assert raised(read_from, "other", FIXTURES, REAL).place == "--corpus"


def test_the_files_of_every_entry_are_no_part_of_the_detector_and_verdicts_are_no_case(box):
    for name in ("fixtures/f.py", "real/g.py", "real/gates.reviews.yaml"):
        box.put(name, FIXTURE)
    box.put("a.csv", "input,expected\na,true\n")
    for entries, more in [((REAL, "a.csv"), set()), ((REAL, "a.csv", FIXTURES), {"fixtures/f.py"})]:
        assert own_files_of(spec_of(box, *entries), box / "gates.yaml") == {"gates.yaml", "a.csv", "real/g.py"} | more


def test_a_training_set_is_read_like_the_entry_of_its_shape(box):
    box.put("real/g.py", "x")
    box.put("a.csv", "text,expected\nseen,true\n")
    box.put("train.csv", "text\nseen\n")
    spec = spec_of(box, REAL, {"path": "a.csv", "fields": {"input": "text"}})
    overlaps = find_overlaps(load_corpus(spec, box / ".").cases, spec.corpus, box / "train.csv", None)
    assert [overlap.case for overlap in overlaps] == [1]


def test_a_single_mapping_of_real_code_gets_notes_in_place_of_warnings(box):
    box.put("real/a/__init__.py", "")
    box.put("elsewhere.py", "z")
    (box / "real/out.py").symlink_to("../elsewhere.py")
    box.project(corpus=REAL, detector={"scanner": "scan {dir}"})
    notices = load_corpus(load_spec(box / "gates.yaml"), box / ".").warnings
    assert {notice.code for notice in notices} == {"paths-not-kept", "links-followed"}
