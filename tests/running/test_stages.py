import sys

import pytest
from harness import PARROT, errors_of, said, tp_fp_fn, yes_no

KEEPS_A = "def confirm(case, found):\n    return found['label'] == 'a'\n"
PROCESS = "import json, sys\nfor line in sys.stdin:\n    print(json.dumps(json.loads(line)['finding']['label'] == 'a'))"
CASES = [
    said("right", ["a"], ["a", "b"]),
    said("unseen", ["a"], []),
    said("dropped", ["a", "b"], ["a", "b"]),
    said("alarm", [], ["a"]),
    said("mislabelled", ["c"], ["a"]),
    said("junk", ["a"], 0),
]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["python", "command", "stream"])
def test_each_kind_validates_and_each_failure_has_its_stage(box, kind):
    validator = {kind: "rules:confirm" if kind == "python" else box.program("confirm.py", PROCESS)}
    report = box.project(CASES, code=PARROT + KEEPS_A, validator=validator).report()
    assert {row.id: row.outcome for row in report.cases} == {
        "junk": "error",
        "unseen": "missed_by_detector",
        "dropped": "dropped_by_validator",
        "alarm": "false_alarm",
        "mislabelled": "wrong_label",
    }


def test_a_failed_validator_is_an_error_and_never_a_drop(box):
    code = PARROT + (
        "import os\n"
        "def confirm(case, found):\n"
        "    return {'alarm0': lambda: 1 / 0, 'alarm1': lambda: None, 'alarm2': os.abort}[case['n']]()\n"
    )
    report = box.project(yes_no(alarms=3, quiet=2), code=code, validator={"python": "rules:confirm"}).report()
    assert [error.startswith("error: in the validator, ") for error in errors_of(report).values()] == [True] * 3
    assert report.counts.case_level.tn == 2


def test_a_validator_gets_a_detectors_own_keys_and_an_unchanged_input(box):
    code = """
        def detect(case):
            case.clear()
            return [{"label": "a", "matched": "x"}]
        def confirm(case, found):
            return case["n"] == "one" and found == {"label": "a", "matched": "x"}
    """
    box.project([said("one", ["a"], None)], code=code, validator={"python": "rules:confirm"})
    assert tp_fp_fn(box.report()) == (1, 0, 0)


def test_variants_override_and_join(box):
    code = "def detect(case, label, suffix):\n    return [label + suffix]\n"
    variants = {"x": {"options": {"label": "a"}}, "(none)": [{"options": {"label": label}} for label in "ab"]}
    detector = {"python": "rules:detect", "options": {"suffix": "!"}, "by": "set", "variants": variants}
    cases = [said("one", ["a!"], None, set="x"), said("two", ["a!", "b!"], None)]
    assert tp_fp_fn(box.project(cases, code=code, detector=detector).report()) == (3, 0, 0)
    box.put("cases.jsonl", [*cases, said("three", [], None, set="y")])
    error = box.raised()
    assert error.code == "no-variant" and "set=y" in error.cause


def test_a_replay_takes_a_new_threshold_without_the_detector(box):
    cases = [said(f"c{score}", True, [{"score": score}]) for score in (0.2, 0.5, 0.8)]
    box.project(cases, detector={"python": "rules:detect", "threshold": 0.8}).report(output="first")
    box.project(code="1 / 0", detector={"python": "rules:detect", "threshold": 0.5})
    report = box.report(candidates_from="first")
    assert tp_fp_fn(report) == (2, 0, 1) and report.provenance.replay and report.runtime.mean_s is None
    box.put("cases.jsonl", [*cases, said("new", True, True)])
    assert "1 added (new)" in box.refusal(candidates_from="first")


def test_a_validator_of_another_commit_is_marked(box):
    box.project(CASES[:1], code=PARROT + KEEPS_A, validator={"python": "rules:confirm"}).commit()
    box.project(code=PARROT)
    report = box.report(validator_ref="main")
    assert tp_fp_fn(report) == (1, 0, 0) and "the validator comes from main" in report.caveats[0]


@pytest.mark.slow
def test_what_detectors_commonly_return_is_understood(box):
    code = """
        import dataclasses, enum, numpy, evalgate
        class Kind(enum.StrEnum):
            A = "a"
        @dataclasses.dataclass
        class Hit:
            label: str
            score: float
        ANSWERS = ["a", ("a",), {"a"}, Kind.A, {"label": Kind.A}, [Hit("a", numpy.float32(0.5))], numpy.array(["a"]),
                   [evalgate.Finding("a")], iter(["a"]), numpy.bool_(True)]
        async def detect(number):
            return ANSWERS[number]
    """
    cases = [{"input": number, "expected": ["a"] if number < 9 else True} for number in range(10)]
    assert tp_fp_fn(box.project(cases, code=code).report()) == (10, 0, 0)


def test_a_function_may_be_named_by_its_path(box):
    box.put("my-rules/words.py", "YES = True")
    box.put("my-rules/find.py", "import words\ndef detect(case):\n    return words.YES\n")
    report = box.project(yes_no(misses=1), detector={"python": "my-rules/find.py:detect"}).report()
    assert tp_fp_fn(report) == (1, 0, 0) and "file my-rules/words.py" in report.provenance.fingerprint
    assert report.provenance.fingerprint["python"] == f"3.{sys.version_info.minor}"
