"""Which task and metrics a run gets, what its corpus is made of, and its figures at other thresholds."""

import numpy as np
import pytest
from judged import ERROR, blocks, case, measured, on, scored, whole, yes_no

from evalgate.judging.figures import shown_metrics, summarize_run
from evalgate.metrics.applicable import reported_metrics
from evalgate.metrics.metric import Ranked, Subject
from evalgate.metrics.registry import EXAMPLES, METRICS, metric_named
from evalgate.model.answers import Answer
from evalgate.model.findings import read_findings
from evalgate.model.settings import Scoring, Statistics
from evalgate.scoring.by_threshold.threshold_sweep import Sweep, thresholds_to_try
from evalgate.scoring.composition import compose, corpus_warnings
from evalgate.scoring.sample import CaseSample
from evalgate.scoring.score_table import Table
from evalgate.spec.load import parse_spec

CLASSES = [case(["a"], ["a"]), case(["b"], ["a"])]
OF_LABELS = {"macro_precision", "macro_recall", "macro_f1", "weighted_f1"}


def listed(rows, *gated, **keys):
    evidence = scored(rows, *map(on, gated), **keys)
    return [metric.name for metric in reported_metrics(evidence.spec, evidence.table) if metric.by_stratum]


def test_gates_on_ranks_alone_imply_a_ranking():
    for gated, name in [
        (["mrr", "errors", "false_positives", "completion_rate", "roc_auc"], "ranking"),
        (["valid_rate"], "ranking"),
        (["mrr", "recall"], "detection"),
        (["errors"], "detection"),
    ]:
        assert scored(CLASSES, *map(on, gated)).table.task.name == name
    assert [scored(CLASSES, task=task).table.task.has_classes for task in (None, "detection")] == [True, False]


def test_a_run_lists_the_metrics_that_its_corpus_and_answers_allow():
    plain = listed(yes_no(hits=1))
    assert listed([case(None, True)]) == ["completion_rate", "corpus_size", "errors"]
    assert {"f1", "mcc", "youden"} <= set(plain) and not {"mean_latency", "broken_cases", "mrr"} & set(plain)
    assert set(listed(CLASSES)) - set(plain) == OF_LABELS
    assert set(plain) - set(listed([case(["a", "b"], [])])) == {"balanced_accuracy", "mcc"}
    assert set(listed(yes_no(hits=1), "f2", "roc_auc", "p95_latency")) - set(plain) == {"f2"}
    assert (OF_LABELS | {"mcc"}) & set(listed(CLASSES, "macro_f1", task="ranking")) == {"macro_f1"}
    with_scores = listed([case(True, {"score": 1})], "f2")
    assert with_scores[with_scores.index("f2") :][:4] == ["f2", "roc_auc", "average_precision", "corpus_size"]
    for unlabelled in (listed([case(None, True)], "mrr"), listed([case(None, True)], "prefix_1_top_1")):
        assert unlabelled == ["completion_rate", "valid_rate", "valid_mrr", "corpus_size", "errors"]


def test_ranked_metrics_follow_the_settings():
    def ranked(rows, *gated, **keys):
        return [name for name in listed(rows, *gated, **keys) if metric_named(name).ranked]

    first, steps = ["valid_rate", "valid_mrr", "mrr"], [case({"steps": [1]}, [])]
    assert ranked(CLASSES, "top_3") == [*first, "top_1", "top_5", "top_10", "top_50", "top_3"]
    two = [*first, "top_2"]
    assert ranked(steps, statistics=Statistics(ks=(2,))) == [*two, *(f"prefix_{depth}_top_2" for depth in (1, 2, 3))]
    assert ranked(steps, statistics=Statistics(prefix_depths=(4,)))[-1] == "prefix_4_top_50"
    constrained = ranked([case(["a"], [])], statistics=Statistics(ks=(2,)), scoring=Scoring(constraints={"x": "a:b"}))
    assert constrained == [*two, *(f"{name}@x" for name in two)]


