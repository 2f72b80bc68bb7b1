"""Intervals against their formulas and against numerical derivatives, with no simulation."""

import math
from fractions import Fraction

import numpy as np
import pytest
from judged import ERROR, case, measured, on, scored, whole, yes_no
from pytest import approx
from scipy.special import betainc, betaincinv, gammaincinv, stdtrit

from evalgate.metrics.applicable import average_of, average_over_labels
from evalgate.metrics.registry import metric_named
from evalgate.model.settings import Statistics
from evalgate.scoring.by_threshold.curves import Curve, RocArea
from evalgate.scoring.intervals import bootstrap
from evalgate.scoring.intervals.beta import beta_cdf, beta_quantile, exact_bounds, t_quantile
from evalgate.scoring.intervals.estimates import Influence, Ratio, cases_to_show
from evalgate.scoring.intervals.linear import Linearised
from evalgate.scoring.sample import CaseSample

FEW = Statistics(n_boot=2000)


def estimate(rows, name, **keys):
    return measured(scored(rows, on(name), **keys), name).estimate


def ratio(cells):
    return Ratio(np.array(list(cells), float), np.array(list(cells.values())))


def test_the_beta_distribution_is_scipys():
    for a, b in [(0.02, 0.5), (0.5, 30), (1, 7), (7, 1), (3, 2), (40.5, 2.5), (3000, 9000)]:
        for share in (1e-6, 0.025, 0.6, 0.999):
            x = betaincinv(a, b, share)
            assert beta_cdf(a, b, x) == approx(share, rel=1e-9)
            assert beta_quantile(a, b, share) == approx(x, rel=1e-8)
    assert [beta_cdf(2, 3, x) for x in (-1, 0, 1, 2)] == [0, 0, 1, 1]
    assert [t_quantile(7, tail) for tail in (0.025, 0.4, 0.5)] == approx(stdtrit(7, [0.975, 0.6, 0.5]), abs=1e-9)


def test_exact_bounds_leave_their_tail_outside_and_reach_the_ends():
    for hits, size in ((3, 10), (0.5, 1.25)):
        low, high = exact_bounds(hits / size, size, 0.05)
        assert (betainc(hits, size - hits + 1, low), betainc(hits + 1, size - hits, high)) == approx((0.05, 0.95))
    assert exact_bounds(0, 10, 0.05) == (0, approx(1 - 0.05**0.1))
    assert exact_bounds(1, 10, 0.05) == (approx(0.05**0.1), 1)


def test_findings_that_share_a_case_count_as_fewer_trials():
    together, apart = ratio({(3, 3): 6, (0, 3): 3, (1, 1): 1, (0, 0): 5}), ratio({(1, 2): 9, (2, 3): 1})
    variance = (6 * (3 - 3 * 19 / 28) ** 2 + 3 * (3 * 19 / 28) ** 2 + (9 / 28) ** 2) / 28**2 * 10 / 9
    korn_graubard = 19 * 9 / 28**2 / variance * (stdtrit(27, 0.95) / stdtrit(9, 0.95)) ** 2
    assert (together.cases, together.count, together.effective_size(0.05)) == (10, 28, approx(korn_graubard))
    assert together.effective_size(0.5) == approx(19 * 9 / 28**2 / variance)
    assert together.bounds(FEW, 0.05) == approx(exact_bounds(19 / 28, korn_graubard, 0.05))
    assert apart.effective_size(0.05) == approx(21**2 / 45)
    assert [ratio(cells).effective_size(0.05) for cells in ({(2, 2): 7}, {(0, 2): 7}, {(1, 4): 1})] == [7, 7, 1]
    assert ratio({(2, 2): 1, (0, 2): 1}).effective_size(0.05) == approx((stdtrit(3, 0.95) / stdtrit(1, 0.95)) ** 2)


def test_an_interval_is_the_wider_of_the_exact_one_and_the_bootstrap():
    class Spread(Ratio):
        def replicates(self, statistics):
            return np.linspace(-0.01, 1.01, 103)

    clustered, single = (Spread(np.array([[size, size], [0, size]], float), np.array([50, 50])) for size in (2, 1))
    assert clustered.bounds(FEW, 0.1) == single.bounds(FEW, 0.1, "bootstrap") == approx((0.092, 0.908))
    assert ratio({(1, 1): 5}).bounds(FEW, method="bootstrap") == (1, 1)
    assert clustered.bounds(FEW, 0.001) == (0, 1)
    assert single.bounds(FEW) == approx(exact_bounds(0.5, 100, 0.025))
    assert ratio({(1, 1): 300, (0, 1): 100}).bounds(FEW, method="bootstrap") == approx((0.7075, 0.7925), abs=0.006)


