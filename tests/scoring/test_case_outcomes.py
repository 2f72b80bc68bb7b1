"""What one answer comes to: which findings pair up, why a case failed, and how it is listed."""

import random
from fractions import Fraction

import numpy as np
import pytest
from judged import ERROR, blocks, case, cases_of, measured, on, scored, whole

from evalgate.model.answers import Answer, Exchange
from evalgate.model.findings import Finding, read_findings
from evalgate.model.settings import Scoring
from evalgate.scoring.matching import Matcher
from evalgate.scoring.outcomes import DROPPED
from evalgate.scoring.score_table import score
from evalgate.scoring.span_matching import match_overlapping, overlaps


def span(start, end, label="a", **more):
    return {"label": label, "start": start, "end": end, **more}


def line(number, label="a"):
    return {"label": label, "line": number}


def outcome(expected, answer, *others, **keys):
    row = case(expected, answer)
    task = scored([row, *(case(other, []) for other in others)], **keys).table.task
    return task, task.score_case(row["expected"], row["answer"]), row["answer"]


OVERLAP = {"match": "overlap"}


@pytest.mark.parametrize(
    ("expected", "answer", "scoring", "counts"),
    [
        (["a", "b", "b"], ["a", "a", "a", "c"], {}, (1, 1, 1, 2)),
        (True, ["a", "b", "a"], {}, (1, 0, 0, 1)),
        (True, [], {}, (0, 0, 1, 0)),
        (False, [span(0, 1), span(0, 2), line(1), line(1)], {}, (0, 1, 0, 1)),
        ([], ["a", "b"], {}, (0, 2, 0, 0)),
        (None, ["a", "a"], {}, (0, 0, 0, 0)),
        ([span(0, 4), span(5, 9)], [span(0, 4), span(5, 8), span(4, 9), span(5, 9, "b")], {}, (1, 3, 1, 0)),
        ([span(0, 4, None)], [span(0, 4, "any")], {}, (1, 0, 0, 0)),
        ([span(0, 4)], [span(5, 9)], {"match": "label"}, (1, 0, 0, 0)),
        ([line(1), line(2)], [line(1), line(3), line(2, "b")], {}, (1, 2, 1, 0)),
        ([span(0, 4, line=1)], [span(5, 9, line=1)], {}, (0, 1, 1, 0)),
        ([span(0, 4, line=1)], [span(5, 9, line=1)], {"match": "line"}, (1, 0, 0, 0)),
        ([span(0, 4), span(6, 9)], [span(3, 5), span(4, 6)], OVERLAP, (1, 1, 1, 0)),
        ([span(0, 4), span(6, 9)], [span(2, 4), span(8, 9)], OVERLAP | {"min_overlap": Fraction(1, 2)}, (1, 1, 1, 0)),
        ([{"steps": [1, 2]}], [{"steps": [1, 2], "label": "x"}, {"steps": [1]}], {}, (1, 1, 0, 0)),
        ([{"steps": [1], "label": "a"}], [{"steps": [2], "label": "a"}], {}, (1, 0, 0, 0)),
        (["a1", "b"], ["a1", "a2", "c"], {"labels": ("a*",)}, (1, 1, 0, 0)),
        (["a[1]", "b"], ["b", "c"], {"ignore": ("a[1]", "c")}, (1, 0, 0, 0)),
        (
            ["a"],
            [{"label": "a", "level": "Note"}, {"label": "b", "level": "x"}],
            {"ignore_levels": ("NOTE",)},
            (0, 1, 1, 0),
        ),
        (["a", "b"], ["x[1]", "y2"], {"aliases": {"x*": "c", "x[1]": "a", "y*": "b"}}, (2, 0, 0, 0)),
        (["a"], ["x"], {"aliases": {"x": "a"}, "ignore": ("x",)}, (0, 0, 1, 0)),
        ([span(0, 4, None)], [span(0, 4, None, steps=[1])], {}, (1, 0, 0, 0)),
        (True, True, {"labels": ("a",)}, (1, 0, 0, 0)),
        ([span(0, 1, None)], [span(0, 1, None)], {"labels": ("a",)}, (1, 0, 0, 0)),
        (["a"], ["b", {"label": "a", "score": -1}], {"top": 1}, (1, 0, 0, 0)),
        (["a"], [{"label": "b", "score": 2}, {"label": "a", "score": 1}], {"top": 1, "ignore": ("b",)}, (0, 0, 1, 0)),
    ],
)
def test_hits_false_findings_misses_and_repeats(expected, answer, scoring, counts):
    result = outcome(expected, answer, scoring=Scoring(**scoring))[1].outcome
    assert (result.tp, result.fp, result.fn, result.duplicates, result.error) == (*counts, 0)


