"""Ways in which a hurried team got a green that it had not earned."""

import pytest
from harness import echoed, errors_of, gate, refusal, said, yes_no

import evalgate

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
