"""The metric that counts a run's warnings."""

import pytest
from harness import echoed, refusal
from harness import yes_no as said_yes_no
from judged import on, scored, yes_no
from msgspec.structs import replace

from evalgate.gates.judge import judge_gate
from evalgate.model.notices import Notice


def test_each_warning_counts_and_its_code_is_named_once():
    gate = on("warnings", max=0)
    evidence = scored(yes_no(hits=1), gate)
    assert judge_gate(gate, evidence).status == "pass"
    notices = [Notice("all-flagged", "one"), Notice("span-offsets", "two"), Notice("all-flagged", "three")]
    result = judge_gate(gate, replace(evidence, warnings=lambda: notices))
    assert (result.status, result.value) == ("fail", 3)
    assert "(all-flagged, span-offsets)" in result.detail


def test_a_report_lists_it_only_if_it_is_gated():
    cases = said_yes_no(hits=1, quiet=1)
    assert "warnings" not in echoed(cases).metrics
    assert "warnings" in echoed(cases, {"warnings": {"max": 0}}).metrics


@pytest.mark.parametrize(("key", "value"), [("each", "set"), ("average", "set"), ("where", {"set": "a"})])
def test_it_is_only_for_the_whole_run(key, value):
    assert key in refusal(echoed, said_yes_no(hits=1, set="a"), {"warnings": {"max": 0, key: value}})


def test_it_takes_a_maximum_and_no_drop():
    assert "'max'" in refusal(echoed, said_yes_no(hits=1), {"warnings": {"max_drop": 0}})
