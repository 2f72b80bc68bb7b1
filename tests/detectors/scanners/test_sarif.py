"""SARIF as each tool writes it. The regions of gitleaks and trivy follow their sources, and the rest are real."""

import json
import subprocess

import pytest
from harness import tool
from scanners import ESLINT_CONFIG, install_eslint

from evalgate.detectors.contract import CaseError
from evalgate.detectors.scanners.sarif import read_log

ESLINT = "node_modules/.bin/eslint -f @microsoft/sarif"
SEMGREP_RULE = "rules:\n- {id: no-eval, pattern: eval(...), message: m, languages: [python], severity: ERROR}\n"


def findings_of_one_file(output, content, exit_code):
    return read_log(output, exit_code).findings_of_one_file(content)


def log_of(name, *results, rules=(), **run):
    return json.dumps({"runs": [{"tool": {"driver": {"name": name, "rules": rules}}, "results": results, **run}]})


def at(**region):
    return {"locations": [{"physicalLocation": {"region": region}}]}


def marked(text, findings):
    return [None if found.start is None else text[found.start : found.end] for found in findings]


def scanned(box, command, name, text):
    box.put(name, text.encode())
    program, *words = command.split()
    done = subprocess.run([program if "/" in program else tool(program), *words, name], capture_output=True)
    return findings_of_one_file(done.stdout, text.encode(), done.returncode)


@pytest.mark.parametrize(
    "command",
    [
        "bandit -q -f sarif",
        "ruff check --no-cache --isolated --select S307 --output-format sarif",
        "semgrep scan --metrics=off --disable-version-check -q --config eval.yaml --sarif",
    ],
    ids=lambda command: command.split()[0],
)
@pytest.mark.tool
def test_a_bom_and_a_long_call_leave_spans_in_place(box, command):
    box.put("eval.yaml", SEMGREP_RULE)
    calls = ["eval(a)", "eval(\r\n  'é' + b,\r\n  c,\r\n     d)", "eval(\n e)"]
    text = "\ufeffx = 'é🍰\\d'; {}\r\ny = {}\nz = [\n  {}]\n".format(*calls)
    assert marked(text, scanned(box, command, "a.py", text)) == calls


@pytest.mark.tool
def test_bandit_marks_a_string_inside_a_long_call_unless_it_has_a_twin(box):
    text = "open(\n  mode,\n  '/tmp/a',\n)\nopen(\n  '/tmp/b',\n  '/usr/b',\n)\n"
    findings = scanned(box, "bandit -q -f sarif", "a.py", text)
    assert (marked(text, findings), [found.line for found in findings]) == (["'/tmp/a'", None], [1, 5])


@pytest.mark.tool
def test_eslint_counts_utf16_units_and_javascript_lines(box):
    install_eslint(box)
    text = "\ufeffx = '🍰'; eval(a)\n/* \u2028 */ y = '🍰🍰'; eval(b)\n"
    assert marked(text, scanned(box, ESLINT, "a.js", text)) == ["eval", "eval"]


@pytest.mark.parametrize("severity", ["warn", "error"])
@pytest.mark.tool
def test_an_unused_eslint_directive_is_no_error(box, severity):
    install_eslint(box)
    command = f"{ESLINT} --report-unused-disable-directives-severity {severity}"
    assert scanned(box, command, "a.js", "// eslint-disable-next-line no-eval\nrun(a)\n") == []


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("vendor.js", "eval(a)\n", "File ignored"),
        ("a.js", "eval(\n", "Parsing error"),
        ("a.js", "/* eslint no-such-rule: 2 */\n", "Definition for rule"),
    ],
)
@pytest.mark.tool
def test_a_file_that_eslint_could_not_check_is_an_error(box, name, text, cause):
    install_eslint(box, f"[{{ignores: ['vendor.js']}}, ...{ESLINT_CONFIG}]")
    with pytest.raises(CaseError, match=cause):
        scanned(box, ESLINT, name, text)


