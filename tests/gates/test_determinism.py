"""The gate that runs the corpus several times."""

import pytest
from harness import yes_no


def test_determinism_catches_an_answer_that_depends_on_the_case_before(box):
    code = """
        seen = []
        def detect(case):
            seen.append(case)
            return len(seen) == 1
    """
    result = box.project(yes_no(hits=1, quiet=7), {"determinism": {"runs": 2}}, code).report().gates[0]
    assert (result.status, result.value) == ("fail", 2)


@pytest.mark.slow
def test_each_run_of_a_determinism_gate_has_an_order_of_its_own(box):
    code = """
        def detect(case):
            with open("calls", "a") as calls:
                print(case["n"], file=calls)
            return True
    """
    assert box.project(yes_no(hits=10), {"determinism": {"runs": 4}}, code).report().passed
    calls = box.words("calls")
    orders = {tuple(calls[start : start + 10]) for start in range(0, len(calls), 10)}
    assert [sorted(order) for order in orders] == [[f"hit{number}" for number in range(10)]] * 4
