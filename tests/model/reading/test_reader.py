"""An answer is understood, or is an error: it is never guessed to be a hit."""

import sys
from dataclasses import make_dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from harness import SOME_CASES, echoed, errors_of, said, tp_fp_fn

import evalgate
from evalgate.judging.answer_warnings import unscored_verdicts
from evalgate.model.findings import Finding, UnreadableAnswer
from evalgate.model.reading.reader import KEEP, AnswerReader, Reading
from evalgate.model.run_records import SCORED_PASS
from evalgate.spec.load import load_spec

YES_NO = Reading(yes_no=True)
HIT = [Finding()]
VERDICT = {"flagged": False, "score": 0.01}
PARROT_STREAM = "import json, sys\nfor line in sys.stdin:\n    print(json.dumps(json.loads(line)['input']['say']))\n"
PARROT_COMMAND = "import json, sys\nprint(json.dumps(json.load(sys.stdin)['say']))\n"


def reader(reading=YES_NO, threshold=False, **fields):
    return AnswerReader(reading, fields, has_threshold=threshold)


@pytest.mark.parametrize("reading", [YES_NO, Reading(), Reading(classes=("a", "b"))])
@pytest.mark.parametrize(
    ("answer", "key"),
    [
        (VERDICT, "flagged"),
        ({"message": "Slow down", "statusCode": 429}, "statusCode"),
        ({"message": "Forbidden", "label": None}, "message"),
        ({"detail": "Not found"}, "detail"),
        ({"valid": False}, "valid"),
        ({"label": None}, "label"),
        (make_dataclass("Result", ["flagged", "score"])(False, 0.1), "flagged"),
    ],
)
def test_a_mapping_that_is_no_finding_names_its_keys_and_the_cures(reading, answer, key):
    with pytest.raises(UnreadableAnswer, match=f"'{key}'.*detector.fields.*a list"):
        reader(reading).findings(answer)


@pytest.mark.parametrize("answer", [{"score": 0.9}, {"label": "a", "own": 1}, {"line": 1, "own": 1}, [VERDICT]])
def test_a_real_finding_is_still_one(answer):
    assert len(reader().findings(answer)) == 1


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["python", "command", "stream", "predictions"])
def test_every_kind_reads_alike(box, kind):
    answers = {"no": VERDICT, "yes": {"flagged": "Yes", "score": 0.9}, "odd": {"message": "Forbidden"}, "number": 3.5}
    box.put("rows.jsonl", [{"id": name, "findings": answer} for name, answer in answers.items()])
    targets = {
        "python": "rules:detect",
        "command": box.program("command.py", PARROT_COMMAND),
        "stream": box.program("stream.py", PARROT_STREAM),
        "predictions": "rows.jsonl",
    }
    cases = [said(name, True, answer) for name, answer in answers.items()]
    errors = errors_of(box.project(cases, detector={kind: targets[kind]}).report())
    assert errors.keys() == answers.keys()
    assert "'flagged'" in errors["no"] and "threshold" in errors["number"] and "not an answer" not in errors["number"]
    report = box.project(detector={kind: targets[kind], "fields": {"flag": "flagged"}}).report()
    assert (tp_fp_fn(report), errors_of(report).keys()) == ((1, 0, 1), {"odd", "number"})


def test_fields_rename_keys_paths_and_attributes():
    read = reader(Reading(), label="kind", start="span.0", end="span.1", line="start.line").findings
    (found,) = read([{"kind": "KEY", "span": [1, 4], "start": {"line": 7}}])
    assert found == Finding("KEY", 1, 4, 7, extra={"kind": "KEY", "span": [1, 4]})
    (found,) = read(SimpleNamespace(kind="KEY", span=(1, 4), score=0.5))
    assert found == Finding("KEY", 1, 4, score=0.5, extra={"kind": "KEY"})


@pytest.mark.parametrize(
    "answer", [{"hit": None}, {"hit": 0.4}, {"hit": "maybe"}, {"hit": False, "error": "down"}, "x"]
)
def test_a_flag_is_yes_or_no(answer):
    with pytest.raises(UnreadableAnswer):
        reader(flag="hit").findings(answer)


def test_evaluate_takes_the_detectors_fields():
    cases = [said(str(flag), True, {"result": {"hit": flag}}) for flag in (True, False)]
    report = echoed(cases, detector_fields={"flag": "result.hit"})
    assert (tp_fp_fn(report), errors_of(report)) == ((1, 0, 1), {})


def test_fields_that_could_do_nothing_are_refused(box):
    box.project([said("a", True, True)], detector={"command": "cat", "output": "lines", "fields": {"flag": "x"}})
    assert "JSON answers" in box.refusal()
    assert "'flag'" in box.project(detector={"command": "cat", "fields": {"flagg": "x"}}).refusal()


