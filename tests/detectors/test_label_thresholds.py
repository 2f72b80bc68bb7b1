import pytest
from harness import PARROT, echoed, said, tp_fp_fn

CASES = [said("x", ["a"], [{"label": "a", "score": 0.6}, {"label": "b", "score": 0.6}])]


@pytest.mark.parametrize(
    ("threshold", "counts"),
    [({"b": 0.8}, (1, 0, 0)), ({"default": 0.8, "b": 0.6}, (0, 1, 1)), ({"default": 0.5}, (1, 1, 0))],
)
def test_each_label_has_its_own(threshold, counts):
    report = echoed(CASES, threshold=threshold)
    assert tp_fp_fn(report) == counts and not any("has the key" in each for each in report.warnings)


def test_a_bare_score_is_about_the_positive_value():
    cases = [said("x", "spam", 0.6), said("y", "ham", 0.4)]
    assert tp_fp_fn(echoed(cases, threshold={"spam": 0.5}, positive="spam")) == (1, 0, 0)


@pytest.mark.parametrize(("key", "words"), [("bb", "no case, class or answer"), ("c", "Write 'b'")])
def test_a_key_that_does_nothing_gets_a_warning(key, words):
    warnings = echoed(CASES, threshold={key: 0.8}, scoring={"aliases": {"b": "c"}}).warnings
    assert any(words in each for each in warnings)


def test_a_validators_verdict_takes_the_label_of_its_finding(box):
    code = PARROT + "\ndef check(case, found):\n    return {'valid': True, 'score': 0.7}\n"
    box.project(CASES, code=code, validator={"python": "rules:check", "threshold": {"b": 0.8}})
    assert tp_fp_fn(box.report()) == (1, 0, 0)


def test_saved_candidates_take_a_new_mapping(box):
    box.project(CASES, detector={"python": "rules:detect", "threshold": {"a": 0.8}})
    assert tp_fp_fn(box.report(output="first")) == (0, 1, 1)
    box.project(CASES, code="", detector={"python": "rules:detect", "threshold": {"b": 0.8}})
    assert tp_fp_fn(box.report(candidates_from="first")) == (1, 0, 0)
