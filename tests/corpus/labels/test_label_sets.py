"""Reading the labels and answers of `task: multilabel`."""

import numpy as np
import pytest
from harness import raised, tp_fp_fn
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multioutput import MultiOutputClassifier

import evalgate
from evalgate.commands.verify import verify
from evalgate.corpus.formats.in_memory import load_from_memory
from evalgate.detectors.python.function import as_detector
from evalgate.model.cases import EXPECTED
from evalgate.model.corpus_changes import align, edits_since
from evalgate.model.findings import UnreadableAnswer
from evalgate.model.reading.label_sets import row_labels
from evalgate.model.reading.reader import Reading
from evalgate.spec.load import spec_from_values
from evalgate.store.saved_run import open_run

NAMES = ["a", "b", "c"]
READING = Reading(classes=tuple(NAMES), label_set=True, has_row_order=True)
GATES = {"f1": {"min": "1%"}}


def load(rows, task="multilabel", **corpus):
    document = {"task": task, "corpus": {"path": "x", **corpus}, "detector": {"python": "a:b"}, "gates": GATES}
    cases = [{"input": str(number), **row} for number, row in enumerate(rows)]
    return load_from_memory(cases, spec_from_values(document, "spec"))[0]


def labelled(*labels, **keys):
    return load([{"expected": each} for each in labels], **keys)


def states(cases):
    def state(index, name):
        found = EXPECTED.decode(cases.expected[index])
        if found is None or name in cases.unknown_labels.get(index, ()):
            return "?"
        return str(int(any(each.label == name for each in found)))

    return ["".join(state(index, name) for name in cases.classes) for index in range(len(cases))]


@pytest.mark.parametrize(("blank", "wanted"), [("refuse", ["10?", "??1", "???"]), ("clean", ["100", "001", "000"])])
def test_a_blank_label_is_unknown_in_every_form(blank, wanted):
    rows = [{"a": "yes", "b": 0.0, "c": ""}, {"b": None, "c": True}, {}]
    assert states(load(rows, fields={"expected": NAMES}, blank=blank).cases) == wanted
    assert states(labelled(*rows, blank=blank).cases) == wanted
    assert states(labelled([1, 0, None], [None, None, 1], None, classes=NAMES, blank=blank).cases) == wanted


def test_numbers_are_classes_unless_every_case_is_a_row():
    assert states(labelled([0, 1], [2], [], ["a"], classes=NAMES).cases) == ["110", "001", "000", "100"]
    assert states(labelled([0, 1], [1, 0], classes=NAMES[:2]).cases) == ["01", "10"]
    assert states(labelled([0, 1], [1], classes=NAMES[:2]).cases) == ["11", "01"]


def test_classes_give_the_order_of_rows():
    assert states(load([{"a": 1, "b": 0}], fields={"expected": ["a", "b"]}, classes=["b", "a"]).cases) == ["01"]


@pytest.mark.parametrize(
    ("labels", "keys", "code", "place"),
    [
        ([[1, 0, 0], [0, 0]], {"classes": NAMES}, "label-row", "cases, row 2"),
        ([[1, 0, 0]], {}, "label-row", "cases, row 1"),
        ([[1, 0, 0]], {"classes": NAMES, "task": "detection"}, "label-row", "cases, row 1"),
        ([{"a": 1}, {"a": 0.4}], {}, "label-not-yes-or-no", "cases, row 2"),
        ([{"a": 1, "b": None}], {}, "label-never-known", "spec"),
    ],
)
def test_bad_labels_are_refused_at_their_place(labels, keys, code, place):
    error = raised(labelled, *labels, **keys)
    assert (error.code, error.place) == (code, place)


def test_a_blank_among_lists_gets_a_warning():
    assert [notice.code for notice in labelled(["a"], None).warnings] == ["blank-label-lists"]
    assert not labelled(["a"], None, unlabelled=True).warnings


def test_making_a_label_unknown_is_an_edit():
    before, after = (labelled({"a": 1, "b": b}, {"a": 0, "b": 1}).cases for b in (0, None))
    assert [edit.case for edit in edits_since(before, after)] == align(before, after).other_label == ["cases:1"]
    assert states(after.subset(np.array([0]))) == ["1?"]


def test_unknown_labels_are_saved(tmp_path):
    cases = [{"input": "x", "a": 1, "b": None}, {"input": "y", "a": 0, "b": 0}]
    keys = {"fields": {"expected": ["a", "b"]}, "task": "multilabel", "output": tmp_path / "out"}
    assert tp_fp_fn(evalgate.evaluate(lambda _: [0.5, 0.9], cases, GATES, **keys).report) == (1, 2, 0)
    assert states(open_run(tmp_path / "out").cases) == ["1?", "00"]
    verify(tmp_path / "out")


@pytest.mark.parametrize(
    ("answer", "wanted"),
    [
        (np.array([0.25, 0.75, 0.5]), [("b", 0.75), ("c", 0.5), ("a", 0.25)]),
        ([[0, 1, 1]], [("b", None), ("c", None)]),
        ({"a": np.True_, "b": False}, [("a", None)]),
        ({"b": 0.2}, [("b", 0.2)]),
        ([[{"label": "c", "score": 0.3}]], [("c", 0.3)]),
        ({"labels": ["c"], "scores": [0.3], "sequence": "x"}, [("c", 0.3)]),
        (["c", "a"], [("c", None), ("a", None)]),
        ([], []),
    ],
)
def test_answers_are_read(answer, wanted):
    assert [(found.label, found.score) for found in READING.findings(answer)] == wanted


@pytest.mark.parametrize(
    "answer", [[0.1, 0.2], [0.1, np.nan, 0.2], [0.1, None, 0.2], [[0.1, 0.9]] * 3, {"ok": False}, {"a": None}, None]
)
def test_a_doubtful_answer_is_an_error(answer):
    assert row_labels(answer, READING) is None
    with pytest.raises(UnreadableAnswer):
        READING.findings(answer)


def test_a_model_with_several_outputs_gives_scikit_learns_figure():
    inputs = np.random.default_rng(0).normal(size=(30, 3))
    wanted = (inputs + np.random.default_rng(1).normal(size=(30, 3)) > 0).astype(int)
    model = MultiOutputClassifier(LogisticRegression()).fit(inputs, wanted)
    cases = [{"input": row, "expected": labels} for row, labels in zip(inputs, wanted, strict=True)]
    run = evalgate.evaluate(model.predict_proba, cases, GATES, task="multilabel", classes=NAMES, batch=3)
    assert run.report.gates[0].value == pytest.approx(f1_score(wanted, model.predict(inputs), average="micro"))


def test_a_model_with_another_order_of_classes_is_refused():
    model = LogisticRegression().fit([[0], [1], [2]], NAMES)
    reading = Reading(one_class=True, classes=("c", "a", "b"))
    assert raised(as_detector, model.predict_proba, {}, reading=reading).code == "class-order"
    assert as_detector(model.predict, {}, gets_lists=True, reading=reading)([[0]], None, None) == ["a"]


@pytest.mark.model
def test_a_transformers_pipeline_needs_no_wrapper():
    transformers = pytest.importorskip("transformers")
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    pipeline = transformers.pipeline("text-classification", name, top_k=None, function_to_apply="sigmoid")
    cases = [{"input": "A wonderful film.", "expected": ["POSITIVE"]}, {"input": "Awful.", "expected": ["NEGATIVE"]}]
    for keys in ({}, {"batch": 2}):
        assert tp_fp_fn(evalgate.evaluate(pipeline, cases, GATES, task="multilabel", **keys).report) == (2, 0, 0)
