"""The shortest number that can stand for a threshold."""

import pytest
from judged import blocks, case, scored

from evalgate.scoring.by_threshold.threshold_sweep import Sweep, shortest_between
from evalgate.scoring.score_table import Table


@pytest.mark.parametrize(
    ("lower", "score", "short"), [(None, 1.57, 1), (None, 0.57, 0.5), (1, 1.57, 1.5), (None, 1e300, 1e300)]
)
def test_a_score_is_cut_to_the_fewest_digits_above_the_next_lower_one(lower, score, short):
    assert shortest_between(lower, score) == short


@pytest.mark.parametrize(("grid", "short"), [(None, [0.57, 0.5]), ([0.512, 0.578], [0.578, 0.512])])
def test_a_threshold_is_shortened_unless_it_comes_from_a_grid(grid, short):
    rows = [case(True, [{"score": score}]) for score in (0.578, 0.512)]
    table = scored(rows).table
    sweep = Sweep(Table(table.cases, table.task), blocks(rows), grid, with_texts=False)
    assert list(map(sweep.shortest_like, (0.578, 0.512))) == short


def test_of_two_classes_only_the_best_gives_a_threshold():
    rows = [case(["a"], [{"label": "a", "score": 0.7}, {"label": "b", "score": 0.3}])]
    table = scored(rows, task="classification").table
    assert Sweep(Table(table.cases, table.task), blocks(rows), None, with_texts=False).thresholds.tolist() == [0.7]
