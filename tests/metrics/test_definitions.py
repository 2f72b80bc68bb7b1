"""Every figure against its definition, worked out here case by case."""

import random
from collections import Counter
from fractions import Fraction
from statistics import mean

import numpy as np
import pytest
from harness import refusal
from judged import ERROR, case, cases_of, measured, on, scored, spec_with, verdict, whole, yes_no
from pytest import approx

from evalgate.gates.validate import check_fit
from evalgate.metrics.applicable import average_over_labels
from evalgate.metrics.registry import UnknownMetric, metric_named
from evalgate.model.answers import Answer
from evalgate.model.findings import read_findings
from evalgate.model.settings import Scoring
from evalgate.scoring.sample import CaseSample


def drawn(seed, size=60):
    """Pairs of expected and found labels. None is an unlabelled case, or an error."""
    draw = random.Random(seed)

    def labels(names):
        return None if draw.random() < 0.15 else {name for name in names if draw.random() < 0.35}

    return [(labels("abc"), labels("abz")) for _ in range(size)]


def as_rows(pairs):
    return [case(want if want is None else sorted(want), ERROR if got is None else sorted(got)) for want, got in pairs]


def by_hand(pairs):
    n = Counter()
    for want, got in pairs:
        if want is not None:
            done, got = got is not None, got or set()
            n.update(tp=len(want & got), fp=len(got - want), fn=len(want - got), cases=1, exact=done and want == got)
            n.update(hit=bool(want and got), alarm=bool(got and not want), quiet=done and not (want or got))
            n.update(positive=bool(want), missed=bool(done and want and not got), seen=bool(want or got))
    tp, fp, fn, hit, flagged = n["tp"], n["fp"], n["fn"], n["hit"], n["hit"] + n["alarm"]
    rates = {
        "precision": (tp, tp + fp, tp + fp),
        "recall": (tp, tp + fn, tp + fn),
        "f1": (2 * tp, 2 * tp + fp + fn, tp + fp + fn),
        "f2": (5 * tp, 5 * tp + fp + 4 * fn, tp + fp + fn),
        "f0.5": (5 * tp, 5 * tp + 4 * fp + fn, tp + fp + fn),
        "case_precision": (hit, flagged, flagged),
        "case_recall": (hit, n["positive"], n["positive"]),
        "case_f1": (2 * hit, flagged + n["positive"], n["seen"]),
        "case_recall_completed": (hit, hit + n["missed"], hit + n["missed"]),
        "case_f1_completed": (2 * hit, flagged + hit + n["missed"], flagged + n["missed"]),
        "false_positive_rate": (n["alarm"], n["alarm"] + n["quiet"], n["alarm"] + n["quiet"]),
        "false_discovery_rate": (n["alarm"], flagged, flagged),
        "accuracy": (hit + n["quiet"], n["cases"], n["cases"]),
        "exact_match": (n["exact"], n["cases"], n["cases"]),
    }
    counts = {"positives": n["positive"], "negatives": n["cases"] - n["positive"]}
    return rates, counts | {"false_positives": fp, "false_negatives": fn}, n


def of_label(pairs, label):
    return [tuple(side and side & {label} for side in pair) for pair in pairs]


@pytest.mark.parametrize("label", [None, "a", "c", "z", "b-unseen"])
def test_rates_and_counts_over_all_labels_and_for_one(label):
    pairs = drawn(1)
    evidence, (rates, counts, _) = scored(as_rows(pairs)), by_hand(of_label(pairs, label) if label else pairs)
    for name, (top, bottom, trials) in rates.items():
        value, estimate, *_ = measured(evidence, name, label)
        expected = Fraction(top, bottom) if bottom else None
        assert (value, estimate.fraction, estimate.count) == (expected, f"{top}/{bottom}", trials), name
    assert {name: measured(evidence, name, label).value for name in counts} == counts
    assert all(metric_named(name).by_label for name in [*rates, *counts])


