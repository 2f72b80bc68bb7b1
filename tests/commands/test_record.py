"""Runs are recorded as git notes, and `history --git` reads them. Notes are pushed only to local repositories."""

import pytest
from harness import ROOT, Sandbox, raised, yes_no
from msgspec.structs import replace

from evalgate.commands.history import recorded_history
from evalgate.commands.record import record
from evalgate.model.reported.history import PastGate
from evalgate.reports.formats import render_plain
from evalgate.reports.history import history_sections
from evalgate.store.git_notes import NOTES_REF, NoteEntry, push_entry, read_notes, write_entry

SAMPLE = ROOT / "tests/saved_files/format-1.note.jsonl"


def entry(recall, spec="gates.yaml"):
    status = "pass" if recall >= 0.75 else "fail"
    gate = PastGate(status=status, value=recall, min=0.75, metric="recall", scale="rate", higher_is_worse=False)
    facts = {"recorded": "2026", "started": "", "evalgate": "1", "corpus_sha256": "c"}
    return NoteEntry(format=1, spec=spec, verdict=status, gates={"recall": gate}, **facts)


def recalls(box):
    return [(run.name, run.figures["recall"]) for run in recorded_history(box.folder).runs]


def test_a_note_has_each_gates_direction_and_no_text_from_cases(box):
    cases = yes_no(hits=3, misses=1, quiet=2, part="secret-a") + yes_no(hits=2, alarms=1, prefix="secret", part="b")
    gates = {
        "recall": {"min": "90%", "each": "part"},
        "false_positive_rate": {"max": "50%"},
        "fair": {"metric": "recall", "gap": "part", "max": "50%"},
        "rare": {"metric": "precision", "prevalence": "10%", "min": "1%"},
    }
    box.project(cases, gates).commit()
    box.report(output="reports/one")
    record(box / "reports/one")
    assert "secret" not in box.git("notes", "--ref", NOTES_REF, "show")
    [run] = recorded_history(box.folder).runs
    assert (run.state, run.name, run.subject) == ("fail", "gates.yaml", "next")
    assert [(run.gates[name].scale, run.gates[name].higher_is_worse) for name in gates] == [
        ("rate", False),
        ("rate", True),
        ("rate", True),
        ("rate", False),
    ]


@pytest.mark.parametrize("flags", [{"only": ["corpus_size"]}, {"corpus": "other.jsonl"}, {}])
def test_a_run_that_does_not_stand_for_its_commit_is_refused(box, flags):
    box.put("other.jsonl", yes_no(hits=2))
    box.project(yes_no(hits=1)).commit()
    if not flags:
        box.put("notes.txt", "untracked")
    box.report(output="reports/one", **flags)
    assert raised(record, box / "reports/one").code == "not-recordable"
    assert not box.git("for-each-ref", "refs/notes")


def test_recording_again_replaces_only_that_specs_entry(box):
    commit = box.commit()
    for each in (entry(0.5), entry(0.6, "other.yaml"), entry(0.9)):
        write_entry(box.folder, commit, each)
    assert recalls(box) == [("gates.yaml", 0.9), ("other.yaml", 0.6)]
    assert len(box.git("notes", "--ref", NOTES_REF, "show").splitlines()) == 2


def test_a_note_of_format_1_is_still_read(box):
    box.commit()
    box.git("notes", "--ref", NOTES_REF, "add", "-F", SAMPLE)
    past = recorded_history(box.folder)
    assert not past.warnings and past.runs[0].texts["recall"] == "70.0%!"


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b"\xff not json", "damaged-note"),
        (b'{"format": 1, "spec": 3}', "damaged-note"),
        (b'{"x":' + b"[" * 100_000, "damaged-note"),
        (b'{"format": 2}', "newer-note-format"),
    ],
    ids=["bytes", "fields", "nesting", "newer"],
)
def test_a_line_that_cannot_be_read_is_skipped_with_a_warning_and_kept(box, line, code):
    commit = box.commit()
    box.git("notes", "--ref", NOTES_REF, "add", "-F", box.put("note", line))
    write_entry(box.folder, commit, entry(0.9))
    [warning] = recorded_history(box.folder).warnings
    assert code in warning and commit[:7] in warning and recalls(box) == [("gates.yaml", 0.9)]


def test_the_commit_that_began_to_fail_is_named_even_before_the_period(box):
    commits = [box.commit() for _ in range(4)]
    for commit, recall in zip(commits, (0.9, 0.7, 0.6, 0.5), strict=True):
        write_entry(box.folder, commit, entry(recall))
    box.git("tag", "-a", "-m", "release", "v2", commits[1])
    past = recorded_history(box.folder, since="HEAD~1")
    assert [(each.first, each.last, each.failing_since) for each in past.trends] == [(0.6, 0.5, commits[1])]
    assert f"{commits[1][:7]} (v2): next" in render_plain(history_sections(past))
    assert raised(recorded_history, box.folder, since="--all").code == "commit-not-fetched"


@pytest.mark.slow
def test_pushing_keeps_what_others_pushed_and_needs_no_identity(box, monkeypatch):
    commit = box.commit()
    for name, value in {"COUNT": "1", "KEY_0": "user.useConfigOnly", "VALUE_0": "true", "GLOBAL": "/dev/null"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    box.git("clone", "-q", "--bare", ".", "origin")
    for name in ("one", "two"):
        box.git("clone", "-q", "origin", name)
    ahead = replace(entry(0.1), recorded="2099")
    for name, each in (("one", entry(0.8, "other.yaml")), ("one", ahead), ("two", entry(0.9))):
        write_entry(box / name, commit, each)
        push_entry(box / name, commit, each)
    assert read_notes(box / "origin", [commit]).entries[commit] == [entry(0.9), entry(0.8, "other.yaml")]
    assert Sandbox(box / "two").git("for-each-ref", "--format=%(refname)", "refs/notes") == NOTES_REF


def test_a_failed_push_is_an_error_and_keeps_the_note(box):
    commit = box.commit()
    box.git("remote", "add", "origin", box / "gone")
    write_entry(box.folder, commit, entry(0.9))
    assert raised(push_entry, box.folder, commit, entry(0.9)).code == "notes-not-pushed"
    assert recalls(box) == [("gates.yaml", 0.9)]
