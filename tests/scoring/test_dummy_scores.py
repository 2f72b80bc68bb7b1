"""What the dummy detectors score, from the labels alone."""

import math

from judged import case, on, scored

from evalgate.scoring.dummy_scores import DummyDetectors
from evalgate.scoring.sample import CaseSample

ROWS = [case([], [], text="ab"), case([[0, 6, "a"]], [], text="a bcde"), case([], [], text="abc de")]


def samples(metric, rows=ROWS):
    table = scored(rows, on(metric, min=0)).table
    dummies = DummyDetectors(table.cases, table.task, ["a"], keep_labels=True)
    return {name: CaseSample(each, each.cases.everything()) for name, each in dummies.tables()}


def found_characters(sample):
    return sample.per_case(lambda columns: columns.spans.found_characters).tolist()


def test_finding_nothing_misses_only_in_the_positive_cases():
    never = samples("recall", [*ROWS, case([[0, 2, "a"], [3, 4, "a"]], [])])["never"]
    assert never.per_case(lambda columns: columns.fn).tolist() == [0, 1, 0, 2]


def test_a_case_without_a_finding_ranks_last():
    assert samples("recall")["half_spans"].table.top_scores.tolist() == [-math.inf, 1, -math.inf]


def test_half_spans_always_have_their_coverage_and_other_dummies_if_a_gate_reads_it():
    assert found_characters(samples("recall")["half_spans"]) == [0, 2, 0]
    assert found_characters(samples("char_precision")["everything"]) == [2, 5, 5]
