"""Spans as other tools give them: under other names, as tags, and in other units."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from harness import SOME_CASES, echoed, errors_of, said, tp_fp_fn

import evalgate
from evalgate.model.findings import read_findings

ADA = {"label": "PER", "start": 0, "end": 8}
TOKENS = ["Ada", "Moss", "left", "Oslo"]
TAGGED = [{"id": "a", "input": TOKENS, "expected": ["B-PER", "I-PER", "O", "B-LOC"]}]
OSLO = [{"id": "a", "input": "🙂🙂 Oslo now", "expected": [{"label": "CITY", "start": 3, "end": 7}]}]


class Slotted:
    __slots__ = ("end", "entity_type", "start")

    def __init__(self):
        self.entity_type, self.start, self.end = "PER", 0, 8


class Span:
    """As in spaCy, where the plain names hold a hash and token positions."""

    label, start, end = 380, 0, 2
    label_, start_char, end_char = (property(lambda _, value=value: value) for value in ("PER", 0, 8))


class Doc:
    def __init__(self, *ents):
        self.ents = ents

    def __len__(self):
        return 5

    def has_annotation(self, _):
        return bool(self.ents)


def answered(answer, cases=None, **keys):
    cases = cases or [{"id": "a", "input": "Ada Moss left", "expected": [ADA]}]
    return evalgate.evaluate(lambda _: answer, cases, SOME_CASES, **keys).report


@pytest.mark.parametrize("keys", [{}, {"classes": ["PER", "LOC"]}, {"detector_fields": {"message": "why"}}])
@pytest.mark.parametrize(
    "span",
    [
        {"entity_group": "PER", "score": np.float32(0.9), "start": np.int64(0), "end": np.int64(8)},
        {"labels": ["PER"], "start_offset": 0, "end_offset": 8},
        {**ADA, "entity_type": "LOC", "labels": ["LOC"], "start_position": 3},
        SimpleNamespace(entity_type="PER", start_position=0, end_position=8),
        Slotted(),
        Span(),
    ],
)
def test_other_names_are_read_alone_and_in_a_list(span, keys):
    assert [tp_fp_fn(answered(answer, **keys)) for answer in (span, [span], (span,))] == [(1, 0, 0)] * 3


@pytest.mark.parametrize("answer", [[[0, 8, "PER"]], [(np.int64(0), 8.0, "PER", 0.5)], (0, 8, "PER"), Doc(Span())])
def test_triples_and_documents(answer):
    assert tp_fp_fn(answered(answer)) == (1, 0, 0)


def test_each_of_the_labels_is_a_finding_with_its_score():
    assert tp_fp_fn(answered([{"labels": ["LOC", "PER"], "start": 0, "end": 8}])) == (1, 1, 0)
    zero_shot = {"sequence": "x", "labels": ["a", "b"], "scores": [0.9, 0.1]}
    assert tp_fp_fn(echoed([said("x", ["a"], zero_shot)], threshold=0.5)) == (1, 0, 0)


def test_fields_win_over_every_other_name():
    span = {"kind": "PER", "label_": "LOC", "start": 0, "end": 8}
    assert tp_fp_fn(answered([span], detector_fields={"label": "kind"})) == (1, 0, 0)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ([{"entity": "B-PER", "index": 1, "word": "Ada", "start": 0, "end": 3}], "aggregation_strategy"),
        ([{"kind": "PER", "from": 0}], "kind"),
        ([SimpleNamespace(kind="PER")], "attributes are kind"),
        (Doc(), "list of its spans"),
        (range(8), "is not"),
        ([[8, 0, "PER"]], "ends before"),
    ],
)
def test_what_is_not_read_is_an_error_that_says_why(answer, words):
    assert words in errors_of(answered(answer))["a"]


@pytest.mark.parametrize("answer", [["B-PER", "E-PER", "O", "S-LOC"], np.array([[1, 2, 0, 3]]), [ADA, [14, 18, "LOC"]]])
def test_tags_and_spans_over_tokens(answer):
    assert tp_fp_fn(answered(answer, TAGGED, classes=["O", "B-PER", "I-PER", "B-LOC"])) == (2, 0, 0)


@pytest.mark.parametrize(
    ("answer", "words"),
    [(["O"], "1 tags for 4"), ("O", "1 tags for 4"), (["PER", "PER", "O", "O"], "no scheme"), ([0] * 4, "classes")],
)
def test_tags_that_do_not_fit_are_an_error(answer, words):
    assert words in errors_of(answered(answer, TAGGED))["a"]


def test_no_tags_are_no_entity():
    assert tp_fp_fn(answered([], TAGGED)) == (0, 0, 2)


@pytest.mark.slow
def test_tags_from_a_worker_a_stream_and_a_file(box):
    tags = ["B-PER", "I-PER", "O", "O"]
    box.put("said.jsonl", [{"id": "a", "findings": tags}])
    stream = box.program("tagger.py", f"import sys\nfor _ in sys.stdin: print({json.dumps(tags)!r})")
    for detector in ({"python": "rules:detect"}, {"stream": stream}, {"predictions": "said.jsonl"}):
        project = box.project(TAGGED, code=f"def detect(_): return {tags}", detector=detector)
        assert tp_fp_fn(project.report()) == (1, 0, 1)


@pytest.mark.parametrize(("unit", "start"), [("characters", 3), ("utf-16", 5), ("bytes", 9)])
def test_offsets_are_converted(unit, start):
    report = answered(
        [{"label": "CITY", "start": start, "end": start + 4, "text": "Oslo"}], OSLO, detector_offsets=unit
    )
    assert tp_fp_fn(report) == (1, 0, 0) and "offsets" not in str(report.warnings)


def test_offsets_need_text():
    cases = [{"id": "a", "input": {"text": "Ada Moss"}, "expected": [ADA]}]
    assert "text or tokens" in errors_of(answered([ADA], cases, detector_offsets="bytes"))["a"]


def test_a_validator_gets_its_own_unit_and_the_original_keys_and_may_edit(box):
    code = """
        def detect(text):
            return [{"label_": "TOWN", "start_char": 5, "end_char": 9}]
        def check(text, found):
            assert text.encode()[found["start"] : found["end"]] == b"Oslo" and found["label_"] == "TOWN"
            return [{**found, "label": "CITY"}]
    """
    detector, validator = {"python": "rules:detect", "offsets": "utf-16"}, {"python": "rules:check", "offsets": "bytes"}
    assert tp_fp_fn(box.project(OSLO, code=code, detector=detector, validator=validator).report()) == (1, 0, 0)


def test_sarif_takes_no_offsets(box):
    assert "SARIF says" in box.project(OSLO, detector={"scanner": "true {dir}", "offsets": "bytes"}).refusal()


@pytest.mark.slow
@pytest.mark.parametrize("redact", [False, True])
def test_a_quote_that_fits_another_unit_is_a_warning_from_the_cache_too(box, redact):
    code = """
        def detect(text):
            return [{"label": "CITY", "start": 5, "end": 9, "word": "Oslo"}]
        def check(text, found):
            return False
    """
    box.project(OSLO, code=code, redact=redact, validator={"python": "rules:check"})
    for _ in range(2):
        assert "Give the detector 'offsets: utf-16'" in str(box.report(cache=True).warnings)


def test_the_lists_of_a_zero_shot_answer_are_not_copied_into_each_finding():
    findings = read_findings({"sequence": "x", "labels": ["a", "b"], "scores": [0.9, 0.1]})
    assert [found.as_mapping() for found in findings] == [
        {"sequence": "x", "label": "a", "score": 0.9},
        {"sequence": "x", "label": "b", "score": 0.1},
    ]