def test_every_metric_that_is_named_anywhere_exists_and_is_of_its_kind():
    for task in ("detection", "ranking", "classification"):
        found = scored(CLASSES, task=task).table.task
        assert {*found.key_metrics, *found.compared_metrics} <= set(EXAMPLES)
    assert [metric_named(name).name for name in EXAMPLES] == list(EXAMPLES)
    kinds = {
        Subject.RUN: {"errors", "mean_latency", "p95_latency"},
        Subject.EDITS: {"edited_cases", "edited_gates", "loosened_gates"},
        Subject.SCORES: {"roc_auc", "average_precision"},
    }
    assert {kind: {name for name, each in METRICS.items() if each.subject is kind} for kind in kinds} == kinds
    assert {name for name, each in METRICS.items() if not each.by_stratum} >= kinds[Subject.EDITS]
    assert {name for name, each in METRICS.items() if each.scale.lowest} == {"mcc", "youden"}
    assert [name for name in ("errors", "broken_cases", "macro_f1", "mrr") if metric_named(name).by_label] == []


def test_a_report_shows_each_figure_once_and_only_those_of_its_task():
    def shown(rows, task=None):
        evidence = scored(rows, task=task, statistics=Statistics(n_boot=10, ks=(1,) if task == "ranking" else None))
        return shown_metrics(
            evidence.spec, evidence.table.task, summarize_run(evidence, evidence.table, whole(evidence), 1)[0]
        )

    rates = ["precision", "recall", "f1", "false_positive_rate", "false_discovery_rate", "accuracy", "completion_rate"]
    assert shown(yes_no(hits=1, misses=2, alarms=3, quiet=4)) == rates
    assert set(shown(CLASSES, "classification")) == {*OF_LABELS, "accuracy", "balanced_accuracy", "mcc"}
    assert shown(CLASSES, "ranking") == ["valid_rate", "valid_mrr", "mrr", "top_1"]


def made_of(rows, **keys):
    table = scored(rows, **keys).table
    composition = compose(table.cases, table.task.matcher)
    return composition, corpus_warnings(table.cases, composition, table.task)


def test_the_composition_counts_what_is_scored():
    rows = [case(["z", "b"], [], set="x", one="1")] * 2 + [case(["a", "z"], [], set="y", one="1")]
    rows += [case(["off"], [], set="y", one="1"), case(None, [], set="x", one="1", same_as=0)]
    found = made_of(rows, scoring=Scoring(ignore=("off",)))[0]
    assert (found.cases, found.unique_inputs, found.positive, found.clean, found.unlabelled) == (5, 4, 3, 1, 1)
    assert list(found.labels.items()) == [("z", 3), ("b", 2), ("a", 1)]
    assert list(made_of([case(["b", "a"], [])])[0].labels) == ["a", "b"]
    assert found.tags == {"set": {"x": (3, 2, 0), "y": (2, 1, 1)}}
    assert [len(made_of([case(True, [], n=str(at)) for at in range(size)])[0].tags) for size in (50, 51)] == [1, 0]


BOTH = yes_no(hits=1, quiet=1)


@pytest.mark.parametrize(
    ("rows", "keys", "says"),
    [
        (BOTH, {}, []),
        ([case(None, [])], {}, []),
        ([*BOTH, case(True, [], same_as=0)], {}, ["(c2)"]),
        ([*BOTH, *[case(True, [], same_as=0)] * 7], {}, ["(c2, c3, c4, c5, c6 and 2 more)"]),
        ([*BOTH, case(None, [], same_as=0), case([], [], same_as=1)], {}, ["3 labelled cases, 2 unique"]),
        ([*BOTH, case(["a", "b"], []), case(["b", "a"], [], same_as=2)], {}, ["4 cases, 3 unique"]),
        ([*BOTH, case(False, [], same_as=0)], {}, ["(c2)", "(c0 and c2)"]),
        ([*BOTH, case(False, [], same_as=0)], {"corpus": {"reserved": True}}, ["evidence.", "on all."]),
        (yes_no(hits=1), {}, ["no negative case"]),
        (yes_no(quiet=1), {}, ["no positive case"]),
        (CLASSES, {}, ["task: classification"]),
        (CLASSES, {"task": "classification"}, []),
        (CLASSES, {"task": "ranking"}, []),
        *(([case([word], [])], {}, [f"values {word} "]) for word in ("y", "n", "t", "f", "0", "1", "on", "off")),
        ([case(["a"], [])], {}, ["false positives."]),
        ([case(["Yes"], []), case(["no"], [])], {}, ["Yes, no"]),
        ([case(["a"], [], t="x"), case(["A"], [], t="X"), case([], [])], {}, ["A, a, t=X, t=x."]),
    ],
)
def test_what_about_a_corpus_is_warned_of(rows, keys, says):
    warnings = made_of(rows, **keys)[1]
    assert len(warnings) == len(says) and all(part in each.text for part, each in zip(says, warnings, strict=True))


