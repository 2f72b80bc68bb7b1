"""Labels as classes, and the list that names them."""

import json

import pytest
from corpora import refused
from harness import refusal

from evalgate.corpus.load import load_corpus
from evalgate.spec.load import parse_spec

PETS = ["cat", "dog", "owl"]


def spec_text(path, task="classification", **keys):
    spec = {"corpus": {"path": path, **keys}, "detector": {"python": "a:b"}, "gates": {"errors": {"max": 0}}}
    return json.dumps(spec | ({"task": task} if task else {}), indent=1)


def load(box, kind, values, **keys):
    """A corpus of these labels: cells of a CSV, values of JSONL, or YAML as it is typed."""
    if kind == "csv":
        box.put("c.csv", "input;expected\n" + "".join(f"t{n};{value}\n" for n, value in enumerate(values)))
    elif kind == "yaml":
        box.put("c.yaml", "".join(f"- {{input: t{n}, expected: {value}}}\n" for n, value in enumerate(values)))
    else:
        box.put("c.jsonl", [{"input": f"t{n}", "expected": value} for n, value in enumerate(values)])
    return load_corpus(parse_spec(spec_text(f"c.{kind}", **keys), "gates.yaml"), box.folder)


def labels(box, kind, values, **keys):
    expected = map(json.loads, load(box, kind, values, **keys).cases.expected)
    return ["+".join(found["label"] for found in each) if isinstance(each, list) else each for each in expected]


@pytest.mark.parametrize(
    ("kind", "values", "keys", "wanted"),
    [
        ("csv", ["0", "1", "2.0", "2,00", "-1,0", "1.2E+01", "007"], {}, ["0", "1", "2", "2", "-1", "12", "007"]),
        ("csv", ["TRUE", "False", "yes", "no", "cat", "[]"], {}, ["true", "false", "yes", "no", "cat", ""]),
        ("jsonl", [2, 2.0, "2", [2], {"label": 2, "score": 1}, True, []], {}, [*"22222", "true", ""]),
        ("yaml", ["0", "2.0", "[1]", "false", "no", "'1.10'"], {}, ["0", "2", "1", "false", "no", "1.10"]),
        ("csv", ["0", "1,00", "owl", ""], {"classes": PETS, "blank": "clean"}, [*PETS, ""]),
        ("jsonl", [1, 5.0], {"classes": [5, 1]}, ["1", "5"]),
        ("csv", ["1.5", "nan", "[UNK]"], {"classes": ["1.5", "nan", "[UNK]"]}, ["1.5", "nan", "[UNK]"]),
        ("yaml", ["1.10"], {"classes": ["1.10"]}, ["1.10"]),
        ("jsonl", [True, "False"], {"classes": ["False", "True"]}, ["True", "False"]),
        ("jsonl", [None, 0], {"unlabelled": True}, [None, "0"]),
        ("jsonl", [0, [1, "owl"], False, []], {"classes": PETS, "task": None}, ["cat", "dog+owl", False, ""]),
        ("csv", ["0|2", "1"], {"classes": PETS, "task": None, "separator": "|"}, ["cat+owl", "dog"]),
        ("csv", ["0", "1", "spam"], {"classes": ["ham", "spam"], "task": None, "positive": 1}, [False, True, True]),
    ],
)
def test_labels_become_class_names(box, kind, values, keys, wanted):
    assert labels(box, kind, values, **keys) == wanted


@pytest.mark.parametrize(
    ("kind", "value", "keys", "words"),
    [
        ("jsonl", ["cat", "dog"], {}, "several classes (cat, dog)"),
        ("csv", "cat|dog", {"separator": "|"}, "several classes"),
        ("jsonl", [{"label": "cat", "start": 0, "end": 1}], {}, "a span"),
        ("jsonl", {"score": 1}, {}, "names no class"),
        ("jsonl", "dgo", {"classes": PETS}, "Did you mean 'dog'?"),
        ("jsonl", [{"label": "dgo", "line": 1}], {"classes": PETS, "task": None}, "Did you mean 'dog'?"),
        ("csv", "3", {"classes": PETS}, "from 0 to 2"),
        ("csv", "-1", {"classes": PETS}, "from 0 to 2"),
        ("jsonl", 0, {"classes": [1, 2]}, "does not list"),
        ("jsonl", 2.5, {}, "not a whole number"),
        ("yaml", "2.5", {}, "not a whole number"),
        ("csv", "2,5", {}, "whole number"),
        ("csv", "1.000", {}, "whole number"),
        ("csv", "NaN", {}, "no class"),
        ("yaml", ".nan", {}, "no class"),
        ("csv", "#N/A", {}, "spreadsheet error"),
        ("csv", "(none)", {}, "Write []"),
        ("csv", "", {}, "blank: clean"),
        ("csv", "2", {"task": None}, "task: classification"),
    ],
)
def test_what_is_no_class_is_refused_at_its_line(box, kind, value, keys, words):
    message = refusal(load, box, kind, [1, value], **keys)
    assert message.startswith(f"c.{kind}:{3 if kind == 'csv' else 2}: ") and words in message


