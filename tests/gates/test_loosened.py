"""Moved goalposts: which changes to a spec or a corpus count."""

import json

import pytest
from harness import gate, raised, yes_no

from evalgate.gates.loosened import edited_gates, loosened_gates
from evalgate.spec.load import parse_spec

RECALL = {"metric": "recall", "min": "60%"}
MISSES = {"metric": "false_negatives", "max": 5}
SAMPLED = {"metric": "sampled_precision", "min": "80%"}
TESTS = {"command": "pytest {junit}", "min_tests": 5, "runs": 2}
FLIPS = {"metric": "invariance", "under": ["nbsp"], "max": "2%"}
REPEATS = {"metric": "determinism", "runs": 3, "tolerance": 0.1}


def spec(gates, **keys):
    return parse_spec(
        json.dumps({"corpus": "c.jsonl", "detector": {"python": "a:b"}, "gates": gates, **keys}), "g.yaml"
    )


@pytest.mark.parametrize(
    ("old", "change", "is_easier"),
    [
        (RECALL, {"min": "61%"}, False),
        (RECALL, {"min": 0.6, "requirement": "R-1", "max": "99%"}, False),
        (RECALL, {"confidence": "90%"}, False),
        (RECALL, {"each": "set"}, False),
        (RECALL, {"each": "label"}, False),
        (RECALL | {"average": "set"}, {"average": None, "each": "set"}, False),
        (RECALL | {"severity": "warn"}, {"severity": "fail"}, False),
        (RECALL, {"min": "59%"}, True),
        (RECALL, {"metric": "case_recall"}, True),
        (RECALL, {"severity": "warn"}, True),
        (RECALL, {"where": {"set": "easy"}}, True),
        (RECALL, {"average": "set"}, True),
        (RECALL | {"each": "set"}, {"each": "other"}, True),
        (RECALL | {"each": "set"}, {"each": None, "min": "99%"}, True),
        (RECALL | {"confidence": "95%"}, {"confidence": "90%"}, True),
        (RECALL | {"max_drop": "1%"}, {"max_drop": "2%"}, True),
        (RECALL | {"max_drop": "1%"}, {"max_drop": None}, True),
        (RECALL | {"metric": "macro_f1"}, {"each": "set"}, True),
        (RECALL | {"confidence": "95%"}, {"min": "61%"}, False),
        ({"metric": "recall", "max_drop": "1%"}, {"each": "set"}, True),
        (RECALL | {"average": "set"}, {"average": None}, True),
        (RECALL, {"average": "part", "each": "set"}, True),
        ({"metric": "positives", "min": 5}, {"each": "set"}, False),
        ({"metric": "positives", "min": 5}, {"each": "label"}, True),
        (RECALL | {"metric": "case_recall"}, {"each": "set"}, False),
        (RECALL | {"metric": "case_recall"}, {"each": "label"}, True),
        (SAMPLED, {"sample": 100}, False),
        (SAMPLED, {"sample": 101}, False),
        (SAMPLED, {"sample": 99}, True),
        (SAMPLED | {"sample": 200}, {"sample": None}, True),
        (SAMPLED, {"each": "label"}, True),
        (MISSES, {"max": 4}, False),
        (MISSES, {"max": 6}, True),
        (MISSES, {"each": "set"}, True),
        (TESTS, {"min_tests": 6, "runs": 3}, False),
        (TESTS, {"min_tests": 4}, True),
        (TESTS, {"command": "pytest -k quick {junit}"}, True),
        (FLIPS, {"under": ["nbsp", "crlf"], "max": "1%"}, False),
        (FLIPS, {"requirement": "R-2"}, False),
        (FLIPS, {"under": ["crlf"]}, True),
        (FLIPS, {"max": "3%"}, True),
        (REPEATS, {"runs": 4, "tolerance": 0}, False),
        (REPEATS, {"ignore_order": True}, True),
        (REPEATS, {"tolerance": 0.2}, True),
        (REPEATS, {"sample": 1000}, True),
        (REPEATS | {"sample": 10}, {"sample": 20}, False),
    ],
)
def test_only_an_easier_gate_is_loosened_whatever_its_name(old, change, is_easier):
    new = {key: value for key, value in (old | change).items() if value is not None}
    assert loosened_gates(spec({"old": old}), spec({"new": new}), classes_changed=False) == ["old"] * is_easier


