"""Set EVALGATE_NEW_GOLDEN=1 to write the golden files anew, then read their diff."""

import json
import os
import re
from xml.etree import ElementTree

import pytest
from harness import ROOT, codes, echoed, said, yes_no
from markdown_it import MarkdownIt
from wcwidth import wcswidth

import evalgate
from evalgate.commands.report import judge_again

SAVED = ROOT / "tests/saved/format-1"
FORMATS = ("text", "json", "markdown", "junit", "html")
HOSTILE = (
    "<img src=x onerror=alert(1)> [a](http://example.com) **b** `c` | \x1b[2J\x9b\u202e ##[error]x\r\n::error::y ]]> \0"
)


def assert_golden(name, text):
    path = ROOT / "tests/golden" / name
    if os.environ.get("EVALGATE_NEW_GOLDEN"):
        path.write_text(text, encoding="utf-8")
    assert text == path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "kind"),
    [("summary.txt", "summary"), ("passing.txt", "text"), ("passing.md", "markdown"), ("passing.xml", "junit")],
)
def test_a_passing_report(name, kind):
    assert_golden(name, evalgate.render(evalgate.analyze(SAVED), kind))


def test_a_failing_report(box):
    gates = {
        "recall": {"min": "95%", "requirement": "REQ-2"},
        "each label": {"metric": "recall", "each": "label", "min": "80%"},
        "proven": {"metric": "precision", "min": "80%", "confidence": "95%", "severity": "warn"},
    }
    box.project(gates=gates)
    assert_golden(
        "failing.txt", evalgate.render(judge_again(SAVED, (box / "gates.yaml").relative_to(box.folder)).report)
    )


def test_an_explanation(box):
    assert_golden("explanation.txt", box.cli("explain", SAVED, "dropped").stdout)


@pytest.fixture
def hostile(box):
    """A failing run with hostile text in every place where a user's text can stand."""
    text = HOSTILE + "漢字" * 60
    cases = [
        {
            "id": text,
            "input": {"say": [{"label": text, "signal": text, "score": 0.5}]},
            "expected": [HOSTILE],
            "note": text,
        },
        said("::warning::z", True, text * 0, **{text: text}),
        *yes_no(hits=1, **{text: "::x"}),
    ]
    noisy = box.program("noisy.py", f"import sys\nsys.exit({HOSTILE + '```'!r})")
    gates = {text: {"metric": "recall", "each": text, "min": "99%", "requirement": text}, "::lint": {"command": noisy}}
    box.project(cases, gates, name=text, notes={text: text}, open_items=[text], known_failures={text: text})
    box.put("gates.yaml", json.dumps(json.loads((box / "gates.yaml").read_text())))
    return box.report(output="out")


@pytest.mark.parametrize("kind", [*FORMATS, "summary"])
def test_no_text_becomes_an_escape_or_a_workflow_command(hostile, kind):
    shown = evalgate.render(hostile, kind, verbose=True)
    assert "onerror" in shown and not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]|##\[|(?m:^\s*::)", shown)


@pytest.mark.slow
def test_no_text_becomes_markup(hostile):
    assert json.loads(evalgate.render(hostile, "json"))["name"] == hostile.name
    assert len(ElementTree.fromstring(evalgate.render(hostile, "junit")).findall(".//failure")) == 3
    page = MarkdownIt("commonmark").enable("table").render(evalgate.render(hostile, "markdown"))
    assert not re.search(r"<(img|a|em)\b|<strong>b<|<code>c<", page) and page.count("<pre>") == 3
    assert "<img" not in evalgate.render(hostile, "html")


@pytest.mark.slow
def test_text_fits_80_columns_whatever_it_holds(box, hostile):
    others = box.cli("explain", "out", "::warning::z").stdout + box.cli("check").stdout + box.cli("history", ".").stdout
    assert max(map(wcswidth, (evalgate.render(hostile, verbose=True) + others).splitlines())) == 80


def test_every_format_shows_the_same_figures(box):
    report = box.project(yes_no(hits=1899, misses=100, alarms=3), {"recall": {"min": "95%"}}).report()
    for kind in FORMATS:
        shown = evalgate.render(report, kind)
        assert all(part in shown for part in ("94.997%", "1,899 of 1,999", "99.8%", report.digest))
        assert "95.0%" not in shown


def stated_verdict(shown, kind):
    """From the place where a reader of this format looks for it."""
    if kind == "json":
        return json.loads(shown)["verdict"]
    if kind == "junit":
        root = ElementTree.fromstring(shown)
        verdict = root.find(".//property[@name='verdict']").get("value")
        assert int(root.get("failures")) == len(root.findall(".//failure")) == (1 if verdict == "fail" else 0)
        return verdict
    place = {
        "text": r"(?m)^GATE RESULTS: (\w+)",
        "markdown": r"\A## \S+ (\w+)",
        "html": r'id="verdict"[^>]*>(PASS|FAIL)',
    }
    (verdict,) = re.findall(place[kind], shown)
    return verdict.lower()


@pytest.mark.parametrize(("floor", "verdict"), [("75%", "pass"), ("76%", "fail")])
def test_every_format_states_the_verdict(box, floor, verdict):
    report = box.project(yes_no(hits=3, misses=1), {"recall": {"min": floor}}).report()
    stated = {kind: stated_verdict(evalgate.render(report, kind), kind) for kind in FORMATS}
    assert stated == dict.fromkeys(FORMATS, verdict)


def test_every_format_shows_each_warning_with_its_code():
    report = echoed(yes_no(hits=20, alarms=20), {"recall": {"min": "50%"}})
    assert "all-flagged" in codes(report)
    assert [kind for kind in FORMATS if "all-flagged" not in evalgate.render(report, kind)] == []


def test_check_shows_a_warning_with_its_code(box):
    done = box.project(yes_no(hits=2, quiet=2), {"recall": {"min": "0.9%"}}).cli("check")
    assert done.returncode == 0 and "[tiny-minimum]" in done.stdout


def test_warnings_about_the_corpus(box):
    cases = [said("a", True, True), said("a", ["x"], True) | {"id": "b"}, said("c", ["X"], ["X"])]
    warnings = " ".join(box.project(cases, known_failures={"a": "old", "zz": "gone"}).report().warnings)
    for part in (
        "3 cases, 2 unique",
        "conflicting labels",
        "(a and b)",
        "no negative case",
        "letter case",
        "no longer fail",
        "zz",
    ):
        assert part in warnings


def test_a_note_may_have_the_title_of_a_section(box):
    report = box.project(yes_no(hits=1), notes={"Slices": "by language"}).report()
    assert all("by language" in evalgate.render(report, kind) for kind in ("text", "markdown", "html"))
