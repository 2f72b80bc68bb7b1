"""Metrics and intervals against scikit-learn, SciPy and statsmodels."""

import random

import numpy as np
import pytest
from harness import PARROT, echoed, said, yes_no
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from sklearn import metrics as sk
from statsmodels.stats.contingency_tables import mcnemar as reference_mcnemar
from statsmodels.stats.proportion import proportion_confint

import evalgate
from evalgate.judging.compare import mcnemar
from evalgate.model.settings import Statistics
from evalgate.scoring.by_threshold.curves import AveragePrecision, Curve, RocArea
from evalgate.scoring.intervals.beta import beta_quantile, exact_bounds, t_quantile
from evalgate.scoring.intervals.estimates import Ratio

pytestmark = pytest.mark.slow


def label_sets(size, seed=1):
    draw = random.Random(seed)
    truth = [draw.sample("abcde", draw.choice([0, 0, 1, 2, 4])) for _ in range(size)]
    found = [[x for x in "abcde" if draw.random() < (0.8 if x in labels else 0.05)] for labels in truth]
    cases = [said(f"c{at}", *pair, half=at % 2) for at, pair in enumerate(zip(truth, found, strict=True))]
    return cases, *(np.array([[x in labels for x in "abcde"] for labels in side]) for side in (truth, found))


def test_values_agree_with_scikit_learn():
    cases, truth, found = label_sets(300)
    report = echoed(cases)
    for figures, rows in ((report.metrics, slice(None)), (report.by_stratum["half=1"].metrics, slice(1, None, 2))):
        want, got = truth[rows], found[rows]
        micro = sk.precision_recall_fscore_support(want, got, average="micro")[:3]
        by_case = sk.precision_recall_fscore_support(want.any(1), got.any(1), average="binary")[:3]
        names = ["precision", "recall", "f1", "case_precision", "case_recall", "case_f1", "exact_match", "accuracy"]
        shares = [sk.accuracy_score(want, got), sk.accuracy_score(want.any(1), got.any(1))]
        assert [figures[name].value for name in names] == approx([*micro, *by_case, *shares])
    (_, fp), (fn, tp) = sk.multilabel_confusion_matrix(truth, found)[2]
    assert report.by_label["c"].to_dict() == {"tp": tp, "fp": fp, "fn": fn}


def test_an_error_is_a_miss_and_never_clean():
    cases = [*yes_no(hits=6, alarms=1, misses=1, quiet=3), said("lost", ["a", "b"], None), said("unknown", False, None)]
    report = echoed(cases)
    assert {name: rate.fraction for name, rate in report.metrics.items() if getattr(rate, "fraction", "")} == {
        "precision": "6/7",
        "recall": "6/9",
        "f1": "12/16",
        "case_precision": "6/7",
        "case_recall": "6/8",
        "case_f1": "12/15",
        "case_recall_completed": "6/7",
        "case_f1_completed": "12/14",
        "false_positive_rate": "1/4",
        "false_discovery_rate": "1/7",
        "accuracy": "9/13",
        "exact_match": "9/13",
        "completion_rate": "11/13",
    }
    assert (report.metrics["false_negatives"].value, report.counts.findings.fn, report.counts.case_level.tn) == (
        3,
        1,
        3,
    )


def test_unlabelled_cases_count_only_in_validity_and_errors(box):
    cases = [*yes_no(hits=1), {"input": {"say": True}}, {"input": {"say": None}}]
    report = box.project(cases, corpus={"path": "cases.jsonl", "unlabelled": True}, statistics={"ks": [1]}).report()
    assert [report.metrics[name].fraction for name in ("precision", "top_1", "valid_rate")] == ["1/1", "1/1", "2/3"]
    assert [report.metrics[name].value for name in ("corpus_size", "errors")] == [1, 1]


@given(st.integers(1, 10**7), st.floats(0, 1), st.sampled_from([0.5, 0.05, 0.025, 1e-6]))
def test_exact_bounds_agree_with_statsmodels(size, share, tail):
    hits = round(size * share)
    assert exact_bounds(hits / size, size, tail) == approx(proportion_confint(hits, size, 2 * tail, "beta"), abs=1e-8)


@given(st.floats(1e-3, 1e5), st.floats(1, 1e5), st.sampled_from([0.25, 0.025, 1e-4]))
def test_quantiles_at_fractional_sizes_agree_with_scipy(a, b, tail):
    assert beta_quantile(a, b, tail) == approx(stats.beta.ppf(tail, a, b), abs=1e-8)
    assert t_quantile(b, tail) == approx(stats.t.isf(tail, b), rel=1e-5)


@given(st.integers(0, 2000), st.integers(0, 2000))
def test_mcnemar_agrees_with_statsmodels(fixed, broken):
    assert mcnemar(fixed, broken) == approx(reference_mcnemar([[0, fixed], [broken, 0]], exact=True).pvalue, rel=1e-7)


def scipy_interval(statistic, *columns):
    found = stats.bootstrap(columns, statistic, paired=True, n_resamples=4000, method="percentile", random_state=1)
    return approx(tuple(found.confidence_interval), abs=found.standard_error * 0.25)


@pytest.mark.parametrize("most_findings", [4, 300])
def test_the_bootstrap_agrees_with_scipy_with_few_or_many_distinct_outcomes(most_findings):
    draw = np.random.default_rng(2)
    trials = 1 + draw.integers(most_findings, size=1500)
    hits = draw.binomial(trials, draw.beta(6, 1, 1500))
    ours = Ratio(np.column_stack([hits, trials]).astype(float), np.ones(1500, int)).bounds(
        Statistics(), method="bootstrap"
    )
    assert ours == scipy_interval(lambda top, bottom, axis: top.sum(axis) / bottom.sum(axis), hits, trials)


