import pytest
from harness import SOME_CASES, errors_of, refusal, said, tp_fp_fn, yes_no

import evalgate

pytestmark = pytest.mark.slow

CODE = """
    import time
    def wait(case, stage, answer):
        time.sleep(case["say"].get(stage, 0))
        return answer
    def detect(case): return wait(case, "detector", ["a", "b"])
    def confirm(case, _): return wait(case, "validator", True)
    def fits(case, _): return wait(case, "constraints", True)
    def detect_all(cases): return list(map(detect, cases))
"""
STAGES = {"validator": {"python": "rules:confirm"}, "scoring": {"constraints": {"fits": "rules:fits"}}}
OVER = "the case timed out after 1 s, its 'case_timeout'"


def waiting(**seconds_of_case):
    return [said(name, ["a", "b"], seconds) for name, seconds in seconds_of_case.items()]


def test_the_stages_and_calls_of_a_case_share_one_limit(box):
    cases = waiting(
        quick={},
        two_calls={"validator": 0.6},
        three_stages={"detector": 0.3, "validator": 0.15, "constraints": 0.25},
        hangs={"detector": 600},
        hangs_later={"validator": 600},
        next={},
    )
    errors = errors_of(box.project(cases, code=CODE, case_timeout=1, **STAGES).report(workers=2))
    assert errors.keys() == {"two_calls", "three_stages", "hangs", "hangs_later"}
    assert all(OVER in error for error in errors.values()) and "in the validator" in errors["hangs_later"]


def test_cached_answers_count_with_the_time_that_they_took(box):
    cases = waiting(quick={}, slow={"detector": 1.1}, both={"detector": 0.6, "validator": 0.3})
    assert not errors_of(box.project(cases, code=CODE, **STAGES).report(cache=True))
    report = box.project(code=CODE, case_timeout=1, **STAGES).report(cache=True)
    assert errors_of(report).keys() == {"slow", "both"} and report.provenance.cached_answers


def test_slow_constraints_cannot_hide_in_the_cache(box):
    assert not errors_of(box.project(waiting(slow={"constraints": 0.6}), code=CODE, **STAGES).report(cache=True))
    assert OVER in errors_of(box.project(code=CODE, case_timeout=1, **STAGES).report(cache=True))["slow"]


def test_a_slow_case_cannot_hide_in_a_batch_nor_in_its_cached_share(box):
    cases = waiting(slow={"detector": 1.1}, **{f"quick{number}": {} for number in range(9)})
    keys = {"code": CODE, "detector": {"python": "rules:detect_all", "batch": 10}}
    assert not errors_of(box.project(cases, **keys).report(cache=True))
    report = box.project(case_timeout=1, **keys).report(cache=True)
    assert list(errors_of(report)) == ["slow"] and tp_fp_fn(report)[0] == 18


def test_loading_does_not_count(box):
    code = "import time\ntime.sleep(1.2)\ndef detect(_): return True\n"
    assert not errors_of(box.project(yes_no(hits=2), code=code, case_timeout=1).report())


@pytest.mark.parametrize(("limit", "loosened"), [({"case_timeout": 50}, []), ({}, ["case_timeout"])])
def test_a_higher_limit_or_none_is_a_loosened_gate(box, limit, loosened):
    base = box.project(yes_no(hits=2), case_timeout=100).commit()
    assert box.project(**limit).report(baseline_ref=base).baseline.loosened_gates == loosened


def test_it_is_refused_where_it_cannot_hold(box):
    box.project(yes_no(hits=1), detector={"scanner": "scan {dir}"}, case_timeout=1)
    assert "gates.yaml:" in box.refusal() and "'case_timeout' cannot hold" in box.refusal()
    assert "cannot stop a callable" in refusal(evalgate.evaluate, bool, yes_no(hits=1), SOME_CASES, case_timeout=1)
