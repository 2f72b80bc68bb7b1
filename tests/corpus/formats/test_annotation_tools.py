"""Labelled data as other tools write it."""

import csv
import io
import json
import re

import numpy as np
import pytest
from corpora import refused
from harness import ROOT, SOME_CASES, refusal, tp_fp_fn

import evalgate
from evalgate.corpus.formats.in_memory import load_from_memory
from evalgate.corpus.load import load_corpus
from evalgate.corpus.training_overlap import find_overlaps
from evalgate.spec.load import parse_spec

TEXT = "Ada Moss left Oslo"
TOKENS, TAGS = TEXT.split(), ["B-PER", "I-PER", "O", "B-LOC"]
SPANS = [(0, 8, "PER"), (14, 18, "LOC")]
OURS = [{"label": label, "start": start, "end": end} for start, end, label in SPANS]
CONLL = "-DOCSTART- -X- O\n\nAda NNP B-PER\nMoss NNP I-PER\nleft VBD O\nOslo NNP B-LOC\n"
STUDIO = [{"start": start, "end": end, "text": TEXT[start:end], "labels": [label]} for start, end, label in SPANS]
EMOJI, IN_UTF16 = "🙂da Moss left Oslo", [[0, 9, "PER"], [15, 19, "LOC"]]
TEXT_AND_LABEL = {"input": "text", "expected": "label"}


def spans(label, start, end, quote=None):
    return [{label: x, start: s, end: e} | ({quote: TEXT[s:e]} if quote else {}) for s, e, x in SPANS]


def table(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def marked(values=STUDIO, kind="labels", name="label"):
    return [{"type": kind, "from_name": name, "to_name": "text", "value": value} for value in values]


def task(*results, **keys):
    return {"data": {"text": TEXT}, "annotations": [{"result": result} for result in results]} | keys


def spec_of(path, redact=False, **keys):
    spec = {"corpus": {"path": path, **keys}, "detector": {"python": "a:b"}, "gates": SOME_CASES, "redact": redact}
    return parse_spec(json.dumps(spec), "gates.yaml")


def load(box, path, content, **keys):
    box.put(path, content)
    return load_corpus(spec_of(path, **keys), box.folder)


def expected(corpus):
    return list(map(json.loads, corpus.cases.expected))


def labels(corpus):
    return [[found["label"] for found in case] for case in expected(corpus)]


SAMPLES = {
    "test.conll": CONLL,
    "eng.testb": CONLL,
    "numbered.conll": "1 Ada B-PER O\n2 Moss I-PER O\n3 left O O\n4 Oslo B-LOC B-X\n",
    "dataset.jsonl": [{"text": TEXT, "spans": {"start": [0, 14], "end": [8, 18], "label": [0, 1]}}],
    "tokens.jsonl": [{"tokens": TOKENS, "ner_tags": [1, 2, 0, 3]}],
    "project.json": json.dumps([task(marked(), id=1)]),
    "project-min.json": json.dumps([{"text": TEXT, "id": 1, "label": STUDIO, "annotator": 1, "annotation_id": 1}]),
    "project.csv": table(["annotation_id", "id", "label", "text"], [1, 1, json.dumps(STUDIO), TEXT]),
    "db-out.jsonl": [{"text": TEXT, "spans": OURS, "answer": "accept", "_view_id": "ner_manual"}],
    "doccano.jsonl": [{"id": 1, "text": EMOJI, "label": IN_UTF16, "Comments": []}],
    "relations.jsonl": [
        {"text": EMOJI, "entities": [{"start_offset": s, "end_offset": e, "label": x} for s, e, x in IN_UTF16]}
    ],
    "synth_dataset.json": json.dumps(
        [
            {"full_text": TEXT, "spans": spans("entity_type", "start_position", "end_position", "entity_value")}
            | {"tokens": TOKENS, "tags": TAGS}
        ]
    ),
    "docs.jsonl": [{"text": TEXT, "ents": OURS}],
    "train.json": json.dumps([[TEXT, {"entities": SPANS}]]),
    "reviewed.jsonl": [{"text": TEXT, "output": spans("entity_group", "start", "end", "word")}],
    "own.jsonl": [{"input": TEXT, "expected": spans("kind", "from", "to")}],
    "browser.jsonl": [{"input": EMOJI, "expected": IN_UTF16}],
}
RECIPES = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/reference/annotation-tools.md").read_text(), re.DOTALL)


@pytest.mark.parametrize("name", SAMPLES)
def test_each_recipe_runs_as_written(box, name):
    [recipe] = [recipe for recipe in RECIPES if f" {name}" in recipe]
    assert recipe.count("\n") <= 5 and len(RECIPES) == len(SAMPLES)
    box.put(name, SAMPLES[name])
    box.put("rules.py", f"def detect(text):\n    return {[OURS[0], OURS[1] | {'label': 'PER'}]}\n")
    box.put("gates.yaml", recipe + "detector: {python: 'rules:detect'}\ngates: {corpus_size: {min: 1}}\n")
    assert tp_fp_fn(box.report()) == (1, 1, 1)
    corpus = load_corpus(parse_spec((box / "gates.yaml").read_text(), "gates.yaml"), box.folder)
    assert (expected(corpus), corpus.warnings) == ([OURS], [])


def test_conll_as_it_is_found(box):
    text = "\ufeff# sent_id = 1\r\n#\tO\r\n10\xa0000\tS-N \r\n\t\r\n\r\n-DOCSTART-\r\nOslo\tI-LOC"
    corpus = load(box, "c.iob", text.encode())
    assert [corpus.cases.input(index) for index in (0, 1)] == ["# 10\xa0000", "Oslo"]
    assert expected(corpus) == [[{"label": "N", "start": 2, "end": 8}], [{"label": "LOC", "start": 0, "end": 4}]]
    assert corpus.cases.has_tokens


def test_a_training_set_is_read_in_the_named_format(box):
    corpus = load(box, "test.txt", CONLL, format="conll")
    settings = spec_of("test.txt", format="conll").corpus
    assert len(find_overlaps(corpus.cases, settings, box.put("train.txt", CONLL), None)) == 1


NUMBERED = {"classes": ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]}


