"""A task is known by its traits and methods, and never by its name."""

import dataclasses

import pytest
from harness import SOME_CASES, said
from judged import case, scored

import evalgate
from evalgate.model.answers import Answer
from evalgate.model.findings import Finding
from evalgate.model.tasks import TASK_TRAITS, traits_of
from evalgate.scoring.outcomes import RankLayout
from evalgate.scoring.task_kinds import TASKS
from evalgate.scoring.tasks import CaseContext

CASES = [
    said(f"c{at}", [want], [{"label": "bird", "score": 0.1}, {"label": got, "score": 0.5 + at / 50}], half=at % 2)
    for at, (want, got) in enumerate([("cat", "cat"), ("dog", "dog"), ("cat", "dog"), ("dog", "fox")] * 3)
]


def test_every_task_has_the_traits_of_its_name():
    assert {name: task.traits for name, task in TASKS.items()} == TASK_TRAITS
    assert traits_of(None) == scored([case(True, True)]).table.task.traits


@pytest.mark.parametrize("name", TASK_TRAITS)
def test_an_empty_subclass_under_another_name_gives_an_equal_report(name, monkeypatch):
    def run():
        return evalgate.evaluate(lambda each: each["say"], CASES, SOME_CASES, task=name).report

    def without_times(report):
        return {key: value for key, value in report.to_dict().items() if key not in ("task", "runtime", "provenance")}

    original, renamed = run(), type("Renamed", (TASKS[name],), {"name": "renamed"})
    monkeypatch.setitem(TASK_TRAITS, "renamed", TASK_TRAITS[name])
    monkeypatch.setitem(TASKS, "renamed", renamed)
    monkeypatch.setitem(TASKS, name, renamed)
    copy = run()
    assert copy.task == "renamed"
    assert without_times(copy) == without_times(original)


def test_a_finding_outside_the_scope_leaves_with_its_constraint():
    task, answer = (
        scored([case(["a"], [])]).table.task,
        Answer([Finding("b"), Finding("a")], meets={"c": [False, True]}),
    )
    within = task.score_case([Finding("a")], answer, CaseContext(None, ("a",))).answer
    assert within == Answer([Finding("a")], meets={"c": [True]})


def test_of_several_expected_routes_the_one_that_is_begun_first_counts():
    routes = [Finding(steps=[first, "end"]) for first in "ab"]
    task = dataclasses.replace(scored([case([{"steps": ["a"]}], [])]).table.task, layout=RankLayout((), (1,)))
    assert task.score_case(routes, Answer([Finding(steps=[first]) for first in "ab"])).outcome.ranks[-1] == 1


def test_the_context_of_a_case_has_its_text_and_its_scope():
    task = dataclasses.replace(scored([case(["a"], [])]).table.task, scopes=[None, ("a",)])
    assert task.context_of(1, "text") == CaseContext("text", ("a",))
