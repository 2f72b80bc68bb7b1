"""Warnings about words, scores and spans that scoring may not take as they were meant."""

import pytest
import yaml
from harness import codes, echoed, said, tp_fp_fn

import evalgate

AUC = {"roc_auc": {"min": "90%"}}


def cases(*pairs):
    return [said(f"c{at}", *pair) for at, pair in enumerate(pairs)]


def text_of(report, code):
    return " ".join(notice.text for notice in report.notices if notice.code == code)


def word(label, score):
    return [{"label": label, "score": score}]


@pytest.mark.parametrize(
    ("pairs", "keys", "choices"),
    [
        ([(True, word("POS", 0.9)), (False, word("NEG", 0.6))], {"threshold": 0.8}, {"POS": True, "NEG": False}),
        (
            [("bad", "bad"), ("ok", "ok"), ("bad", "Ok.")],
            {"positive": "bad"},
            {"bad": True, "ok": False, "Ok.": False},
        ),
        ([(True, "yes"), (False, "no"), (True, "a: {b}")], {}, {"yes": True, "no": False, "a: {b}": False}),
        ([(True, "unsafe"), (False, "off"), (False, None)], {}, {"unsafe": True, "off": False}),
    ],
)
def test_unknown_words_come_with_a_line_to_paste(pairs, keys, choices):
    text = text_of(echoed(cases(*pairs), **keys), "unknown-words")
    assert yaml.safe_load(text[text.index("choices: ") :]) == {"choices": choices}


@pytest.mark.parametrize(
    ("pairs", "keys"),
    [
        ([(True, "no-eval"), (True, ["no-exec"]), (False, [])], {}),
        ([(True, [{"label": "a", "line": 1}]), (True, [{"label": "b", "line": 1}])], {}),
        ([(True, word("toxic", 0.9)), (False, word("toxic", 0.1))], {"threshold": 0.5}),
        ([(True, "POS"), (False, "NEG")], {"scoring": {"ignore": ["NEG"]}}),
        ([("a", "POS"), ("b", "NEG")], {"positive": "a", "scoring": {"aliases": {"POS": "a", "NEG": "b"}}}),
        ([("a", "POS"), ("b", "NEG")], {}),
    ],
)
def test_words_whose_meaning_is_plain_get_no_warning(pairs, keys):
    assert "unknown-words" not in codes(echoed(cases(*pairs), **keys))


def test_a_scorer_is_told_that_all_was_flagged_only_if_a_gate_counts_flags():
    scored = cases(*[(at >= 5, [{"score": at / 10}]) for at in range(10)])
    assert codes(echoed(scored, AUC)) == []
    assert codes(echoed(scored, AUC | {"recall": {"min": "90%"}})) == ["all-flagged"]


def test_a_finding_without_a_score_is_said_to_outrank_the_others():
    report = echoed(cases((False, True), (True, [{"score": 0.9}])), AUC)
    assert report.metrics["roc_auc"].value == 0 and "1 case (c0)" in text_of(report, "unscored-findings")


@pytest.mark.parametrize(("each_side", "expected"), [(10, ["reversed-scores"]), (1, [])])
def test_scores_that_run_the_wrong_way_get_a_warning_unless_chance_explains_them(each_side, expected):
    scored = cases(*[(at < each_side, [{"score": at / 20}]) for at in range(2 * each_side)])
    assert codes(echoed(scored, AUC)) == expected


def test_misses_are_not_taken_for_reversed_scores():
    pairs = [(True, [])] * 20 + [(True, [{"score": 0.9}])] + [(False, [{"score": 0.1}])] * 20
    assert codes(echoed(cases(*pairs), AUC)) == []


@pytest.mark.parametrize(
    ("expected", "scoring", "lost"),
    [
        ([{"label": "a", "line": 1}] * 2, {}, "1 expected finding in 1 case (c0)"),
        ([{"label": "a", "box": [at, 2]} for at in range(3)], {}, "2 expected findings in 1 case (c0)"),
        ([{"label": "a", "line": 1}, {"label": "a", "line": 2}], {}, None),
        ([{"label": "a", "line": 1}, {"label": "a", "line": 2}], {"match": "label"}, None),
        (["a", "b", "b"], {"ignore": ["b"]}, None),
    ],
)
def test_expected_findings_that_count_as_one_are_counted(expected, scoring, lost):
    report = echoed(cases((expected, expected[:1]), ([], [])), scoring=scoring)
    text = text_of(report, "merged-expected")
    assert tp_fp_fn(report)[0] == 1 and (lost in text if lost else not text)


@pytest.mark.parametrize(("span", "is_lost"), [([5, 8, "PER"], True), ([1, 3, "PER"], False), ([5, 8, "X"], False)])
def test_false_spans_inside_tokens_are_counted(span, is_lost):
    rows = [{"input": ["Ann", "#Bob"], "expected": ["B-PER", "O"]}]
    gates = {"f1": {"min": "90%"}}
    report = evalgate.evaluate(lambda _: [[0, 3, "PER"], span], rows, gates, scoring={"ignore": ["X"]}).report
    assert (tp_fp_fn(report), "1 found span in 1 case" in text_of(report, "spans-inside-tokens")) == (
        (1, 0, 0),
        is_lost,
    )


ROW = [{"label": "a", "score": 0.9}, {"label": "R", "score": 0.1}]


@pytest.mark.parametrize(
    ("pairs", "scoring", "keys"),
    [
        ([("a", "a"), ("b", word("R", 0.9))], {"aliases": {"R": "b"}}, {"positive": "a"}),
        ([("a", "a"), ("b", "R1")], {"aliases": {"R*": "b"}}, {"positive": "a"}),
        ([("a", "yes"), ("b", "no")], {"aliases": {"yes": "a"}}, {"positive": "a"}),
        ([("a", ROW), ("b", ROW)], {"aliases": {"R": "b"}}, {"task": "classification"}),
        ([("a", ROW), ("b", ROW)], {"aliases": {"R": "b"}, "top": 1}, {"threshold": 0.5}),
        ([("a", [{"label": "R", "level": "note"}])], {"aliases": {"R": "a"}, "ignore_levels": ["note"]}, {}),
        ([("a", [{"label": "a", "cwe": ["CWE-1"]}])], {"aliases": {"CWE-1": "a"}}, {}),
    ],
)
def test_only_an_alias_that_fits_nothing_gets_a_warning(pairs, scoring, keys):
    assert "unused-alias" not in codes(echoed(cases(*pairs), scoring=scoring, **keys))
    with_typo = scoring | {"aliases": scoring["aliases"] | {"typo": "a"}}
    assert ": typo." in text_of(echoed(cases(*pairs), scoring=with_typo, **keys), "unused-alias")


def test_an_alias_for_the_baselines_label_is_used(box):
    rows, gates = [{"input": "x", "expected": "a"}], {"recall": {"min": "0%"}}
    evalgate.evaluate(lambda _: ROW, rows, gates, output="before")
    keys = {"scoring": {"aliases": {"R": "a"}, "top": 1}, "baseline": {"run": "before"}}
    report = evalgate.evaluate(lambda _: "a", rows, {"recall": {"max_drop": "1%"}}, **keys).report
    assert "unused-alias" not in codes(report)