def test_few_trials_and_rates_near_an_end_are_marked():
    for hits, misses, mark in [(15, 14, "LOW_N"), (15, 15, None), (26, 4, "EXTREME_P"), (4, 26, "EXTREME_P")]:
        assert ratio({(1, 1): hits, (0, 1): misses}).reliability() == mark
    assert [ratio({(1, 1): hits, (0, 1): 30}).reliability() for hits in (5, 0)] == [None, "EXTREME_P"]
    for step, lowest, mark in [(1 / 29, 0, "LOW_N"), (1 / 30, 0, None), (2 / 29, -1, "LOW_N"), (2 / 30, -1, None)]:
        assert Linearised(Fraction(0), Influence(np.zeros(1), np.ones(1), step), 9, None, lowest).reliability() == mark


def test_the_cases_that_it_takes_are_the_fewest_that_would_do():
    for hits, misses, goal in [(0, 1, 0.5), (5, 2, 0.9), (58, 0, 0.95), (57, 0, 0.95), (3, 0, 0.99999)]:
        needed = cases_to_show(ratio({(1, 1): hits, (0, 1): misses}), Fraction(goal), 0.05, is_floor=True)
        assert betaincinv(needed - misses - 1, misses + 1, 0.05) < goal <= betaincinv(needed - misses, misses + 1, 0.05)
    assert cases_to_show(ratio({(1, 1): 3}), 1 - Fraction(1, 10**12), 0.05, is_floor=True) is None


CLASSES = [case([pair[0]], [pair[1]]) for pair in ["aa", "aa", "aa", "ab", "bb", "bb", "ba", "bc", "cc", "ca", "cc"]]
LABELS = [case(["a", "b"], ["a"]), case(["a"], ["a", "b"]), case(["b"], ["b"]), case([], []), case(["a"], ERROR)]
BINARY = yes_no(hits=3, misses=1, alarms=2, quiet=4)
SCORES = [case(label, {"score": score}) for label, score in [(True, 9), (False, 8), (True, 8), (True, 5), (False, 3)]]
SCORES += [case(True, {"score": 2}), case(False, {"score": 3})]


@pytest.mark.parametrize(
    ("rows", "name"),
    [
        *((CLASSES, name) for name in ("macro_precision", "macro_f1", "balanced_accuracy", "mcc")),
        *((BINARY, name) for name in ("youden", "mcc", "balanced_accuracy")),
        *((LABELS, name) for name in ("macro_recall", "false_positive_rate", "accuracy")),
        *((SCORES, name) for name in ("roc_auc", "average_precision")),
    ],
)
def test_a_cases_influence_is_what_one_more_copy_of_it_would_add(rows, name):
    evidence, metric, copies = scored(rows), metric_named(name), 200

    def measure(indices):
        sample = CaseSample(evidence.table, indices)
        return average_over_labels(metric, sample, evidence) if metric.parts else metric.measure(sample, evidence)

    base, many = measure(np.arange(len(rows))), np.tile(np.arange(len(rows)), copies)
    slopes = np.array([copies * float(measure(np.append(many, at)).value - base.value) for at in range(len(rows))])
    assert base.estimate.influence_of_cases() == approx(slopes, abs=0.002)
    residuals, weights, *_ = base.estimate.influence()
    assert residuals**2 @ weights == approx(slopes @ slopes, rel=0.02)
    assert base.estimate.cases <= len(rows) == weights.sum()


