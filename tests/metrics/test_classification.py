"""Class metrics, averages and confusions, against scikit-learn and by simulation."""

import random
from types import SimpleNamespace

import numpy as np
import pytest
from harness import echoed, gate, refusal, said, yes_no
from pytest import approx
from scipy import stats
from sklearn import metrics as sk

import evalgate
from evalgate.metrics.applicable import average_of
from evalgate.metrics.metric import Need
from evalgate.metrics.registry import EXAMPLES, UnknownMetric, metric_named
from evalgate.model.answers import ENCODER, Answer
from evalgate.model.cases import Vocabulary
from evalgate.model.findings import Finding
from evalgate.model.settings import Scoring, Statistics
from evalgate.scoring.matching import Matcher
from evalgate.scoring.sample import CaseSample
from evalgate.scoring.score_table import Table
from evalgate.scoring.task_kinds import Classification

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ORACLES = {
    "accuracy": sk.accuracy_score,
    "macro_precision": lambda *pair: sk.precision_score(*pair, average="macro", zero_division=0),
    "macro_recall": lambda *pair: sk.recall_score(*pair, average="macro", zero_division=0),
    "macro_f1": lambda *pair: sk.f1_score(*pair, average="macro", zero_division=0),
    "weighted_f1": lambda *pair: sk.f1_score(*pair, average="weighted", zero_division=0),
    "balanced_accuracy": sk.balanced_accuracy_score,
    "mcc": sk.matthews_corrcoef,
}
CLASS_METRICS = list(ORACLES)[1:]


def pairs_as_cases(pairs, **tags):
    return [said(f"{tags}{at}", want, got, **tags) for at, (want, got) in enumerate(pairs)]


def classified(pairs, gates=None, **keys):
    return echoed(pairs_as_cases(pairs), gates, task="classification", **keys)


def random_pairs(seed, size=300):
    draw = random.Random(seed)
    want = draw.choices("abcde", [9, 5, 3, 2, 1], k=size)
    return [(each, each if draw.random() < 0.7 else draw.choice("abcdz")) for each in want]


@pytest.mark.parametrize("seed", range(4))
def test_values_agree_with_scikit_learn(seed):
    pairs = random_pairs(seed, 20 + 90 * seed)
    report = classified(pairs)
    for name, oracle in ORACLES.items():
        assert report.metrics[name].value == approx(oracle(*zip(*pairs, strict=True))), name


@pytest.mark.slow
@pytest.mark.parametrize("name", CLASS_METRICS)
def test_the_bootstrap_agrees_with_resampling_the_cases(name):
    want, got = np.unique(random_pairs(1, 1500), return_inverse=True)[1].reshape(-1, 2).T
    report = classified(zip(want.tolist(), got.tolist(), strict=True), statistics={"interval": "bootstrap"})
    drawn = [ORACLES[name](want[at], got[at]) for at in np.random.default_rng(0).integers(1500, size=(250, 1500))]
    rate = report.metrics[name]
    assert (rate.ci_high - rate.ci_low) / 2 == approx(1.96 * np.std(drawn), rel=0.13)


def test_in_detection_macro_figures_come_from_each_labels_findings():
    draw = np.random.default_rng(1)
    truth, found = draw.random((2, 200, 4)) < [[[0.5, 0.3, 0.1, 0]], [[0.4, 0.3, 0, 0.1]]]
    names = np.array(list("abcd"))
    gates = {
        metric: {"average": "label", "min": "0%"} for metric in ("recall", "precision", "false_positive_rate", "f2")
    }
    cases = pairs_as_cases((names[a].tolist(), names[b].tolist()) for a, b in zip(truth, found, strict=True))
    report = echoed(cases, gates)
    for name in ("macro_precision", "macro_recall", "macro_f1", "weighted_f1"):
        assert report.metrics[name].value == approx(ORACLES[name](truth, found))
    assert [gate(report, name).value for name in gates] == approx(
        [
            sk.recall_score(truth, found, average="macro", zero_division=np.nan),
            sk.precision_score(truth, found, average="macro", zero_division=np.nan),
            np.mean((found & ~truth).sum(0) / (~truth).sum(0)),
            sk.fbeta_score(truth, found, beta=2, average="macro"),
        ]
    )
    assert "the mean of 3 labels; nothing to measure in d" in gate(report, "recall").detail
    assert "mcc" not in report.metrics and "macro_f1" not in report.shown_metrics


def test_a_classifier_that_is_always_wrong_has_no_accuracy():
    cases = pairs_as_cases([("a", "b"), ("b", "a"), ("b", [{"label": "b", "score": 1}, {"label": "a", "score": 2}])])
    assert echoed(cases).metrics["accuracy"].value == 0
    assert echoed(cases, task="detection").metrics["accuracy"].value == 1