def test_a_number_without_a_task_names_the_task_as_a_cure(box):
    assert "task: classification" in refused("label-unreadable", load, box, "jsonl", [2], task=None)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("n.txt", "\ufeffcat \r\ndog\r\nowl\r\n\r\n"),
        ("n.json", '["cat", "dog", "owl"]'),
        ("n.json", '{"2": "owl", "0": "cat", "1": "dog"}'),
        ("config.json", '{"layers": 2, "id2label": {"0": "cat", "1": "dog", "2": "owl"}}'),
        ("n.yaml", "- cat\n- dog\n- owl\n"),
        ("n.yml", "1: dog\n0: cat\n2: owl\n"),
    ],
)
def test_a_file_of_classes(box, name, text):
    box.put(name, text.encode())
    corpus = load(box, "jsonl", [0, 1, 2], classes=name)
    assert (corpus.cases.classes, corpus.warnings) == (tuple(PETS), [])


@pytest.mark.parametrize(
    ("name", "text", "start"),
    [
        ("n.txt", "cat\n\ndog\n", "n.txt:2: classes: class 1 has a blank name"),
        ("n.txt", "2\ncat\n2.0\n", "n.txt:3: classes: '2' names both class 0 and class 2"),
        ("n.txt", "0 cat\n1 dog\n", "n.txt:1: classes: each line"),
        ("n.txt", "\n", "n.txt:1: classes: no names"),
        ("n.json", '["cat",\n null]', "n.json:2: classes: class 1 has a blank name"),
        ("n.json", '["cat",\n', "n.json:1: not valid JSON"),
        ("n.json", '{"cat": 0}', "n.json:1: classes: the key 'cat' is no position"),
        ("n.yaml", "0: cat\n2: owl\n", "n.yaml:2: classes: there is a class 2 but no class 1"),
        ("n.yaml", "- [cat]\n", "n.yaml:1: classes: class 0 is ['cat'], not a name"),
        ("n.csv", "name\ncat\n", "n.csv:1: a file of classes must end in"),
    ],
)
def test_a_broken_file_of_classes(box, name, text, start):
    box.put(name, text)
    assert refusal(load, box, "jsonl", [0], classes=name).startswith(start)


@pytest.mark.parametrize(
    ("keys", "start"),
    [
        ({"classes": "gone.txt"}, "gates.yaml:4: classes: there is no file 'gone.txt'"),
        ({"classes": ["cat", "cat"]}, "gates.yaml:6: classes: 'cat' names both"),
        ({"positive": "cat"}, "gates.yaml:4: corpus: 'positive' reads yes or no"),
        ({"layout": "files"}, "gates.yaml:4: corpus: 'layout: files' labels lines"),
    ],
)
def test_a_spec_that_cannot_give_classes(box, keys, start):
    assert refusal(load, box, "jsonl", [0], **keys).startswith(start)


def test_a_class_that_no_case_expects_is_a_warning(box):
    (warning,) = load(box, "jsonl", [0, 1], classes=PETS).warnings
    assert "1 of the 3" in warning.text and warning.text.endswith("owl.")
    assert warning.code == "classes-without-cases"


@pytest.mark.parametrize(
    "keys",
    [
        {"positive": "a"},
        {"task": None, "positive": "a", "separator": ";"},
        {"fields": {"input": "expected"}},
        {"encoding": "gone"},
    ],
)
def test_a_saved_spec_need_not_meet_the_rules_for_new_ones(keys):
    text = spec_text("c.csv", **keys)
    assert refusal(parse_spec, text, "gates.yaml").startswith("gates.yaml:")
    assert parse_spec(text, "gates.yaml", is_new=False).corpus.path == ("c.csv",)
