"""What a word, a row or a tuple means is said by the spec, or is an error."""

from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pytest
from harness import SOME_CASES, codes, echoed, errors_of, raised, said, tp_fp_fn

import evalgate
from evalgate.detectors.contract import CaseError
from evalgate.detectors.read_reply import Interpreter
from evalgate.model.detector_settings import DetectorSettings
from evalgate.model.findings import Finding, UnreadableAnswer
from evalgate.model.reading.reader import KEEP, Reading

YES_NO = Reading(yes_no=True)
GUARD = {"unsafe": True, "safe": False}


def read(reply, reading=YES_NO, role="detector", **keys):
    return Interpreter(DetectorSettings(kind="python", **keys), reading, role, str).answer(reply, "Ann left")


def scored(**scores):
    return [{"label": label, "score": score} for label, score in scores.items()]


def two_values(positive, negative, *classes):
    return Reading(yes_no=True, positive=positive, negative=negative, classes=classes)


@pytest.mark.parametrize("reply", ["Safe.", "yes", "", True, False, 0.9, [], [{"score": 1}], ["safe", "S1"]])
def test_anything_but_a_choice_is_an_error(reply):
    report = echoed([said("odd", True, reply), said("hit", True, "\nunsafe "), said("no", True, "safe")], choices=GUARD)
    assert (errors_of(report).keys(), tp_fp_fn(report)[0]) == ({"odd"}, 1)


def test_the_score_of_a_no_is_turned_round():
    assert read(scored(safe=0.75), choices=GUARD).findings == []
    assert read(scored(safe=0.75), choices=GUARD, threshold=0.2).findings == [Finding(score=0.25)]
    assert read(scored(unsafe=0.4, safe=0.6), choices=GUARD).findings == []
    assert read([scored(unsafe=0.6, safe=0.4)], choices=GUARD).findings == [Finding(score=0.6)]


def test_choices_name_classes_labels_flags_and_verdicts():
    assert read(1, Reading(one_class=True), choices={"0": "cat", "1": "dog"}).findings == [Finding("dog")]
    spans = [[0, 3, "PER"], [4, 8, "MISC"]]
    assert read(spans, Reading(), choices={"PER": "NAME", "MISC": False}).findings == [Finding("NAME", 0, 3)]
    assert read([], Reading(), choices={"PER": "NAME", "MISC": False}).findings == []
    assert [len(read({"is": word}, choices=GUARD, fields={"flag": "is"}).findings) for word in GUARD] == [1, 0]
    assert [read(word, role="validator", choices=GUARD).findings for word in GUARD] == [[KEEP], []]
    assert read(True, choices={"true": False, "false": True}).findings == []


def test_choices_are_checked():
    assert "'odd'" in str(raised(echoed, [said("a", True, "x")], choices={"odd": None, "safe": False}))
    assert "error_labels" in str(raised(echoed, [said("a", True, "x")], choices=GUARD, error_labels=["safe"]))


@pytest.mark.parametrize(
    ("reply", "keys"),
    [
        (["eval", "E1"], {}),
        (scored(E1=0.1), {"threshold": 0.5}),
        ({"hit": False, "kind": "E1"}, {"fields": {"flag": "hit", "label": "kind"}}),
        (-1, {"threshold": 0.5}),
    ],
)
def test_nothing_hides_an_error_label(reply, keys):
    with pytest.raises(CaseError, match="could not read"):
        read(reply, error_labels=("E1", "-1"), **keys)


def test_default_labels_are_numbers_unless_the_spec_names_one():
    cases = [said("a", True, scored(LABEL_0=0.75)), said("b", True, "LABEL_1"), said("c", False, "LABEL_0")]
    assert tp_fp_fn(echoed(cases)) == (1, 0, 1)
    assert tp_fp_fn(echoed(cases, threshold=0.2)) == (2, 0, 0)
    assert tp_fp_fn(echoed(cases, threshold={"LABEL_0": 0.5})) == (2, 1, 0)
    assert [len(read(word, two_values("0", "1")).findings) for word in ("LABEL_0", "LABEL_1")] == [1, 0]
    assert read("LABEL_0", Reading()).findings == [Finding("LABEL_0")]


@pytest.mark.parametrize(
    ("row", "reading"),
    [
        ([0.25, 0.75], YES_NO),
        (np.array([[0.25, 0.75]], np.float32), YES_NO),
        ([np.float32(0.75)], YES_NO),
        ([0.25, 0.75], two_values("spam", "ham")),
        ([0.75, 0.25], two_values("0", "1")),
        ([0.75, 0.25], two_values("fraud", "legit", "fraud", "legit")),
    ],
)
def test_a_row_is_the_positive_score(row, reading):
    assert read(row, reading, threshold=0.5).findings == [Finding(score=0.75)]


@pytest.mark.parametrize(
    ("row", "reading", "threshold"),
    [([0.3, 0.7], YES_NO, None), ([3, 9], YES_NO, 0.5), ([0.3, 0.7], two_values("fraud", "legit"), 0.5)],
)
def test_a_doubtful_row_is_an_error(row, reading, threshold):
    with pytest.raises(UnreadableAnswer):
        read(row, reading, threshold=threshold)