def test_a_part_with_one_class_is_still_judged_by_class(box):
    box.project([said("x", "a", "b", part="one"), said("y", "b", "b", part="two")], {"accuracy": {"min": "90%"}})
    assert box.report(where={"part": "one"}, output="out").metrics["accuracy"].value == 0
    assert evalgate.analyze("out").metrics["accuracy"].value == 0


def test_errors_and_silence_are_wrong_and_no_classes():
    report = classified([("a", "a"), ("a", None), ("b", []), ("b", "b"), ("b", "b"), ([], []), ([], "a"), ([], None)])
    values = [report.metrics[name].value for name in ("accuracy", "macro_recall", "balanced_accuracy")]
    assert values == approx([4 / 8, (1 / 2 + 2 / 3) / 2, (1 / 2 + 2 / 3 + 1 / 3) / 3])
    confused = {(each.expected, each.got) for each in report.confusions}
    assert confused == {("a", "(error)"), ("b", "(none)"), ("(none)", "a"), ("(none)", "(error)")}


def test_only_the_best_findings_count_and_a_label_left_out_gives_no_second_guess():
    scores = [{"label": label, "score": score} for label, score in (("b", 0.2), ("other", 0.5), ("a", 0.3))]
    pairs = [("a", scores), ("b", "b")]
    report = classified(pairs, {"top_1": {"min": "0%"}}, scoring={"ignore": ["other"]})
    assert (report.metrics["accuracy"].value, report.metrics["top_1"].value) == (0.5, 0.5)
    assert echoed(pairs_as_cases(pairs), scoring={"top": 2}).counts.findings.to_dict() == {"tp": 2, "fp": 1, "fn": 0}


def test_gates_on_one_class_and_on_each():
    gates = {
        "one": {"metric": "precision", "where": {"label": "b"}, "min": "50%"},
        "accuracy": {"each": "label", "min": "50%"},
        "exact_match": {"where": {"label": "a"}, "min": "50%"},
        "false_negatives": {"average": "label", "max": 1},
    }
    report = classified([("a", "a"), *[("a", "b")] * 3, *[("b", "b")] * 4], gates)
    assert [gate(report, name).value for name in gates] == approx([4 / 7, 0.25, 0.25, 1.5])
    assert [(row.name, row.cases, row.predicted, row.right) for row in report.classes] == [
        ("a", 4, 1, 1),
        ("b", 4, 7, 4),
    ]


def test_a_tag_named_label_keeps_its_meaning():
    cases = [said("x", "a", "a", label="b"), said("y", "b", "a", label="a")]
    assert echoed(cases, {"recall": {"where": {"label": "b"}, "min": "99%"}}).passed


@pytest.mark.parametrize(
    ("gates", "keys", "cause"),
    [
        ({"recall": {"where": {"label": "catt"}, "min": "1%"}}, {}, "Did you mean 'cat'"),
        ({"false_positives": {"where": {"label": "cat"}, "max": 0}}, {"scoring": {"ignore": ["cat"]}}, "leaves out"),
        ({"macro_f1": {"where": {"label": "cat"}, "min": "1%"}}, {}, "no value for one label"),
        ({"macro_f1": {"average": "label", "min": "1%"}}, {}, "no value for one label"),
        ({"recall": {"average": "lang", "min": "1%"}}, {}, "no case has the tag 'lang'"),
        ({"mcc": {"min": 0.5}}, {}, "task: classification"),
        ({"mcc": {"min": -1.5}}, {}, "ends at -100%"),
        ({"recall": {"min": -0.5}}, {}, "0 or more"),
        ({"f0": {"min": "1%"}}, {}, "not a metric"),
    ],
)
def test_a_gate_that_does_not_fit_is_refused(gates, keys, cause):
    assert cause in refusal(echoed, pairs_as_cases([(["cat", "dog"], [])]), gates, **keys)


def test_yes_and_no_are_classes_for_mcc_and_an_error_is_the_wrong_one():
    cases = [*yes_no(hits=7, misses=2, alarms=3, quiet=8), said("lost", True, None), said("unknown", False, None)]
    want, got = [1] * 10 + [0] * 12, [1] * 7 + [0] * 3 + [1] * 4 + [0] * 8
    report = echoed(cases, {"f0.5": {"min": "1%"}})
    assert [report.metrics[name].value for name in ("mcc", "balanced_accuracy", "youden", "f0.5")] == approx(
        [sk.matthews_corrcoef(want, got), sk.balanced_accuracy_score(want, got), 7 / 10 - 3 / 11, 0.7]
    )
    assert "f2" not in report.metrics and "macro_f1" not in report.metrics


