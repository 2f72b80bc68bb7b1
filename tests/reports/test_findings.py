"""Added and removed findings, and their review, in each format."""

import csv
import io
from xml.etree.ElementTree import fromstring

import pytest
from harness import echoed, yes_no
from msgspec.structs import replace

import evalgate
from evalgate.model.notices import ReportedNotice
from evalgate.model.reported.comparisons import Comparisons
from evalgate.model.reported.finding_changes import FindingChanges, LabelChange, ListedFinding, ReviewStatus
from evalgate.reports.comparison import comparison_sections
from evalgate.reports.formats import render, render_plain
from evalgate.reports.next_step import Location

FORMATS = ("summary", "text", "markdown", "junit", "html")
ADDED = [ListedFinding(f"f{n}", "c0", "B704", n, f"Markup(v{n})", "added") for n in range(1, 14)]
REMOVED = [ListedFinding("f0", "c1", "B105", 7, "secret = word", "removed")]
LABELS = {"B101": LabelChange(52, 52, 0, 0), "B105": LabelChange(20, 19, 0, 1), "B704": LabelChange(0, 13, 13, 0)}
CHANGES = FindingChanges(223, 72, 84, 13, 1, LABELS, ADDED, REMOVED)


def without_labels(box, label):
    cases, corpus = [{"input": f"text {n}"} for n in range(3)], {"path": "cases.jsonl", "unlabelled": True}
    box.project(cases, {"errors": {"max": 0}}, f"def detect(text):\n    return [{label}]\n", corpus=corpus)


@pytest.fixture
def unlabelled(box):
    without_labels(box, "'B101'")
    evalgate.run(workers=1, output="old")
    return evalgate.run(workers=1, baseline="old").report


def with_changes(report, changes=CHANGES, **fields):
    return replace(report, finding_changes=changes, **fields)


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_has_the_rules_and_lines_that_changed(form):
    shown = render(with_changes(echoed(yes_no(hits=2))), form).replace("&gt;", ">")
    assert "Findings on 223 cases: 72 -> 84 (13 added, 1 removed)" in shown
    assert all(part in shown for part in ("B704", "c0:1", "Markup(v1)", "c1:7", "secret = word"))
    assert "B101" not in shown and shown.index("B704") < shown.index("B105")


def test_no_change_takes_one_line_and_no_labels_means_no_metrics(unlabelled):
    for form in FORMATS:
        shown = render(unlabelled, form)
        assert "Findings on 3 cases: 3, with none added or removed." in shown and "B101" not in shown
        assert not [words for words in ("0 fixed", "dummy", "0 positive", "Counts and metrics") if words in shown]


@pytest.mark.slow
def test_compare_lists_the_findings(unlabelled, box):
    without_labels(box, "'B704' if '2' in text else 'B101'")
    evalgate.run(workers=1, output="new")
    for form in ("text", "markdown"):
        shown = box.cli("compare", "old", "new", "--format", form).stdout
        assert "(1 added, 1 removed)" in shown and "+ B704" in shown and "text 2" in shown and "0 fixed" not in shown


@pytest.mark.parametrize("form", FORMATS)
def test_without_a_baseline_each_rule_is_counted(form):
    shown = render(replace(echoed(yes_no(hits=2)), findings_by_label={"rare": 1, "B101": 4321}), form)
    assert "4,322" in shown and shown.index("B101") < shown.index("4,321") < shown.index("rare")


@pytest.mark.parametrize("gates", [1, 12, 25, 60])
def test_the_summary_keeps_its_size_and_the_headline(gates):
    report = echoed(yes_no(hits=2, misses=9), {f"g{n}": {"metric": "recall", "min": "90%"} for n in range(gates)})
    labels = {f"rule.{'x' * 90}{n}": LabelChange(0, 10**6, 10**6, 0) for n in range(50)}
    added = [ListedFinding("f", "dir/" * 50 + "a.py", label, 9, "\x1b[2J\u8a9e\n" * 40) for label in labels]
    lines = render(with_changes(report, replace(CHANGES, by_label=labels, added=added)), "summary").splitlines()
    assert len(lines) <= 40 and max(map(len, lines)) <= 80 and "\x1b" not in "".join(lines)
    assert any(line.startswith("Findings on 223") for line in lines)