@pytest.mark.parametrize("places", [1, 9])
@pytest.mark.parametrize(
    ("figure", "oracle"), [(RocArea, sk.roc_auc_score), (AveragePrecision, sk.average_precision_score)]
)
def test_curves_agree_with_scikit_learn_with_and_without_ties(figure, oracle, places):
    draw = np.random.default_rng(3)
    truth = draw.random(600) < 0.4
    scores = draw.normal(truth * 1.2).round(places)
    estimate = figure(Curve(scores, truth))
    assert float(estimate.value) == approx(oracle(truth, scores))
    resampled = [float(figure(Curve(scores[at], truth[at])).value) for at in draw.integers(600, size=(2000, 600))]
    wanted = approx(np.quantile(resampled, [0.025, 0.975]), abs=np.std(resampled) * 0.3)
    assert estimate.bounds(Statistics(), method="bootstrap") == wanted


def test_a_paired_bootstrap_agrees_with_scipy(box):
    cases, truth, before = label_sets(300)
    keys = {"statistics": {"interval": "bootstrap"}}
    box.project(cases, **keys).report(output="a")
    box.project(code="def detect(case):\n    return [x for x in case['say'] if x != 'a']\n", **keys).report(output="b")
    lost = (truth & before)[:, 0]
    change = evalgate.compare("a", "b").comparisons[0].metrics["recall"]
    assert change.delta == approx(-lost.sum() / truth.sum())
    assert (change.ci_low, change.ci_high) == scipy_interval(
        lambda a, b, axis: -a.sum(axis) / b.sum(axis), lost, truth.sum(1)
    )


@pytest.mark.parametrize(
    ("cases", "most_findings", "together"),
    [(60, 1, 0), (400, 1, 0), (60, 10, 0), (60, 10, 1), (150, 50, 0.5), (400, 5, 1), (20, 50, 0.2)],
)
@pytest.mark.parametrize("threshold", [0.95, 0.7])
def test_a_confidence_gate_passes_a_detector_just_under_it_at_most_one_time_in_twenty(
    cases, most_findings, together, threshold
):
    """`together` is the share of cases whose findings are all right or all wrong."""
    draw, rate, runs, passes = np.random.default_rng(5), threshold - 1e-4, 600, 0
    for _ in range(runs):
        trials = 1 + draw.integers(most_findings, size=cases)
        hits = np.where(
            draw.random(cases) < together, trials * (draw.random(cases) < rate), draw.binomial(trials, rate)
        )
        estimate = Ratio(np.column_stack([hits, trials]).astype(float), np.ones(cases, int))
        passes += estimate.bounds(Statistics(n_boot=100), tail=0.05)[0] >= threshold
    assert passes <= stats.binom.isf(0.01, runs, 0.05)


def test_intervals_depend_on_the_seed_alone(box):
    cases, _, _ = label_sets(200)
    first = evalgate.run(box.project(cases, statistics={"interval": "bootstrap"}) / "gates.yaml", output="a")
    box.put("cases.jsonl", random.Random(1).sample(cases, len(cases)))
    box.report(output="b", workers=2)
    assert evalgate.analyze(first).by_stratum == evalgate.analyze("b", workers=3).by_stratum == first.report.by_stratum
    assert evalgate.analyze(first, seed=1).metrics["f1"].ci_low != first.report.metrics["f1"].ci_low


def test_ranked_metrics_by_depth_and_constraint(box):
    def route(steps, **more):
        return {"label": steps, "steps": list(steps), **more}

    cases = [
        said("second", [route("abc")], [route("xy", valid=False), route("abd"), route("abc")]),
        said("absent", [route("de")], [route("dx", rank=5)]),
        said("first", [route("fg")], [route("fg")]),
    ]
    code = PARROT + "def is_long(case, found):\n    return len(found['steps']) > 2\n"
    box.project(cases, {"top_2": {"min": "50%"}}, code, scoring={"constraints": {"long": "rules:is_long"}})
    assert [(row.id, row.outcome) for row in box.report(output="out").cases] == [
        ("absent", "not_found"),
        ("second", "ranked_lower"),
    ]
    report = evalgate.analyze("out", ks=[1], prefix_depths=[1, 2])
    names = ["valid_mrr", "mrr", "top_1", "top_2", "prefix_1_top_1", "prefix_2_top_1", "valid_rate@long", "mrr@long"]
    assert [report.metrics[name].value for name in names] == approx(
        [1.7 / 3, 0.5, 1 / 3, 2 / 3, 1, 2 / 3, 1 / 3, 0.5 / 3]
    )
    assert report.by_stratum["depth=2"].metrics["top_1"].fraction == "1/2"


def test_the_threshold_table_says_what_a_run_at_each_threshold_would():
    draw = random.Random(4)
    cases = [
        said(f"c{n}", ["a"][: n % 2], [{"label": x, "score": draw.gauss(n % 2 * (x == "a"), 0.4)} for x in "ab"])
        for n in range(80)
    ]
    gates = {"precision": {"min": "70%"}, "recall": {"min": "70%"}}
    table = echoed(cases, gates).thresholds
    assert {bool(row.failed_gates) for row in table} == {True, False}
    for row in table[1::2]:
        real = echoed(cases, gates, threshold=row.threshold)
        assert (real.metrics["f1"].text, [each.name for each in real.gates if each.status == "fail"]) == (
            row.f1,
            row.failed_gates,
        )


def test_the_threshold_table_tells_findings_apart_by_their_steps():
    cases = [said(step, [{"steps": ["a"]}], [{"steps": [step], "score": 0.5}]) for step in "ab"]
    assert [row.recall for row in echoed(cases).thresholds] == ["50.0%"]
