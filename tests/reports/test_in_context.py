"""What `explain` shows of a long input."""

from evalgate.model.answers import Answer
from evalgate.model.findings import read_findings
from evalgate.model.reported.history import Explanation, StageView
from evalgate.model.reported.listed_cases import CaseRow
from evalgate.reports.explanation import explanation_sections
from evalgate.reports.formats import render_plain

FILE = "".join(f"code{number}();\r\n" for number in range(1, 501))


def explained(text, expected, found, baseline=(), **keys):
    row = CaseRow(
        id="a", outcome="correct", expected="", got="", input="", note=None, known_failure=None, tags={}, excerpts=[]
    )
    answers = {"detector": found, "baseline": list(baseline)}
    stages = [StageView(title, Answer(read_findings(each)), None, False, [], None) for title, each in answers.items()]
    return render_plain(explanation_sections(Explanation(row, text, read_findings(expected), stages), **keys))


def test_a_long_file_shows_findings_in_context():
    start = FILE.index("code400")
    findings = [{"label": "r", "line": 100}], [{"label": "s", "start": start, "end": start + 4}]
    text = explained(FILE, *findings)
    assert "> 100 | code100();" in text and "> 400 | code400();" in text and "  98 | code98();" in text
    assert "^ expected r" in text and "^ found s" in text and "code97" not in text and "490 of 500 lines" in text
    assert explained(FILE, *findings, full=True).count("code") == 500


def test_without_positions_the_start_is_shown_and_a_short_input_is_whole():
    assert explained(FILE, [{"label": "r", "line": 900}], ["r"]).count("code") == 10
    assert "Left out" not in explained("one\ntwo", [], [])


def test_a_long_line_is_shown_around_its_finding():
    text = explained("x " * 5000 + "SECRET" + " y" * 5000, [{"start": 10_000, "end": 10_006}], [])
    assert "SECRET" in text and len(text) < 1000 and "Left out" in text


def test_mistakes_come_before_right_findings():
    right = [{"label": "r", "line": line} for line in range(1, 400, 5)]
    text = explained(FILE, [*right, {"label": "r", "line": 490}], right)
    assert "> 490 |" in text and "51 more positions" in text


def test_a_finding_that_the_change_lost_is_not_shown_as_found():
    kept, lost = [{"label": "r", "line": line} for line in range(1, 400, 5)], {"label": "gone", "line": 490}
    text = explained(FILE, [lost], kept, baseline=[*(each | {"score": 0.5} for each in kept), lost])
    assert "^ expected gone at line 490, only the baseline found gone at line 490" in text
    assert text.count("only the baseline") == 1
