"""Which failures are new, at the run's threshold and at any other."""

import random

import numpy as np
import pytest
from judged import ERROR, blocks, case, journal, lines_of, on, scored

from evalgate.model.answers import above, chosen
from evalgate.model.decisions.known_failures import Accepted, Mistake
from evalgate.model.findings import Finding
from evalgate.scoring.by_finding.known_failures import Failures, KnownFailures
from evalgate.scoring.by_threshold.threshold_sweep import Sweep
from evalgate.scoring.score_table import Table, score


def at(*lines, label="r", **keys):
    return [{"label": label, "line": line, **keys} for line in lines]


def entry(name, kind, line, reason="accepted", **keys):
    return Accepted(name, Mistake(kind, "r", line), reason, **keys)


def todos(*known):
    """The comments of the first case."""
    return {"known_findings": {0: list(known)}, "known_failures": {0: "todo"}}


def failures(rows, entries=(), *gates, **keys):
    evidence = scored(rows, *gates, **keys)
    known = KnownFailures(evidence.spec, evidence.table.cases, entries)
    return Failures(known, evidence.table, lines_of(journal(rows)))


def standing(run):
    return dict(run.standings(np.array([0])))[0]


def test_each_miss_and_false_positive_is_new_unless_it_is_known():
    rows = [case(at(1, 2), at(3))] * 3 + [case(at(1), at(1)), case(at(1, 2), ERROR), case(at(1, 2), ERROR)]
    entries = [entry("c1", "missed", 2), entry("c1", "false_finding", 1), entry("c5", "missed", 1)]
    run = failures(rows, entries, known_failures={"c2": "hard", "c4": "hard", "gone": "hard"})
    assert run.new.tolist() == [3, 2, 0, 0, 1, 1]
    assert run.wholly_known().tolist() == [2]
    assert {index: (each.new_count, len(each.new), each.reasons) for index, each in run.standings(np.arange(6))} == {
        0: (3, 3, []),
        1: (2, 2, ["accepted"]),
        2: (0, 0, ["hard"]),
        3: (0, 0, []),
    }


def test_a_case_that_is_right_has_no_failure():
    assert standing(failures([case(at(1), at(1))])) == ([], 0, [], {}, {})


def test_a_case_that_is_known_whole_still_uses_its_entries():
    used = entry("c0", "missed", 1)
    run = failures([case(at(1, 2), [])], [used], known_failures={"c0": "hard"})
    assert (run.new.tolist(), run.fixed_entries(), len(standing(run).findings)) == ([0], {}, 2)


def test_an_entry_is_fixed_once_a_case_that_completed_no_longer_needs_it():
    needed, fixed, lost = entry("c0", "missed", 1), entry("c0", "missed", 2), entry("c0", "missed", 1, is_lost=True)
    right, errored = entry("c1", "missed", 1), entry("c2", "missed", 1)
    rows = [case(at(1, 2), at(2)), case(at(1), at(1)), case(at(1), ERROR)]
    run = failures(rows, [lost, needed, fixed, right, errored])
    assert run.fixed_entries() == {fixed: 0, lost: 0, right: 1}
    assert run.wholly_known().tolist() == [0, 1]


def test_an_entry_covers_nothing_that_is_lost_or_outside_its_places():
    rows = [case(at(1), [])] * 3
    entries = [entry("c0", "missed", 1, is_lost=True)]
    entries += [entry(f"c{line}", "missed", 1, places=(Finding(line=line),)) for line in (1, 2)]
    assert failures(rows, entries).new.tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("todo", "new"),
    [
        (("missed", "r", 1), ["false_finding"]),
        (("false", "r", 2), ["missed"]),
        (("missed", "r", 2), ["missed", "false_finding"]),
        (("false", "r", 1), ["missed", "false_finding"]),
        (("missed", "other", 1), ["missed", "false_finding"]),
    ],
)
def test_a_todo_covers_one_kind_of_mistake_of_its_rule_on_its_line(todo, new):
    found = standing(failures([case(at(1), at(2))], corpus=todos(todo)))
    assert ([each.kind for each in found.new], found.reasons) == (new, ["todo"] * (len(new) == 1))