def test_words_and_digits_are_booleans():
    for answer in ["false", " No", "0", 0, 0.0, np.int64(0), ["FALSE"], ["no", "no"], {"label": "no"}]:
        assert reader().findings(answer) == [], answer
    for answer in ["TRUE", "yes", "1", 1, ["Yes"]]:
        assert reader().findings(answer) == HIT, answer
    assert reader().findings("404") == [Finding("404")]
    assert tp_fp_fn(echoed([said("a", ["no"], "no")])) == (1, 0, 0)


@pytest.mark.parametrize(
    ("positive", "negative", "classes"), [("no", "yes", ()), (0, 1, ()), (-1, 1, ()), (0, 1, ["spam", "ham"])]
)
def test_the_values_of_positive_come_first(positive, negative, classes):
    cases = [said("a", positive, positive), said("b", negative, negative)]
    report = echoed(cases, positive=str(positive), classes=classes or None)
    assert (tp_fp_fn(report), errors_of(report)) == ((1, 0, 0), {})


def test_the_other_value_is_clean_although_no_case_has_it():
    assert tp_fp_fn(echoed([said("a", 0, 1)], positive="0")) == (0, 0, 1)


def test_a_number_is_a_score_only_with_a_threshold():
    cases = [said("a", True, 3.5), said("b", True, 1), said("c", False, "0.1"), said("d", False, 0)]
    assert errors_of(echoed(cases)).keys() == {"a", "c"}
    report = echoed(cases, threshold=2)
    assert (tp_fp_fn(report), errors_of(report)) == ((1, 0, 1), {})
    with pytest.raises(UnreadableAnswer, match="finite"):
        reader(threshold=True).findings(float("nan"))


@pytest.mark.parametrize("reading", [YES_NO, Reading(), Reading(one_class=True)])
def test_a_validators_verdicts(reading):
    for answer in [{"valid": False}, {"valid": "no", "reason": "revoked"}, "false", "No", ["no"]]:
        assert reader(reading).verdict(answer) == [], answer
    for answer in [{"valid": True, "reason": "live"}, "yes"]:
        assert reader(reading).verdict(answer) == [KEEP], answer
    assert [reader(reading, flag="ok").verdict({"ok": ok}) for ok in (True, False)] == [[KEEP], []]


def test_a_validators_no_may_be_a_class():
    assert reader(Reading(one_class=True, word_labels=("no",))).verdict("no") == [Finding("no")]


@pytest.mark.parametrize(("last", "warnings"), [(True, 1), (0.8, 0)])
def test_a_validator_keeps_the_finding_itself_and_its_threshold_warns(box, last, warnings):
    verdicts = {"a": {"valid": False}, "b": {"valid": True, "score": 0.9}, "c": 0.2, "d": last}
    box.put("check.py", f"def keep(case, finding):\n    return {verdicts}[case['n']]\n")
    cases = [said(name, ["KEY"], ["KEY"]) for name in verdicts]
    box.project(cases, SOME_CASES, validator={"python": "check:keep", "threshold": 0.5})
    run = evalgate.run(workers=1)
    assert (tp_fp_fn(run.report), errors_of(run.report)) == ((2, 0, 2), {})
    assert len(unscored_verdicts(load_spec(box / "gates.yaml"), run.saved.answers(SCORED_PASS))) == warnings


def test_predictions_for_another_input_are_refused(box):
    box.project([{"id": "a", "input": "new", "expected": True}], detector={"predictions": "rows.jsonl"})
    box.put("rows.jsonl", [{"id": "a", "input": "new", "findings": True}])
    assert tp_fp_fn(box.report()) == (1, 0, 0)
    box.put("rows.jsonl", [{"id": "a", "input": "old", "findings": True}])
    assert "rows.jsonl:1: this row's 'input' is not that of the case 'a'" in box.refusal()


def test_a_mistyped_module_does_not_start_as_a_stream(box):
    box.project([said("a", True, True)], detector={"stream": [sys.executable, "-m", "secret_scaner"]})
    assert "before it read a case" in box.refusal()


@pytest.mark.parametrize(
    ("reading", "labels"),
    [
        (Reading(), ["No", "0"]),
        (Reading(yes_no=True), ["0"]),
        (Reading(classes=("first", "No")), ["No", "first"]),
    ],
)
def test_a_scans_findings_are_read_by_the_corpus_and_keep_their_file(reading, labels):
    given = [Finding(label, line=3, cwe=["CWE-78"], file="a.py") for label in ("No", "0")]
    assert reading.scanned(given) == [Finding(label, line=3, cwe=["CWE-78"], file="a.py") for label in labels]
