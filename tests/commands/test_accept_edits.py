"""`accept --edits`, and what the file of intended edits covers."""

import shutil
from pathlib import Path

import pytest
from harness import ROOT, gate, raised

import evalgate
from evalgate.commands.accept_edits import accept_edits
from evalgate.commands.verify import verify
from evalgate.model.run_records import BaselineRecord
from evalgate.runs.baseline.edits import with_edited_cases
from evalgate.store.edits import read_edits
from evalgate.store.saved_run import open_run

FILE, GUARD = "gates.edits.yaml", {"edited_cases": {"max": 0}}
QUIET = "def detect(text):\n    return False\n"
SAMPLE = ROOT / "tests/samples/format-1.edits.yaml"


def cases(text="hunter2", expected=False, **more):
    return [{"id": "a", "input": text, "expected": expected, **more}, {"id": "b", "input": "b", "expected": True}]


def run(box, name, **flags):
    return evalgate.run(baseline_ref="main", output=name, workers=1, **flags)


def edited(box, name, **flags):
    return gate(run(box, name, **flags).report, "edited_cases").value


def accept(name, reason="mislabelled"):
    return accept_edits(Path(name), reason, None)


@pytest.fixture
def relabelled(box):
    box.put(".gitignore", "r[0-9]\n__pycache__\n")
    box.project(cases(), GUARD, QUIET).commit()
    box.put("cases.jsonl", cases(expected=True))
    return box


@pytest.mark.slow
def test_an_accepted_edit_passes_until_the_case_changes_again(relabelled):
    box = relabelled
    assert "--edits --reason WHY" in run(box, "r1").render("summary")
    assert box.cli("accept", "r1", "--edits", "--reason", "mislabelled").returncode == 0
    assert "hunter2" not in (box / FILE).read_text()
    assert edited(box, "r2") == 0
    box.put("cases.jsonl", cases("other", True))
    assert edited(box, "r3") == 1
    box.put(FILE, (box / FILE).read_text() + "# See SEC-12.\n")
    accept("r3", "reworded")
    assert [entry.reason for entry in read_edits(box / "gates.yaml")] == ["reworded"]
    assert "SEC-12" in (box / FILE).read_text()
    (box / FILE).unlink()
    assert verify(box / "r2").report.passed


@pytest.mark.slow
def test_an_entry_in_the_base_commit_covers_nothing(relabelled):
    box = relabelled
    run(box, "r1")
    accept("r1")
    box.put("cases.jsonl", cases())
    box.commit()
    box.put("cases.jsonl", cases(expected=True))
    assert edited(box, "r2") == 1
    accept("r2")
    assert edited(box, "r3") == 0


@pytest.mark.slow
def test_the_first_format_still_covers_its_edit(relabelled):
    """The sample must never be made anew."""
    shutil.copy(SAMPLE, relabelled / FILE)
    assert edited(relabelled, "r1") == 0


def test_a_redacted_run_names_an_edit_as_git_does(relabelled):
    box = relabelled
    shutil.copy(SAMPLE, box / FILE)
    for name, label, redact in (("r1", False, True), ("r2", True, False)):
        box.project(cases(expected=label), code=QUIET, redact=redact).report(output=name)
    earlier, now = (open_run(box / name).cases for name in ("r1", "r2"))
    record = with_edited_cases(BaselineRecord("r1"), earlier, now, box / "gates.yaml")
    assert (record.edited_cases, [each.case for each in record.accepted_edits]) == ([], ["a"])


def test_a_run_without_a_baseline_has_no_edits_to_accept(box):
    box.project(cases(), code=QUIET).report(output="r1")
    assert raised(accept, "r1").code == "cannot-accept-edits"


@pytest.mark.parametrize(
    ("old", "new"), [("format: 1", "format: 2"), (", format: 1", ""), ("before: ", "before: x"), ("case:", "cas:")]
)
def test_a_damaged_entry_is_named_by_its_line(box, old, new):
    box.put(FILE, SAMPLE.read_text().replace(old, new))
    error = raised(read_edits, box / "gates.yaml")
    assert (error.code, error.place) == ("invalid-edit", f"{FILE}:2")


@pytest.mark.slow
def test_reserved_edits_are_accepted_without_their_names(box):
    box.project(cases(split="reserved"), GUARD, QUIET).commit()
    box.put("cases.jsonl", cases(expected=True, split="reserved"))
    assert edited(box, "r1", reserved=True) == 1
    accept("r1")
    assert "case:" not in (box / FILE).read_text()
    assert edited(box, "r2", reserved=True) == 0


@pytest.mark.slow
def test_every_format_lists_an_accepted_edit(relabelled):
    shutil.copy(SAMPLE, relabelled / FILE)
    done = run(relabelled, "r1")
    for format in ("summary", "text", "markdown", "junit", "html", "json"):
        assert "mislabelled" in done.render(format), format
