"""Gates with `prevalence` or `gap`, and which keys go with these and with `at`."""

from fractions import Fraction

import numpy as np
import pytest
from sklearn.metrics import precision_score

import evalgate
from evalgate.gates.loosened import loosened_gates
from evalgate.model.settings import Statistics
from evalgate.scoring.intervals.prevalence import PrecisionAtPrevalence
from evalgate.spec.load import parse_spec
from tests.harness import codes, echoed, gate, raised


def cases(tp=0, fn=0, fp=0, tn=0, label=True, **tags):
    yes, no = (True, False) if label is True else ([label], [])
    rows = [(yes, yes)] * tp + [(yes, no)] * fn + [(no, yes)] * fp + [(no, no)] * tn
    return [
        {"input": {"say": say, "n": [n, label, tags]}, "expected": want, "tags": tags}
        for n, (want, say) in enumerate(rows)
    ]


def spec(gates):
    return parse_spec(f"corpus: c.jsonl\ndetector: {{python: 'a:b'}}\ngates: {{{gates}}}\n", "gates.yaml")


RARE = {"min": "10%", "prevalence": "1%"}


@pytest.mark.parametrize("seed", range(5))
def test_prevalence_is_precision_with_weighted_cases(seed):
    tp, fn, fp, tn = counts = np.random.default_rng(seed).integers(1, 30, 4).tolist()
    weights = np.array(counts) * np.repeat([0.01 / (tp + fn), 0.99 / (fp + tn)], 2)
    result = gate(echoed(cases(*counts), {"precision": RARE}), "precision")
    assert result.value == pytest.approx(precision_score([1, 1, 0, 0], [1, 0, 1, 0], sample_weight=weights))


def test_prevalence_is_said_in_words():
    result = gate(echoed(cases(9, 1, 1, 19), {"precision": RARE}), "precision")
    assert "Of 1,000,000 cases, 9,000 are caught, 1,000 missed and 49,500 wrongly flagged" in result.detail


def test_an_assumed_false_positive_fails_the_warnings_gate():
    gates = {"precision": RARE, "recall": {"min": "50%"}, "warnings": {"max": 0}}
    assumed, seen = echoed(cases(9, 1, 0, 20), gates), echoed(cases(9, 1, 1, 19), gates)
    assert gate(assumed, "precision").value == gate(seen, "precision").value
    assert (codes(assumed), assumed.passed, seen.passed) == (["assumed-false-positive"], False, True)


def test_prevalence_by_slice_and_label():
    rows = cases(9, 1, 1, 19, "a", team="x") + cases(9, 1, 10, 10, "b", team="y")
    gates = {
        "slices": {"metric": "case_precision", "each": "team", **RARE},
        "labels": {"metric": "precision", "each": "label", **RARE},
        "one": {"metric": "precision", "where": {"label": "a"}, **RARE},
    }
    report = echoed(rows, gates)
    expected = [0.009 / (0.009 + 0.99 * rate) for rate in (10 / 20, 10 / 50, 1 / 50)]
    assert [gate(report, name).value for name in gates] == pytest.approx(expected)
    assert raised(echoed, rows, {"precision": RARE}).code == "gate-does-not-fit"


def test_prevalence_without_a_negative_case_cannot_pass():
    result = gate(echoed(cases(9, 1), {"precision": RARE}), "precision")
    assert (result.status, result.value) == ("fail", None)


@pytest.mark.parametrize(
    ("positives", "negatives", "recall", "rate"),
    [(20, 100, 0.9, 0.03), (1000, 300, 0.99, 0.013), (30, 5000, 0.5, 0.2), (200, 200, 0.7, 0.3)],
)
def test_a_confident_gate_on_prevalence_errs_at_most_one_time_in_twenty(positives, negatives, recall, rate):
    draw, truth = np.random.default_rng(0), 0.01 * recall / (0.01 * recall + 0.99 * rate)
    seen = zip(
        draw.binomial(positives, recall, 2000).tolist(), draw.binomial(negatives, rate, 2000).tolist(), strict=True
    )
    estimates = (PrecisionAtPrevalence(Fraction(1, 100), hits, positives, alarms, negatives) for hits, alarms in seen)
    low, high = np.array([each.bounds(Statistics(), 0.05) for each in estimates]).T
    assert max((low > truth).mean(), (high < truth).mean()) <= 0.05


def test_a_gap_is_the_highest_slice_less_the_lowest():
    rows = cases(9, 1, team="x") + cases(6, 4, team="y") + cases(7, 3, team="z") + cases(tn=3, team="clean")
    results = [gate(echoed(rows, {"recall": {"gap": "team", "max": most}}), "recall") for most in ("30%", "29%")]
    assert [(each.status, each.value, each.case_count) for each in results] == [("pass", 0.3, 0), ("fail", 0.3, 4)]
    assert raised(echoed, rows, {"recall": {"gap": "tema", "max": "5%"}}).code == "empty-slice"


def test_a_gap_needs_two_slices_and_none_lost_to_errors():
    gates = {"false_positive_rate": {"gap": "team", "max": "50%"}, "errors": {"max": 10}}
    lone = echoed(cases(tn=3, team="x") + cases(3, team="y"), gates)
    rows = [*cases(tn=3, team="x"), *cases(tn=3, team="y"), {"input": {}, "expected": False, "tags": {"team": "z"}}]
    lost = evalgate.evaluate(lambda case: case["say"], rows, gates).report
    assert [gate(each, "false_positive_rate").status for each in (lone, lost)] == ["fail", "fail"]


@pytest.mark.parametrize(
    "written",
    [
        "recall: {min: 9%, at: {precision: 9%}, confidence: 95%}",
        "recall: {min: 9%, at: {recall: 9%}}",
        "recall: {min: 9%, at: {precision: 9%}, average: label}",
        "f1: {min: 9%, at: {recall: 9%}}",
        "recall: {min: 9%, prevalence: 1%}",
        "precision: {min: 9%, prevalence: 1%, at: {recall: 9%}}",
        "precision: {max_drop: 1%, prevalence: 1%}",
        "precision: {min_gain: 1%, prevalence: 1%}",
        "recall: {gap: team, min: 1%, max: 5%}",
        "recall: {gap: team, max: 5%, each: team}",
        "cost: {metric: 'a:b', max: 5, each: team}",
    ],
)
def test_keys_that_do_not_go_together(written):
    assert raised(spec, written).code == "conflicting-settings"


@pytest.mark.parametrize(
    ("before", "after", "is_loosened"),
    [
        ("metric: recall, min: 9%", "metric: recall, min: 9%, at: {precision: 9%}", True),
        ("metric: recall, min: 9%, at: {precision: 9%}", "metric: recall, min: 9%, at: {precision: 8%}", True),
        ("metric: recall, min: 9%, at: {precision: 9%}", "metric: recall, min: 10%, at: {precision: 0.09}", False),
        ("metric: precision, min: 9%, prevalence: 1%", "metric: precision, min: 9%, prevalence: 2%", True),
        ("metric: false_positive_rate, max: 9%", "metric: false_positive_rate, max: 9%, gap: team", True),
        ("metric: 'a:b', max: 9", "metric: 'a:c', max: 9", True),
        ("metric: 'a:b', max: 9", "metric: 'a:b', max: 10", True),
        ("metric: 'a:b', max: 9", "metric: 'a:b', max: -8", False),
    ],
)
def test_another_figure_is_a_loosening(before, after, is_loosened):
    assert (
        loosened_gates(spec(f"g: {{{before}}}"), spec(f"g: {{{after}}}"), classes_changed=False) == ["g"] * is_loosened
    )