def test_the_ends_of_signed_metrics_are_exact():
    gates = {"mcc": {"min": 1}, "youden": {"min": "100%"}}
    assert echoed(yes_no(hits=3, quiet=7), gates).passed
    worst = echoed(yes_no(misses=3, alarms=7), gates).metrics
    assert (worst["mcc"].text, worst["mcc"].ci_low, worst["youden"].text) == ("-1.000", -1, "-100.0%")
    assert [gate(echoed(yes_no(hits=3), gates), name).value for name in gates] == [None, None]
    assert echoed(yes_no(hits=3, alarms=2), gates).metrics["mcc"].value == 0


def test_an_average_weighs_strata_equally_and_is_as_unsure_as_its_smallest():
    cases = [*yes_no(hits=500, set="a"), *yes_no(hits=2, prefix="b", set="b"), *yes_no(quiet=5, prefix="c", set="c")]
    gates = {"recall": {"average": "set", "min": "80%", "confidence": "95%"}}
    result = gate(echoed(cases, gates), "recall")
    assert (result.value, result.status) == (1, "fail") and "nothing to measure in set=c" in result.detail


def test_the_task_decides_what_fails_whatever_the_gates():
    cases = pairs_as_cases([("a", ["a", "b"]), ("b", ["a", "b"])])
    report = echoed(cases, {"recall": {"min": "1%"}}, task="ranking")
    assert ([row.outcome for row in report.cases], report.metrics["mrr"].value) == (["ranked_lower"], 0.75)
    assert echoed(cases, {"top_1": {"min": "1%"}}, task="detection").failed_cases == 2


def test_every_format_shows_the_confusions():
    report = classified([("cat", "cat"), ("cat", "dog"), ("owl", "cat"), ("owl", "cat"), ("dog", "dog")])
    assert [each.to_dict() for each in report.confusions] == [
        {"expected": "owl", "got": "cat", "count": 2},
        {"expected": "cat", "got": "dog", "count": 1},
    ]
    wanted = {
        "text": "owl       cat      2",
        "markdown": "| owl | cat | 2 |",
        "junit": "owl -&gt; cat: 2",
        "html": '<td class="wrong"><a href="#expected=owl&amp;got=cat">2</a></td><td></td><td></td></tr>',
    }
    for kind, part in wanted.items():
        assert part in evalgate.render(report, kind), kind
    assert "false_positive_rate" not in evalgate.render(report) and report.warnings == []
    assert 'id="classes"' not in evalgate.render(classified([(f"c{at}", "c0") for at in range(40)]), "html")


def test_an_answer_outside_the_classes_is_pointed_out():
    assert "LABEL_0" in classified([("a", "LABEL_0"), ("b", "b")]).warnings[0]


@pytest.mark.slow
def test_class_metrics_against_a_baseline(box):
    pairs = random_pairs(2, 600)
    box.project(pairs_as_cases(pairs), task="classification").report(output="old")
    code = "def detect(case):\n    return case['say'].replace('b', 'a')\n"
    report = box.project(None, {"macro_f1": {"max_drop": "5%"}}, code, task="classification").report(baseline="old")
    want, old = zip(*pairs, strict=True)
    for name in CLASS_METRICS:
        change = report.baseline.metrics[name]
        drop = ORACLES[name](want, [each.replace("b", "a") for each in old]) - ORACLES[name](want, old)
        assert change.delta == approx(drop) and change.ci_low < drop < change.ci_high
        # One class is never predicted and one never expected, so a single case could give them any rate.
        assert (drop - 0.06 < change.ci_low and change.ci_high < 0) == (name not in ("macro_precision", "macro_recall"))
    assert not report.passed and "macro_f1" in report.baseline.shown_metrics


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_metric_is_within_its_range_and_prints_by_its_scale(name):
    metric, route = metric_named(name), {"label": "a", "steps": ["x"], "start": 0, "end": 2}
    if metric.needs_baseline:
        assert "baseline" in refusal(echoed, yes_no(hits=1), {name: {"max": 0}})
        return
    cases = [
        said(f"c{at}", [route] * (at % 2), [route | {"score": at / 9}] * (at % 3 > 0), rule="a") for at in range(9)
    ]
    keys = {"scoring": {"scope": "{rule}"}} if Need.SCOPE in metric.needs else {}
    cases = yes_no(hits=3, misses=1, alarms=1, quiet=2) if name in ("mcc", "balanced_accuracy") else cases
    if name == "hamming_loss":
        cases, keys = [said("a", ["x"], ["y"]), said("b", ["y"], ["y"])], {"task": "multilabel"}
    result = gate(echoed(cases, {name: {"min": 0}}, **keys), name)
    if Need.DECLARED_RULES in metric.needs or name == "sampled_precision":
        assert (result.status, result.value) == ("fail", None)
        return
    assert ("%" in result.detail) == metric.scale.is_percent and result.value >= metric.scale.lowest
    if metric.scale.has_interval:
        assert metric.scale.lowest <= result.ci_low < result.value < result.ci_high <= 1 or result.value == 1