@pytest.mark.parametrize(
    "name, content, keys, given",
    [
        ("c.jsonl", [{"input": TOKENS, "tags": TAGS}], {"fields": {"expected": "tags"}}, TOKENS),
        ("c.jsonl", [{"input": TOKENS, "expected": TAGS}], {"classes": ["PER", "LOC"]}, TOKENS),
        ("c.jsonl", [{"input": TEXT, "expected": TAGS}], {}, TEXT),
        ("c.yaml", f"- {{input: {TOKENS}, expected: [1, 2, 0, 3]}}", NUMBERED, TOKENS),
        ("c.csv", table(["input", "expected"], [TOKENS, TAGS]), {}, TOKENS),
        ("c.csv", table(["input", "expected"], [np.array(TOKENS), np.array([1, 2, 0, 3])]), NUMBERED, TOKENS),
        ("c.csv", table(["input", "expected"], [TEXT, " ".join(TAGS)]), {}, TEXT),
        ("c.bio", "Ada 1\nMoss 2\nleft 0\nOslo 3\n", NUMBERED, TEXT),
    ],
)
def test_tags_beside_tokens_are_entities(box, name, content, keys, given):
    corpus = load(box, name, content, **keys)
    assert (expected(corpus), corpus.cases.input(0), corpus.warnings) == ([OURS], given, [])
    assert corpus.cases.has_tokens


def test_tags_in_memory():
    cases = [{"input": np.array(TOKENS), "expected": np.array([1, 2, 0, 3])}]
    corpus, _ = load_from_memory(cases, spec_of("cases", **NUMBERED))
    assert expected(corpus) == [OURS] and corpus.cases.has_tokens
    rejected = [{"input": TEXT, "expected": [OURS[0] | {"answer": "reject"}]}]
    assert "cases, row 1" in refused("annotation-export", evalgate.evaluate, len, rejected, SOME_CASES)