def test_a_case_gives_the_reason_of_its_todo_and_each_other_reason_once():
    entries = [entry("c0", "missed", 2), entry("c0", "missed", 3), entry("c0", "missed", 3, "repeated")]
    assert standing(failures([case(at(1, 2, 3), [])], entries, corpus=todos(("missed", "r", 1)))).reasons == [
        "todo",
        "accepted",
    ]


@pytest.mark.parametrize(
    ("answer", "missed", "false", "new"),
    [(at(8, 9), 1, 0, 4), (at(8, 9), 0, 1, 4), (at(8, 9), 5, 1, 1), (at(8, 9), 1, 5, 2), (ERROR, 5, 0, 1)],
)
def test_without_answers_each_known_finding_is_taken_to_cover_a_failure_of_its_kind(answer, missed, false, new):
    rows, kinds = [case(at(1, 2, 3), answer)], ["missed"] * missed + ["false_finding"] * false
    entries = [entry("c0", kind, line) for line, kind in enumerate(kinds, 1)]
    known = [(kind.removesuffix("_finding"), "r", line) for line, kind in enumerate(kinds, 1)]
    for run in failures(rows, entries), failures(rows, corpus=todos(*known)):
        assert run.known.fewest_new(run.table).tolist() == [new]


def test_without_answers_entries_and_todos_add_up():
    run = failures([case(at(1, 2, 3), [])], [entry("c0", "missed", 1)], corpus=todos(("missed", "r", 2)))
    assert run.known.fewest_new(run.table).tolist() == [1]


RANKED = [case(["a"], each) for each in (["a"], ["a", "b"], ["b", "c", "a"], [], ["b", "c"])] + [case([], ["b"])]


def test_in_a_ranking_a_case_fails_once_unless_its_match_is_first():
    run = failures(RANKED, [Accepted("c3", Mistake("missed"), "accepted")], on("mrr", min=0), task="ranking")
    assert run.new.tolist() == [0, 0, 1, 0, 1, 0]
    assert dict(run.standings(np.array([2])))[2].findings == {Mistake("missed"): [Finding("a")]}


def test_a_ranking_whose_match_is_first_has_no_failure():
    assert standing(failures(RANKED, task="ranking")).new == []


def test_at_another_threshold_a_right_ranking_stays_right_whatever_its_entries():
    run = failures(RANKED[:1], [entry("c0", "missed", 1)], task="ranking")
    assert run.new_at(0.5, run.table).tolist() == [0]


def test_without_ranks_a_match_is_surely_first_only_if_it_is_alone():
    run = failures(RANKED, task="ranking")
    unranked = score(run.cases, blocks(RANKED), run.task.without_ranks())
    assert run.new_at(0.5, unranked).tolist() == [0, 1, 1, 1, 1, 0]


@pytest.mark.parametrize("seed", range(3))
def test_the_new_failures_at_each_threshold_are_those_of_a_run_at_that_threshold(seed):
    draw, levels = random.Random(seed), [0.8, 0.6, 0.4, 0.2]

    def answer():
        lines, scores = draw.sample(range(1, 5), 3), [*levels, None]
        return [{"label": draw.choice("rrs"), "line": line, "score": draw.choice(scores)} for line in lines]

    rows = [case(at(*draw.sample(range(1, 5), 2)), answer()) for _ in range(12)] + [case(at(1, 2), ERROR)] * 2
    kinds = ["missed", "false_finding"]
    entries = [entry(f"c{index}", draw.choice(kinds), line) for index in (0, 1, 2, 3, 12) for line in (1, 2, 3)]
    keys, some = {"known_failures": {"c3": "hard", "c4": "hard"}}, np.array([0, 2, 3, 4, 5, 6, 7, 12, 13])

    def run_at(level):
        def cut(given):
            return given if given.error else chosen(above(level, given.findings), given.findings)

        return failures([{**row, "answer": cut(row["answer"])} for row in rows], entries, **keys)

    run, others = run_at(0.5), list(map(run_at, levels))
    for level, other in zip(levels, others, strict=True):
        assert run.new_at(level, other.table).tolist() == other.new.tolist()
    sweep = Sweep(Table(run.cases, run.task), blocks(rows), None, with_texts=False)
    assert run.new_at_each_level(sweep, some).tolist() == [other.new[some[:-2]].sum() for other in others]
