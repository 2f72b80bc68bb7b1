import json
from fractions import Fraction

import pytest
from harness import raised, refusal
from jsonschema import Draft202012Validator

from evalgate.detectors.registry import KINDS
from evalgate.messages.spec import MESSAGES
from evalgate.spec.load import load_spec, parse_spec
from evalgate.spec.schema import schema_text
from evalgate.support.yamltext import load_documents, plain

CORPUS, DETECTOR, GATES = "corpus: c.jsonl\n", "detector: {python: 'a:b'}\n", "gates: {recall: {min: 5%}}\n"
MODEL = "gguf: m.gguf, choices: {a: true, b: false}"


def with_gates(gates):
    return parse_spec(f"{CORPUS}{DETECTOR}gates:\n  {gates}\n", "g.yaml")


@pytest.mark.parametrize(
    ("gates", "fix"),
    [
        ("recal: {min: 5%}", "Did you mean 'recall'?"),
        ("recall: {mni: 5%}", "Did you mean 'min'?"),
        ("recall: {min: 95}", "Write 95%"),
        ("recall: {min: 1}", "1.0 for all"),
        ("recall: {min: 1.5}", "ends at 100%"),
        ("recall: {min: -5%}", "0 or more"),
        ("recall: {min: '95,5%'}", "like 95%"),
        ("recall: {min: 9%, max: 1%}", "nothing can pass"),
        ("recall: {severity: warn}", "no threshold"),
        ("recall:", "is empty"),
        ("recall: {min: 5%, severity: warning}", "Did you mean 'warn'?"),
        ("recall: {min: 5%, runs: 3}", "does not apply"),
        ("recall: {max_drop: 0.01}", "percentage points"),
        ("errors: {max_drop: 1, confidence: 95%}", "'confidence' is for"),
        ("recall: {min: 5%, confidence: 100%}", "from 50%"),
        ("errors: {max: 5%}", "Remove the %"),
        ("errors: {max: 5, confidence: 95%}", "on a rate"),
        ("errors: {max: 5, average: label}", "no value for one label"),
        ("determinism: {runs: 1}", "2 or more"),
        ("lint: {command: ruff check, min_tests: 3}", "needs {junit}"),
        ("lint: {command: ruff check && true}", "needs a shell"),
        ("lint: {command: ruff check; mypy}", "needs a shell"),
        ('lint: {command: "ruff check\\nmypy"}', "a second line needs a shell"),
        ("lint: {command: ruff check >log}", "needs a shell"),
        ("recall: 90%", "'recall: {min: 90%}'"),
        ("lint: {command: ruff check, min: 3}", "does not apply"),
        ("top_5@stok: {min: 5%}", "scoring.constraints"),
        ("top_0: {min: 5%}", "not a metric"),
    ],
)
def test_a_bad_gate_is_refused_with_its_line_and_cure(gates, fix):
    error = raised(with_gates, gates)
    message = str(error)
    assert error.code in MESSAGES
    assert message.startswith("g.yaml:4: ") and fix in message


@pytest.mark.parametrize(
    ("detector", "fix"),
    [
        ("timeout: 3", "exactly one of"),
        ("python: 'a:b', command: c", "python and command"),
        ("python: detect", "module:function"),
        ("python: 'a:b', output: lines", "does not apply"),
        ("python: 'a:b', timeout: 0", "more than 0"),
        ("python: 'a:b', by: set", "Add both"),
        ("python: 'a:b', by: set, variants: {x: {optoins: {}}}", "Did you mean 'options'?"),
        ("python: 'a:b', by: set, variants: {x: [{lora: y}]}", "does not apply"),
        ("scanner: bandit -r .", "needs {dir}"),
        ("command: 'bandit {dir}'", "only a 'scanner'"),
        ("command: c, flagged_exit: 3", "output: exit-code"),
        ("gguf: m.gguf", "either 'choices'"),
        (f"{MODEL}, prompt: Is it bad", "Put {input} in it"),
        (f"{MODEL}, prompt: '{{input}} {{finding}}'", "only a validator"),
        (f"{MODEL}, examples: [{{input: x, answer: c}}]", "not a choice"),
        ("gguf: m.gguf, choices: {a: 1, b: 0}", "must stand for an answer"),
        ("gguf: m.gguf, labels: [a], threshold: 0.5", "no score"),
        ("openai: localhost, labels: [a]", "must be a URL"),
        ("openai: 'http://me:pw@localhost/v1', labels: [a]", "api_key_env"),
    ],
)
def test_a_bad_detector_is_refused_with_its_line_and_cure(detector, fix):
    message = refusal(parse_spec, f"{CORPUS}detector: {{{detector}}}\n{GATES}", "g.yaml")
    assert message.startswith("g.yaml:2: ") and fix in message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "one YAML document"),
        (f"corpus: {{path: c, fields: {{input: row, expected: row.y}}}}\n{DETECTOR}{GATES}", "would see the label"),
        ("- a\n", "must be a mapping"),
        (f"corpos: c\n{DETECTOR}{GATES}", "g.yaml:1: unknown key 'corpos' in the spec. Did you mean 'corpus'?"),
        (f"{CORPUS}{DETECTOR}{GATES}{CORPUS}", "g.yaml:4: the key 'corpus' is repeated from line 1"),
        (f"{CORPUS}detector:\n\tpython: a\n", "g.yaml:3: not valid YAML"),
        (f"{CORPUS}{DETECTOR}{GATES}redact: yes", "g.yaml:4: 'redact' must be true or false"),
        (f"{CORPUS}{DETECTOR}{GATES}name: !!python/name:os.system ''", "g.yaml:4: the YAML tag"),
        (f"{CORPUS}{DETECTOR}{GATES}scoring: {{min_overlap: 50%}}", "needs 'match: overlap'"),
        (f"{CORPUS}detector: {{predictions: p}}\ngates: {{determinism: {{runs: 2}}}}", "cannot be run again"),
        (f"corpus: {{path: c, encoding: klingon}}\n{DETECTOR}{GATES}", "not a text encoding"),
    ],
)
def test_a_bad_document_is_refused(text, message):
    assert message in refusal(parse_spec, text, "g.yaml")