def test_labels_that_look_like_tags_stay_labels(box):
    values = [["O"], ["B-1"], ["B-1", "B-2"]]
    cases = [{"input": text, "expected": value} for text, value in zip(["a", "b c", "d e"], values, strict=True)]
    corpus = load(box, "c.jsonl", cases)
    assert labels(corpus) == values and not corpus.cases.has_tokens
    assert "look like tags" in corpus.warnings[0].text and "c.jsonl:3" in corpus.warnings[0].text


def test_a_label_for_each_token_in_no_scheme_is_pointed_out(box):
    [warning] = load(box, "c.jsonl", [{"input": TOKENS, "expected": ["NOUN", "NOUN", "VERB", "NOUN"]}]).warnings
    assert warning.code == "labels-look-like-tags" and "no tag scheme" in warning.text


def test_label_studio_reads_only_what_was_annotated(box):
    cancelled = {"data": {"text": "x"}, "annotations": [{"was_cancelled": True, "result": []}]}
    tasks = [task(marked(), marked()[::-1]), cancelled, task(predictions=[{"result": marked()}]), task([])]
    corpus = load(box, "e.jsonl", tasks, format="label-studio")
    assert expected(corpus) == [OURS, []] and "2 tasks, first at e.jsonl:2" in corpus.warnings[0].text
    assert expected(load(box, "e.jsonl", tasks, format="label-studio", unlabelled=True)) == [OURS, None, None, []]


BOTH = task(marked() + marked([{"choices": ["a", "b"]}], "choices", "topic"))


def test_label_studio_picks_a_control(box):
    assert labels(load(box, "e.jsonl", [BOTH], format="label-studio", fields={"expected": "topic"})) == [["a", "b"]]


def test_json_min_leaves_out_the_field_where_nothing_was_marked(box):
    rows = [{"text": "a", "label": {"choices": ["x", "y"]}}, {"text": "b", "label": "x"}, {"text": "c"}]
    rows = [row | {"annotator": 1, "annotation_id": number} for number, row in enumerate(rows)]
    assert labels(load(box, "e.json", json.dumps(rows), fields=TEXT_AND_LABEL)) == [["x", "y"], ["x"], []]
    assert "'labl'" in refused(
        "missing-column", load, box, "e.json", json.dumps(rows), fields={"input": "text", "expected": "labl"}
    )


def test_prodigy_expects_only_what_was_accepted(box):
    rows = [
        {"spans": [OURS[0], OURS[1] | {"answer": "reject"}], "answer": "accept"},
        {"spans": OURS, "answer": "reject"},
        {"label": "A", "answer": "ignore"},
        {"label": "A", "answer": "reject"},
        {"label": "A", "spans": OURS, "_view_id": "classification", "answer": "accept"},
        {"accept": ["B", 2], "answer": "accept"},
        {"_view_id": "ner_manual", "answer": "accept"},
    ]
    rows = [row | {"text": TEXT} for row in rows]
    corpus = load(box, "db.jsonl", rows, format="prodigy")
    assert labels(corpus) == [["PER"], [], ["A"], ["B", "2"], []]
    assert "2 rows, first at db.jsonl:2" in corpus.warnings[0].text
    by_answer = load(box, "db.jsonl", rows[:2], fields={"input": "text", "expected": "answer"}, positive="accept")
    assert expected(by_answer) == [True, False]


def case(value, given=TEXT):
    return {"input": given, "expected": value}


AS_STUDIO, AS_PRODIGY = {"format": "label-studio"}, {"format": "prodigy"}


