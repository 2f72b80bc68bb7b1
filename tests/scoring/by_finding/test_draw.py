"""The draw of a sample, and how often a bound from it is wrong."""

from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from judged import on

from evalgate.gates.threshold_check import ThresholdCheck
from evalgate.metrics.metric import Measured
from evalgate.metrics.registry import metric_named
from evalgate.metrics.reviewed import share_of_true
from evalgate.model.finding_identity import Pointed, finding_id
from evalgate.model.settings import Statistics
from evalgate.scoring.by_finding.draw import first_in_draw, places_in_draw
from evalgate.scoring.by_finding.review import as_numbers

FILES, IN_A_FILE, DRAWS = 50, 100, 20_000


@pytest.mark.parametrize(("distinct", "size"), [(1000, 10), (12, 10), (5, 10), (1000, 1), (1000, 2000)])
def test_the_sample_is_the_first_distinct_places(distinct, size):
    places = places_in_draw(np.random.default_rng(0).integers(0, distinct, 1000).astype(np.uint64), 42)
    assert places[first_in_draw(places, size)].tolist() == sorted(set(places.tolist()))[:size]


def test_the_draw_never_changes_since_committed_verdicts_rest_on_it():
    assert places_in_draw(as_numbers(["0123456789abcdef"]), 42).tolist() == [14075630736791089213]


@cache
def identities():
    lines = [Pointed("line", f"eval({line})") for line in range(IN_A_FILE)]
    return as_numbers(finding_id(f"{file}.py", "eval", line) for file in range(FILES) for line in lines)


@cache
def samples():
    return np.array([first_in_draw(places_in_draw(identities(), seed), 100) for seed in range(DRAWS)])


def share_that_passes(minimum, size, is_clustered, precision):
    gate, count = on("sampled_precision", min=f"{minimum}%", confidence="95%"), FILES * IN_A_FILE
    is_true = np.arange(count) < precision * count
    if not is_clustered:
        np.random.default_rng(1).shuffle(is_true)

    @cache
    def passes(true):
        measured = Measured.estimated(share_of_true(true, size))
        return ThresholdCheck(gate, metric_named(gate.metric), Statistics(), measured).passed

    return np.mean([passes(true) for true in is_true[samples()[:, :size]].sum(axis=1).tolist()])


@pytest.mark.slow
@pytest.mark.parametrize("is_clustered", [False, True])
@pytest.mark.parametrize(("minimum", "size"), [(50, 100), (80, 30), (80, 100), (90, 100), (95, 100)])
def test_a_gate_with_confidence_errs_at_most_one_time_in_twenty(minimum, size, is_clustered):
    """Precision is one finding short of the minimum. Clustered, the false findings fill whole files."""
    just_below = Fraction(minimum, 100) - Fraction(1, FILES * IN_A_FILE)
    assert 0.01 < share_that_passes(minimum, size, is_clustered, float(just_below)) <= 0.05


def test_a_detector_well_above_the_minimum_passes():
    assert share_that_passes(80, 100, True, 0.9) > 0.8
