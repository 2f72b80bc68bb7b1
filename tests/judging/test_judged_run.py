"""What a judged run says about itself."""

from harness import codes, gate, said, yes_no

import evalgate
from evalgate.commands.report import judge_again
from evalgate.model.notices import Notice

BOTH = {"precision": {"min": "90%"}, "recall": {"min": "90%"}}


def test_a_latency_gate_says_how_few_cases_were_timed(box):
    box.put("answers.jsonl", [{"id": "hit0", "findings": True, "seconds": 0.01}, {"id": "hit1", "findings": True}])
    box.project(yes_no(hits=2), {"p95_latency": {"max": 1}}, detector={"predictions": "answers.jsonl"})
    assert "only 1 of 2 cases timed" in box.report().gates[0].detail


def test_asserting_the_run_itself_fails_with_its_gates():
    cases = yes_no(hits=1, quiet=1)
    assert evalgate.evaluate(lambda case: case["say"], cases, BOTH)
    assert not evalgate.evaluate(lambda case: False, cases, BOTH)


def test_judging_by_another_spec_says_what_was_not_applied(box):
    cases = [said("x", True, [{"score": 0.6}])]
    box.project(cases, detector={"python": "rules:detect", "threshold": 0.5}).report(output="out")
    assert "Not applied" not in judge_again(box / "out", box / "gates.yaml").report.caveats[0]
    box.project(detector={"python": "rules:detect", "threshold": 0.9}, scoring={"top": 1})
    caveat = judge_again(box / "out", box / "gates.yaml").report.caveats[0]
    assert "scoring.top, detector.threshold" in caveat and "--candidates-from" in caveat


def test_the_report_of_a_stopped_run_leaves_the_run_as_it_was():
    judged = evalgate.evaluate(lambda case: True, yes_no(hits=1, quiet=1), BOTH).judging
    before, failed = judged.report, [gate(judged.report, "precision")]
    stopped = judged.stopped(failed, [Notice("stopped-on-red", "Stopped.")]).report
    assert (stopped.verdict, stopped.gates, stopped.provenance.partial, stopped.trivial) == ("fail", failed, True, [])
    assert [each.code for each in stopped.notices] == ["stopped-on-red"]
    judged.add_notices([])
    assert judged.report == before and "all-flagged" in codes(before)
