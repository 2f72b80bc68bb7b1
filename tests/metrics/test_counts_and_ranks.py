"""Figures that a wrong answer could flatter: repeats, and where a case ranks."""

import numpy as np
import pytest
from harness import echoed, gate, said, tp_fp_fn, yes_no
from pytest import approx
from scipy import stats

import evalgate


def test_a_repeated_input_counts_once_in_unique_inputs():
    copies = [said("same", True, True) | {"id": f"copy{number}"} for number in range(3)]
    gates = {"unique_inputs": {"min": 3}, "corpus_size": {"min": 4}}
    report = echoed([*copies, *yes_no(quiet=1)], gates)
    assert [(gate(report, name).status, gate(report, name).value) for name in gates] == [("fail", 2), ("pass", 4)]


def test_a_repeated_finding_is_scored_once_and_counted_as_a_duplicate():
    cases = [said("right", ["a"], ["a", "a", "a"]), said("wrong", [], ["b", "b"]), said("once", ["a"], ["a"])]
    report = echoed(cases, {"duplicate_findings": {"max": 0}})
    assert (report.gates[0].status, report.gates[0].value) == ("fail", 3)
    assert tp_fp_fn(report) == (2, 1, 0)


@pytest.mark.parametrize(("metric", "value"), [("roc_auc", 1 / 2), ("average_precision", 3 / 4)])
def test_a_positive_case_that_errors_ranks_last(metric, value):
    cases = [
        said("found", True, [{"score": 0.9}]),
        said("doubted", False, [{"score": 0.4}]),
        said("dismissed", False, [{"score": 0.1}]),
        said("unreadable", True, None),
    ]
    result = gate(echoed(cases, {metric: {"min": "90%"}, "errors": {"max": 1}}), metric)
    assert (result.status, result.value) == ("fail", approx(value))


@pytest.mark.slow
def test_the_paired_bootstrap_of_roc_auc_is_scipys_in_both_directions(box):
    random = np.random.default_rng(0)
    truth = np.arange(300) % 2 == 0
    weak = random.normal(size=300) + 0.4 * truth
    strong = weak + random.normal(scale=0.3, size=300) + truth
    cases = [
        {"id": f"c{at}", "input": {"weak": weak[at], "strong": strong[at]}, "expected": bool(truth[at])}
        for at in range(300)
    ]
    for name in ("weak", "strong"):
        code = f"def detect(case):\n    return [{{'score': case[{name!r}]}}]\n"
        box.project(cases, {"roc_auc": {"min": "1%"}}, code, statistics={"interval": "bootstrap"}).report(output=name)

    def gain(picked):
        before, after = (
            stats.mannwhitneyu(scores[picked][truth[picked]], scores[picked][~truth[picked]], method="asymptotic")
            for scores in (weak, strong)
        )
        return (after.statistic - before.statistic) / (truth[picked].sum() * (~truth[picked]).sum())

    low, high = stats.bootstrap([np.arange(300)], gain, n_resamples=500, method="percentile", rng=0).confidence_interval
    assert low > 0.1
    for runs, wanted in ((("weak", "strong"), (low, high)), (("strong", "weak"), (-high, -low))):
        change = evalgate.compare(*runs).comparisons[0].metrics["roc_auc"]
        assert (change.ci_low, change.ci_high) == approx(wanted, abs=0.01)


@pytest.mark.slow
def test_the_paired_bootstrap_of_roc_auc_has_its_long_side_where_the_loss_is(box):
    """A resample holds the one lost positive of 100 between 0 and 3 or 4 times, so none shows a gain."""
    cases = [{"id": f"c{at}", "input": at, "expected": at >= 100} for at in range(200)]
    for name, score in (("whole", "n"), ("less", "n if n < 199 else -1")):
        code = f"def detect(n):\n    return [{{'score': {score}}}]\n"
        box.project(cases, {"roc_auc": {"min": "1%"}}, code, statistics={"interval": "bootstrap"})
        box.report(output=name)
    change = evalgate.compare("whole", "less").comparisons[0].metrics["roc_auc"]
    assert (change.delta, change.ci_high) == approx((-0.01, 0), abs=0.002)
    assert -0.042 < change.ci_low < -0.028
