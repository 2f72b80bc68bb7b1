"""Multi-label figures, with scikit-learn as the oracle."""

import numpy as np
import pytest
from judged import ERROR, case, measured, on, scored, whole
from msgspec.structs import replace
from pytest import approx
from sklearn import metrics as oracle

from evalgate.gates.dummy_detectors import try_dummy_detectors
from evalgate.judging.label_rows import label_rows
from evalgate.metrics.differences import PairedSample
from evalgate.metrics.registry import metric_named
from evalgate.model.answers import Answer, above
from evalgate.model.findings import Finding
from evalgate.model.settings import Scoring
from evalgate.scoring.composition import compose, corpus_warnings
from evalgate.support.errors import EvalgateError

NAMES = ("hate", "spam", "threat")
UNKNOWN = -1


def answer_of(row):
    candidates = [Finding(name, score=float(score)) for name, score in zip(NAMES, row, strict=True)]
    return Answer(above(0.5, candidates), candidates=candidates)


def label_sets(want, answers, *gates, before=None, **keys):
    def named(row, value):
        return [name for name, cell in zip(NAMES, row, strict=True) if cell == value]

    def rows(answers):
        return [
            case(
                named(row, 1) if max(row) > UNKNOWN else None, given if isinstance(given, Answer) else answer_of(given)
            )
            for row, given in zip(want, answers, strict=True)
        ]

    unknown = {at: tuple(names) for at, row in enumerate(want) if (names := named(row, UNKNOWN))}
    corpus = {"classes": NAMES, "unknown_labels": unknown}
    before = None if before is None else rows(before)
    return scored(rows(answers), *gates, before=before, corpus=corpus, task="multilabel", **keys)


def values(evidence, *names, label=None):
    return [measured(evidence, name, label).value for name in names]


def codes(evidence):
    cases, task = evidence.table.cases, evidence.table.task
    return [each.code for each in corpus_warnings(cases, compose(cases, task.matcher), task)]


@pytest.mark.parametrize("seed", range(8))
def test_figures_are_scikit_learns_even_where_a_label_never_occurs(seed):
    draw = np.random.default_rng(seed)
    want, scores = (draw.random((12, 3)) < [0.5, 0.3, 0.05]).astype(int), draw.random((12, 3)) * [1, 1, 0.52]
    got, run = scores >= 0.5, label_sets(want, scores)
    for average, prefix in (("micro", ""), ("macro", "macro_")):
        expected = oracle.precision_recall_fscore_support(want, got, average=average, zero_division=0)[:3]
        assert values(run, *(prefix + name for name in ("precision", "recall", "f1"))) == approx(expected)
    weighted = oracle.f1_score(want, got, average="weighted", zero_division=0)
    assert values(run, "accuracy", "hamming_loss", "weighted_f1") == approx(
        [oracle.accuracy_score(want, got), oracle.hamming_loss(want, got), weighted]
    )


@pytest.mark.parametrize("seed", range(4))
def test_an_unknown_label_is_in_no_figure(seed):
    draw = np.random.default_rng(seed)
    want, scores = draw.integers(-1, 2, (60, 3)), draw.random((60, 3))
    known, got, run = want > UNKNOWN, scores >= 0.5, label_sets(want, scores)
    is_right = ((want == got) | ~known).all(axis=1)[known.any(axis=1)]
    assert values(run, "f1", "hamming_loss", "accuracy") == approx(
        [oracle.f1_score(want[known], got[known]), (want != got)[known].mean(), is_right.mean()]
    )
    rows = {row.name: row for row in label_rows(whole(run), run.table, run)}
    for at, name in enumerate(NAMES):
        own, flagged, ranked = (each[known[:, at], at] for each in (want, got, scores))
        row = rows[name]
        assert (row.known, row.known + row.unknown, row.positives) == (len(own), len(is_right), own.sum())
        assert [row.precision, row.recall, row.f1, row.average_precision] == approx(
            [
                *oracle.precision_recall_fscore_support(own, flagged, average="binary")[:3],
                oracle.average_precision_score(own, ranked),
            ]
        )
        assert values(run, "false_positive_rate", "accuracy", "negatives", label=name) == approx(
            [flagged[own == 0].mean(), (own == flagged).mean(), (own == 0).sum()]
        )
    assert values(run, "macro_f1") == approx([np.mean([row.f1 for row in rows.values()])])
    assert codes(run) == []


def test_a_label_with_no_known_0_has_no_precision():
    run = label_sets([[1, 1, 0], [UNKNOWN, 0, 1]], [[1, 1, 1], [1, 1, 1]])
    assert values(run, "precision", "case_precision", "recall", label="hate") == [None, None, 1]
    assert values(run, "macro_precision") == [0.5]
    assert codes(run) == ["label-without-negatives"]


def test_an_error_is_wrong_in_every_known_label():
    run = label_sets([[0, 0, UNKNOWN], [1, 0, 0]], [ERROR, [1, 0, 0]])
    assert values(run, "hamming_loss", "accuracy") == approx([2 / 5, 1 / 2])
    assert values(run, "hamming_loss", label="threat") == [0]


def test_a_label_that_the_corpus_lacks_is_false_beside_an_unknown_one():
    run = label_sets([[1, UNKNOWN, 0]], [Answer(list(map(Finding, ("hate", "spam", "other"))))])
    assert values(run, "precision", "accuracy") == [0.5, 0]


def test_a_change_in_an_unknown_label_is_no_change():
    run = label_sets([[1, UNKNOWN, 0], [0, 1, 0], [0, 0, 1]], np.eye(3), before=[[1, 1, 0], [0, 1, 0], [0, 0, 1]])
    pair = PairedSample(run.baseline, run.table, run.table.cases.everything())
    assert pair.difference_over_labels(metric_named("precision").parts, NAMES).value == 0


def test_flagging_everything_is_false_only_on_known_0s():
    want = [[1, UNKNOWN, UNKNOWN], [UNKNOWN, 1, UNKNOWN], [0, UNKNOWN, 1]]

    def passes(least):
        run = label_sets(want, np.eye(3), on("precision", min=least))
        cases = run.table.cases
        tried = try_dummy_detectors(run.spec, cases, compose(cases, run.table.task.matcher))
        return next(each.passes for each in tried if each.name == "everything")

    assert (passes("75%"), passes("76%")) == (True, False)


def test_a_scope_is_refused():
    with pytest.raises(EvalgateError) as error:
        label_sets([[1, 0, 0]], [[1, 0, 0]], scoring=replace(Scoring(), scope="{cwe}"))
    assert error.value.code == "scope-of-label-sets"


@pytest.mark.parametrize(
    ("gate", "warns"),
    [(on("accuracy", min="9%"), True), (on("accuracy", min="9%", each="label"), False), (on("f1", min="9%"), False)],
)
def test_accuracy_of_a_flag_gets_a_warning(gate, warns):
    assert codes(scored([case(["a", "b"], ["a"]), case([], [])], gate)) == ["accuracy-of-a-flag"] * warns


@pytest.mark.parametrize(("row", "got"), [([0, 0.4, 0], "clean; not kept: spam (score 0.4)"), ([0, 0, 0], "clean")])
def test_a_label_with_a_score_of_zero_is_not_listed_as_a_near_miss(row, got):
    table = label_sets([[1, 0, 0]], [row]).table
    assert table.task.describe_answer(next(iter(table.outcomes)), answer_of(row)) == got
