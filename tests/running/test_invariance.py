import sys

import numpy as np
import pytest
from harness import gate, refusal

import evalgate
from evalgate.model.contents import binary_input
from evalgate.model.text_changes import BUILT_IN, changed_input
from evalgate.runs.result import judge_saved
from evalgate.store.saved_run import open_run

TEXTS = ["a KEY", "lower", "A word", "B word", "C word"]
CASES = [{"id": f"c{at}", "input": text, "expected": "KEY" in text} for at, text in enumerate(TEXTS)]
FINDS_KEY = "def detect(text):\n    return 'KEY' in text\n\ndef lower(text):\n    return text.lower()\n"
ONE_IN_FOUR = "25.0% of answers changed, at most 10% allowed ({} flipped 1 of 4: c0)"


def under(*changes, most="10%"):
    return {"invariance": {"under": list(changes), "max": most}}


def judged(detector, cases=CASES, gates=None, **keys):
    return gate(evalgate.evaluate(detector, cases, gates or under("lowercase"), **keys).report, "invariance")


@pytest.mark.parametrize(
    ("change", "value", "has_tokens", "changed"),
    [
        ("crlf", "a\r\nb\n", False, "a\r\nb\r\n"),
        ("crlf", "a\r\n", False, None),
        ("spaces", {"Q": ["a b"], "n": 1}, False, {"Q": ["a  b"], "n": 1}),
        ("uppercase", "a b", True, "A B"),
        ("nbsp", "a b", True, None),
        ("padding", ["a", "b"], False, None),
        ("padding", ["a b"], False, ["\na b\n"]),
        ("lowercase", binary_input(b"ABC"), False, None),
    ],
)
def test_what_a_change_makes_of_an_input(change, value, has_tokens, changed):
    assert changed_input(value, BUILT_IN[change], has_tokens=has_tokens) == changed


@pytest.mark.parametrize(("most", "status"), [("25%", "pass"), ("24.9%", "fail")])
def test_the_worst_change_is_judged_on_the_cases_that_it_altered(most, status):
    asked = []
    result = judged(lambda text: asked.append(text) or "KEY" in text, gates=under("nbsp", "lowercase", most=most))
    assert (result.status, result.value, result.cases, asked.count("lower")) == (status, 0.25, ["c0"], 1)


@pytest.mark.parametrize("redact", [False, True])
def test_a_callable_is_asked_about_changed_text_without_a_process_or_a_scratch_folder(monkeypatch, redact):
    monkeypatch.setattr("evalgate.support.supervisor._Reaper", lambda _: pytest.fail("the reaper was started"))
    assert judged(lambda text: "KEY" in text, redact=redact).value == 0.25


def test_altering_nothing_is_undefined():
    result = judged(lambda _: True, gates=under("crlf", most="100%"))
    assert (result.status, result.value) == ("fail", None)


def test_an_error_is_a_flip():
    assert judged(lambda text: 1 / (text != "b word") > 0).cases == ["c3"]


def test_labels_are_compared_as_they_are_scored():
    cases = [{"id": "x", "input": "A", "expected": ["a"]}]

    def detect(text):
        return [{"label": "a", "score": 0.9}, {"label": text + "!", "score": 0.1}]

    assert judged(detect, cases).value == 1
    assert judged(detect, cases, scoring={"ignore": ["*!"]}).value == 0
    assert judged(detect, cases, task="classification").value == 0


def test_evaluate_refuses_inputs_that_it_cannot_change():
    assert "row 1 is not plain text" in refusal(judged, lambda _: True, [{"input": np.zeros(2), "expected": True}])


@pytest.mark.slow
@pytest.mark.parametrize("change", ["lowercase", "rules:lower"])
def test_shards_merge_and_are_read_without_the_users_code(box, change):
    box.project(CASES, under(change, "crlf"), FINDS_KEY)
    shards = [evalgate.run(shard=(number, 2), output=f"s{number}", workers=1) for number in (1, 2)]
    (box / "rules.py").unlink()
    assert gate(evalgate.merge(*shards, output="all").report, "invariance").detail.startswith(
        ONE_IN_FOUR.format(change).removesuffix(")")
    )
    assert box.cli("verify", "all").returncode == 0
    assert "a key" in box.cli("explain", "all", "c0").stdout
    unaltered = box.cli("explain", "all", "c1")
    assert unaltered.returncode == 0 and "Changed input" not in unaltered.stdout


