"""Gates on the user's own metric."""

import json
import sys

import pytest

import evalgate
from evalgate.commands.report import judge_again
from evalgate.commands.verify import verify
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
    (folder / "c.jsonl").write_text("".join(json.dumps(case) + "\n" for case in CASES))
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