def test_the_most_that_one_case_can_move_a_mean_and_what_small_classes_hide():
    def parts(found):
        return (*found.influence()[2:], found.cases, found.lowest)

    assert parts(estimate(BINARY, "balanced_accuracy")) == approx((1 / 8, (1 / 48) ** 2 * (1 / 4 + 1 / 6), 10, 0))
    assert parts(estimate(BINARY, "youden")) == approx((1 / 4, (1 / 24) ** 2 * (1 / 4 + 1 / 6), 10, -1))
    large = estimate(yes_no(hits=18, misses=18, quiet=1), "balanced_accuracy")
    assert parts(large) == approx((1 / 2, (1 / 8) ** 2 * (1 + 9 / 36**2), 37, 0))
    never_predicted = estimate([case(["a"], ["a"])] * 9 + [case(["b"], [])], "macro_precision")
    assert parts(never_predicted) == approx((1 / 2, (1 / 4) ** 2 * (1 + 1 / 9), 9, 0))
    # In F1 a hit weighs 2, so these labels hold 3.5 and 1.5 cases.
    doubled = estimate([case(["a"], ["a"])] * 3 + [case(["a"], ["b"]), case(["b"], ["b"])], "macro_f1")
    assert parts(doubled) == approx((1 / 3, (1 / 21) ** 2 * (1 / 3.5 + 1 / 1.5), 5, 0))
    evidence = scored(LABELS)
    assert parts(average_over_labels(metric_named("accuracy"), whole(evidence), evidence).estimate) == approx(
        (1 / 5, (1 / 10) ** 2 * 2 / 5, 5, 0)
    )
    assert parts(estimate(yes_no(hits=2, alarms=3), "mcc")) == (1, 0, 5, -1)


def test_the_step_of_mcc_spans_the_best_and_the_worst_case_that_could_come():
    # These have every pair of classes, so both are among them.
    for rows, slack in [(BINARY, 1), ([*CLASSES, case(["a"], ["c"]), case(["c"], ["b"])], 1.06)]:
        found = estimate(rows, "mcc")
        assert 0.999 < found.influence().step / np.ptp(found.influence_of_cases()) < slack + 0.001
        assert (found.influence().hidden_variance, found.lowest) == (0, -1)


def test_the_mean_of_strata_adds_up_their_variances():
    def mean_of(name, *strata):
        return average_of({str(at): measured(scored(rows), name) for at, rows in enumerate(strata)}, "set").estimate

    recall = mean_of("recall", yes_no(hits=3, misses=1), yes_no(misses=2))
    residuals, weights, step, hidden = recall.influence()
    assert (recall.value, recall.cases, recall.lowest, step) == (Fraction(3, 8), 6, 0, 1 / 4)
    assert (residuals**2 @ weights, hidden) == approx((3 / 64 / 4, (3 / 8) ** 2 * (1 / 4 + 1 / 2) / 4))
    assert mean_of("recall", BINARY).bounds(FEW) == estimate(BINARY, "recall").bounds(FEW)
    youden, own = mean_of("youden", BINARY, yes_no(hits=1, quiet=1)), estimate(BINARY, "youden").influence()
    expected = (own.hidden_variance + (7 / 24) ** 2 * (1 / 8 + 1 / 2)) / 4
    assert (youden.lowest, youden.influence().hidden_variance) == (-1, approx(expected))
    assert mean_of("recall", yes_no(hits=1), yes_no(misses=1)).influence().hidden_variance == approx(1 / 8)
    assert mean_of("roc_auc", SCORES, SCORES).influence().step == approx(1 / 6)
    assert mean_of("recall", yes_no(misses=1), yes_no(misses=3)).influence().residuals.tolist() == [0, 0]


@pytest.mark.parametrize(("value", "lowest"), [(0.7, 0), (0.2, -1), (0, -1)])
def test_the_bounds_of_a_mean_are_gamma_quantiles_after_one_more_case(value, lowest):
    influence = Influence(np.array([0.004, -0.006, 9]), np.array([60, 40, 0]), 0.03, 0.001)
    found, variance = Linearised(Fraction(value), influence, 100, lowest=lowest), 0.0024 + 0.001 + 0.03**2

    def gamma(mean):
        return gammaincinv(mean**2 / variance, 0.975) * variance / mean

    assert found.bounds(FEW) == approx((1 - gamma(1.03 - value), lowest + gamma(value - lowest + 0.03)), abs=1e-4)
    half = 1.645 * math.sqrt(0.0024)
    assert found.bounds(FEW, 0.05, "bootstrap") == approx((value - half, value + half), abs=0.006)


def test_the_bounds_of_a_mean_hold_its_value_and_stay_in_range():
    perfect, hopeless = estimate(yes_no(hits=50, quiet=50), "balanced_accuracy"), yes_no(misses=1, alarms=1)
    assert perfect.bounds(FEW, 0.05) == (approx(1 + math.log(0.05) / 100, abs=0.001), 1)
    assert estimate(hopeless, "youden").bounds(FEW) == (-1, 1)
    noisy = Linearised(Fraction(99, 100), Influence(np.zeros(1), np.ones(1), 0.01, 1), 100)
    assert noisy.bounds(FEW, 0.05)[0] == approx(1 + 0.02 * math.log(0.05), abs=0.001)


