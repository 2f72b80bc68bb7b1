"""A gate is called hopeless only if it fails however the run goes on."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from judged import ERROR, case, cases_of, journal, on, scored, spec_with, yes_no

from evalgate.gates.best_case import BestCase
from evalgate.gates.metric import judge_metric
from evalgate.metrics.registry import metric_named
from evalgate.model.answers import RECORDS
from evalgate.model.settings import Scoring

BY_LABEL = ["precision", "recall", "f1", "f2", "false_positive_rate", "false_positives", "false_negatives", "accuracy"]
WHOLE = ["macro_f1", "macro_precision", "weighted_f1", "youden", "errors", "duplicate_findings", "mrr", "exact_match"]
SCOPES = [{}, {"each": "set"}, {"average": "set"}]
LABEL_SCOPES = [{"each": "label"}, {"average": "label"}, {"where": {"label": "a"}}]

labels = st.lists(st.sampled_from("abc"), max_size=3, unique=True)
answers = st.just(ERROR) | st.lists(st.sampled_from("abcz"), max_size=3)
spans = st.lists(
    st.builds(
        lambda label, at, size: {"label": label, "start": at, "end": at + size},
        *(st.sampled_from("ab"), st.integers(0, 6), st.integers(1, 3)),
    ),
    max_size=2,
    unique_by=str,
)


def rows_of(expected, answer):
    return st.lists(st.builds(case, expected, answer, set=st.sampled_from("xy")), min_size=2, max_size=7)


def hopeless(rows, done, *gates, **keys):
    best = BestCase(spec_with(*gates, **keys), cases_of(rows))
    best.take([RECORDS.decode(line) for line in journal(rows)[:done]])
    return best.hopeless_gates()


def assert_never_hopeless_at_its_own_figure(rows, name, scope, **keys):
    """The gate asks for just what the whole run gives, so it passes, and no part of the run may condemn it."""
    limit = "max" if metric_named(name).higher_is_worse else "min"
    probe = on(name, **scope, **{limit: 0})
    evidence = scored(rows, probe, **keys)
    if (value := judge_metric(probe, evidence, in_full=False).value) is None:
        return
    gate = on(name, **scope, **{limit: f"{value + (1e-9 if limit == 'max' else -1e-9):.12f}"})
    if judge_metric(gate, evidence, in_full=False).status == "pass":
        assert [done for done in range(1, len(rows)) if hopeless(rows, done, gate, **keys)] == []


@pytest.mark.slow
@settings(max_examples=250)
@given(
    rows_of(labels | st.booleans() | st.none(), answers),
    st.tuples(st.sampled_from(BY_LABEL), st.sampled_from(SCOPES + LABEL_SCOPES))
    | st.tuples(st.sampled_from(WHOLE), st.sampled_from(SCOPES)),
    st.sampled_from([Scoring(), Scoring(top=1), Scoring(ignore=("c",)), Scoring(aliases={"z": "a", "b": "c"})]),
)
def test_no_run_of_labels_that_passes_is_stopped(rows, gate, scoring):
    assert_never_hopeless_at_its_own_figure([case(["a"], ["a"], set="x"), *rows], *gate, scoring=scoring)


@pytest.mark.slow
@given(
    rows_of(st.sampled_from(["a", "b", "c"]), answers),
    st.sampled_from(["accuracy", "macro_f1", "macro_recall", "balanced_accuracy", "mcc", "top_2"]),
)
def test_no_run_of_classes_that_passes_is_stopped(rows, name):
    assert_never_hopeless_at_its_own_figure(rows, name, {}, task="classification")


@pytest.mark.slow
@given(
    rows_of(spans, spans),
    st.sampled_from(["precision", "recall", "char_precision", "char_recall", "cover_recall", "duplicate_findings"]),
    st.sampled_from(["span", "overlap", "label"]),
)
def test_no_run_of_spans_that_passes_is_stopped(rows, name, match):
    first = case([{"label": "a", "start": 0, "end": 2}], [], set="x")
    assert_never_hopeless_at_its_own_figure([first, *rows], name, {}, scoring=Scoring(match=match))


def test_a_case_that_takes_any_label_can_still_lift_one():
    rows = [case(["a"], []), case([{"line": 1}], [{"label": "a", "line": 1}]), case(True, ["a"])]
    assert_never_hopeless_at_its_own_figure(rows, "recall", {"where": {"label": "a"}})


def test_a_new_wrong_label_can_lower_a_mean_count():
    rows = [case(["a"], ["a"]), *[case([], ["a"])] * 3, case([], ["z"])]
    assert_never_hopeless_at_its_own_figure(rows, "false_positives", {"average": "label"})


@pytest.mark.parametrize(
    ("gate", "rows", "after"),
    [
        (on("recall", min="80%"), yes_no(misses=10), 3),
        (on("recall", min="80%", confidence="95%"), yes_no(misses=10), 3),
        (on("precision", min="75%"), yes_no(alarms=4) + yes_no(hits=6), 3),
        (on("false_positive_rate", max="10%"), yes_no(alarms=10), 2),
        (on("recall", min="50%", each="set"), yes_no(misses=3, set="x") + yes_no(hits=50, set="y"), 2),
        (on("errors", max=1), [case(True, ERROR)] * 5, 2),
        (on("new_failures", max=0), yes_no(hits=1) + yes_no(misses=3), 2),
        (on("corpus_size", min=100), yes_no(hits=5), 1),
        (on("recall", min="80%", severity="warn"), yes_no(misses=10), None),
        (on("recall", max_drop="1%"), yes_no(misses=10), None),
        (on("recall", max="10%"), yes_no(misses=10), None),
    ],
)
def test_it_is_hopeless_from_the_very_case_that_settles_it(gate, rows, after):
    assert next((done for done in range(1, len(rows)) if hopeless(rows, done, gate)), None) == after
