import pytest
from harness import SOME_CASES, codes, gate, raised

import evalgate

STEADY = {"recall": {"max_drop": "0%"}}
GUARDED = STEADY | {"edited_cases": {"max": 9}}


def numbered(numbers, expected=lambda n: True, *, ids=True):
    return [
        {"input": n, "expected": expected(n), "tags": {"odd": n % 2}} | ({"id": f"c{n}"} if ids else {})
        for n in numbers
    ]


def always(_):
    return True


@pytest.fixture
def against(box):
    def judge(before, after, gates, earlier=always, now=always, then=None, **keys):
        evalgate.evaluate(earlier, before, SOME_CASES, output="old", **keys if then is None else then)
        return evalgate.evaluate(now, after, gates, baseline={"run": "old"}, output="new", **keys).report

    return judge


def crashing(detect, on=(0,)):
    return lambda n: 1 / 0 if n in on else detect(n)


@pytest.mark.parametrize(
    ("expected", "right", "wrong", "metrics", "keys"),
    [
        (lambda n: n < 3, lambda n: n < 3, False, ["recall", "f1", "accuracy"], {}),
        (lambda n: n > 2, lambda n: n > 2, True, ["precision", "false_positive_rate"], {}),
        (lambda n: "ab"[n % 2], lambda n: "ab"[n % 2], "b", ["macro_f1", "mcc"], {"task": "classification"}),
        (lambda n: ["a"], lambda n: ["a"], ["b", "a"], ["mrr", "top_1"], {"task": "ranking"}),
        (lambda n: ["a"], lambda n: ["x"], [], ["recall"], {"scoring": {"aliases": {"a": "b", "x": "a"}}}),
        (lambda n: n < 3, lambda n: {"score": 50.0 - n}, {"score": 1.0}, ["roc_auc", "average_precision"], {}),
        (lambda n: [{"label": "a", "line": 1}], lambda n: [{"label": "a", "line": 1}], [], ["recall"], {}),
    ],
)
def test_a_baselines_error_counts_as_right(against, expected, right, wrong, metrics, keys):
    cases, gates = numbered(range(6), expected), {name: {"max_drop": "0%"} for name in metrics}
    report = against(cases, cases, gates, crashing(right), lambda n: right(n) if n else wrong, **keys)
    assert [gate(report, name).status for name in metrics] == ["fail"] * len(metrics)
    assert "baseline-errors" in codes(report, "note")
    assert evalgate.evaluate(right, cases, gates, baseline={"run": "old"}, **keys).passed
    assert [each.detail for each in evalgate.analyze("new").gates] == [each.detail for each in report.gates]


def test_a_miss_where_the_baseline_errored_is_a_lost_finding(against):
    cases, gates = numbered(range(4), lambda n: ["a"]), {"lost_findings": {"max": 0}, "broken_cases": {"max": 0}}
    report = against(cases, cases, gates, crashing(lambda n: ["a"]), lambda n: ["a"] if n else [])
    assert [gate(report, name).value for name in gates] == [1, 1]


def test_half_of_the_baseline_may_err_and_added_cases_do_not_dilute_that(against, box):
    assert against(numbered(range(4)), numbered(range(20)), STEADY, crashing(always, (0, 1))).passed
    evalgate.evaluate(crashing(always, (0, 1, 2)), numbered(range(4)), SOME_CASES, output="worse")
    error = raised(evalgate.evaluate, always, numbered(range(20)), STEADY, baseline={"run": "worse"})
    assert error.code == "baseline-mostly-errors"


def test_credited_errors_do_not_hide_that_the_baseline_found_nothing(against):
    cases = numbered(range(4))
    assert "baseline-found-nothing" in codes(against(cases, cases, STEADY, crashing(lambda n: False)))


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize(("then", "now"), [(False, False), (True, False), (False, True), (True, True)])
def test_added_cases_are_left_out_on_both_sides(against, ids, then, now):
    before, after = numbered(range(4), ids=ids), numbered([8, 9, *range(4)], ids=ids)
    report = against(before, after, STEADY, now=lambda n: n < 4, then={"redact": then}, redact=now)
    assert (report.passed, report.baseline.cases, report.baseline.broken_count) == (True, 4, 0)
    assert "cases-not-compared" in codes(report, "note") and "baseline-errors" not in codes(report, "note")
    assert not ids or report.baseline.edited_cases == []
    compared = evalgate.compare("old", "new", by="odd", metrics=["recall"])
    assert (compared.comparisons[0].cases, compared.scorecards[0].whole.cases) == (4, 4)
    assert [each.value for each in compared.scorecards[0].whole.figures] == [1, 1]


