"""Answers that lack a score, or that read as a no."""

import pytest
from harness import echoed, errors_of, gate, said, yes_no

BOTH = {"precision": {"min": "90%"}, "recall": {"min": "90%"}}


@pytest.mark.parametrize("body", [{"message": "Rate limit"}, {"p": None}, [{"label": None, "error": "timeout"}]])
def test_an_answer_that_lacks_its_score_or_label_is_no_hit(body):
    cases = [said("down", True, body), said("hit", True, {"p": 0.9}), said("quiet", False, {"p": 0.1})]
    report = echoed(cases, BOTH, threshold=0.5, detector_fields={"score": "p"})
    assert (list(errors_of(report)), gate(report, "recall").value) == (["down"], 0.5)


def test_a_validator_that_answers_a_complaint_for_its_score_keeps_nothing(box):
    box.put("judge.py", "def check(case, finding):\n    return {'message': 'Rate limit'}\n")
    validator = {"python": "judge:check", "threshold": 0.5, "fields": {"score": "p"}}
    assert list(errors_of(box.project(yes_no(hits=1, quiet=1), BOTH, validator=validator).report())) == ["hit0"]


@pytest.mark.parametrize(
    ("answer", "sign"),
    [
        ([{"label": "x", "valid": False}], "valid: false"),
        ({"label": "toxic", "flagged": False}, "flagged: false"),
        ([{"is_spam": False, "score": 0.01}], "is_spam: false"),
        ({"label": "x", "error": "timeout"}, "an 'error'"),
        ("No.", "a label such as 'no'"),
        ("Error: rate limit", "a label such as 'error'"),
        ("null", "a label such as 'null'"),
        ({"label": "0"}, "a label such as '0'"),
        ('{"flagged": false}', "JSON as a label"),
    ],
)
def test_a_hit_that_reads_as_a_no_gets_a_caveat(answer, sign):
    (caveat,) = echoed([said("odd", True, answer), *yes_no(hits=1, quiet=1)], BOTH).caveats
    assert sign in caveat and "1 case (odd)" in caveat


def test_a_validator_that_returns_the_finding_marked_invalid_gets_a_caveat(box):
    box.put("judge.py", "def check(case, finding):\n    return {**finding, 'valid': False}\n")
    box.project([said("a", ["x"], ["x"]), said("b", [], [])], BOTH, validator={"python": "judge:check"})
    assert "valid: false" in box.report().caveats[0]


@pytest.mark.parametrize(
    ("expected", "answer", "keys"),
    [
        (True, "no-eval", {}),
        (True, {"label": "key", "verified": False, "error": None}, {}),
        (["error"], "error", {}),
        ("error", "error", {"positive": "error"}),
        (["x"], [{"label": "y", "valid": False}, "x"], {"task": "ranking"}),
    ],
)
def test_an_ordinary_hit_gets_no_caveat(expected, answer, keys):
    report = echoed([said("a", expected, answer)], {"recall": {"min": "90%"}}, **keys)
    assert (report.passed, report.caveats) == (True, [])
