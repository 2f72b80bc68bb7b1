"""Gates on the user's own metric."""

import json
import sys
from fractions import Fraction

import pytest
from judged import case, scored, spec_with

import evalgate
from evalgate.commands.report import judge_again
from evalgate.commands.verify import verify
from evalgate.gates.judge import judge_gate, settled_part
from evalgate.gates.loosened import loosened_gates
from evalgate.model.run_records import SCORED_PASS, CommandResult, CommandRun
from evalgate.model.settings import OwnMetricGate, Threshold
from tests.harness import gate, raised

CASES = [{"input": f"secret {n}", "expected": n % 2 == 0, "tags": {"team": "xy"[n < 2]}} for n in range(6)]
CODE = """
import os
def detect(text): return True
def count(cases):
    print("noise")
    return len(cases)
def leak(cases): return sum("secret" in str(case) for case in cases)
def leave(cases): os._exit(0)
"""


def evaluated(**gates):
    return evalgate.evaluate(bool, CASES, gates)


def project(folder, keys, rest=""):
    (folder / "mine.py").write_text(CODE)
    (folder / "c.jsonl").write_text("".join(json.dumps(each) + "\n" for each in CASES))
    spec = folder / "gates.yaml"
    spec.write_text(f"corpus: c.jsonl\ndetector: {{python: 'mine:detect'}}\ngates: {{own: {{{keys}}}}}\n{rest}")
    return spec


def test_a_callable_gets_the_cases_of_the_run():
    got = []
    run = evaluated(
        a={"metric": lambda cases: got.extend(cases) or 0.1, "max": 0.1},
        b={"metric": lambda cases: -len(cases), "min": -1, "where": {"team": "y"}},
    )
    assert got == list(run.cases())
    assert [(each.status, each.value) for each in run.report.gates[:2]] == [("pass", 0.1), ("fail", -2)]
    assert all(run.render(format) for format in ("text", "markdown", "html", "json", "junit"))


@pytest.mark.parametrize(
    "function", [lambda _: float("nan"), lambda _: float("inf"), lambda _: "1", bool, lambda _: 1 / 0, sys.exit]
)
def test_without_a_finite_number_there_is_no_verdict(function):
    assert raised(evaluated, own={"metric": function, "max": 5}).code == "own-metric-failed"


@pytest.mark.slow
def test_it_runs_at_merge_and_never_again(tmp_path):
    spec = project(tmp_path, "metric: 'mine:count', max: 6")
    shards = [evalgate.run(spec, shard=(n, 2), output=tmp_path / f"s{n}") for n in (1, 2)]
    merged = evalgate.merge(*shards, output=tmp_path / "out")
    project(tmp_path, "metric: 'mine:count', max: 5")
    (tmp_path / "mine.py").unlink()
    assert (gate(merged.report, "own").value, verify(merged.folder).report.passed) == (6, True)
    assert not judge_again(merged.folder, spec).report.passed
    project(tmp_path, "metric: 'mine:count', max: 5, where: {team: y}")
    assert raised(lambda: judge_again(merged.folder, spec).report).code == "gate-cannot-be-judged"


@pytest.mark.slow
def test_a_function_that_ends_its_process_can_be_fixed_and_resumed(tmp_path):
    spec, out = project(tmp_path, "metric: 'other:f', max: 6"), tmp_path / "out"
    (tmp_path / "other.py").write_text("from mine import leave as f")
    assert raised(evalgate.run, spec, output=out).code == "own-metric-failed"
    assert raised(verify, out)
    (tmp_path / "other.py").write_text("f = len")
    assert gate(evalgate.run(spec, resume=out).report, "own").value == 6


def test_it_sees_no_text_under_redact(tmp_path):
    spec = project(tmp_path, "metric: 'mine:leak', max: 6", "redact: true")
    assert gate(evalgate.run(spec).report, "own").value == 0


def own(**keys):
    limits = {
        key: Threshold(Fraction(keys.pop(key)), text) for key, text in list(keys.items()) if key in ("min", "max")
    }
    return OwnMetricGate(**{"name": "own", "metric": "a:b", **keys, **limits})


def judged(gate, **saved):
    evidence = scored([case(True, True)])
    evidence.commands.update(saved)
    return judge_gate(gate, evidence)


def gave(value, *call):
    return CommandResult(call or ("a:b",), [], value)


@pytest.mark.parametrize(
    ("keys", "status", "detail"),
    [
        ({"min": "0.3"}, "pass", "0.3 from a:b, needs 0.3"),
        ({"min": "0.31"}, "fail", "0.3 from a:b, needs 0.31"),
        ({"max": "0.29"}, "fail", "0.3 from a:b, at most 0.29 allowed"),
        ({"min": "0", "max": "0.3"}, "pass", "0.3 from a:b, needs 0, at most 0.3 allowed"),
    ],
)
def test_the_saved_value_is_held_to_both_limits_as_it_is_printed(keys, status, detail):
    result = judged(own(**keys), own=gave(0.3))
    assert (result.status, result.value, result.detail) == (status, 0.3, detail)


def test_a_saved_value_answers_only_for_the_same_function_and_cases():
    gate, call = own(max="5", where={"set": "x", "team": "y"}), ("a:b", "set", "x", "team", "y")
    assert judged(gate, whole=gave(1), renamed=gave(2, *call)).detail.startswith("set=x: team=y: 2 from")
    assert judged(gate, twin=gave(1, *call), own=gave(2, *call)).value == 2
    error = raised(judged, gate, own=gave(1), command=CommandResult(call, [CommandRun(None, 1, "", None)]))
    assert error.code == "gate-cannot-be-judged" and "did not compute 'a:b'" in str(error)
    assert "--candidates-from" in error.fix


def test_it_warns_if_none_of_its_cases_ran():
    result = judged(own(max="5"), own=gave(None))
    assert (result.status, result.value, result.detail) == ("warn", None, "not judged, as none of its cases ran")


def test_it_is_never_settled_early():
    assert settled_part(own(max="5"), [SCORED_PASS], ["own"]) is None


@pytest.mark.parametrize(
    ("keys", "is_loosened"),
    [({"min": "1", "max": "5"}, False), ({"min": "0", "max": "5"}, True), ({"max": "5"}, True), ({"min": "1"}, True)],
)
def test_both_of_its_limits_must_be_upheld(keys, is_loosened):
    specs = spec_with(own(min="1", max="5")), spec_with(own(**keys))
    assert loosened_gates(*specs, classes_changed=False) == ["own"] * is_loosened