def test_counts_of_a_stratum_leave_errors_out_of_the_misses():
    pairs = drawn(2)
    evidence, part = scored(as_rows(pairs)), pairs[::2]
    counts = CaseSample(evidence.table, np.arange(0, len(pairs), 2)).counts()
    n, errors = by_hand([pair for pair in part if pair[1] is not None])[2], sum(got is None for _, got in part)
    assert (counts.cases, counts.unique_inputs, counts.errors) == (30, 30, errors)
    assert counts.findings.to_dict() == {key: n[key] for key in ("tp", "fp", "fn")}
    assert counts.case_level.to_dict() == {"tp": n["hit"], "tn": n["quiet"], "fp": n["alarm"], "fn": n["missed"]}


def test_sizes_count_labelled_cases_and_errors_count_all():
    rows = [case(["a"], ["a"] * 3), case(["a"], [], same_as=0), case([], ERROR), case(None, ERROR), case(None, ["a"])]
    expected = {"corpus_size": 3, "unique_inputs": 2, "errors": 2, "duplicate_findings": 2}
    expected["completion_rate"] = Fraction(3, 5)
    assert {name: measured(scored(rows), name).value for name in expected} == expected
    assert verdict(rows, on("corpus_size", min=3)).detail == "3 cases (2 positive, 1 negative), needs 3"
    result = verdict(rows, on("corpus_size", min=4), task="classification")
    assert (result.value, result.detail) == (3, "3 cases, needs 4")


def test_latency_leaves_out_cases_that_were_not_timed():
    evidence = scored([case(True, True, record={"seconds": each}) for each in (0.3, None, 0.1, 0.8)])
    assert [measured(evidence, name).value for name in ("mean_latency", "p95_latency")] == [Fraction(2, 5), 0.75]
    assert measured(scored(yes_no(hits=1)), "p95_latency").value is None


def test_means_over_labels_count_an_undefined_one_as_0():
    pairs = drawn(3)
    evidence, each = scored(as_rows(pairs)), [by_hand(of_label(pairs, label))[0] for label in "abcz"]
    for name in ("precision", "recall", "f1"):
        assert measured(evidence, f"macro_{name}").value == mean(Fraction(r[name][0], r[name][1] or 1) for r in each)
    weighted = sum(Fraction(*r["f1"][:2]) * r["recall"][1] for r in each) / sum(r["recall"][1] for r in each)
    assert measured(evidence, "weighted_f1").value == weighted


def test_an_average_over_labels_leaves_out_those_with_nothing_to_measure():
    pairs = [*drawn(3), ({"c"}, {"c"})]
    evidence, each = scored(as_rows(pairs)), [by_hand(of_label(pairs, label))[0] for label in "abcz"]
    for name in each[0]:
        defined = [Fraction(*rates[name][:2]) for rates in each if rates[name][1]]
        assert average_over_labels(metric_named(name), whole(evidence), evidence).value == mean(defined), name


def test_youden_and_mcc_of_yes_and_no():
    rows = [*yes_no(hits=5, misses=1, alarms=2, quiet=7), case(True, ERROR), case(False, ERROR), case(None, True)]
    evidence = scored(rows)
    assert measured(evidence, "youden").value == Fraction(5, 7) - Fraction(2, 9)
    assert measured(evidence, "balanced_accuracy").value == (Fraction(5, 7) + Fraction(7, 10)) / 2
    assert measured(evidence, "mcc").value == approx((5 * 7 - 3 * 2) / (8 * 7 * 10 * 9) ** 0.5, rel=1e-14)
    for rows, youden, mcc in [
        (yes_no(hits=2, quiet=3), 1, 1),
        (yes_no(misses=2, alarms=3), -1, -1),
        (yes_no(hits=2, alarms=3), 0, 0),
        (yes_no(hits=2, misses=3), None, None),
    ]:
        assert [measured(scored(rows), name).value for name in ("youden", "mcc")] == [youden, mcc]


CLASSES = [
    case([want], ERROR if got == "!" else [got]) for want, got in ("aa", "aa", "ab", "a!", "bb", "ba", "cc", "cz")
]