@pytest.mark.parametrize(
    ("name", "lines", "columns", "span"),
    [
        ("gitleaks", (1, 1), (7, 11), "tok_1"),
        ("Gitleaks", (2, 2), (7, 11), "tok_2"),
        ("gitleaks", (1, 3), (7, 4), "tok_1 x\r\né\ra tok_2\nend"),
        ("gitleaks", (2, 2), (7, 0), None),
        ("Trivy", (3, 3), (1, 1), "end y"),
        ("Trivy", (2, 3), (1, 1), "é\ra tok_2\nend y"),
        ("other", (2, 2), (1, 1), ""),
        ("other", (1, 1), (3, 8), "tok_1"),
        ("other", (9, 9), (1, 2), None),
        ("other", (1, 0), (1, 2), None),
    ],
)
def test_each_tools_columns_mark_what_it_found(name, lines, columns, span):
    text = "\ufeffé tok_1 x\r\né\ra tok_2\nend y\n"
    result = at(startLine=lines[0], endLine=lines[1], startColumn=columns[0], endColumn=columns[1])
    assert marked(text, findings_of_one_file(log_of(name, result).encode(), text.encode(), 0)) == [span]


def test_a_file_that_is_not_utf8_gives_a_line_and_no_span():
    log = log_of("t", at(startLine=2, startColumn=1, endColumn=3), at(startLine=2, charOffset=2, charLength=2))
    findings = findings_of_one_file(log.encode(), b"\xe9\nab\n", 0)
    assert [(found.line, found.start) for found in findings] == [(2, None), (2, None)]


def related(*kinds, **target):
    return {"relationships": [{"target": target, "kinds": kinds}]}


@pytest.mark.parametrize(
    ("keys", "tags"),
    [
        ({"properties": {"tags": ["security", "external/cwe/cwe-079", "external/cwe/cwe-116"]}}, [79, 116]),
        ({"properties": {"tags": ["CWE-95: Eval, as in CWE-94", "OWASP-A03:2021", "cwe-top-25"]}}, [95]),
        ({"properties": {"tags": ["cwe", "cwe:89", "2021"]}}, [89]),
        ({"properties": {"cwe": ["CWE-23", "CWE-22"], "tags": ["CWE-23"]}}, [23, 22]),
        ({"properties": {"cwe": "CWE-79, CWE-80"}}, [79, 80]),
        ({"properties": {"cwe": 78, "tags": None}}, [78]),
        (related("superset", id="22", toolComponent={"name": "CWE"}), [22]),
        (related("relevant", id="CWE-120"), [120]),
        (related(index=0, toolComponent={"index": 1}), [327]),
        (related(guid="weak", toolComponent={"guid": "mitre"}), [327]),
        (related(id="3", toolComponent={"index": 0}), []),
        (related("disjoint", id="CWE-120"), []),
    ],
)
def test_cwe_tags_are_read_wherever_a_tool_puts_them(keys, tags):
    taxonomies = [{"name": "OWASP"}, {"name": "CWE", "guid": "mitre", "taxa": [{"id": "327", "guid": "weak"}]}]
    output = log_of("t", {"ruleId": "r"}, rules=[{"id": "r", **keys}], taxonomies=taxonomies)
    log, names = read_log(output.encode(), 0), [f"CWE-{number}" for number in tags]
    assert (log.rules, log.results[0].finding.cwe) == ({"r": names}, names or None)


def test_a_results_own_taxa_and_an_extensions_rules_are_read():
    pack = {"rules": [{"id": "py/sql", "properties": {"tags": ["external/cwe/cwe-089"]}}, {"id": "py/idle"}]}
    result = {"rule": {"index": 0, "toolComponent": {"index": 0}}, "taxa": [{"id": "CWE-564"}]}
    log = read_log(log_of("", result, tool={"driver": {"name": "CodeQL"}, "extensions": [pack]}).encode(), 0)
    assert (log.rules, log.results[0].finding.cwe) == ({"py/sql": ["CWE-89"], "py/idle": []}, ["CWE-89", "CWE-564"])


def test_a_log_with_a_bom_is_read():
    assert len(read_log(log_of("t", {"ruleId": "r"}).encode("utf-8-sig"), 0).results) == 1


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_a_log_in_another_encoding_is_refused_with_the_cure(encoding):
    with pytest.raises(CaseError, match="Save it as UTF-8"):
        read_log(log_of("cafe").replace("cafe", "café").encode(encoding), 0)