@pytest.mark.parametrize(
    "place, content, keys, fix",
    [
        ("c.conll:2", "a O\nb\n", {}, "Add one"),
        ("c.conll:3", "a O\n\nb PER\n", {}, "Write O"),
        ("c.conll:1", "New York\tB-LOC\n", {}, "each word a line"),
        ("c.conll:2", "a O\nNew York B-LOC\n", {}, "each word a line"),
        ("c.jsonl:1", [case([])], {"format": "conll"}, "correct 'format'"),
        ("c.jsonl:2", [case(TAGS, TOKENS), case(TAGS[:3], TOKENS)], {}, "each token one tag"),
        ("c.jsonl:1", [case(["PER", "PER", "O", "LOC"], TOKENS)], {}, "each token one tag"),
        ("c.jsonl:1", [case(TAGS[:3])], {}, "each token one tag"),
        ("c.jsonl:1", [case([1, 2, 0, 3], TOKENS)], {}, "set 'classes'"),
        ("c.jsonl:1", [case([1, 2, 0, 9], TOKENS)], NUMBERED, "'classes'"),
        ("c.jsonl:1", [case(["B-X", "O", "O", "O"], TOKENS)], NUMBERED, "add it to 'classes'"),
        ("c.jsonl:2", [case(TAGS, TOKENS), case(OURS)], {}, "Tag every case"),
        ("c.jsonl:1", [task(marked())], {}, "format: label-studio"),
        ("c.jsonl:2", [task([]), task(marked(), [])], AS_STUDIO, "Settle the task"),
        ("c.jsonl:1", [BOTH], AS_STUDIO, "fields.expected"),
        ("c.jsonl:1", [BOTH], AS_STUDIO | {"fields": {"expected": "topc"}}, "fields.expected"),
        ("c.jsonl:1", [task(marked([{"x": 1}], "rectanglelabels"))], AS_STUDIO, "Only Labels and Choices"),
        ("c.jsonl:1", [task(marked([STUDIO[0] | {"start": "/p[1]"}]))], AS_STUDIO, "whole offsets"),
        ("c.jsonl:1", SAMPLES["db-out.jsonl"], AS_STUDIO, "remove 'format'"),
        ("c.csv:1", SAMPLES["project.csv"], AS_STUDIO, "remove 'format'"),
        ("c.jsonl:1", SAMPLES["doccano.jsonl"], AS_PRODIGY, "remove 'format'"),
        ("c.jsonl:1", [{"text": "a", "label": "A", "answer": "reject"}], {"fields": TEXT_AND_LABEL}, "format: prodigy"),
        ("c.jsonl:1", [case({"A": 0.7})], {}, "0 or 1"),
        ("c.jsonl:1", SAMPLES["own.jsonl"], {}, "finding:"),
        ("c.jsonl:1", [case(OURS, {"text": TEXT})], {"offsets": "bytes"}, "fields.input"),
        ("c.csv:2", table(["input", "expected"], ["x", "['a', 'b' 'c']"]), {}, "Write it like"),
        ("c.csv:2", table(["input", "expected"], ["x", "[b'a']"]), {}, "Write it like"),
    ],
)
@pytest.mark.parametrize("redact", [False, True])
def test_bad_input_gets_its_place_and_cure(box, place, content, keys, fix, redact):
    message = refusal(load, box, place.split(":")[0], content, redact=redact, **keys)
    assert message.startswith(f"{place}: ") and fix in message
    assert not redact or "Moss" not in message


def test_files_with_and_without_tokens_do_not_mix(box):
    box.put("data/a.jsonl", [case(OURS)])
    box.put("data/b.conll", CONLL)
    assert "data/a.jsonl:1: this case has no tag" in refused("token-tags", load_corpus, spec_of("data"), box.folder)


@pytest.mark.parametrize("keys", [{}, {"classes": ["a", "b"]}])
@pytest.mark.parametrize(
    "cell", ["['a', 'b']", "['a' 'b']", '{"choices": ["a", "b"]}', "{'a': 1.0, 'c': 0, 'b': True}"]
)
def test_cells_that_list_labels(box, cell, keys):
    assert labels(load(box, "c.csv", table(["input", "expected"], ["x", cell]), **keys)) == [["a", "b"]]