@pytest.mark.parametrize("task", [None, "classification"])
def test_a_case_with_a_class_is_right_only_with_that_class(task):
    evidence = scored([*CLASSES, case(["b"], []), case(["c"], ["c"]), case(None, ["a"])], task=task)
    assert measured(evidence, "accuracy").value == Fraction(5, 10)
    assert measured(evidence, "balanced_accuracy").value == mean([Fraction(2, 4), Fraction(1, 3), Fraction(2, 3)])
    covariance = 5 * 10 - (4 * 3 + 3 * 2 + 3 * 2)
    assert measured(evidence, "mcc").value == approx(covariance / ((100 - 34) * (100 - 20)) ** 0.5)
    assert [measured(evidence, "accuracy", label).estimate.fraction for label in "abz"] == ["2/4", "1/3", "0/0"]
    assert measured(evidence, "exact_match", "a").estimate.fraction == ("2/4" if task else "7/10")


def test_one_class_or_none_has_a_balanced_accuracy_or_none():
    for rows, value in [([case(["a"], ["a"])], 1), ([case(None, ["a"])], None)]:
        assert measured(scored(rows, task="classification"), "balanced_accuracy").value == value


def test_labels_and_signals_are_counted_apart():
    def by(signal, label):
        return {"label": label, "signal": signal}

    rows = [
        case(["a", by("gold", "b")], [by("a", "a"), by("s", "c")]),
        case(True, by("s", None)),
        case(False, by("s", None)),
    ]
    rows += [case(["a"], [by("s", "a")])] * 2
    labels = whole(scored(rows)).by_label
    counts = [
        {name: (n.tp, n.fp, n.fn) for name, n in each.items()} for each in (labels.label_counts, labels.signal_counts)
    ]
    assert counts == [{"a": (3, 0, 0), "b": (0, 0, 1), "c": (0, 1, 0)}, {"a": (1, 0, 0), "s": (3, 2, 0)}]
    assert list(CaseSample(scored(rows).table, np.array([3])).by_label.signal_counts) == ["s"]


def routes(*steps, meets):
    findings = [{"steps": list(each.rstrip("!")), "valid": not each.endswith("!")} for each in steps]
    return Answer(
        read_findings(findings),
        meets={"short": [bool(each) for each in meets], "any": [each != "xyz" for each in steps]},
    )


def test_ranks_count_valid_findings_by_depth_and_under_each_constraint():
    goal = {"steps": list("abc")}
    rows = [
        case(goal, routes("abc!", "xyz", "ayy", "abz", "abc", meets=[1, 0, 0, 1, 1])),
        case(goal, routes("abc", meets=[0])),
        case(goal, routes("abc!", meets=[1])),
        case(goal, ERROR),
        case([], routes("q", meets=[1])),
        case(None, Answer(read_findings({"steps": [], "rank": 5}), meets={"short": [False], "any": [True]})),
    ]
    expected = {
        "valid_rate": Fraction(4, 6),
        "valid_mrr": (Fraction(1, 2) + 1 + 1 + Fraction(1, 5)) / 6,
        "mrr": Fraction(5, 16),
        "top_3": Fraction(1, 4),
        "top_4": Fraction(2, 4),
        "prefix_1_top_1": Fraction(1, 4),
        "prefix_1_top_2": Fraction(2, 4),
        "prefix_2_top_2": Fraction(1, 4),
        "prefix_2_top_3": Fraction(2, 4),
        "prefix_7_top_3": Fraction(1, 4),
        "valid_rate@short": Fraction(2, 6),
        "valid_mrr@short": Fraction(5, 24),
        "mrr@short": Fraction(1, 8),
        "prefix_2_top_1@short": Fraction(1, 4),
        "mrr@any": Fraction(1, 3),
    }
    evidence = scored(rows, *map(on, expected), scoring=Scoring(constraints={"short": "a:b", "any": "a:c"}))
    assert {name: measured(evidence, name).value for name in expected} == expected
    assert measured(evidence, "mrr").estimate.fraction == "1.2/4"


