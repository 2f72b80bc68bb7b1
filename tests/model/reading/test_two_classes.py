"""With `positive`, the score of the other value ranks a case too."""

import random

import pytest
from harness import echoed, gate, said, tp_fp_fn
from sklearn.metrics import roc_auc_score

_random = random.Random(3)
TRUTH = [number % 2 == 0 for number in range(60)]
CHANCES = [round(_random.betavariate(3, 2) if is_spam else _random.betavariate(2, 3), 6) for is_spam in TRUTH]


def both(chance, yes="spam", no="ham"):
    return [{"label": no, "score": 1 - chance}, {"label": yes, "score": chance}]


def top(chance, **names):
    return [max(both(chance, **names), key=lambda found: found["score"])]


def cases(answer):
    pairs = enumerate(zip(TRUTH, CHANCES, strict=True))
    return [said(str(at), "spam" if is_spam else "ham", answer(chance)) for at, (is_spam, chance) in pairs]


def counts_from(threshold):
    flagged = [is_spam for is_spam, chance in zip(TRUTH, CHANCES, strict=True) if chance >= threshold]
    return sum(flagged), flagged.count(False), sum(TRUTH) - sum(flagged)


@pytest.mark.parametrize("threshold", [None, 0.3, 0.7])
@pytest.mark.parametrize(
    ("answer", "keys"),
    [
        (top, {}),
        (both, {}),
        (lambda chance: top(chance, yes="SPAM", no="HAM")[0], {}),
        (lambda chance: top(chance, yes="L1", no="L0"), {"scoring": {"aliases": {"L1": "spam", "*": "ham"}}}),
    ],
)
def test_ranking_and_thresholds_go_by_the_positive_values_chance(answer, keys, threshold):
    report = echoed(cases(answer), {"roc_auc": {"min": 0.5}}, positive="spam", threshold=threshold, **keys)
    assert gate(report, "roc_auc").value == pytest.approx(roc_auc_score(TRUTH, CHANCES))
    assert tp_fp_fn(report) == counts_from(threshold or 0.5)


@pytest.mark.parametrize(("score", "threshold"), [(0.4, None), (-3, 0.5)])
def test_the_other_value_stays_clean_with_a_low_score_or_a_logit(score, threshold):
    rows = [said("a", "ham", [{"label": "ham", "score": score}]), said("b", "spam", [{"label": "spam", "score": 1}])]
    assert tp_fp_fn(echoed(rows, positive="spam", threshold=threshold)) == (1, 0, 0)


@pytest.mark.slow
def test_a_replay_takes_another_threshold_or_none(box):
    corpus, detector = {"path": "cases.jsonl", "positive": "spam"}, {"python": "rules:detect"}
    box.project(cases(top), corpus=corpus, detector=detector | {"threshold": 0.7}).report(output="old")
    for keys, threshold in (({}, 0.5), ({"threshold": 0.3}, 0.3)):
        report = box.project(corpus=corpus, detector=detector | keys).report(candidates_from="old")
        assert tp_fp_fn(report) == counts_from(threshold)
