"""The areas under each label's curves, against scikit-learn."""

import numpy as np
import pytest
from judged import ERROR, case, cases_of, measured, on, scored, spec_with, verdict
from sklearn.metrics import average_precision_score, roc_auc_score

from evalgate.gates.validate import check_fit
from evalgate.support.errors import EvalgateError

NAMES = ("b", "a", "c")
ORACLES = {"roc_auc": roc_auc_score, "average_precision": average_precision_score}
MULTILABEL = {"task": "multilabel", "corpus": {"classes": NAMES}}


def rows_of(wanted, scores):
    return [
        case(
            [name for name, yes in zip(NAMES, flags, strict=False) if yes],
            [{"label": name, "score": score} for name, score in zip(NAMES, row, strict=False)],
        )
        for flags, row in zip(wanted.tolist(), scores.tolist(), strict=True)
    ]


def drawn(seed, lift=0.3):
    draw = np.random.default_rng(seed)
    wanted = draw.random((120, 3)) < 0.3
    return wanted, (lift * wanted + draw.random((120, 3))).round(1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("metric", ORACLES)
def test_each_label_is_ranked_on_its_known_cases(metric, seed):
    wanted, scores = drawn(seed)
    known = np.ones_like(wanted)
    known[::3, 0] = False
    corpus = {"classes": NAMES, "unknown_labels": dict.fromkeys(range(0, 120, 3), NAMES[:1])}
    evidence = scored(rows_of(wanted & known, scores), task="multilabel", corpus=corpus)
    values = [ORACLES[metric](wanted[known[:, at], at], scores[known[:, at], at]) for at in range(3)]
    assert [measured(evidence, metric, name).value for name in NAMES] == pytest.approx(values)
    mean = measured(evidence, metric)
    low, high = mean.estimate.bounds(evidence.spec.statistics)
    assert low < mean.value == pytest.approx(np.mean(values))
    assert mean.value < high < low + 0.4


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("metric", ORACLES)
def test_classes_give_their_mean_and_two_classes_the_second(metric, count):
    wanted, scores = np.eye(count, dtype=bool)[np.arange(120) % count], drawn(1)[1][:, :count]
    evidence = scored(rows_of(wanted, scores), task="classification", corpus={"classes": NAMES[:count]})
    values = [ORACLES[metric](wanted[:, at], scores[:, at]) for at in range(count)]
    assert measured(evidence, metric).value == pytest.approx(values[1] if count == 2 else np.mean(values))


@pytest.mark.parametrize("keys", [{}, {"each": "label"}, {"average": "label"}, {"where": {"label": "a"}}])
def test_a_drop_is_judged_with_confidence(keys):
    good, bad = ([*rows_of(*drawn(1, lift)), case([], ERROR), case(None, [])] for lift in (0.6, 0))
    gate = on("roc_auc", max_drop="10%", confidence="95%", **keys)
    assert verdict(good, gate, before=good, **MULTILABEL).status == "pass"
    failed = verdict(bad, gate, before=good, **MULTILABEL)
    assert (failed.status, failed.case_count > 0) == ("fail", True)


@pytest.mark.parametrize("keys", [{}, {"each": "label"}, {"average": "label"}])
def test_a_label_whose_negative_cases_all_errored_is_not_left_out(keys):
    found = [{"label": "a", "score": 0.9}]
    rows = [case(["a", "b"], found), case(["b"], []), case([], ERROR)]
    assert verdict(rows, on("roc_auc", min="50%", **keys), **MULTILABEL).status == "fail"


def test_detection_has_no_curve_for_one_label():
    with pytest.raises(EvalgateError, match="multilabel"):
        check_fit(spec_with(on("roc_auc", min="50%", each="label")), cases_of([case(["a"], []), case([], [])]))
