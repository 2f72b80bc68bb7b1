import pytest
from corpora import load, read, refused
from harness import refusal


@pytest.mark.parametrize(
    "comment", ["# ruleid: a, b", "//ruleid:a,b", "  /* ruleid: a, b */", "<!-- ruleid: a, b -->", "-- RuleId: a, b"]
)
def test_a_comment_labels_the_next_line_and_is_blanked(box, comment):
    box.put("c/f.txt", f"one\r\n{comment}\r\nthree\r\n".encode())
    assert read(box, "c", layout="files") == [
        ("one\r\n\r\nthree\r\n", [{"label": "a", "line": 3}, {"label": "b", "line": 3}])
    ]


def test_stacked_comments_and_known_failures(box):
    box.put("c/f.py", "# ruleid: a\n# todoruleid: b\nx\n# todook: a\ny = {'ok': 1}  # ok: a\nz\n")
    assert read(box, "c", layout="files") == [
        ("\n\nx\n\ny = {'ok': 1}\nz\n", [{"label": "a", "line": 3}, {"label": "b", "line": 3}])
    ]
    assert load(box, "c", layout="files").cases.known_failures == {0: "todoruleid at line 2: b; todook at line 4: a"}


def test_folders_label_files_and_never_reach_the_staged_name(box):
    for name in ("Positive/sqli/positive_1.py", "negative/.env", "negative/app/.github/workflows/ci.yml", ".DS_Store"):
        box.put(f"c/{name}", "x")
    cases = load(box, "c", layout="files").cases
    assert (cases.ids[0], cases.expected) == ("Positive/sqli/positive_1.py", [b"true", b"false", b"false"])
    assert list(cases.file_names.values()) == ["case_1.py", ".env", ".github/workflows/ci.yml"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("f.py", "x\n", "c/f.py:1: this file has no label"),
        ("f.py", "x\n# ruleid: a\n", "c/f.py:2: no line follows"),
        ("f.py", "# ruleid: a (because of x)\nx\n", "c/f.py:1: write 'ruleid: RULE"),
        ("negative/f.py", "# ruleid: a\nx\n", "under negative/"),
    ],
)
def test_a_doubtful_label_is_refused(box, name, text, message):
    box.put(f"c/{name}", text)
    assert message in refusal(load, box, "c", layout="files")


@pytest.mark.parametrize(
    ("line", "left"),
    [
        (" * ruleid: a", ""),
        ("//! ruleid: a", ""),
        ("' ruleid: a", ""),
        ("#" + " " * 20 + "ruleid: a", ""),
        ("/* ruleid: a", "/*"),
        (" * ruleid: a */", " */"),
    ],
)
def test_rarer_comment_forms_neither_leak_nor_break_the_file(box, line, left):
    box.put("c/f.txt", f"{line}\nx\n".encode())
    assert read(box, "c", layout="files") == [(f"{left}\nx\n", [{"label": "a", "line": 2}])]


def test_code_and_prose_that_say_ok_are_no_label(box):
    box.put("c/positive/f.ts", "type R = { n: number; ok: boolean\n")
    assert read(box, "c", layout="files") == [("type R = { n: number; ok: boolean\n", True)]
    box.put("c/g.py", "# OK: this part is reviewed\nx\n")
    assert "has no label" in refused("file-without-label", load, box, "c", layout="files")