@pytest.mark.parametrize("keys", [{}, {"classes": ["PER", "LOC"]}])
def test_triples_in_yaml(box, keys):
    content = f"- {{input: {TEXT}, expected: [[0, 8, PER], [14, 18, LOC]]}}"
    assert expected(load(box, "c.yaml", content, **keys)) == [OURS]


@pytest.mark.parametrize("value", [SPANS, STUDIO, spans("entity_type", "start", "end")])
def test_classes_hold_whatever_a_label_is_called(box, value):
    assert "'LOC', which 'classes' does not list" in refused(
        "label-not-a-class", load, box, "c.jsonl", [case(value)], classes=["PER"]
    )


def test_unread_keys_are_named_and_never_kept(box):
    corpus = load(box, "c.jsonl", [case(spans("kind", "start", "end", "text"))])
    assert "kind" in corpus.warnings[0].text and b"Moss" not in corpus.cases.expected[0]


@pytest.mark.parametrize("unit, start", [("utf-16", 3), ("bytes", 5)])
def test_a_quote_names_the_unit_that_fits(box, unit, start):
    cases = [case([{"label": "LOC", "start": start, "end": start + 4, "word": "Oslo"}], "🙂 Oslo at last")]
    assert f"Set 'offsets: {unit}'" in load(box, "c.jsonl", cases).warnings[0].text
    corpus = load(box, "c.jsonl", cases, offsets=unit)
    assert (expected(corpus), corpus.warnings) == ([[{"label": "LOC", "start": 2, "end": 6}]], [])


def test_a_prodigy_row_goes_by_its_keys(box):
    rows = [
        {"_view_id": "choice", "label": "A", "answer": "accept"},
        {"_view_id": "choice", "label": "A", "answer": "reject"},
        {"_view_id": "choice", "label": "A", "accept": [], "answer": "accept"},
        {"_view_id": "classification", "accept": ["B"], "answer": "accept"},
        {"_view_id": "ner_manual", "label": "A", "answer": "accept"},
    ]
    corpus = load(box, "db.jsonl", [row | {"text": TEXT} for row in rows], **AS_PRODIGY)
    assert (labels(corpus), corpus.warnings) == ([["A"], [], [], ["B"], []], [])


@pytest.mark.parametrize("numbers", ["1 2 3 4", "0 1 2 3", "7 7 7 7", "1 2-3 3 4", "1 2 3 1", "1-1 1-2 1-3 1-4"])
def test_conll_with_row_numbers_needs_fields(box, numbers):
    text = "".join(
        f"{number}\t{token}\t{tag}\n" for number, token, tag in zip(numbers.split(), TOKENS, TAGS, strict=True)
    )
    assert "fields: {input: 2, expected: 3}" in refused("token-tags", load, box, "c.conll", text)
    corpus = load(box, "c.conll", "#\thttp://example.org\t[2009]\n" + text, fields={"input": 2, "expected": 3})
    assert (expected(corpus), corpus.cases.input(0), corpus.warnings) == ([OURS], TEXT, [])
    refused("label-reaches-detector", load, box, "c.conll", text, fields={"input": 3})
    refused("missing-column", load, box, "c.conll", text, fields={"expected": 4})


def test_conll_with_two_columns_of_entities_is_pointed_out(box):
    text = "Ada B-PER O\nMoss I-PER B-X\nleft O O\nOslo B-LOC O\n"
    [warning] = load(box, "c.conll", text).warnings
    assert warning.code == "several-tag-columns" and "fields: {input: 1, expected: 2}" in warning.text
    corpus = load(box, "c.conll", text, fields={"input": 1, "expected": 2})
    assert (expected(corpus), corpus.warnings) == ([OURS], [])
    assert load(box, "c.conll", "1 CD B-NP O\n2 CD I-NP O\n\nAda NNP B-NP B-PER\nleft VBD B-VP O\n").warnings == []