def test_only_equal_estimates_share_an_interval():
    for name, rows in (("recall", BINARY), ("roc_auc", SCORES)):
        assert estimate(rows, name).identity == estimate(rows[::-1], name).identity != estimate(rows[1:], name).identity
    assert estimate(SCORES, "roc_auc").identity != estimate(SCORES, "average_precision").identity
    assert estimate(BINARY, "mcc").identity != estimate(BINARY, "youden").identity


@pytest.mark.parametrize(("cells", "copies"), [(5, 1), (5, 30), (400, 3)])
def test_resampled_sums_have_the_mean_and_covariance_of_resampling(cells, copies):
    draw = np.random.default_rng(cells)
    first = draw.normal(3, 2, cells)
    values = np.column_stack([first, first + draw.exponential(1, cells), np.ones(cells)])
    weights = np.where(first > 3, 2 * copies, 1)
    statistics = Statistics(n_boot=1500)
    sums, covariance = bootstrap.resampled_sums(values, weights, statistics), np.cov(values.T, fweights=weights, ddof=0)
    assert sums.shape == (1500, 3) and sums[:, 2] == approx(weights.sum())
    assert sums.mean(axis=0) == approx(weights @ values, abs=0.1 * sums.std(axis=0).max())
    assert np.cov(sums.T)[:2, :2] == approx(covariance[:2, :2] * weights.sum(), rel=0.12)
    assert np.array_equal(sums, bootstrap.resampled_sums(values[::-1], weights[::-1], statistics))


def test_a_rare_extreme_case_is_drawn_whole_among_many():
    values = np.column_stack([np.append(np.linspace(0, 1, 300), -1e4), np.linspace(0, 1e6, 301), np.zeros(301)])
    values[-1, 1] = 5e5
    values[:, 2] = 1
    times = (150 - bootstrap.resampled_sums(values, np.ones(301, np.int64), Statistics(n_boot=300))[:, 0]) / 1e4
    assert np.abs(times - times.round()).max() < 0.01 and times.mean() == approx(1, abs=0.2)


def test_draws_come_in_batches_that_add_up_to_n_boot():
    batches = list(bootstrap.draws(np.array([1] * 3000), Statistics(n_boot=200)))
    assert len(batches) > 1 and np.concatenate(batches).sum(axis=1).tolist() == [3000] * 200


def test_a_resample_with_nothing_to_divide_by_is_left_out():
    shares = bootstrap.quotient(np.array([1.0, 3, 0, 0.4]), np.array([1.0, 0, 2, 0.5]))
    assert bootstrap.quantiles(shares, 0, 0.25, 1) == [0, 0.4, 1]
    assert bootstrap.quantiles(shares[1:2], 0.5) is None


def test_curves_rank_errors_and_silence_last_and_unscored_findings_first():
    rows = [*SCORES, case(True, ERROR), case(False, ERROR), case(False, []), case(True, "a"), case(None, {"score": 7})]
    area, precision = (estimate(rows, name) for name in ("roc_auc", "average_precision"))
    assert (area.value, area.count, area.cases) == (Fraction(4 + 4 + 3 + 3 + 1 + 1, 24), 4, 10)
    assert (precision.value, precision.count) == (approx((1 + 1 + 3 / 4 + 4 / 5 + 5 / 8 + 6 / 10) / 6), 6)
    for rows in (BINARY, SCORES[:1], SCORES[1:2]):
        assert (estimate(rows, "roc_auc").value, estimate(rows, "average_precision").count) == (None, 0)


@pytest.mark.parametrize("size", [40, 300])
@pytest.mark.parametrize("name", ["roc_auc", "average_precision"])
def test_a_curve_is_resampled_about_its_value_with_the_spread_of_its_influence(name, size):
    scores = np.random.default_rng(0).normal(np.arange(size) % 2).tolist()
    found = estimate([case(at % 2 == 1, {"score": score}) for at, score in enumerate(scores)], name)
    replicates, spread = found.replicates(Statistics(n_boot=400)), np.linalg.norm(found.influence_of_cases())
    assert (replicates.mean(), replicates.std()) == (approx(found.value, abs=spread / 3), approx(spread, rel=0.15))


