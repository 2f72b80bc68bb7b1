"""`review --export` and `--import`."""

from pathlib import Path

import pytest
from harness import raised
from reviewed import answer, changed, exported, imported, verdicts

from evalgate.commands.review import Review
from evalgate.commands.review_sheet import read_sheet
from evalgate.model.reported.finding_changes import ListedFinding

ONE, TWO = "a" * 16, "b" * 16


def test_the_export_holds_the_queue_as_text(box):
    changed(box)
    rows = exported()
    assert sorted((row["case"], row["line"], row["label"], row["change"], row["text"]) for row in rows) == [
        ("a.py", "3", "exec", "removed", "exec(two)"),
        ("a.py", "4", "load", "added", "'=load(three)"),
        ("b.py", "1", "load", "added", "load(four)  # \\x1b[2J"),
    ]
    assert len(exported(everything=True)) == 4
    assert answer(rows[:1], "yes") == (1, 0, 0, 0)
    assert exported() == rows[1:]


@pytest.mark.parametrize("identity", ["1234567890123456", "12345678901234e5"])
def test_an_identity_that_looks_like_a_number_is_exported_as_text(box, monkeypatch, identity):
    changed(box)
    monkeypatch.setattr(Review, "queue", lambda *_, **__: [ListedFinding(identity, "a.py", None, None, "x")])
    assert exported()[0]["finding"] == f"'{identity}"
    assert read_sheet(Path("queue.csv"))[0].finding == identity


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f"finding;verdict;reason\r\n{ONE};TRUE;café\r\n{TWO};FALSE\r\n;;\r\n", "cp1252"),
        (f"Finding\tVerdict \tReason\r\n{ONE}\tYes\tcafé\r\n{TWO}\tNo\t\r\n", "utf-16"),
        (f'sep=,\nOur review,,\n\nreason,verdict,finding\n" café\n",y,{ONE}\n,n,{TWO.upper()}\n', "utf-8-sig"),
        (f"finding,verdict,reason\r{ONE},true,café\rfinding,verdict,reason\r{TWO},false,\r", "utf-8"),
    ],
)
def test_a_csv_is_read_as_spreadsheets_save_it(box, text, encoding):
    rows = read_sheet(box.put("a.csv", text.encode(encoding)))
    assert [row[1:] for row in rows] == [(ONE, True, "café"), (TWO, False, "")]


def test_a_bad_row_is_named_and_nothing_is_imported(box):
    changed(box)
    good, other = (row["finding"] for row in exported()[:2])
    start = f"finding,verdict,reason\n{good},true,\n"
    for text, place, said in [
        (f"{start}{other},perhaps,\n", "answers.csv:3", "perhaps"),
        (f"{start}1.23E+15,true,\n", "answers.csv:3", "1.23e+15"),
        (f"{start},true,\n", "answers.csv:3", "no such finding"),
        (f"{start}{good},false,\n", "answers.csv:3", "answers.csv:2"),
        (f"{start}{other},,x,true\n", "answers.csv:3", "4 cells"),
        (f'{start}{other},no,"a\nb"\n{ONE},no,\n', "answers.csv:5 (row 4)", ONE),
        (f"finding,answer\n{good},true\n", "answers.csv:1", "'verdict'"),
        (f"finding,verdict,verdict\n{good},true,false\n", "answers.csv:1", "twice"),
        ("", "answers.csv:1", "'finding'"),
        ("PK\x03\x04", "answers.csv", "workbook"),
    ]:
        error = raised(imported, text)
        assert (error.code, error.place) == ("invalid-import", place)
        assert said in str(error)
    assert not (box / "gates.reviews.yaml").exists()


def test_an_import_changes_a_verdict_and_keeps_those_that_it_repeats(box):
    changed(box)
    rows = exported()
    one, two, three = (row["finding"] for row in rows)
    answer(rows, "true")
    assert imported(f"finding,verdict,reason\n{one},no,safe\n{two},yes,\n{three},,\n", by="second") == (0, 1, 1, 1)
    assert [(verdicts()[each].is_true, verdicts()[each].by, verdicts()[each].reason) for each in (one, two, three)] == [
        (False, "second", "safe"),
        (True, "model-labelled", ""),
        (True, "model-labelled", ""),
    ]


def test_an_export_overwrites_no_work(box):
    changed(box)
    filled = f"finding,verdict\n{exported()[0]['finding']},true\n"
    for text in ("my,data\n1,2\n", filled):
        box.put("queue.csv", text)
        assert raised(exported).code == "export-would-overwrite"
        assert (box / "queue.csv").read_text() == text
    imported(filled)
    assert len(exported()) == 2
