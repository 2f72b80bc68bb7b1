"""Known failures follow their text and their case."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import gate, refusal

from evalgate.commands.accept import accept
from evalgate.commands.report import judge_again
from evalgate.store.known_failures import newly_accepted, read_accepted

FILE = "gates.known-failures.yaml"
SAMPLES = Path(__file__).parents[1] / "saved_files"
GONE = "known-failure-without-case"


def case(text, name="a", unit="line", **more):
    """Expects the word that starts with 'key'."""
    start = text.index("key")
    place = {"line": text.count("\n", 0, start) + 1} if unit == "line" else {"start": start, "end": start + 4}
    return {"id": name, "input": text, "expected": [{"label": "r", **place}], "tags": {"n": name}, **more}


def run(box, cases, output=None, flags=None, **keys):
    box.project(cases, {"new_failures": {"max": 0}}, "def detect(text):\n    return []\n", **keys)
    return box.report(output=output, **flags or {})


def new(report):
    return gate(report, "new_failures").value


def codes(report):
    return [notice.code for notice in report.notices]


def accepted(box, cases, names=(), **keys):
    run(box, cases, "first", **keys)
    accept(box / "first", names, "why", None)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("unit", "keys"),
    [("line", {}), ("line", {"redact": True}), ("span", {"redact": True}), ("line", {"scoring": {"match": "label"}})],
)
def test_an_entry_follows_its_text(box, unit, keys):
    accepted(box, [case("x\nkey1", unit=unit)], **keys)
    assert "key" not in (box / FILE).read_text()
    box.put("old.known-failures.yaml", (box / FILE).read_text())
    assert new(run(box, [case("x\nkey2", unit=unit)], **keys)) == 1
    assert new(run(box, [case("y\nx\n key1", unit=unit)], "moved", **keys)) == 0
    assert (
        judge_again(box / "moved", None).report.passed and judge_again(box / "moved", box / "gates.yaml").report.passed
    )
    done = accept(box / "moved", [], "tidy", None)
    assert (done.added, done.removed, done.updated) == (0, 0, 1)
    assert not newly_accepted(box / "old.yaml", read_accepted(box / "gates.yaml"))
    assert new(run(box, [case("y\nx\n key1", "b", unit)], **keys)) == 0


def test_other_text_replaces_the_entry_and_is_newly_accepted(box):
    accepted(box, [case("key1")])
    box.put("old.known-failures.yaml", (box / FILE).read_text())
    run(box, [case("key2")], "other")
    assert accept(box / "other", [], "again", None)[1:4] == (1, 1, 1)
    assert len(newly_accepted(box / "old.yaml", read_accepted(box / "gates.yaml"))) == 1


def test_an_older_run_does_not_remove_an_entry_about_newer_text(box):
    run(box, [case("key1")], "older")
    accepted(box, [case("key2")])
    assert accept(box / "older", [], "why", None).removed == 0


def test_a_new_case_under_a_deleted_id_is_new(box):
    accepted(box, [{"id": "a", "input": "one", "expected": True}])
    assert new(run(box, [{"id": "a", "input": "two", "expected": True}])) == 1


def test_a_fixed_occurrence_does_not_cover_the_next(box):
    accepted(box, [case("key1\nkey1")])
    assert new(run(box, [case("\nkey1\nkey1") | {"expected": [{"label": "r", "line": 3}]}])) == 1


def test_a_copy_is_no_move(box):
    accepted(box, [case("key1"), case("key1", "twin")], ["a"])
    report = run(box, [case("key1", "twin")])
    assert new(report) == 1 and GONE in codes(report)
    assert new(run(box, [case("key1", "sub/a"), case("key1", "twin")])) == 1


def test_only_a_deleted_case_is_gone(box):
    cases = [case("key1"), case("key2", "b"), case("key3", "c"), case("key4", "d")]
    accepted(box, cases)
    report = run(box, [*cases[:2], cases[2] | {"split": "reserved"}], "part", {"where": {"n": "a"}})
    assert GONE in codes(report) and accept(box / "part", [], "tidy", None).removed == 1
    assert [entry.case for entry in read_accepted(box / "gates.yaml")] == ["a", "b", "c"]
    assert GONE not in codes(judge_again(box / "part", box / "gates.yaml").report)
    box.put("other.jsonl", '{"id": "z", "input": "z", "expected": true}\n')
    assert GONE not in codes(box.report(corpus="other.jsonl"))


def test_format_1_matches_by_position_until_it_is_brought_up_to_date(box):
    box.put(FILE, (SAMPLES / f"format-1{FILE[5:]}").read_text())
    assert new(run(box, [case("\nx\nkey1")])) == 1 and new(run(box, [case("x\nkey1")], "same")) == 0
    assert accept(box / "same", [], "tidy", None).updated == 1
    assert (box / FILE).read_text() == (SAMPLES / f"format-2{FILE[5:]}").read_text()


@pytest.mark.parametrize("keys", ["format: 3", "format: 2", "text: zz, input: 0123456789ab"])
def test_an_entry_that_cannot_be_followed_is_rejected(box, keys):
    box.put(FILE, f"- {{case: a, kind: missed, reason: x, {keys}}}\n")
    assert refusal(read_accepted, box / "gates.yaml").startswith(f"{FILE}:1: ")


def test_a_redacted_run_is_not_accepted_on_other_text(box):
    run(box, [case("key1")], "first", redact=True)
    run(box, [case("key2")], redact=True)
    assert "redacted" in refusal(accept, box / "first", [], "why", None)


def test_accepts_at_once_lose_nothing(box):
    names = list("abcdef")
    run(box, [case(f"key{name}", name) for name in names], "first")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: accept(box / "first", [name], "why", None), names))
    assert [entry.case for entry in read_accepted(box / "gates.yaml")] == names
