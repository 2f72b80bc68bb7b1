import csv
import gzip
import io

import pytest
from corpora import load, read, refused
from harness import refusal
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

FIELDS = {"input": "text", "expected": "spam"}
WANTED = [("Hi, thé?", False), ('a "deal"', True)]


@pytest.mark.parametrize(
    "table",
    [
        'text,spam\n"Hi, thé?",0\n"a ""deal""",1\n',
        '\ufeffText,SPAM\r\n"Hi, thé?",FALSE\r\n"a ""deal""",TRUE',
        'text,spam\r"Hi, thé?",no\r"a ""deal""",Yes\r',
        'sep=;\ntext;spam\nHi, thé?;0\na "deal";1\n',
        'text\tspam\nHi, thé?\t0.0\na "deal"\t1.0\n',
        'Mail "review, May,,\n,,\n,text,spam,,\n,"Hi, thé?",0,,\n\n,,,,\n,"a ""deal""", 1 ,,\n',
        '"text","spam"\n"Hi, thé?","0"\n"text","spam"\n"a ""deal""","1"\n',
        'text;spam\nHi, thé?;0,00\na "deal";1E+00\n',
        'spam, text\n0, "Hi, thé?"\n1, a "deal"\n',
    ],
)
def test_every_saved_form_gives_the_same_cases(box, table):
    box.put("t.csv", table.encode())
    box.put("t.tsv.gz", gzip.compress(table.encode(), mtime=0))
    assert read(box, "t.csv", fields=FIELDS) == read(box, "t.tsv.gz", fields=FIELDS) == WANTED


@pytest.mark.slow
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('ab ,;\t"\n', min_size=1).filter(str.strip), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_writes_is_read_back(box, texts, delimiter):
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter).writerows([("text", "spam"), *((text, 1) for text in texts)])
    box.put("t.csv", written.getvalue().encode())
    assert read(box, "t.csv", fields=FIELDS) == [(text, True) for text in texts]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("text,spam\nHi, there,0\n", "t.csv:2: this row has 3 cells"),
        ("text,spam\nhi,0\nTotal 1\n", "t.csv:3: this row has 1 cells"),
        ("text,spam\nhi,\n", "t.csv:2: 'spam' is blank"),
        ("text,spam\nhi,true\nho,flase\n", "t.csv:3: 'spam' holds both the boolean 'true' and the label 'flase'"),
        ("text,spam\nhi,#N/A\n", "spreadsheet error"),
        ("text,spam\nhi,[a]\n", "no JSON list"),
        ("title\ntext,spma\nhi,0\n", "t.csv:2: no row is a header with the column 'spam'. Did you mean 'spma'?"),
        ("text,spam,Spam\nhi,0,1\n", "two columns are named 'spam'"),
        ("text|spam\nhi|0\n", "set 'delimiter'"),
        ('text,spam\n"see you,0\na deal,1\nat 5",0\n', "t.csv:2: a quote joins lines 2 to 4"),
    ],
)
def test_a_doubtful_table_is_refused(box, table, message):
    box.put("t.csv", table)
    assert message in refusal(load, box, "t.csv", fields=FIELDS)


def test_quotes_settles_a_doubtful_table(box):
    box.put("t.csv", 'text,spam\n"see you,0\nat 5",1\n')
    assert read(box, "t.csv", fields=FIELDS, quotes="none") == [('"see you', False), ('at 5"', True)]
    assert read(box, "t.csv", fields=FIELDS, quotes="standard") == [("see you,0\nat 5", True)]


def test_a_stray_quote_is_text(box):
    box.put("t.csv", 'text,spam\n"open,0\n"a, b",1\n"Hi" he said,0\n"last,1\n')
    assert [text for text, _ in read(box, "t.csv", fields=FIELDS)] == ['"open', "a, b", '"Hi" he said', '"last']


def test_numbers_pick_columns_of_a_table_without_a_header(box):
    box.put("t.csv", "HAM;Hi, you, there\nspam;a deal\nham;ok, then\n")
    cases = read(box, "t.csv", fields={"input": 2, "expected": 1}, positive="Spam")
    assert cases == [("Hi, you, there", False), ("a deal", True), ("ok, then", False)]
    box.put("t.csv", "ham;Hi, you\nspam;a, deal\n")
    assert "Set 'delimiter'" in refused("table-rows", load, box, "t.csv", fields={"input": 2, "expected": 1})


def test_a_cell_holds_several_labels(box):
    box.put("t.csv", "text,spam\na,x; no ;\nb,\n")
    cases = read(box, "t.csv", fields=FIELDS, separator=";", blank="clean")
    assert cases == [("a", [{"label": "x"}, {"label": "no"}]), ("b", [])]


ENTITIES = {"id": "doc", "input": "text", "expected": {"label": "type", "start": "from", "end": "to"}}


def test_rows_that_share_an_id_are_one_case(box):
    box.put("t.csv", "doc,text,type,from,to\n1,Al met Bo,P,0,2\n2,nobody,,,\n1,,P,7.0,9\n")
    spans = [{"label": "P", "start": 0, "end": 2}, {"label": "P", "start": 7, "end": 9}]
    assert read(box, "t.csv", fields=ENTITIES, blank="clean") == [("Al met Bo", spans), ("nobody", [])]
    assert "t.csv:3: 'type' is blank" in refused("label-blank", load, box, "t.csv", fields=ENTITIES)


@pytest.mark.parametrize(
    ("row", "message"),
    [("1,Other,P,0,2", "another input"), ("1,Al,P,0,", "no 'end'"), ('1,Al,P,0,"1,000"', "whole number")],
)
def test_a_bad_entity_is_refused(box, row, message):
    box.put("t.csv", f"doc,text,type,from,to\n1,Al,P,0,2\n{row}\n")
    assert "t.csv:3: " in (problem := refusal(load, box, "t.csv", fields=ENTITIES)) and message in problem