def test_added_hits_cannot_hide_a_loss(against):
    assert not against(numbered(range(4)), numbered(range(40)), STEADY, lambda n: n < 3, lambda n: 1 < n != 3).passed


EDITED = {
    "removed": (numbered(range(1, 4)), 3),
    "another input": ([{"id": "c0", "input": 7, "expected": True}, *numbered(range(1, 4))], 3),
    "another label": (numbered(range(4), lambda n: n > 0), 4),
    "another id": ([{"id": "x", "input": 0, "expected": True}, *numbered(range(1, 4))], 4),
}


@pytest.mark.parametrize("edit", EDITED)
def test_an_edit_needs_a_gate_that_counts_it(against, edit):
    cases, compared = EDITED[edit]
    report = against(numbered(range(4)), cases, GUARDED)
    assert (gate(report, "edited_cases").value, report.baseline.cases) == (1, compared)
    assert raised(evalgate.evaluate, always, cases, STEADY, baseline={"run": "old"}).code == "runs-differ"


def test_with_nothing_in_common_there_is_no_verdict(against):
    assert raised(against, numbered(range(4)), numbered(range(4, 8)), GUARDED).code == "runs-differ"
    evalgate.evaluate(always, numbered(range(4, 8)), SOME_CASES, output="other")
    assert raised(evalgate.compare, "old", "other").code == "runs-differ"


def test_the_size_of_the_whole_corpora_is_compared(against):
    gates = GUARDED | {"corpus_size": {"max_drop": 1}}
    assert not against(numbered(range(6)), numbered([0, 1, 2, 9]), gates).passed
    assert evalgate.evaluate(always, numbered([0, 1, 2, 8, 9]), gates, baseline={"run": "old"}).passed


@pytest.mark.slow
def test_shards_and_flags_keep_the_comparison(box):
    box.project(numbered(range(4)), code="def detect(n):\n    return n % 2 == 1 or 1 / 0\n").report(output="old")
    box.report(output="sampled", sample=2)
    box.project(numbered([9, *range(4)]), STEADY, "def detect(n):\n    return n < 9\n")
    for number in (1, 2):
        evalgate.run(baseline="old", shard=(number, 2), output=f"s{number}", workers=1)
    merged = evalgate.merge("s1", "s2", output="all").report
    assert (merged.passed, merged.baseline.cases) == (True, 4)
    assert box.report(baseline="old", where={"odd": "1"}).baseline.cases == 2
    assert box.raised(baseline="sampled").code == "runs-differ"
    box.project(None, STEADY | {"corpus_size": {"max_drop": 0}}, "def detect(n):\n    return True\n")
    assert box.report(baseline="old", sample=3).passed


@pytest.mark.slow
def test_a_moved_file_is_still_compared(box):
    corpus = {"path": "c", "layout": "files"}
    box.put("c/a.py", "# ruleid: r\none\n")
    box.project(code="def detect(text):\n    return [{'label': 'r', 'line': 2}]\n", corpus=corpus).report(output="old")
    (box / "c/auth").mkdir()
    (box / "c/a.py").rename(box / "c/auth/a.py")
    box.project(None, STEADY, "def detect(text):\n    return []\n", corpus=corpus)
    assert box.report(baseline="old").baseline.broken == ["auth/a.py"]


@pytest.mark.slow
def test_a_note_says_that_both_sides_ran_the_same_detector(box):
    box.project(numbered(range(4)), code="def detect(n):\n    return True\n").report(output="old")
    assert "same-detector" in codes(box.report(baseline="old"), "note")
    box.put("rules.py", "def detect(n):\n    return n < 9\n")
    assert "same-detector" not in codes(box.report(baseline="old"), "note")


def test_nothing_shows_that_two_callables_are_the_same(against):
    cases = numbered(range(4))
    assert "same-detector" not in codes(against(cases, cases, STEADY, lambda n: True, lambda n: n < 9), "note")