def test_other_ways_to_ease_a_spec():
    earlier = spec({"recall": RECALL}, baseline={"ref": "main"})
    now = spec({"errors": {"max": 3}}, task="ranking", scoring={"ignore": ["hard"]})
    wanted = ["recall", "errors", "task", "scoring.ignore", "classes", "baseline"]
    assert loosened_gates(earlier, now, classes_changed=True) == wanted


@pytest.mark.slow
def test_edits_count_from_the_merge_base(box):
    guards = {"edited_cases": {"max": 0}, "loosened_gates": {"max": 0}}
    box.project(yes_no(hits=3), {"recall": RECALL, **guards}).commit()
    box.git("branch", "work")
    box.project(yes_no(hits=5), {"recall": RECALL | {"min": "90%"}, **guards}).commit()
    box.git("checkout", "-q", "work")
    box.project(None, {"recall": RECALL | {"min": "70%"}, **guards})
    assert box.report(baseline_ref="main").passed
    report = box.project(yes_no(hits=2), {"recall": RECALL | {"min": "50%"}, **guards}).report(baseline_ref="main")
    assert [gate(report, name).detail for name in guards] == [
        "1 edited case, none allowed (hit2)",
        "1 loosened gate, none allowed (recall)",
    ]


@pytest.mark.slow
def test_a_text_that_only_gained_lines_is_not_edited(box):
    def at(*lines):
        return [{"label": "r", "line": line} for line in lines]

    changes = {
        "grew": ("a\n", at(1), "a\nb\n", at(1, 2)),
        "grew from clean": ("a", [], "a\nb", at(2)),
        "line grew": ("a", at(1), "ab\n", at(1)),
        "lost a label": ("a\n", at(1), "a\nb\n", at(2)),
        "relabelled": ("a\n", [], "a\nb\n", at(1)),
        "had no place": ("a\n", ["r"], "a\nb\n", ["r"]),
        "was only true": ("a\n", True, "a\nb\n", True),
    }

    def cases(first):
        return [{"id": name, "input": each[first], "expected": each[first + 1]} for name, each in changes.items()]

    box.project(cases(0), {"edited_cases": {"max": 0}}, "def detect(text):\n    return []\n").commit()
    box.put("cases.jsonl", cases(2))
    assert box.report(baseline_ref="main").baseline.edited_cases == list(changes)[2:]


@pytest.mark.parametrize(("old", "loosened"), [(SAMPLED, ["statistics.seed"]), (RECALL, [])])
def test_another_seed_counts_where_it_draws_another_sample(old, loosened):
    later = spec({"a": old}, statistics={"seed": 7})
    assert loosened_gates(spec({"a": old}), later, classes_changed=False) == loosened


@pytest.mark.parametrize("keys", [SAMPLED | {"max_drop": "1%"}, SAMPLED | {"average": "set"}, RECALL | {"sample": 5}])
def test_keys_that_would_misread_a_sample_are_rejected(keys):
    assert raised(spec, {"a": keys}).code == "conflicting-settings"


def test_any_change_to_a_gate_is_an_edit_and_so_is_an_eased_setting():
    earlier = spec({"same": RECALL, "stricter": MISSES, "gone": SAMPLED}, case_timeout=5)
    now = spec({"stricter": MISSES | {"max": 1}, "same": RECALL, "new": FLIPS}, case_timeout=6)
    assert edited_gates(earlier, now) == ["stricter", "gone", "case_timeout"]


def test_only_a_newly_allowed_warning_counts():
    earlier, now = (
        spec({"a": RECALL}, allow_warnings=codes) for codes in (["all-flagged"], ["all-flagged", "repeated-inputs"])
    )
    assert loosened_gates(earlier, now, classes_changed=False) == ["allow_warnings.repeated-inputs"]
