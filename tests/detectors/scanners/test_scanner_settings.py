"""`cwd`, `env`, `select`, and saved scans."""

import json
import sys

import pytest
from harness import errors_of, raised, tp_fp_fn

from evalgate.detectors.contract import CaseError
from evalgate.detectors.programs.launch import stage
from evalgate.detectors.programs.select import selected
from evalgate.detectors.scanners.paths import PathEnds, Place

FILES = {"path": "c", "layout": "files"}
OWN_JSON = """
    import json, os, pathlib, sys
    hits = {
        str(file): [{"name": str(file), "type": "key", "at": {"line": number}, "start": {"col": 1}}]
        for file in pathlib.Path().rglob("*") if file.is_file() and file.parts[0] != "vendor"
        for number, line in enumerate(file.read_bytes().splitlines(), 1) if os.environ["WORD"].encode() in line
    }
    print(json.dumps({"version": 1, "results": hits}))
"""
SELECT = {"select": "results.*[]", "fields": {"file": "name", "label": "type", "line": "at.line"}}
HIT = [{"input": "KEY", "expected": True}]


def own_json(box, kind="scanner", **keys):
    return {kind: box.program("own.py", OWN_JSON), "cwd": "{dir}", "env": {"WORD": "KEY"}, **SELECT, **keys}


@pytest.mark.parametrize("kind", ["scanner", "command"])
def test_a_tool_runs_in_the_staged_folder_and_its_own_json_is_read(box, kind):
    box.put("c/a.py", "# ruleid: key\nKEY\n# ruleid: key\nnothing\n")
    box.put("c/negative/b.py", "x = 1\n")
    report = box.project(corpus=FILES, detector=own_json(box, kind)).report()
    assert (tp_fp_fn(report), errors_of(report)) == ((1, 0, 1), {})


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"select": "resluts.*[]"}, "gives null"),
        ({"select": "results.*[].hits[]"}, "no 'hits'"),
        ({"select": "results.*"}, "one flat list"),
        ({"select": "results.["}, "not a JMESPath"),
        ({"fields": {"file": "path"}}, "fields.file"),
        ({"fields": {"file": "name", "label": "rule"}}, "fields.label"),
        ({"cwd": "nowhere", "scanner": "true {dir}"}, "no folder"),
        ({"env": {"WORD": "${NO_SUCH_VARIABLE}"}}, "not set"),
        ({"env": {"WORD": "${A:-b}"}}, "no default"),
        ({"scanner": "./absent.sh"}, "not a program"),
    ],
)
def test_a_scanner_that_is_set_up_wrongly_gives_no_verdict(box, keys, cause):
    assert cause in box.project(HIT, detector=own_json(box, **keys)).refusal()


@pytest.mark.parametrize(
    ("expression", "document"),
    [
        ("results.*[]", {"version": 1, "results": {}}),
        ("[].messages[]", [{"path": "a", "messages": []}]),
        ("[].messages[]", []),
        ("results[?level == 'high']", {"results": [{"level": "low"}]}),
        ("results[].[secrets || `[]`][][]", {"results": [{"path": "a"}]}),
        ("results || `[]`", {"version": 1}),
    ],
)
def test_a_result_that_is_really_empty_is_clean(expression, document):
    assert selected(expression, {}, document) == []


@pytest.mark.parametrize("redact", [False, True])
def test_the_log_of_a_broken_scanner_is_shown_unless_it_is_redacted(box, redact):
    detector = {
        "scanner": [*box.program("s.py", "import sys; print('bad rule', file=sys.stderr); sys.exit(2)"), "{dir}"]
    }
    message = box.project(HIT, detector=detector, redact=redact).refusal()
    assert "code 2" in message and ("bad rule" in message) != redact


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["python", "command", "stream"])
def test_cwd_and_env_reach_each_kind_and_a_changed_variable_is_not_served_from_the_cache(box, monkeypatch, kind):
    box.put("data/word.txt", "right")
    code = "import os, sys\ndef detect(_):\n    return open('word.txt').read() + '1' == os.environ['WORD']\n"
    main = "from rules import *\nfor line in sys.stdin:\n    print(str(detect(line)).lower())\n"
    target = "rules:detect" if kind == "python" else box.program("main.py", main)
    box.project(HIT, code=code, detector={kind: target, "cwd": "data", "env": {"WORD": "${GIVEN}1"}})
    for value, counts in [("right", (1, 0, 0)), ("wrong", (0, 0, 1))]:
        monkeypatch.setenv("GIVEN", value)
        report = box.report(cache=True)
        assert (tp_fp_fn(report), errors_of(report)) == (counts, {})