@pytest.mark.parametrize(
    ("expected", "answer", "other", "scoring", "lacks"),
    [
        (["a"], True, [], {}, "no label"),
        ([], True, ["a"], {}, "no label"),
        ([span(0, 4)], {"label": "a", "start": 0}, [], {}, "no start and end"),
        ([span(0, 4)], {"label": "a", "end": 4}, [], OVERLAP, "no start and end"),
        ([line(1)], "a", [], {}, "no line"),
        ([], line(1), [span(0, 4, line=1)], {}, "no start and end"),
        ([], span(0, 4), [line(1)], {}, "no line"),
    ],
)
def test_a_finding_that_cannot_be_matched_is_an_error_and_never_right(expected, answer, other, scoring, lacks):
    result = outcome(expected, answer, other, scoring=Scoring(**scoring))[1]
    assert lacks in result.error and result.outcome[:6] == (1, 1, 0, 0, len(expected), 0)


def test_each_case_is_matched_as_finely_as_its_own_labels_allow():
    assert outcome(["a"], span(5, 6), [span(0, 1)])[1].outcome.tp == 1
    assert outcome([line(2)], line(2), [span(0, 1)])[1].outcome.tp == 1
    assert outcome([span(0, 1, None)], span(0, 1, "b"), [span(0, 1)])[1].outcome.tp == 1
    assert outcome(["a"], vetoed([], "a"), [span(0, 1)])[1].outcome.cause == DROPPED
    assert outcome(True, True, scoring=Scoring(match="span"), task="ranking")[1].outcome.ranks == (1, 1)


def test_the_name_of_the_clean_class_is_no_finding():
    for answer, flagged in (("HAM", 0), ("spam", 1)):
        assert outcome(False, answer, corpus={"clean_label": "Ham"})[1].outcome.fp == flagged


def test_a_scanners_rule_is_known_by_its_tail_or_its_weakness():
    vocabulary = cases_of([case(["b.c", "c", "cwe-089", "CWE-20", "CWE-5", "CWE-x", "ABC-79"], [])]).vocabulary
    for rule, weaknesses, name in [
        ("a.b.c", None, "b.c"),
        ("b.c", ["CWE-20"], "b.c"),
        ("x.y.z.c", None, "c"),
        ("r1", ["CWE-1", "CWE-89"], "cwe-089"),
        ("r2", ["CWE-20"], "CWE-20"),
        ("r4", ["CWE-5"], "CWE-5"),
        ("r3", ["CWE-79", "CWE-x"], "r3"),
    ]:
        found = [Finding(rule, cwe=weaknesses)]
        kept = [
            Matcher(Scoring(aliases={"q": "r"}), vocabulary, reads_sarif=each).kept(found) for each in (True, False)
        ]
        assert [each.label for [each] in kept] == [name, rule]
    assert Matcher(Scoring(), vocabulary, reads_sarif=True).kept([Finding("a.c")]) == [Finding("c")]


def test_the_first_match_follows_the_way_of_matching():
    answer = [span(0, 4, "b"), span(3, 9), span(1, 4), span(0, 4)]
    for scoring, rank in [({}, 4), (OVERLAP, 2), (OVERLAP | {"min_overlap": Fraction(1, 2)}, 3)]:
        evidence = scored([case([span(0, 4)], answer)], on("mrr"), scoring=Scoring(**scoring))
        assert measured(evidence, "mrr").value == Fraction(1, rank)
    assert measured(scored([case(True, "a"), case(True, [])], on("mrr")), "mrr").value == Fraction(1, 2)


