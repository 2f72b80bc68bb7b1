import sys
import zipfile
from datetime import date

import openpyxl
import pandas
import pytest
from corpora import load, read, refused
from harness import refusal

from evalgate.support import limits

HEADER = ["input", "expected"]


def write(box, rows, change=lambda sheet: None):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    change(workbook.active)
    workbook.save(box / "c.xlsx")
    return "c.xlsx"


def edit(box, old, new, **added):
    with zipfile.ZipFile(box / "c.xlsx") as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert any(old in text for text in parts.values())
    with zipfile.ZipFile(box / "c.xlsx", "w") as archive:
        for name, text in (parts | added).items():
            archive.writestr(name, text.replace(old, new))


def test_titles_gaps_and_repeated_headers_are_skipped(box):
    header = [None, "Input", "Expected", "seen"]
    rows = [[], [None, "Title"], header, [None, "007", 1, date(2024, 1, 1)], [], header, [None, 2024, False, "=A1"]]
    path = write(box, rows, lambda sheet: sheet.merge_cells("B2:D2"))
    assert read(box, path) == [("007", True), ("2024", False)]


def test_columns_are_numbered_from_a(box):
    path = write(
        box, [[], [None, 0.1 + 0.2, 1], [None, 7, 0]], lambda sheet: setattr(sheet["B3"], "number_format", "000")
    )
    assert read(box, path, fields={"input": 2, "expected": 3}) == [("0.3", True), ("007", False)]
    assert "the sheet has 3" in refused("missing-column", load, box, path, fields={"input": 2, "expected": 4})


@pytest.mark.parametrize(
    ("value", "named"),
    [("=1+1", "a formula"), ("#N/A", "the spreadsheet error #N/A"), (date(2024, 1, 1), "a date"), (10**16, "a number")],
)
def test_a_used_cell_that_is_no_text_is_never_blank(box, value, named):
    message = refused("unreadable-cell", load, box, write(box, [HEADER, ["a", 1], [None, value]]), blank="clean")
    assert f"c.xlsx:3: the cell B3, in the column 'expected', holds {named}" in message


def test_formulas(box):
    assert "only formulas" in refused("unreadable-cell", load, box, write(box, [["=A2", "=B2"]]))
    path = write(box, [HEADER, ["a", "=1-1"]])
    edit(box, "<v />" if not openpyxl.LXML else "<v></v>", "<v>0</v>")
    assert "no saved value" in refused("unreadable-cell", load, box, path)
    edit(box, 'fullCalcOnLoad="1"', "")
    assert read(box, path) == [("a", False)]


def test_merged_cells(box):
    rows = [HEADER, ["a", 1], ["b"], ["c"]]
    path = write(box, rows, lambda sheet: sheet.merge_cells("B2:B3"))
    assert read(box, path, blank="clean") == [("a", True), ("b", True), ("c", [])]
    path = write(box, rows, lambda sheet: sheet.merge_cells("A3:B3"))
    assert "B3" in refused("unreadable-cell", load, box, path, blank="clean")


def test_choosing_a_sheet(box):
    def add_sheet(sheet):
        other = sheet.parent.create_sheet("2024")
        other.append(HEADER)
        other.append(["new", 1])
        sheet.parent.active = other
        sheet.sheet_state = "hidden"

    path = write(box, [HEADER, ["old", 1]], add_sheet)
    assert [read(box, path, sheet=sheet)[0][0] for sheet in (1, "sheet", 2, 2024)] == ["old", "old", "new", "new"]
    assert "is hidden" in refused("workbook-sheet", load, box, path)
    assert "no sheet 'Cases'. The sheets are: Sheet, 2024." in refused("workbook-sheet", load, box, path, sheet="Cases")
    assert "the sheet 'Sheet', of: Sheet, 2024" in refused(
        "missing-column", load, box, path, sheet=1, fields={"input": "text"}
    )


def test_limits(box, monkeypatch):
    path = write(box, [HEADER, ["a", 1]], lambda sheet: sheet.cell(1_048_576, 16_384, "x"))
    assert "XFD1048576, past the limit" in refused("file-too-large", load, box, path)
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 100_000)
    assert "expands to more" in refused(
        "file-too-large", load, box, write(box, [HEADER, *([f"{n:30000}", 1] for n in range(4))])
    )
    path = write(box, [HEADER, *[[5, 1]] * 4])
    shared = {"xl/sharedStrings.xml": f"<sst><si><t>{'x' * 30_000}</t></si></sst>"}
    edit(box, 't="n"><v>5<', 't="s"><v>0<', **shared)
    assert "expands to more" in refused("file-too-large", load, box, path)


@pytest.mark.slow
def test_bad_files(box, monkeypatch):
    assert "the sheet is empty" in refused("no-cases", load, box, write(box, []))
    whole = (box / write(box, [HEADER, ["a", 1]])).read_bytes()
    with zipfile.ZipFile(box / "ods.xlsx", "w") as archive:
        archive.writestr("content.xml", "<a/>")
    assert "such as .ods" in refused("corpus-format", load, box, "ods.xlsx")
    for name, content, cause in [
        ("cut.xlsx", whole[:-50], "truncated"),
        ("text.xlsx", b"input,expected\n", "not a .xlsx file"),
        ("old.xlsx", b"\xd0\xcf\x11\xe0", "an old .xls"),
        ("c.ods", whole, "save it as .xlsx"),
        ("c.csv", whole, "End its name in .xlsx"),
    ]:
        box.put(name, content)
        message = refusal(load, box, name)
        assert message.startswith(name) and cause in message
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    assert "pip install '.[tables]'" in refused("extra-missing", load, box, "c.xlsx")


def test_redact_keeps_the_row_and_the_cure(box):
    message = box.project(corpus=write(box, [HEADER, ["=secret", 1]]), redact=True).refusal()
    assert message.startswith("c.xlsx:2:") and "store it as text" in message and "secret" not in message


@pytest.mark.parametrize(("path", "save"), [("c.xlsx", "to_excel"), ("c.parquet", "to_parquet")])
def test_the_label_cannot_choose_a_variant_by_its_column_number(box, path, save):
    getattr(pandas.DataFrame({"input": ["a", "b"], "expected": [1, 0]}), save)(box / path, index=False)
    corpus = {"path": path, "fields": {"tags": {"kind": 2}}}
    detector = {"by": "kind", "variants": {name: {"python": "rules:detect"} for name in "01"}}
    assert "reads the column of the expected label" in box.project(corpus=corpus, detector=detector).refusal()


def test_a_long_id_keeps_its_digits_and_a_carriage_return_is_itself(box):
    path = write(box, [["id", *HEADER], [12345678901.0, "a_x000D_b", 1], [999999999999999.0, "c", 0]])
    cases = load(box, path).cases
    assert (cases.ids, cases.input(0)) == (["12345678901", "999999999999999"], "a\rb")
