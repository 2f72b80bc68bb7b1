import json
import sys
from math import inf, nan

import numpy as np
import pytest
from harness import errors_of, said

from evalgate.model.answers import ANSWERS, RECORDS
from evalgate.model.findings import UnreadableAnswer
from evalgate.model.reading.reader import Reading
from evalgate.store.saved_run import open_run

PETS = ("cat", "dog", "owl")
CORPUS = {"path": "cases.jsonl", "classes": PETS}


def labels(answer, classes=PETS, one_class=True):
    return " ".join(found.label for found in Reading(one_class, classes).findings(answer))


def saved_labels(folder, run_pass="1"):
    lines = open_run(folder).answers(run_pass).each()
    return [[found.label for found in ANSWERS.decode(RECORDS.decode(line).answer).findings] for _, line in lines]


@pytest.mark.parametrize(
    ("answer", "classes", "read"),
    [
        *[
            (one, PETS, "owl")
            for one in (2, 2.0, "2", "owl", np.int64(2), np.float32(2), np.array([2]), [np.str_("owl")])
        ],
        (0, (), "0"),
        (False, (), "false"),
        (np.True_, ("False", "True"), "True"),
        ("LABEL_0", PETS, "LABEL_0"),
        ([], PETS, ""),
        ([2, 0], PETS, "owl cat"),
        (["2", "0", "1"], PETS, "owl cat dog"),
        ({"label": 1, "score": 0.5}, PETS, "dog"),
        ([[{"label": np.int64(1)}, {"label": "cat"}]], PETS, "dog cat"),
        ({"owl": 0.2, "cat": 0.2, "dog": np.float32(0.6)}, PETS, "dog owl cat"),
        ({0: 0.1, np.int64(2): 0.9}, PETS, "owl cat"),
        ({"start": 0.1, "stop": 0.9}, (), "stop start"),
        ({"label": 0.1, "score": 0.9}, ("label", "score"), "score label"),
        ((0.2, 0.6, 0.2), PETS, "dog cat owl"),
        (np.array([[0.1, 0.2, 0.7]]), PETS, "owl dog cat"),
        (list(np.array([0.1, 0.2, 0.7], np.float32)), PETS, "owl dog cat"),
        ([0, 1, 0], PETS, "dog cat owl"),
        ([0.0, 1.0], ("no", "yes"), "yes no"),
        ([0.3, 0.7], ("5", "1"), "1 5"),
        (1, ("5", "1"), "1"),
    ],
)
def test_a_class_is_read_as_models_give_it(answer, classes, read):
    assert labels(answer, classes) == read