def with_scores(*pairs):
    return whole(scored([case(label, {"score": score}) for label, score in pairs]))


def test_thresholds_are_short_spread_over_the_scores_and_hold_the_best_one():
    close = with_scores((False, 0.123), (True, 0.1271), (True, 0.5), (True, 0.55))
    assert thresholds_to_try(close, None) == [0.1, 0.127, 0.5, 0.55]
    many = with_scores(*((at >= 6 and at != 8, at) for at in range(33)))
    assert thresholds_to_try(many, 1.5) == [0, 1.5, 4, 6, 8, 12, 16, 20, 24, 28, 32]
    assert thresholds_to_try(with_scores((True, 1e308), (True, 1e-20), (False, 0)), None) == [0, 1e-20, 1e308]
    assert thresholds_to_try(whole(scored(BOTH)), 0.5) == []


def test_the_curve_has_a_point_for_each_score_that_a_threshold_could_keep():
    rows = [
        case(True, {"score": 3}),
        case(False, {"score": 2}),
        case(True, {"score": 2}),
        case(True, []),
        case(True, []),
    ]
    curve = whole(scored(rows)).curve
    assert (curve.points(), curve.best_threshold()) == ([(1 / 4, 1), (2 / 4, 2 / 3)], 2)
    assert with_scores((False, 1)).curve.points() == []
    assert with_scores((True, 9), *[(False, 5)] * 3, (True, 1)).curve.best_threshold() == 9
    assert with_scores((True, 9), (False, 5), (True, 1)).curve.best_threshold() == 1
    points = with_scores(*((True, at) for at in range(250))).curve.points()
    assert (len(points), points[0], points[-1]) == (200, (1 / 250, 1), (1, 1))


def test_answers_are_scored_again_as_a_run_at_each_threshold_would():
    def at(threshold):
        def answer(**scores):
            found = read_findings([{"label": label, "score": score} for label, score in scores.items()])
            return Answer([each for each in found if each.score is None or each.score >= threshold], candidates=found)

        answers = [answer(a=0.5, b=0.2), answer(a=0.2, b=0.5), answer(a=0.4, b=0.2), answer(b=0.5, a=0.2)]
        answers += [answer(a=None), answer(), ERROR, Answer([], "late", read_findings("a"))]
        return [case(expected, each) for expected in (["a"], []) for each in answers]

    thresholds, evidence = [0.1, 0.3, 0.5, 0.9], scored(at(0.9), on("mrr"), on("recall"))
    assert measured(evidence, "recall").estimate.fraction == "1/8"
    start = Table(evidence.table.cases, evidence.table.task)
    sweep = Sweep(start, blocks(at(0.9)), thresholds, with_texts=False)
    for threshold, table in zip(thresholds, map(sweep.table_at, thresholds), strict=True):
        again, run = CaseSample(table, np.arange(16)), whole(scored(at(threshold)))
        assert (again.counts(), again.by_label.label_counts) == (run.counts(), run.by_label.label_counts)


def test_a_ranked_metric_knows_its_constraint_and_a_task_its_scanner():
    assert metric_named("prefix_2_top_1@short").ranked == Ranked(2, "short")
    text = "corpus: c.jsonl\ndetector: {scanner: [scan, '{dir}'], output: sarif}\ngates: {errors: {max: 0}}\n"
    evidence = scored([case(["rule"], ["folder.rule"])], detector=parse_spec(text, "gates.yaml").detector)
    assert measured(evidence, "recall").value == 1