def test_a_curve_shows_no_more_than_its_trials_or_its_variance_allow():
    perfect = [case(at < 3, {"score": -at}) for at in range(9)]
    assert estimate(perfect, "roc_auc").bounds(FEW, 0.05) == (approx(0.05 ** (1 / 3)), 1)
    assert estimate(SCORES, "roc_auc").effective_size(0.05) == 3
    found = estimate([case(False, {"score": 9}), *[case(True, {"score": 5})] * 50], "average_precision")
    assert found.effective_size(0.05) == 50
    found = estimate([case(at >= 1, {"score": -at}) for at in range(12)], "average_precision")
    expected = float(found.value * (1 - found.value)) / (found.influence_of_cases() ** 2).sum()
    assert found.effective_size(0.05) == approx(expected) and expected < 11


def test_resamples_that_are_all_undefined_show_nothing():
    class Empty(Ratio):
        def replicates(self, statistics):
            return np.full(3, np.nan)

    assert Empty(np.ones((1, 2)), np.array([9])).bounds(FEW, method="bootstrap") == (0, 1)
    undefined = estimate(yes_no(hits=1), "mcc")
    assert (undefined.value, undefined.count, undefined.cases, undefined.fraction) == (None, 0, 0, "")


def test_equal_rows_become_one():
    values, weights = bootstrap.collapse(np.array([[2.0, 1], [1, 1], [2, 1], [1, 2], [1, 1]]), np.arange(1, 6))
    assert (values.tolist(), weights.tolist()) == ([[1, 1], [2, 1], [1, 2]], [7, 4, 4])


def test_a_bootstrap_of_a_mean_has_its_long_side_where_the_rare_case_pulls():
    found = Linearised(Fraction(1, 2), Influence(np.array([-0.099, 0.001]), np.array([1, 99]), 0.1), 100)
    assert found.bounds(FEW, 0.05, "bootstrap") == approx((0.3, 0.6))


def test_a_mean_of_very_many_distinct_ranks():
    found = ratio({(1 / rank, 1): 1 for rank in range(1, 1003)})
    assert found.value == approx(sum(1 / rank for rank in range(1, 1003)) / 1002)


def test_the_area_under_a_large_curve_is_exact():
    scores, is_positive = np.array([1.0] * 1500 + [0] * 1001), np.arange(2501) < 1500
    scores[[0, 1500]] = 0.5
    assert RocArea(Curve(scores, is_positive)).value == 1 - Fraction(1, 2 * 1500 * 1001)


def test_a_curve_that_is_all_wrong_has_no_spread_but_is_bounded_by_its_trials():
    found = RocArea(Curve(np.arange(300.0), np.arange(300) < 3))
    assert not found.replicates(Statistics(n_boot=5)).any() and not found.influence_of_cases().any()
    assert found.bounds(Statistics(n_boot=5), 0.05) == (0, approx(1 - 0.05 ** (1 / 3)))


def test_a_curves_interval_holds_that_of_its_resamples():
    found = estimate(SCORES, "roc_auc")
    found.replicates = lambda statistics: np.array([0.0, 0, 1, 1])
    assert found.bounds(FEW, 0.2) == (0, 1)


def test_a_case_whose_finding_cannot_be_matched_ranks_last_as_any_error_does():
    rows = [case(["a"], {"score": 9}), case([], {"label": "a", "score": 5})]
    assert estimate(rows, "roc_auc").value == 0


def test_cases_outside_a_stratum_do_not_move_its_bounds():
    rare = [case(["x"], ["y"]), case(["y"], ["y"])]
    for rows, others, name in [(CLASSES, rare, "mcc"), (LABELS[:3], [case(["a", "b"], ["a", "b"])], "macro_f1")]:
        evidence = scored([*rows, *others])
        part = metric_named(name).measure(CaseSample(evidence.table, np.arange(len(rows))), evidence).estimate
        assert part.influence().step == approx(estimate(rows, name).influence().step)


def test_cases_that_add_to_no_label_have_no_influence():
    found = estimate(LABELS[:4], "macro_recall")
    assert (found.influence_of_cases()[3], found.cases) == (0, 3)
    assert estimate(yes_no(hits=1, alarms=1), "mcc").influence_of_cases().tolist() == [0, 0]
    evidence = scored(LABELS)
    assert average_over_labels(metric_named("false_positive_rate"), whole(evidence), evidence).estimate.cases == 3
