"""The mean of a ratio over groups, worked out by hand."""

import numpy as np
import pytest

from evalgate.scoring.intervals.means import Grouped, mean_of_ratios


def mean(weights, **keys):
    """The first unit is right in group 0, the second wrong in both groups, and the third right 5 times in group 1."""
    unit, group, tops, bottoms = np.array([[0, 0, 1, 1], [1, 0, 0, 1], [1, 1, 0, 1], [2, 1, 5, 5]]).T
    grouped = Grouped(np.array(weights), lambda: None, 2, unit, group, tops, bottoms, **keys)
    return mean_of_ratios(grouped, np.array([1, 1]))


def test_a_kind_of_case_that_does_not_occur_does_not_set_the_step():
    assert mean([2, 2, 0]).influence().step == (1 / 4 + 1 / 2) / 2


@pytest.mark.parametrize(("keys", "names"), [({}, [0, 1]), ({"names": ("a", "b")}, ["a", "b"])])
def test_the_groups_keep_their_names_distances_and_sizes_for_a_comparison(keys, names):
    estimate = mean([15, 5, 1], **keys)
    assert estimate.value == (3 / 4 + 1 / 2) / 2
    assert [list(each) for each in estimate.groups] == [names, [1 / 16, -1 / 16], [20, 2]]
