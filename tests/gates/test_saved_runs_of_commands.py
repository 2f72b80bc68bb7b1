"""Gates on commands and on determinism, judged from what a run saved."""

import pytest
from harness import refusal
from judged import ERROR, case, journal, lines_of, on, scored, yes_no
from msgspec.structs import replace

from evalgate.gates import command
from evalgate.gates.judge import judge_gate, repeats_of
from evalgate.model import run_records
from evalgate.model.settings import CommandGate, DeterminismGate
from evalgate.scoring.repeats import Repeated, compare_repeat

ARGV = ("pytest", "{junit}")


def ran(*statuses, problem=None, output="", seconds=1.25):
    tests = [run_records.TestOutcome("ab"[at % 2], f"t{at}", status) for at, status in enumerate(statuses)]
    return run_records.CommandRun(problem, seconds, output, tests if statuses else None)


def after(*runs, **keys):
    evidence = scored([])
    evidence.commands["suite"] = run_records.CommandResult(ARGV, list(runs))
    return CommandGate(**{"name": "suite", "argv": ARGV, "runs": len(runs), **keys}), evidence


GOOD = ran("passed", "passed")


@pytest.mark.parametrize(
    ("runs", "keys", "status", "value", "says"),
    [
        ([ran(output="one\ntwo\n fine ")], {}, "pass", None, "exit 0: fine"),
        ([ran(problem="exit 3")], {}, "fail", None, "exit 3"),
        ([GOOD], {"min_tests": 2}, "pass", 2, "2 of 2 tests passed in 2 modules"),
        ([GOOD], {"min_tests": 3}, "fail", 2, "2 tests passed, needs 3"),
        ([ran("passed", "skipped", "skipped")], {}, "pass", 1, "1 of 3 tests passed in 2 modules, 2 skipped"),
        ([ran("skipped")], {}, "fail", 0, "0 tests passed, needs 1"),
        ([ran("skipped")], {"min_tests": 0}, "pass", 0, "0 of 1 tests passed in 1 module, 1 skipped"),
        ([ran("passed", "failed")], {}, "fail", 1, "1 of 2 tests failed: t1"),
        ([ran("passed", problem="exit 1")], {}, "fail", 1, "exit 1"),
        ([GOOD, GOOD], {}, "pass", 2, "2 of 2 tests passed in 2 modules, the same in 2 runs"),
        ([GOOD, ran(problem="exit 1")], {}, "fail", None, "run 2 of 2: exit 1"),
        ([GOOD, ran(problem="exit 1")], {"runs": 1}, "pass", 2, "2 of 2 tests passed in 2 modules"),
        ([GOOD, ran("passed"), GOOD], {}, "fail", 1, "run 2 differs from run 1 in t1"),
        ([ran("passed"), ran("passed"), GOOD], {}, "fail", 2, "run 3 differs from run 1 in t1"),
    ],
)
def test_a_command_passes_only_if_every_run_is_clean_and_alike(runs, keys, status, value, says):
    result = judge_gate(*after(*runs, **keys))
    assert (result.status, result.value, result.detail, result.output) == (status, value, says, None)


def test_only_a_short_plain_last_line_is_quoted_and_a_failure_keeps_its_end():
    for line, is_quoted in (("x", True), ("x" * 100, True), ("x" * 101, False), ("\x1b[1mx", False), ("", False)):
        assert judge_gate(*after(ran(output=line))).detail == (f"exit 0: {line}" if is_quoted else "exit 0")
    result = judge_gate(*after(ran(problem="exit 1", output="\n \n".join(map(str, range(30))))))
    assert result.output.split("\n") == list(map(str, range(10, 30)))


def test_a_saved_command_answers_only_for_the_same_words_run_often_enough():
    assert judge_gate(*after(GOOD, name="renamed")).status == "pass"
    assert "2 times" in refusal(judge_gate, *after(GOOD, runs=2))
    assert "gate 'suite'" in refusal(judge_gate, *after(GOOD, argv=("mypy",)))
    gate, evidence = after(ran("failed"))
    evidence = replace(evidence, commands={"twin": run_records.CommandResult(ARGV, [GOOD]), **evidence.commands})
    assert judge_gate(gate, evidence).status == "fail"


def test_a_run_of_only_commands_answers_no_other_gate():
    for gate in (on("errors", max=0), DeterminismGate(name="errors")):
        assert "only commands" in refusal(judge_gate, gate, scored([]))