def largest_matching(edges, taken=frozenset()):
    if not edges:
        return 0
    partnered = (1 + largest_matching(edges[1:], taken | {other}) for other in edges[0] - taken)
    return max([largest_matching(edges[1:], taken), *partnered])


@pytest.mark.parametrize("least", [None, Fraction(1, 3), Fraction(2, 3)])
def test_overlapping_spans_are_paired_as_often_as_trying_every_way_allows(least):
    def fits(one, other):
        ours, theirs = set(range(*one[1:])), set(range(*other[1:]))
        return one[0] == other[0] and bool(ours & theirs) and len(ours & theirs) >= (least or 0) * len(ours | theirs)

    draw = random.Random(0)
    for _ in range(60):
        starts = ([draw.randrange(8) for _ in range(4)] for _ in range(2))
        found, wanted = (sorted({(draw.choice("aaaab"), at, at + draw.randrange(6)) for at in each}) for each in starts)
        draw.shuffle(wanted)
        assert all(overlaps(one, other, least) == fits(one, other) for one in found for other in wanted)
        ours, theirs = match_overlapping(found, wanted, least)
        best = largest_matching([{other for other in wanted if fits(one, other)} for one in found])
        assert len(ours) == len(theirs) == best and ours <= set(found) and theirs <= set(wanted)


def test_a_share_of_overlap_is_exact_at_any_offset():
    found, wanted = [("a", 0, 2**53), ("a", 1, 2**53)], [("a", 0, 2**53 - 2)]
    for least in (Fraction(9999, 10000), Fraction(1, 2048), Fraction(1, 1025)):
        assert match_overlapping(found, wanted, least)[1] == set(wanted)


def test_a_long_span_leaves_a_short_one_its_only_partner():
    def pairs(found, wanted, least=None):
        return len(match_overlapping(*([("a", *each) for each in side] for side in (found, wanted)), least)[0])

    assert pairs([(0, 10), (1, 2)], [(1, 3), (5, 6)]) == 2
    assert pairs([(0, 10), (1, 2)], [(5, 6), (7, 8)]) == 1
    inner = [(at, at + 1) for at in range(20, 90)]
    assert pairs([(0, 10)], [(0, 100), *inner], Fraction(1, 10)) == 1
    assert pairs([(0, 10)], inner, Fraction(1, 10)) == 0


def vetoed(kept, *proposed):
    return Answer(read_findings(kept), proposed=read_findings(list(proposed)))


@pytest.mark.parametrize(
    ("expected", "answer", "name"),
    [
        (["a"], ["a"], "correct"),
        (None, ["a"], "unlabelled"),
        (None, ERROR, "error"),
        ([], ["a"], "false_alarm"),
        (["a"], [], "missed_by_detector"),
        (["a"], ["b"], "wrong_label"),
        (["a"], ["a", "b"], "wrong_label"),
        (["a", "b"], ["a"], "wrong_label"),
        (["a"], vetoed([], {"score": 1}, "a"), "dropped_by_validator"),
        (True, vetoed([], {"score": 1}), "dropped_by_validator"),
        ([span(0, 1)], vetoed([], "a", span(0, 1)), "dropped_by_validator"),
        (["a"], vetoed([], "b"), "missed_by_detector"),
    ],
)
def test_the_cause_of_a_failure(expected, answer, name):
    task, result, _ = outcome(expected, answer)
    assert task.name_outcome(result.outcome) == name


def test_a_ranking_lists_errors_then_absent_answers_then_the_lowest_ranks():
    answers = [ERROR, ["x"], ["x", "y", "a"], ["x", "a"], ["a", "x"]]
    rows = [*(case(["a"], answer) for answer in answers), case([], ["x"]), case(None, ["x"])]
    table = scored(rows, task="ranking").table
    severity = table.task.severity(table.columns)[table.outcome_of_case].tolist()
    assert severity[0] > severity[1] > 10**6 and severity[2:] == [2, 1, 0, 0, 0]
    results = [table.task.score_case(row["expected"], row["answer"]) for row in rows]
    names = ["error", "not_found", "ranked_lower", "ranked_lower", "correct", "correct", "unlabelled"]
    assert [table.task.name_outcome(each.outcome) for each in results] == names
    told = [
        table.task.describe_answer(each.outcome, row["answer"]) for each, row in zip(results[1:], rows[1:], strict=True)
    ]
    assert "no match" in told[0] and "position 3, in x, y and 1 more" in told[1] and told[5] == "x"
    assert table.task.wrong_findings(results[1].pairing).false == []
    table = scored([*rows, case(["a"], [])]).table
    severity = table.task.severity(table.columns)[table.outcome_of_case].tolist()
    assert severity[0] > 1 and severity[1:] == [1, 1, 1, 1, 1, 0, 1]


