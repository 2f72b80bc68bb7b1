import json

import pytest
from harness import errors_of, tool, tp_fp_fn

from evalgate.detectors.contract import CaseError
from evalgate.detectors.scanners.sarif import read_log

FILES = {"path": "c", "layout": "files"}
RULE = "rules:\n- {id: no-eval, pattern: eval(...), message: m, languages: [python], severity: ERROR}\n"
COMMANDS = {
    "bandit": "-q -f sarif -r",
    "ruff": "check --no-cache --isolated --select S307 --output-format sarif",
    "semgrep": "scan --metrics=off --disable-version-check -q --config rules/eval.yaml --sarif",
}


def scanner(box, name):
    box.put("rules/eval.yaml", RULE)
    return [tool(name), *COMMANDS[name].split()]


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.tool
def test_a_real_scanner_is_matched_by_line_and_a_parse_failure_is_an_error(box, name):
    box.put("c/tests/my café %41.py", "# ruleid: no-eval\neval(a)\n# ok: no-eval\neval(b)\n# ruleid: no-eval\nrun(c)\n")
    box.put("c/silenced.py", "# ok: no-eval\neval(a)  # nosec # noqa: S307 # nosemgrep\n")
    box.put("c/positive/broken.py", "eval(a)\ndef f(:\n    return [1, 2\n")
    detector = {"scanner": [*scanner(box, name), "{dir}"]}
    report = box.project(corpus=FILES, detector=detector, scoring={"aliases": {"?307": "no-eval"}}).report()
    assert (tp_fp_fn(report), list(errors_of(report))) == ((1, 1, 1), ["positive/broken.py"])


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.tool
def test_columns_become_character_offsets(box, name):
    cases = [{"input": "x = 1\ny = {'é🍰': eval(a)}\n", "expected": [{"start": 17, "end": 24}]}]
    detector = {"command": [*scanner(box, name), "{file}"], "output": "sarif", "suffix": ".py"}
    assert tp_fp_fn(box.project(cases, detector=detector).report()) == (1, 0, 0)


@pytest.mark.tool
def test_cwe_tags_serve_as_labels_and_levels_can_be_ignored(box):
    box.put("c/a.py", "import pickle\n# ruleid: cwe-502\npickle.loads(data)\n")
    detector = {"scanner": [*scanner(box, "bandit"), "{dir}", "-o", "{output}"]}
    assert tp_fp_fn(box.project(corpus=FILES, detector=detector).report()) == (1, 1, 0)
    box.project(corpus=FILES, detector=detector, scoring={"ignore_levels": ["note"]})
    assert tp_fp_fn(box.report()) == (1, 0, 0)


@pytest.mark.tool
def test_a_scan_of_nothing_is_not_clean(box):
    box.put("c/negative/a.py", "x = 1\n")
    box.project(corpus=FILES, detector={"scanner": [tool("bandit"), "-f", "sarif", "{dir}"]})
    assert "scanned no file" in box.refusal()


@pytest.mark.slow
def test_a_scan_that_times_out_makes_every_case_an_error(box):
    cases, program = (
        [{"input": text, "expected": False} for text in "ab"],
        box.program("s.py", "import time; time.sleep(99)"),
    )
    report = box.project(cases, detector={"scanner": [*program, "{dir}"], "timeout": 2}).report()
    assert ["timed out" in error for error in errors_of(report).values()] == [True, True]


def read(*results, **run):
    rules = [{"id": "first"}, {"id": "second", "defaultConfiguration": {"level": "note"}}]
    log = {"runs": [{"tool": {"driver": {"name": "t", "rules": rules}}, "results": list(results), **run}]}
    return read_log(b"Working...\n" + json.dumps(log).encode(), 0).findings_of_one_file("a🍰b\n".encode())


def test_rules_are_found_by_index_and_give_the_level():
    assert [(found.label, found.level) for found in read({"ruleIndex": 1}, {"rule": {"id": "first"}})] == [
        ("second", "note"),
        ("first", "warning"),
    ]


def test_only_live_findings_count():
    dead = [{"kind": "pass"}, {"baselineState": "absent"}, {"suppressions": [{"kind": "inSource"}]}]
    live = [{"suppressions": []}, {"suppressions": [{"status": "rejected"}]}]
    assert (len(read(*dead)), len(read(*live))) == (0, 2)


def test_utf16_columns_are_honoured():
    result = {"locations": [{"physicalLocation": {"region": {"startLine": 1, "startColumn": 4, "endColumn": 5}}}]}
    (found,) = read(result, columnKind="utf16CodeUnits")
    assert (found.start, found.end) == (2, 3)


@pytest.mark.parametrize(
    "run",
    [
        {"results": None},
        {"results": ["junk"]},
        {"invocations": [{"executionSuccessful": False}]},
        {"invocations": [{"toolExecutionNotifications": [{"level": "error", "message": {"text": "bad rule"}}]}]},
    ],
)
def test_a_log_that_reports_failure_is_an_error(run):
    with pytest.raises(CaseError):
        read(**run)
