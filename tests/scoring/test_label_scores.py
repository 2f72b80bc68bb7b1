"""Each case's scores by label, from rows and from lists of findings."""

import numpy as np

from evalgate.scoring.label_scores import LabelScores


def test_the_cases_without_a_row_are_those_that_no_block_of_rows_holds():
    scores = LabelScores(4)
    for case in (0, 2):
        scores.add_rows(np.array([case]), ["a"], np.array([[0.5]]))
    assert scores.cases_without_row().tolist() == [1, 3]