def test_source_text_stays_text():
    text = "```\n::error::x </script><img src=x> \x1b[2J\0"
    changes = replace(CHANGES, added=[ListedFinding("f", "c0", "<b>", 1, text)])
    report = with_changes(echoed(yes_no(hits=2)), changes)
    for form in FORMATS:
        shown = render(report, form)
        assert "\x1b" not in shown and "\n::error" not in shown
    assert "<img src=x>" in fromstring(render(report, "junit")).find("testsuite/system-out").text
    assert "<img" not in render(report, "html") and "````diff" in render(report, "markdown")


def test_the_csv_has_each_cases_changed_findings():
    report = echoed(yes_no(misses=2))
    first, second = (row.id for row in report.cases)
    added = [ListedFinding("f", first, "=B704", line, "x") for line in (1, 2)]
    changes = replace(CHANGES, added_count=2, added=added, removed=[replace(REMOVED[0], case=second)])
    rows = csv.DictReader(io.StringIO(render(with_changes(report, changes), "csv")))
    assert [(row["added_findings"], row["removed_findings"]) for row in rows] == [
        ("'=B704 at line 1: x\n=B704 at line 2: x", ""),
        ("", "B105 at line 7: secret = word"),
    ]
    assert "added_findings" not in render(with_changes(report, replace(changes, added_count=3)), "csv")


@pytest.mark.parametrize("form", FORMATS)
def test_findings_that_wait_lead_to_the_review(form):
    report, saved = with_changes(echoed(yes_no(hits=2))), Location("my run")
    waiting = render(replace(report, review=ReviewStatus(14, 0, 0, 0)), form, location=saved).replace("&#39;", "'")
    assert waiting.index("evalgate review 'my run'") < waiting.index("evalgate report 'my run' --spec")
    assert "evalgate review" not in render(replace(report, review=ReviewStatus(0, 0, 9, 5)), form, location=saved)


@pytest.mark.slow
def test_the_command_after_report_with_a_spec_gives_the_same_verdict(box):
    detect = "def detect(case):\n    return case['say']\n"
    box.project(yes_no(hits=1, misses=1), {"recall": {"min": "90%"}}, detect).report(output="run")
    box.project(yes_no(hits=1, misses=1), {"recall": {"min": "10%"}}, detect)
    shown = box.cli("report", "run", "--spec", "gates.yaml", "--format", "summary")
    suggested = shown.stdout.splitlines()[-1].partition(": evalgate ")[2].split()
    assert [shown.returncode, box.cli(*suggested).returncode, box.cli("report", "run").returncode] == [0, 0, 1]


def test_a_review_follows_the_spec_that_judged_the_run():
    report = replace(echoed(yes_no(hits=2)), review=ReviewStatus(0, 9, 0, 0))
    assert render(report, "summary", location=Location("run", spec="larger.yaml")).splitlines()[-2:] == [
        "Next: evalgate review run --spec larger.yaml",
        "Then: evalgate report run --spec larger.yaml",
    ]


def test_compare_says_where_errors_took_part(unlabelled):
    noted = replace(unlabelled.baseline, notices=[ReportedNotice("errors-in-diff", "note", "It had an error.")])
    sections = comparison_sections(Comparisons(1, ["old", "new"], [noted]), verbose=False)
    assert "[errors-in-diff]" in render_plain(sections)


def test_gates_against_the_baseline_are_said_not_to_be_tried_on_dummies(box):
    cases, detect = yes_no(hits=5, quiet=5), lambda case: case["say"]
    evalgate.evaluate(detect, cases, {"recall": {"min": "1%"}}, output="old")
    shown = evalgate.evaluate(detect, cases, {"f1": {"max_drop": "1%"}}, baseline={"run": "old"}).render("summary")
    assert "(f1) were not tried" in " ".join(shown.split()) and "would pass" not in " ".join(shown.split())
