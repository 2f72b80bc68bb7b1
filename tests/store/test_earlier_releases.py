"""The runs in tests/saved were saved by releases. They must never be made anew."""

import json
import shutil

import pytest
from harness import ROOT

import evalgate
from evalgate.commands.verify import verify

SINCE_FORMAT_2 = ["format-2", "format-2-classifier", "format-2-suite", "format-3", "format-3-multilabel"]


@pytest.mark.slow
def test_a_run_of_format_1_opens_whole(box):
    folder = ROOT / "tests/saved/format-1"
    verified, saved = verify(folder), json.loads((folder / "report.json").read_text())
    assert [each.decision for each in verified.decisions] == ["accepted"]
    assert [(each.name, each.value) for each in verified.report.gates] == [
        (each["name"], each["value"]) for each in saved["gates"]
    ]
    assert verified.report.baseline.fixed == saved["baseline"]["fixed"] != []
    assert "Validator" in box.cli("explain", folder, "dropped").stdout
    assert "ValueError" in box.cli("explain", folder, "crash").stdout


def test_a_corrected_figure_of_an_earlier_release_is_named(box):
    """The first release saved this run, and passed a classifier that is wrong on every case."""
    folder = shutil.copytree(ROOT / "tests/saved/format-1-classifier", box / "old")
    verified, shown = box.cli("verify", folder), box.cli("report", folder, "--format", "json")
    assert verified.returncode == 0 and "accuracy was saved as 100.0%, and is now 0.0%" in " ".join(
        verified.stdout.split()
    )
    report = json.loads(shown.stdout)
    assert (shown.returncode, report["metrics"]["accuracy"]["value"]) == (1, 0)
    assert "Corrected: The verdict was saved as PASS, and is now FAIL." in report["caveats"]
    assert box.cli("signoff", folder, "--accept", "--reason", "It passed.").returncode == 2


def test_a_saved_spec_need_not_meet_todays_rules(box, monkeypatch):
    from evalgate.spec import load

    def stricter(*_):
        raise evalgate.EvalgateError("a rule of a later release")

    monkeypatch.setattr(load, "validate", stricter)
    monkeypatch.setattr(
        "evalgate.judging.report_sections.CAUSES", (*evalgate.judging.report_sections.CAUSES, "a later cause")
    )
    assert verify(ROOT / "tests/saved/format-1").corrected == []


@pytest.mark.parametrize("name", SINCE_FORMAT_2)
def test_a_saved_run_gives_the_figures_that_it_saved(name):
    folder = ROOT / "tests/saved" / name
    verified, saved = verify(folder), json.loads((folder / "report.json").read_text())
    today = json.loads(evalgate.render(verified.report, "json"))
    assert json.loads((folder / "run.json").read_text())["format"] == int(name.split("-")[1])
    assert verified.corrected == []
    assert [(each["name"], each["status"], each["value"]) for each in today["gates"]] == [
        (each["name"], each["status"], each["value"]) for each in saved["gates"]
    ]
    for key in ("verdict", "digest", "counts", "by_label", "classes", "confusions", "known_failures"):
        assert today[key] == saved[key]


@pytest.mark.parametrize(
    ("name", "case", "shown"),
    [
        ("format-2", "mail-0", "USER0@EXAMPLE.COM"),
        ("format-2-classifier", "cases.csv:19", "billing"),
        ("format-2-suite", "no-exec.py", "exec(text)"),
        ("format-3", "code/app.py", "load(three)"),
        ("format-3-multilabel", "cases.csv:2", "threat (score 0.007692)"),
    ],
)
def test_a_saved_case_is_explained(box, name, case, shown):
    assert shown in box.cli("explain", ROOT / "tests/saved" / name, case).stdout