def test_tests_are_counted_by_module_in_the_run_that_went_wrong():
    def counts(*runs):
        return [tuple(each.to_dict().values())[:5] for each in command.tests_by_module(*after(*runs))]

    wrong = ran("passed", "failed", "skipped", "failed", "skipped", "passed")
    assert counts(GOOD, wrong) == [("suite", "a", 1, 0, 2), ("suite", "b", 1, 2, 0)]
    assert counts(ran("passed"), GOOD) == [("suite", "a", 1, 0, 0)]
    assert counts(ran()) == []


def test_repeats_are_listed_only_where_there_are_several():
    listed = repeats_of(*after(ran(), ran(problem="exit 1", seconds=2)))
    assert [(each.gate, each.run, each.result) for each in listed] == [
        ("suite", 1, "exit 0, 1.2 s"),
        ("suite", 2, "exit 1, 2.0 s"),
    ]
    assert repeats_of(*after(GOOD)) == repeats_of(on("errors"), scored([])) == []


def repeated(rows, *differing, runs=3, **keys):
    gate, evidence = DeterminismGate(name="same", runs=runs), scored(rows, **keys)
    evidence = replace(
        evidence, repeated={gate: [Repeated(evidence.table.cases.everything(), each) for each in differing]}.__getitem__
    )
    return gate, evidence


def test_determinism_counts_each_case_that_differs_in_any_run_once():
    result = judge_gate(*repeated(yes_no(hits=4), [3, 1], [1]))
    assert (result.status, result.value, result.cases) == ("fail", 2, ["c1", "c3"])
    assert result.detail == "2 cases differed in 3 runs: c1, c3"
    many = judge_gate(*repeated(yes_no(hits=101), [], list(range(101))))
    assert (many.value, len(many.cases)) == (101, 100)
    hidden = judge_gate(*repeated(yes_no(hits=4), [], [1], corpus={"reserved": True}))
    assert (hidden.status, hidden.cases, hidden.detail) == ("fail", [], "1 case differed in 3 runs")


def test_determinism_passes_only_if_enough_runs_compared_something():
    gate, evidence = repeated([case(True, True), case(True, ERROR)], [], [])
    result = judge_gate(gate, evidence)
    assert (result.status, result.value) == ("pass", 0) and result.detail.endswith("3 runs")
    evidence = replace(evidence, detector_was_replayed=True)
    assert "validator" in judge_gate(gate, evidence).detail
    errored = judge_gate(*repeated([case(True, ERROR)], [], []))
    assert (errored.status, errored.value) == ("fail", None) and "error" in errored.detail
    assert "2 runs of the corpus, not 3" in refusal(judge_gate, *repeated(yes_no(hits=1), []))
    assert "1 run of the corpus, not 2" in refusal(judge_gate, DeterminismGate(name="d"), scored(yes_no(hits=1)))


def test_each_run_of_the_corpus_is_listed_with_its_differences():
    listed = repeats_of(*repeated(yes_no(hits=4), [], [0, 2]))
    assert [(each.gate, each.run) for each in listed] == [("same", 1), ("same", 2), ("same", 3)]
    assert "4 cases" in listed[0].result and listed[1].result.endswith("same") and "2 cases" in listed[2].result


@pytest.mark.parametrize(
    ("one", "other", "keys", "differs"),
    [
        (["a", "b"], ["a", "b"], {}, False),
        (["a", "b"], ["b", "a"], {}, True),
        (["a", "b"], ["b", "a"], {"ignore_order": True}, False),
        (["a", "b"], ["a", "c"], {"ignore_order": True}, True),
        (["a"], ["a", "a"], {}, True),
        ([], ERROR, {}, True),
        (ERROR, [], {}, True),
        ({"label": "a", "took": 1}, {"label": "a", "took": 2}, {}, False),
        ({"score": 0.7}, {"score": 0.8}, {"tolerance": 0.1}, False),
        ({"score": 0.7}, {"score": 0.8001}, {"tolerance": 0.1}, True),
        ({"score": 0.0}, {"score": 0.05}, {"tolerance": 0.1}, False),
        ({"score": 0.5}, {"score": 0.5000001}, {}, True),
        ({"label": "a", "score": 0.0}, "a", {"tolerance": 1}, True),
    ],
)
def test_which_answers_count_as_the_same(one, other, keys, differs):
    first, second = (lines_of(journal([case(True, True), case(True, answer)])) for answer in (one, other))
    assert compare_repeat(first, second, DeterminismGate(name="d", **keys)).differing == ([1] if differs else [])