@pytest.mark.parametrize("gap", [" -X- _ ", "\t"])
def test_a_conll_label_may_hold_spaces(box, gap):
    text = f"-DOCSTART- -X- O\nAda{gap}B-Full name\nMoss{gap}I-Full name\ntook{gap}O\nit{gap}B-Vitamin B\n"
    assert labels(load(box, "c.conll", text)) == [["Full name", "Vitamin B"]]


@pytest.mark.parametrize("name", ["e.json", "e.csv"])
def test_short_exports_repeat_a_task_for_each_annotator(box, name):
    def export(*annotations):
        rows = [
            {"id": task, "annotator": number, "annotation_id": number, "text": text, "label": label}
            for number, (task, text, label) in enumerate(annotations)
        ]
        cells = [[json.dumps(v) if isinstance(v, list) else v for v in row.values()] for row in rows]
        content = table(rows[0], *cells) if name == "e.csv" else json.dumps(rows)
        return load(box, name, content, fields=TEXT_AND_LABEL, blank="clean")

    corpus = export((1, TEXT, STUDIO), *[(2, "x", None)] * 5000, (1, TEXT, STUDIO[::-1]))
    assert (list(corpus.cases.ids), expected(corpus), corpus.warnings) == (["1", "2"], [OURS, []], [])
    assert name in refused("annotators-disagree", export, (1, TEXT, STUDIO), (1, TEXT, STUDIO[:1]))
    refused("annotators-disagree", export, (1, TEXT, None), (1, TEXT, "spam"))
    refused("case-id", export, (1, TEXT, None), (1, "other", None))
    assert expected(export((1, TEXT, STUDIO), (1, TEXT, [STUDIO[0] | {"labels": ["PER "]}, STUDIO[1]]))) == [OURS]


@pytest.mark.parametrize("where", ["c.jsonl", "c.parquet", "memory"])
@pytest.mark.parametrize(
    "names, values, keys",
    [
        (("start", "end", "label"), ["PER", "LOC"], {}),
        (("start", "end", "labels"), [0, 1], {"classes": ["PER", "LOC"]}),
        (
            ("a", "b", "c"),
            [0, 1],
            {"classes": ["PER", "LOC"], "fields": {"finding": {"start": "a", "end": "b", "label": "c"}}},
        ),
    ],
)
def test_spans_as_a_mapping_of_lists(box, where, names, values, keys):
    lists = dict(zip(names, ([0, 14], [8, 18], values), strict=True))
    cases = [case(lists), case({name: [] for name in names}, "nobody")]
    if where == "memory":
        cases[0]["expected"] = {name: np.array(each) for name, each in lists.items()}
        corpus, _ = load_from_memory(cases, spec_of("cases", **keys))
    elif where == "c.parquet":
        arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
        parquet.write_table(arrow.Table.from_pylist(cases), box / where)
        corpus = load_corpus(spec_of(where, **keys), box.folder)
    else:
        corpus = load(box, where, cases, **keys)
    assert (expected(corpus), corpus.warnings) == ([OURS, []], [])


def test_lists_of_unequal_length_are_rejected(box):
    cases = [case({"start": [0, 14], "end": [8, 18], "label": ["PER"]})]
    assert "c.jsonl:1" in refused("label-unreadable", load, box, "c.jsonl", cases)


def test_boxes_are_said_to_count_as_one_and_reach_scoring(box):
    corpus = load(box, "c.jsonl", [case([{"label": "car", "bbox": [x, 0, 5, 5]} for x in range(3)])])
    assert labels(corpus) == [["car"] * 3] and "3 findings count as one" in corpus.warnings[0].text


@pytest.mark.parametrize("keys", [{}, {"positive": 1}])
@pytest.mark.parametrize("name", ["c.jsonl", "c.csv"])
def test_raters_mean_scores_are_called_scores(box, name, keys):
    scores = [0.67, 0, 1]
    content = table(["input", "expected"], *(["x", s] for s in scores)) if name == "c.csv" else list(map(case, scores))
    assert ">= 0.5" in refused("label-is-a-score", load, box, name, content, **keys)