def test_a_list_of_one_list_is_that_list_but_a_pair_is_not_two_labels():
    assert read([scored(a=0.5, b=0.25)], Reading()).findings == [Finding("a", score=0.5), Finding("b", score=0.25)]
    with pytest.raises(UnreadableAnswer):
        read([["PER", "Ann"]], Reading())


def test_fields_name_positions():
    fields, pair = {"label": "0", "score": "1"}, namedtuple("Pair", "kind chance")
    for reply in [("a", 0.5), ["a", 0.5], [("a", 0.5)], [["a", 0.5]], pair("a", 0.5), [pair("a", 0.5)]]:
        assert read(reply, Reading(), fields=fields).findings == [Finding("a", score=0.5)], reply
    assert read(("x", False), fields={"flag": "1"}).findings == []
    assert read([True, 0.5], role="validator", fields={"flag": "0"}).findings == [KEEP]
    assert tp_fp_fn(echoed([said("a", True, ["x", True])], detector_fields={"flag": 1})) == (1, 0, 0)
    with pytest.raises(UnreadableAnswer, match="position 1"):
        read(("a",), fields=fields)


class Doc:
    ents = ()

    def __init__(self):
        self.cats = {"OK": 0.25, "BAD": 0.75}
        self.spans = {"sc": [SimpleNamespace(label_="PER", start_char=0, end_char=3, start=0, end=1)]}

    def __len__(self):
        return 2

    def has_annotation(self, _):
        return False


def test_fields_reach_the_cats_and_spans_of_a_doc():
    assert read(Doc(), fields={"score": "cats.BAD"}, threshold=0.5).findings == [Finding(score=0.75)]
    assert [found.label for found in read(Doc(), Reading(True), fields={"label": "cats"}).findings] == ["BAD", "OK"]
    (span,) = read(Doc(), Reading(), fields={"label": "spans.sc"}).findings
    assert (span.label, span.start, span.end) == ("PER", 0, 3)
    with pytest.raises(UnreadableAnswer, match=r"cats\.BAD"):
        read(Doc(), fields={"score": "cats.bad"})


@pytest.mark.parametrize("redact", [False, True])
def test_an_unknown_shape_gets_a_wrapper(redact):
    cases = [{"id": "a", "input": "x", "expected": True}]
    report = evalgate.evaluate(lambda _: ("secret", 1, 2), cases, SOME_CASES, redact=redact).report
    (text,) = (notice.text for notice in report.notices if notice.code == "answer-needs-wrapper")
    assert "def wrapped(value): return " in text and "secret" not in text and errors_of(report).keys() == {"a"}
    assert "answer-needs-wrapper" not in codes(echoed([said("a", True, None)]), "note")


def test_a_failed_batch_is_told_of_and_retried_with_whole_inputs():
    def detect(items):
        texts = [item.pop("text", "") for item in items]
        if len(items) > 1:
            raise MemoryError
        return ["key" in text for text in texts]

    cases = [{"input": {"text": word}, "expected": word == "key"} for word in ("key", "ok")]
    report = evalgate.evaluate(detect, cases, SOME_CASES, batch=2).report
    assert tp_fp_fn(report) == (1, 0, 0) and "batch-retried" in codes(report, "note")


def test_evaluate_takes_numbers_as_choices():
    assert tp_fp_fn(echoed([said("a", True, 2), said("b", False, 1)], choices={2: True, 1: False})) == (1, 0, 0)


@pytest.mark.parametrize("kind", ["command", "stream", "predictions"])
def test_every_kind_takes_choices(box, kind):
    answers = {"hit": "unsafe", "miss": "safe", "odd": "Safe."}
    box.put("rows.jsonl", [{"id": name, "findings": answer} for name, answer in answers.items()])
    say = "import json, sys\nfor line in sys.stdin:\n    case = json.loads(line)\n"
    say += "    print(json.dumps(case.get('input', case)['say']), flush=True)\n"
    detector = {kind: "rows.jsonl" if kind == "predictions" else box.program("say.py", say), "choices": GUARD}
    report = box.project([said(name, True, answer) for name, answer in answers.items()], detector=detector).report()
    assert (tp_fp_fn(report)[0], errors_of(report).keys()) == (1, {"odd"})


@pytest.mark.parametrize(
    ("no", "keys", "changed"),
    [
        ("safe", {"choices": GUARD}, {"choices": {"unsafe": False, "safe": True}}),
        ("safe", {"choices": GUARD}, {"threshold": None}),
        ("LABEL_0", {}, {"threshold": None}),
        ("LABEL_0", {}, {"error_labels": ["x"]}),
    ],
)
def test_a_replay_needs_the_same_meanings(box, tmp_path, no, keys, changed):
    box.put("rows.jsonl", [{"id": "a", "findings": scored(**{no: 0.75})}])
    detector, first = {"predictions": "rows.jsonl", "threshold": 0.5, **keys}, tmp_path / "first"
    assert tp_fp_fn(box.project([said("a", True, "")], detector=detector).report(output=first)) == (0, 0, 1)
    lower = box.project(detector=detector | {"threshold": 0.2})
    assert tp_fp_fn(lower.report(candidates_from=first)) == (1, 0, 0)
    other = box.project(detector={key: value for key, value in (detector | changed).items() if value})
    assert raised(other.report, candidates_from=first).code == "cannot-replay"