def test_a_value_from_the_environment_is_never_saved(box, monkeypatch):
    monkeypatch.setenv("GIVEN", "hunter2-token")
    code = "import os, sys; print(os.environ['T'], file=sys.stderr); print(os.environ['T'])"
    box.project(HIT, detector={"command": box.program("s.py", code), "env": {"T": "${GIVEN}"}})
    assert "${GIVEN}" in errors_of(box.report(output="out")).popitem()[1]
    assert not [file for file in (box / "out").rglob("*") if file.is_file() and b"hunter2" in file.read_bytes()]


def test_a_baseline_may_not_reach_todays_files_through_env(box, monkeypatch):
    box.put("pack/rules.txt", "x")
    monkeypatch.setenv("ABOVE", str(box.folder.parent))
    detector = {
        "command": [sys.executable, "-c", "print('true')"],
        "env": {"PACK": f"${{ABOVE}}/{box.folder.name}/pack"},
    }
    box.project(HIT, {"recall": {"max_drop": "1%"}}, detector=detector, baseline={"ref": "main"}).commit()
    assert "comes from the working tree" in box.refusal()


@pytest.mark.parametrize("name", ["../a.py", "a/../../b.py"])
def test_no_staged_path_leaves_its_folder(tmp_path, name):
    with pytest.raises(CaseError, match="leave"):
        stage(tmp_path / "inner", "x", name)


def saved(box, *uris, **run):
    results = [{"ruleId": "R", "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}}}]} for uri in uris]
    tool = {"driver": {"name": "t", "rules": [{"id": "R"}, {"id": "idle"}]}}
    box.put(
        "scan.sarif", "\ufeff" + json.dumps({"version": "2.1.0", "runs": [{"tool": tool, "results": results, **run}]})
    )
    for name in ("positive/a.py", "positive/my b.py", "negative/a.py"):
        box.put(f"c/{name}", f"# {len(name)} {name[0]}\n")
    return box.project(corpus=FILES, detector={"sarif": "scan.sarif"})


def test_a_saved_scan_is_matched_by_the_end_of_each_path(box):
    report = saved(box, "file:///ci/x/positive/my%20b.py", "C:\\ci\\negative\\a.py", "lib/a.py").report()
    assert tp_fp_fn(report) == (1, 1, 1)
    assert any("1 result for no case" in warning for warning in report.warnings)


@pytest.mark.parametrize(
    ("uris", "run", "cause"),
    [
        (["a.py"], {}, "more than one case"),
        (["/one/positive/a.py", "/two/positive/a.py"], {}, "both"),
        (["lib/a.py"], {}, "no path in this scan"),
        ([], {}, "no result"),
        (["positive/a.py"], {"invocations": [{"executionSuccessful": False}]}, "did not succeed"),
    ],
)
def test_a_saved_scan_that_cannot_be_trusted_is_refused(box, uris, run, cause):
    error = raised(saved(box, *uris, **run).report)
    assert error.code == ("bad-saved-scan" if run else "scan-paths-unmatched")
    assert error.place == "scan.sarif" and cause in str(error)
    assert ".py" not in str(error.redacted())


def test_sarif_given_as_predictions_is_told_its_key(box):
    assert (
        "'sarif: scan.sarif'" in saved(box, "a").project(corpus=FILES, detector={"predictions": "scan.sarif"}).refusal()
    )


def test_declared_rules_without_a_case_are_counted(box):
    saved(box, "d/a.py").put("d/a.py", "# ruleid: R\nx\n")
    box.project(None, {"untested_rules": {"max": 0}}, corpus={**FILES, "path": "d"}, detector={"sarif": "scan.sarif"})
    assert box.report().gates[0].value == 1


@pytest.mark.parametrize(
    ("uri", "cases"),
    [("/ci/app/code/T1.py", [0]), ("T1.py", [0]), ("helpers/T1.py", []), ("code/XT1.py", []), ("/x/sub/T2.py", [1])],
)
def test_a_name_alone_does_not_match_in_another_folder(uri, cases):
    ends = PathEnds([("../suite/code/T1.py", Place(0)), ("../suite/code/sub/T2.py", Place(1))])
    assert [place.case for place in ends.match(uri).places] == cases