def test_a_classifier_ranks_its_classes_by_score():
    answer = ["d", {"label": "a", "score": -3}, {"label": "b", "score": 0.9}, {"label": "c", "score": 0.1}]
    for task, rank in (("classification", 3), ("ranking", 2)):
        assert measured(scored([case(["a"], answer)], on("mrr"), task=task), "mrr").value == Fraction(1, rank)
    assert measured(scored([case(["b"], answer)], on("mrr"), task="classification"), "mrr").value == 1
    evidence = scored([case(["c"], answer)], task="ranking", scoring=Scoring(ignore=("a",), aliases={"b": "c"}))
    assert measured(evidence, "mrr").value == Fraction(1, 2)


def test_names_with_parameters_are_read_whole():
    for name in ("f0", "f100", "f1x", "f\N{ARABIC-INDIC DIGIT TWO}", "top_0", "top_1x", "prefix_0_top_1", "mrr@"):
        with pytest.raises(UnknownMetric, match=name):
            metric_named(name)
    assert [metric_named(name).name for name in ("f2", "top_3@x")] == ["f2", "top_3@x"]


def test_one_label_in_a_run_without_errors():
    evidence = scored([case(["a"], ["a"]), case([], ["a"]), case([], []), case([], [])])
    assert measured(evidence, "accuracy", "a").estimate.fraction == "3/4"


def test_several_findings_of_one_label_or_signal_in_one_case_all_count():
    lines = [{"label": "a", "line": line, "signal": "s"} for line in (1, 2)]
    labels = whole(scored([case(lines, lines)])).by_label
    assert (labels.label_counts["a"].tp, labels.signal_counts["s"].tp) == (2, 2)


def test_unique_inputs_of_a_stratum_that_starts_anywhere():
    table = scored(yes_no(hits=3)).table
    assert [CaseSample(table, np.arange(start, 3)).counts().unique_inputs for start in range(3)] == [3, 2, 1]


def test_a_class_that_is_unknown_in_every_case_is_in_no_mean_and_a_class_outside_the_corpus_is():
    corpus = {"classes": ("a", "b", "c"), "unknown_labels": {0: ("c",)}}
    evidence = scored([case(["a"], ["a", "c", "z"])], task="multilabel", corpus=corpus)
    # The F1 of a is 1. That of b, which is known and never occurs, is 0, as is that of z.
    assert measured(evidence, "macro_f1").value == Fraction(1, 3)


def test_hamming_loss_is_worse_when_higher_and_each_label_has_one():
    rows, right = [case(["a"], ["a", "b"]), case(["b"], ["b"])], [case(["a"], ["a"]), case(["b"], ["b"])]
    keys, gate = {"task": "multilabel", "corpus": {"classes": ("a", "b")}}, on("hamming_loss", max_drop="10%")
    worse = verdict(rows, gate, before=right, **keys)
    assert (worse.status, worse.cases) == ("fail", ["c0"]) and "25.0% (1 of 4 labels)" in worse.detail
    assert verdict(right, gate, before=rows, **keys).status == "pass"
    by_label = on("hamming_loss", max="10%", each="label")
    assert verdict(rows, by_label, **keys).value == 0.5 and metric_named("hamming_loss").by_label
    assert "task: multilabel" in refusal(check_fit, spec_with(by_label), cases_of(rows))


def test_one_case_moves_a_balanced_mcc_by_two_parts_in_the_number_of_cases():
    # With equal classes and predictions it is (right - wrong) / cases.
    influence = measured(scored(yes_no(hits=3, misses=1, alarms=1, quiet=3)), "mcc").estimate.influence()
    assert (influence.step, influence.hidden_variance) == pytest.approx((2 / 8, 0))


def test_coverage_counts_a_case_with_no_finding_and_one_with_nothing_missed():
    span = {"label": "a", "start": 0, "end": 4}
    longer = span | {"end": 6}
    evidence = scored([case([span], []), case([span], [span, longer]), case([span, longer], [span])])
    assert measured(evidence, "char_recall").value == Fraction(8, 14)
    assert measured(evidence, "cover_recall").value == Fraction(2, 4)


def test_findings_without_scores_do_not_make_a_run_scored():
    assert not scored([case(True, True), case(False, False)]).table.has_scores