def test_an_unknown_metric_raises():
    with pytest.raises(UnknownMetric):
        metric_named("roc")


class Simulated:
    """Tables of any confusion matrix of `size` classes, without running anything."""

    def __init__(self, size):
        self.size = size
        names = [f"c{at}" for at in range(size)]
        vocabulary = Vocabulary(frozenset(names), False, False, False, None, True)
        task = Classification(Matcher(Scoring(), vocabulary, reads_sarif=False, top=1), None, True)
        self.table = Table(range(size**2), task)
        self.table.codes[:] = [
            self.table.encode(ENCODER.encode([Finding(want)]), Answer([Finding(got)]))
            for want in names
            for got in names
        ]

    def measure(self, name, counts):
        sample = CaseSample(self.table, np.repeat(np.arange(self.size**2), counts))
        return metric_named(name).measure(sample, SimpleNamespace())


def rare_class_matrix(shares, recalls):
    """The chance of each pair of classes. A wrong answer is another class, in proportion to its share."""
    shares = np.array(shares) / sum(shares)
    others = shares[None, :] * (1 - np.eye(len(shares)))
    rows = np.diag(recalls) + (1 - np.array(recalls))[:, None] * others / others.sum(1, keepdims=True)
    return (shares[:, None] * rows).ravel()


RARE_CLASSES = {
    "one rare": (200, [50, 48, 2], [0.97, 0.97, 0.6]),
    "one very rare": (1000, [50, 49.7, 0.3], [0.99, 0.99, 0.5]),
    "two classes": (300, [98, 2], [0.995, 0.8]),
    "several rare": (300, [60, 35, 1.5, 1.5, 1, 1], [0.95, 0.95, 0.7, 0.7, 0.7, 0.7]),
    "all rare": (45, [1] * 10, [0.6] * 10),
    "none rare": (600, [1, 1, 1], [0.9, 0.85, 0.8]),
}


@pytest.mark.parametrize("setting", RARE_CLASSES)
@pytest.mark.parametrize("name", CLASS_METRICS)
def test_a_confidence_gate_on_a_class_metric_errs_at_most_one_time_in_twenty(name, setting):
    """A corpus that lacks a class is drawn again: no figure claims anything of a class that has no case."""
    cases, shares, recalls = RARE_CLASSES[setting]
    chances, size, draw, runs = rare_class_matrix(shares, recalls), len(shares), np.random.default_rng(7), 300
    want = np.arange(size**2) // size
    simulated = Simulated(size)
    truth = float(simulated.measure(name, np.round(chances * 300_000).astype(int)).value)
    drawn = [counts for counts in draw.multinomial(cases, chances, 2 * runs) if np.bincount(want, counts).all()]
    bounds = np.array([simulated.measure(name, counts).estimate.bounds(Statistics(), 0.05) for counts in drawn[:runs]])
    wrong = max((bounds[:, 0] > truth).sum(), (bounds[:, 1] < truth).sum())
    assert len(bounds) == runs
    if setting == "none rare":
        # Here the bounds are as tight as they may be, so the count itself varies around one in twenty.
        assert wrong <= stats.binom.isf(0.01, runs, 0.05)
        assert np.diff(bounds).mean() < 1.25 * 2 * stats.norm.isf(0.05) * np.std(bounds.mean(1))
    else:
        assert wrong <= 0.05 * runs


@pytest.mark.parametrize(("strata", "cases"), [(40, 1), (12, 3), (3, 100)])
def test_a_confidence_gate_on_an_average_errs_at_most_one_time_in_twenty(strata, cases):
    draw, simulated = np.random.default_rng(8), Simulated(2)
    by_hits = [simulated.measure("recall", [hits, cases - hits, 0, 0]) for hits in range(cases + 1)]
    means = [
        average_of(dict(enumerate(by_hits[hits] for hits in row)), "tag")
        for row in draw.binomial(cases, 0.7, (400, strata))
    ]
    bounds = np.array([mean.estimate.bounds(Statistics(), 0.05) for mean in means])
    assert max((bounds[:, 0] > 0.7).mean(), (bounds[:, 1] < 0.7).mean()) <= 0.05