@pytest.mark.slow
def test_a_redacted_run_with_a_validator_resumes_and_keeps_no_text(box):
    code = FINDS_KEY + "\ndef check(text, found):\n    return True\n"
    code = "import os\n" + code.replace(
        "    return 'KEY'", "    assert text != 'b word' or os.environ['GO']\n    return 'KEY'"
    )
    box.project(CASES, under("rules:lower"), code, redact=True, validator={"python": "rules:check"})
    assert box.cli("run", "--fail-fast", "--output", "out").returncode == 2
    assert box.cli("run", "--resume", "out", env={"GO": "1"}).returncode == 1
    assert gate(evalgate.analyze("out"), "invariance").cases[0] == "c0"
    assert not [path for path in (box / "out").rglob("*.*") if b"a key" in path.read_bytes()]


@pytest.mark.slow
def test_the_cache_tells_a_changed_input_from_its_original(box):
    box.project(CASES, under("lowercase"), FINDS_KEY)
    assert [gate(box.report(cache=True), "invariance").value for _ in range(2)] == [0.25, 0.25]


def test_a_scanner_is_given_the_changed_files(box):
    scan = """import json, pathlib, sys
hits = [path for path in pathlib.Path(sys.argv[1]).rglob("*") if path.is_file() and "KEY" in path.read_text()]
places = [{"physicalLocation": {"artifactLocation": {"uri": path.as_uri()}}} for path in hits]
results = [{"ruleId": "key", "message": {"text": "a key"}, "locations": [place]} for place in places]
print(json.dumps({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "scan"}}, "results": results}]}))
"""
    box.project(CASES, under("lowercase"), scan, detector={"scanner": [sys.executable, "rules.py", "{dir}"]})
    assert gate(box.report(), "invariance").detail == ONE_IN_FOUR.format("lowercase")


@pytest.mark.parametrize(("body", "words"), [("raise ValueError('no')", "ValueError: no"), ("pass", "gave no text")])
def test_a_change_that_fails_leaves_no_verdict(box, body, words):
    box.project(CASES, under("rules:broken"), f"{FINDS_KEY}\ndef broken(text):\n    {body}\n")
    error = box.raised()
    message = str(error)
    assert error.code == "change-failed"
    assert words in message and "rules:broken" in message and "'c0'" in message


@pytest.mark.parametrize("stage", [0, -1])
def test_a_missing_record_is_never_read_as_no_flip(box, stage):
    evalgate.evaluate(lambda text: "KEY" in text, CASES, under("lowercase"), output="out")
    saved = open_run(box / "out")
    saved.journal(saved.results.journals["under lowercase"][stage]).lengths[0] = 0
    assert "no answer" in refusal(judge_saved, saved)


def test_what_cannot_be_run_again_is_refused(box):
    box.project(CASES, under("lowercase"), FINDS_KEY)
    box.report(output="first")
    assert "cannot show invariance" in box.refusal(candidates_from="first")
    box.project(CASES, under("lowercase"), detector={"predictions": "cases.jsonl"})
    assert "cannot show invariance" in box.refusal()
    box.project(CASES, under("lowercas"))
    assert "lowercase" in box.refusal()


@pytest.mark.slow
def test_reserved_cases_are_counted_and_never_named(box):
    cases = [case | {"split": "reserved"} for case in CASES]
    box.project(cases, under("lowercase"), FINDS_KEY)
    result = gate(box.report(reserved=True), "invariance")
    assert result.detail.endswith("(lowercase flipped 1 of 4)") and (result.cases, result.case_count) == ([], 1)
    box.project(cases, under("rules:broken"), f"{FINDS_KEY}\ndef broken(text):\n    raise ValueError(text)\n")
    message = box.refusal(reserved=True)
    assert "a reserved case" in message and "c0" not in message and "KEY" not in message