def test_a_case_says_which_class_it_got_and_what_was_not_kept():
    below = Answer([], candidates=read_findings(["b"]))
    for answer, got, told in [
        (["b", "a"], "b", "b"),
        ([], "(none)", "(none)"),
        (below, "(none)", "(none); not kept: b"),
    ]:
        task, result, answer = outcome(["a"], answer, task="classification")
        assert (result.classes, task.describe_answer(result.outcome, answer)) == (("a", got), told)
    assert outcome(["a"], ERROR, task="classification")[1].classes == ("a", "(error)")
    assert outcome(["a"], ["b", {"label": "a", "score": 1}], ["b"])[1].classes == ("a", "a")
    task, result, answer = outcome(["a"], Answer(read_findings("a"), candidates=read_findings(["a", "b"])))
    assert (task.describe_answer(result.outcome, answer), result.classes) == ("a", None)
    assert task.describe_answer(result.outcome, below).startswith("clean")


def test_the_digest_follows_findings_and_not_the_wording_of_errors():
    def digest(*answers):
        return scored([case(True, answer) for answer in answers]).table.digest

    assert digest("a", ERROR) == digest({"label": "a", "took": 3}, Answer([], "otherwise"))
    assert len({digest("a", ERROR), digest("a", []), digest(ERROR, "a"), digest("b", ERROR), digest("a")}) == 5
    # Saved runs hold their digest, so it must stay as it is.
    assert digest(["a", "b"], ERROR)[:16] == "400a3cfc9e34cfa6"


def test_cached_answers_and_tokens_add_up_over_the_run():
    trace = [Exchange("", None, 5, 2, "detector"), Exchange("", None, 7, None, "validator"), Exchange("")]
    records = [{"cached": True}, {"trace": trace}, {}, {"cached": True, "trace": trace[:1]}]
    table = scored([case(True, True, record=record) for record in records]).table
    assert (table.cached, table.tokens) == (2, {"detector": (10, 4), "validator": (7, 0)})


def test_a_case_has_the_best_score_of_its_candidates():
    answers = [Answer([], candidates=read_findings([{"score": 1}, {"score": 4}])), [], ERROR, [{"score": 1}, "a"]]
    table = scored([case(True, answer) for answer in answers]).table
    assert (table.top_scores.tolist(), table.has_unscored) == ([4, -np.inf, -np.inf, np.inf], True)
    assert not scored([case(True, {"score": 1})]).table.has_unscored
    assert len(whole(scored([case(True, "a")])).curve.levels) == 0


def test_a_case_that_was_never_scored_is_neither_answered_nor_right():
    table = scored([case(True, True)] * 2).table
    table.codes[1] = 0
    assert table.cases_with(1 - table.columns.answered).tolist() == [1]
    assert table.rows[0].tolist() == [0] * table.rows.shape[1]


def test_the_digest_does_not_follow_the_order_of_the_cases():
    rows = [case(True, "a"), case(True, "b")]
    table, turned = scored(rows).table, cases_of(rows)
    turned.ids.reverse()
    assert score(turned, blocks(rows[::-1]), table.task).digest == table.digest


def test_the_first_finding_at_each_depth_may_follow_any_expected_route():
    def routes(*names):
        return [{"label": name, "steps": list(name)} for name in names]

    answer = [{"label": "bare"}, *routes("q", "xq", "abq", "xyz", "abc")]
    evidence = scored([case(routes("abc", "xyz"), answer)], on("mrr", min=0))
    firsts = [next(k for k in range(1, 7) if measured(evidence, f"prefix_{d}_top_{k}").value) for d in (1, 2, 3)]
    assert firsts == [3, 4, 5]