@pytest.mark.parametrize("written", ["57%", "0.57", "57e-2", "'57 %'", ".57"])
def test_a_threshold_is_the_exact_fraction_that_was_written(written):
    assert with_gates(f"recall: {{min: {written}}}").gates[0].min.value == Fraction(57, 100)


@pytest.mark.parametrize(
    ("gates", "names"),
    [
        ("recall: {min: 5%}", ["recall", "errors"]),
        ("few: {metric: errors, max: 2}", ["few"]),
        ("errors: {max: 2, severity: warn}", ["errors", "errors (default)"]),
        ("errors: {min: 0}", ["errors", "errors (default)"]),
        ("few: {metric: errors, max: 2, where: {a: b}}", ["few", "errors"]),
    ],
)
def test_only_a_whole_failing_limit_replaces_the_default_error_gate(gates, names):
    assert [gate.name for gate in with_gates(gates).gates] == names


def test_only_json_words_and_numbers_are_not_text():
    (values,) = load_documents("[no, on, 010, 0x1F, 1_000, 12:30, 2024-01-02, .inf, ~, 1e-3, -4, true, null]", "f")
    assert plain(values) == [
        "no",
        "on",
        "010",
        "0x1F",
        "1_000",
        "12:30",
        "2024-01-02",
        ".inf",
        "~",
        0.001,
        -4,
        True,
        None,
    ]


def test_names_that_look_like_numbers_stay_as_written():
    gate = with_gates("recall: {min: 5%, where: {version: 1.10}, requirement: 4.20}").gates[0]
    assert (gate.where, gate.requirement) == ({"version": "1.10"}, "4.20")


def test_anchors_and_merges_work():
    gates = with_gates("recall: &floor {min: 5%, each: set}\n  f1: {<<: *floor, min: 6%}").gates
    assert (gates[1].min.text, gates[1].each) == ("6%", "set")


def test_a_quoted_shell_word_is_an_argument():
    assert with_gates("""g: {command: "grep '|' \\"a b\\""}""").gates[0].argv == ("grep", "|", "a b")


def test_aliases_and_nesting_have_limits():
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    assert "aliases expand past the limit" in refusal(load_documents, bomb, "f")
    assert "nested deeper" in refusal(load_documents, "[" * 100_000, "f")
    assert "no finished anchor" in refusal(load_documents, "&loop [*loop]", "f")


def test_a_spec_saved_on_windows_reads_the_same(box):
    text = CORPUS + DETECTOR + GATES
    windows = box.put("w.yaml", b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert load_spec(windows).gates == parse_spec(text, "w.yaml").gates
    assert "Save the spec as UTF-8" in refusal(load_spec, box.put("u.yaml", text.encode("utf-16")))


def test_the_schema_is_valid_and_every_detector_key_in_it_is_used():
    schema = json.loads(schema_text())
    Draft202012Validator.check_schema(schema)
    stage, variant = (schema["$defs"][name]["properties"] for name in ("stage", "variant"))
    assert set(variant) == set(stage) - {"by", "variants"}
    assert set(variant) == {key for kind in KINDS.values() for key in (kind.name, *kind.keys)}
    # Two kinds that declared one key differently would leave only the last in the schema.
    assert all(stage[key] == rule for kind in KINDS.values() for key, rule in kind.keys.items())


@pytest.mark.parametrize(
    "detector",
    [
        "python: detect",
        "python: 'a:b', by: set",
        "python: 'a:b', by: set, variants: {x: {lora: y}}",
        "scanner: bandit -r .",
        "command: 'c {dir}', flagged_exit: 3",
        "gguf: m.gguf",
        f"{MODEL}, prompt: Is it bad, examples: [{{input: x, answer: c}}]",
        "gguf: m.gguf, choices: {a: 1, b: 0}",
        "openai: localhost, labels: [a], threshold: 0.5",
    ],
)
def test_a_saved_detector_need_not_meet_the_rules_for_new_ones(detector):
    text = f"{CORPUS}detector: {{{detector}}}\n{GATES}"
    assert refusal(parse_spec, text, "g.yaml")
    assert parse_spec(text, "g.yaml", is_new=False).detector.kind == detector.partition(":")[0]
