"""The advice is held to really running at every score that occurs."""

import random

import numpy as np
import pytest
from harness import echoed, gate, said

import evalgate
from evalgate.judging import threshold_advice

QUICK = {"statistics": {"n_boot": 100}}
GATES = {
    "strata": {"precision": {"min": "80%"}, "recall": {"min": "60%", "each": "half"}},
    "labels": {"recall": {"min": "50%", "each": "label"}, "false_positives": {"max": 1, "each": "label"}},
    "means": {"f1": {"min": "70%", "average": "label"}, "precision": {"min": "75%", "where": {"label": "a"}}},
    "others": {
        "macro_f1": {"min": "70%"},
        "youden": {"min": "30%"},
        "false_positive_rate": {"max": "30%", "each": "label"},
    },
    "bounds": {"case_recall": {"min": "50%", "confidence": "90%"}, "exact_match": {"min": "50%", "average": "half"}},
    "none": {"precision": {"min": "100%"}, "recall": {"min": "100%"}},
}


def scored_cases(seed, size=24):
    draw, cases = random.Random(seed), []
    for at in range(size):
        wanted = draw.sample("ab", draw.choice([0, 1, 1, 2]))
        answer = [{"label": x, "score": round(draw.gauss(0.7 if x in wanted else 0.35, 0.15), 2)} for x in "ab"]
        cases.append(said(f"c{at}", wanted, answer if at else None, half=at % 2))
    return cases


@pytest.fixture(scope="module")
def at_every_score():
    """The report at each threshold, with the gates of all sets, each under its set's name and its metric."""
    cases = scored_cases(2)
    scores = sorted({found["score"] for case in cases for found in case["input"]["say"] or ()})
    gates = {f"{name} {metric}": keys | {"metric": metric} for name in GATES for metric, keys in GATES[name].items()}
    with pytest.MonkeyPatch.context() as patch:
        # Only the verdicts of these runs matter, and their own advice would take most of the time.
        patch.setattr(threshold_advice, "thresholds_to_try", lambda *_: [])
        return {each: echoed(cases, gates, threshold=each, **QUICK) for each in scores}


@pytest.mark.slow
@pytest.mark.parametrize("name", GATES)
def test_the_advice_is_what_running_at_every_score_would_show(at_every_score, name):
    cases, gates = scored_cases(2), GATES[name]
    passing = [
        threshold
        for threshold, report in at_every_score.items()
        if all(gate(report, f"{name} {metric}").status == "pass" for metric in gates)
    ]
    best = max(reversed(at_every_score), key=lambda threshold: at_every_score[threshold].metrics["f1"].value)
    report = echoed(cases, gates, **QUICK)
    advice = report.threshold_advice
    assert (advice.lowest_passing, advice.highest_passing) == (min(passing, default=None), max(passing, default=None))
    assert (advice.best_f1, advice.exact, bool(passing)) == (best, True, "100%" not in str(gates))
    assert {best, *passing[:1], *passing[-1:]} <= {row.threshold for row in report.thresholds}


def two_humps(draw, size):
    truth = np.arange(size) % 2 > 0
    scores = draw.normal(np.where(truth, 0.7, 0.3), 0.15).round(3)
    return [
        said(f"c{at}", bool(want), [{"score": float(score)}])
        for at, (want, score) in enumerate(zip(truth, scores, strict=True))
    ]


@pytest.mark.slow
def test_the_safe_threshold_holds_on_unseen_cases_where_the_lowest_often_does_not():
    from scipy.stats import norm

    def true_precision(threshold):
        hits, false = norm.sf(threshold, [0.7, 0.3], 0.15)
        return hits / (hits + false)

    draw, gates = np.random.default_rng(1), {"precision": {"min": "85%"}, "recall": {"min": "60%"}}
    advice = [echoed(two_humps(draw, 400), gates, **QUICK).threshold_advice for _ in range(20)]
    assert sum(true_precision(each.lowest_passing) < 0.85 for each in advice) >= 5
    assert all(true_precision(each.safe) >= 0.85 and norm.sf(each.safe, 0.7, 0.15) >= 0.6 for each in advice)


def test_a_red_report_says_which_thresholds_would_pass():
    report = echoed(two_humps(np.random.default_rng(2), 400), {"precision": {"min": "85%"}}, threshold=0.1)
    assert f"the lowest is {report.threshold_advice.lowest_passing}" in " ".join(evalgate.render(report).split())


@pytest.mark.slow
def test_a_search_that_was_cut_short_says_so(monkeypatch):
    cases, gates = two_humps(np.random.default_rng(3), 300), {"mcc": {"min": 0.6}}
    exact = echoed(cases, gates).threshold_advice
    monkeypatch.setattr("evalgate.judging.threshold_advice._MOST_JUDGED", 1)
    coarse = echoed(cases, gates).threshold_advice
    assert (exact.exact, coarse.exact) == (True, False)
    assert exact.lowest_passing <= coarse.lowest_passing < coarse.highest_passing <= exact.highest_passing


SEPARATED = [said("low", False, {"score": 0.31234}), said("high", True, {"score": 0.57891})]


def test_the_advice_names_the_gates_that_it_left_out_and_those_of_them_that_fail():
    gates = {"recall": {"min": 1.0}, "roc_auc": {"min": 1.0}, "corpus_size": {"min": 3}}
    advice = echoed(SEPARATED, gates | {"positives": {"min": 5, "severity": "warn"}}, **QUICK).threshold_advice
    assert (sorted(advice.left_out), advice.still_failing) == (["corpus_size", "errors", "roc_auc"], ["corpus_size"])


@pytest.mark.parametrize(("current", "threshold"), [({}, 0.57891), ({"threshold": 0.5}, 0.5)])
def test_an_advised_threshold_has_one_row_with_the_fewest_digits(current, threshold):
    report = echoed(SEPARATED, {"f1": {"min": 1.0}}, **current, **QUICK)
    assert [row.text for row in report.thresholds] == ["0.3", "0.5"]
    row = report.thresholds[1]
    assert (row.threshold, row.is_current) == (threshold, bool(current)) and "lowest_passing" in row.advised_as
    assert report.threshold_advice.lowest_passing == 0.57891