@pytest.mark.parametrize(
    ("answer", "classes", "fix"),
    [
        ([0.5, 0.5], PETS, "2 scores, and 'classes' has 3"),
        ([0.5, nan, 0.5], PETS, "'dog' is NaN"),
        ({"cat": -inf}, PETS, "finite number"),
        ([0.5, 0.5], (), "corpus.classes"),
        (3, PETS, "from 0 to 2"),
        (-1, PETS, "from 0 to 2"),
        (0, ("5", "1"), "numbers in 'classes' are names"),
        (0.7, PETS, "not a whole number"),
        (nan, PETS, "not a whole number"),
        (None, PETS, "is not a class"),
        ({"score": 0.9}, PETS, "has no class"),
        ({"class_id": 1, "score": 0.9}, PETS, "has no class"),
        ([2, 0, 1], PETS, "ranked classes, or a row"),
        ([0, 1], (), "ranked classes, or a row"),
        ((1, 0.9), ("no", "yes"), "a class and its score"),
        (("cat", 1.0), PETS, "not a list of classes"),
        ({"label": 1, "score": 0.0}, ("label", "score"), "may be a finding"),
        ({"label": 1.0, "other": 0.0}, (), "may be a finding"),
        ({0: 0.5, "cat": 0.5}, PETS, "twice"),
        ({"cat", "dog"}, PETS, "best first"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_refused_with_its_cure(answer, classes, fix):
    with pytest.raises(UnreadableAnswer, match=fix):
        labels(answer, classes)


def test_a_series_is_read_by_its_index():
    pandas = pytest.importorskip("pandas")
    assert labels(pandas.Series({"owl": 0.7, "dog": 0.2, "cat": 0.1})) == "owl dog cat"


def test_other_tasks_only_name_numbered_labels():
    assert labels([2, {"label": 0, "line": 3}], one_class=False) == "owl cat"
    assert labels(False, one_class=False) == ""
    with pytest.raises(UnreadableAnswer, match="a yes or no for each"):
        labels([0, 1, 1], one_class=False)


@pytest.mark.parametrize("kind", ["python", "stream", "command", "predictions"])
def test_every_kind_saves_names_and_errors(box, kind):
    answers = {"number": 1, "row": [0.1, 0.2, 0.7], "boolean": False, "short": [0.5, 0.5]}
    box.put("p.jsonl", [{"id": name, "findings": answer} for name, answer in answers.items()])
    stream = "import json, sys\nfor line in sys.stdin: print(json.dumps(json.loads(line)['input']['say']))"
    target = {
        "python": "rules:detect",
        "stream": [sys.executable, "-c", stream],
        "command": [sys.executable, "-c", "import json, sys; print(json.dumps(json.load(sys.stdin)['say']))"],
        "predictions": "p.jsonl",
    }
    cases = [said(name, "cat", answer) for name, answer in answers.items()]
    box.project(cases, corpus=CORPUS, task="classification", detector={kind: target[kind]})
    errors = errors_of(box.report(output="out"))
    assert saved_labels(box / "out") == [["dog"], ["owl", "dog", "cat"], ["false"], []]
    assert list(errors) == ["short"] and "'classes' has 3" in errors["short"]


def test_a_validator_keeps_drops_or_names_another_class(box):
    code = "def detect(case):\n    return 0\ndef check(case, finding):\n    return case['say']\n"
    cases = [said(str(number), "cat", answer) for number, answer in enumerate([True, False, 2, {"score": 0.5}])]
    box.project(cases, code=code, corpus=CORPUS, task="classification", validator={"python": "rules:check"})
    assert "has no class" in errors_of(box.report(output="out"))["3"]
    assert saved_labels(box / "out") == [["cat"], [], ["owl"], []]


@pytest.mark.slow
def test_reordered_classes_are_neither_cached_nor_replayed(box):
    box.project([said("a", "cat", 0)], corpus=CORPUS | {"classes": "names.json"}, task="classification")
    for folder, names in {"old": PETS, "new": PETS[::-1]}.items():
        box.put("names.json", json.dumps(names))
        box.report(output=folder, cache=True)
    assert (saved_labels(box / "old"), saved_labels(box / "new")) == ([["cat"]], [["owl"]])
    assert "'classes'" in box.refusal(candidates_from="old")
    assert open_run(box / "old").fingerprint != open_run(box / "new").fingerprint


@pytest.mark.slow
@pytest.mark.parametrize(("earlier", "read"), [(CORPUS | {"classes": PETS[::-1]}, "owl"), ("cases.jsonl", "cat")])
def test_a_git_baseline_is_read_by_its_own_classes_or_else_by_todays(box, earlier, read):
    box.project([said("a", "cat", 0)], corpus=earlier, task="classification").commit()
    box.project(corpus=CORPUS, task="classification").report(output="out", baseline_ref="HEAD")
    assert (saved_labels(box / "out"), saved_labels(box / "out", "baseline")) == ([["cat"]], [[read]])


@pytest.mark.slow
def test_a_dotted_name_reaches_a_method_and_explains_its_faults(box):
    code = """
        class Model:
            fit = get_params = None
            def predict_one(self, text): return text
            def predict(self, texts): raise ValueError("Iterable over raw text documents expected")
        model = Model()
    """
    box.project([{"id": "a", "input": "cat", "expected": "cat"}])
    assert not errors_of(box.project(code=code, detector={"python": "rules:model.predict_one"}).report())
    error = errors_of(box.project(code=code, detector={"python": "rules:model.predict"}).report())["a"]
    assert "set 'batch'" in error and "Iterable over raw" in error
    assert "Did you mean 'predict'?" in box.project(code=code, detector={"python": "rules:model.predct"}).refusal()
    assert "Did you mean 'model'?" in box.project(code=code, detector={"python": "rules:modl.predict"}).refusal()
