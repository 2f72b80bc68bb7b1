"""Which changes to a corpus are edits."""

import shutil

import pytest
from corpora import load

from evalgate.model.corpus_changes import edits_since
from evalgate.model.decisions.edits import REMOVED


def files(box, contents, **settings):
    shutil.rmtree(box / "c", ignore_errors=True)
    for name, text in contents.items():
        box.put(f"c/{name}", text)
    return load(box, "c", layout="files", **settings).cases


def rows(box, *pairs):
    box.put("c.jsonl", [{"input": text, "expected": label} for text, label in pairs])
    return load(box, "c.jsonl").cases


@pytest.mark.parametrize("done", ["ruleid", "ok"])
@pytest.mark.parametrize("more", ["", "two\n"])
def test_dropping_a_todo_is_no_edit_and_adding_one_is(box, done, more):
    def saying(word, end=""):
        return files(box, {"a.py": f"# {word}: r\none\n{end}"})

    assert edits_since(saying(f"todo{done}"), saying(done, more)) == []
    assert len(edits_since(saying(done), saying(f"todo{done}", more))) == 1


@pytest.mark.parametrize(
    ("to", "keep_paths", "may_rename", "count"),
    [
        ("positive/x/a.py", False, False, 0),
        ("positive/x/a.py", True, False, 1),
        ("negative/a.py", False, True, 1),
        ("positive/b.py", False, False, 1),
        ("positive/b.py", False, True, 0),
    ],
)
def test_a_move_is_an_edit_if_the_label_or_what_is_seen_changes(box, to, keep_paths, may_rename, count):
    before, after = (files(box, {name: "x"}, keep_paths=keep_paths) for name in ("positive/a.py", to))
    assert len(edits_since(before, after, may_rename=may_rename)) == count


def test_of_two_files_alike_the_deleted_one_is_named(box):
    both = files(box, {"positive/x/a.py": "x", "positive/y/a.py": "x"})
    [edit] = edits_since(both, files(box, {"positive/y/a.py": "x"}))
    assert (edit.case, edit.after) == ("positive/x/a.py", REMOVED)


def test_an_edited_row_is_followed_when_rows_shift(box):
    before = rows(box, ("a", True), ("b", True), ("c", True))
    edit = edits_since(before, rows(box, ("a", True), ("B", True), ("c", True)))
    assert edits_since(before, rows(box, ("new", True), ("a", True), ("B", True), ("c", True))) == edit
    further = edits_since(before, rows(box, ("new", True), ("a", True), ("BB", True), ("c", True)))
    assert len({edit[0].after, further[0].after, REMOVED}) == 3
