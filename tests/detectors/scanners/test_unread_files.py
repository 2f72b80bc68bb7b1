"""Files that a linter could not parse. The lines of trivy 0.70 and the JSON of pylint are real."""

import json

import pytest
from harness import codes, errors_of, raised, tp_fp_fn

FILES = {"path": "c", "layout": "files"}
TOOL = """
    import json, pathlib, sys
    top = pathlib.Path(sys.argv[-1])
    found = [top] if top.is_file() else [file for file in top.rglob("*") if file.is_file()]
    says = json.loads(pathlib.Path(__file__).with_name("says.json").read_text())
    for file in found:
        if "broken" in file.read_text():
            print(says["log"].replace("FILE", str(file)), file=sys.stderr)
            print(says["broken"].replace("FILE", str(file)))
            break
    else:
        print(says["fine"])
"""
TRIVY_LINES = [
    '2026-12-27T12:03:53Z\tERROR\t[terraform parser] Error parsing file\tmodule="root" file_path="FILE" cause="a"',
    '2026-12-27T12:03:53Z\tERROR\t[dockerfile scanner] Failed to parse file\tfile_path="FILE" err="parse dockerfile"',
]


def at(uri):
    return [{"physicalLocation": {"artifactLocation": {"uri": uri}}}]


def log_of(tool, *results, **run):
    return json.dumps({"runs": [{"tool": {"driver": {"name": tool}}, "results": results, **run}]})


def project(box, kind, broken, fine, log="", program="tool.py", flags=(), **keys):
    """The tool prints `broken` if it is given positive/a.txt, whose path replaces FILE, and otherwise `fine`."""
    box.put("c/positive/a.txt", "broken\n")
    box.put("c/negative/b.txt", "fine\n")
    box.put("says.json", json.dumps({"broken": broken, "fine": fine, "log": log}))
    box.put("s.sarif", broken.replace("FILE", "c/positive/a.txt"))
    command = [*box.program(program, TOOL), *flags, "{dir}" if kind == "scanner" else "{file}"]
    return box.project(corpus=FILES, detector={kind: "s.sarif" if kind == "sarif" else command, **keys})


def in_sarif(box, kind, tool, rule, **keys):
    results = [{"ruleId": rule, "locations": at("FILE")}] if rule else []
    keys |= {"output": "sarif"} if kind == "command" else {}
    return project(box, kind, log_of(tool, *results), log_of(tool), **keys)


def failed(report):
    return "".join(sorted(name[-5] for name in errors_of(report)))


@pytest.mark.parametrize("kind", ["sarif", "scanner", "command"])
@pytest.mark.parametrize(
    ("tool", "rule", "keys"), [("Hadolint", "DL1000", {}), ("lint", "rules.unread", {"error_labels": ["unread"]})]
)
def test_a_parse_error_in_sarif_is_no_hit(box, kind, tool, rule, keys):
    report = in_sarif(box, kind, tool, rule, **keys).report()
    assert (failed(report), tp_fp_fn(report)[0]) == ("a", 0)


@pytest.mark.parametrize(
    ("kind", "tool", "errors"),
    [
        ("sarif", "golangci-lint", "ab"),
        ("scanner", "golangci-lint", "ab"),
        ("command", "golangci-lint", "a"),
        ("sarif", "other", ""),
    ],
)
def test_silence_means_nothing_in_a_scan_with_a_compile_error(box, kind, tool, errors):
    assert failed(in_sarif(box, kind, tool, "typecheck").report()) == errors


@pytest.mark.parametrize(
    ("kind", "program", "key", "label", "errors"),
    [
        ("scanner", "hadolint", "code", "DL1000", "a"),
        ("command", "hadolint", "code", "DL1000", "a"),
        ("scanner", "tool.py", "FromLinter", "typecheck", "ab"),
        ("scanner", "tool.py", "rule", "typecheck", ""),
    ],
)
def test_a_parse_error_in_a_known_tools_json_is_no_hit(box, kind, program, key, label, errors):
    said = json.dumps([{"file": "FILE", key: label}])
    assert failed(project(box, kind, said, "[]", program=program, fields={"label": key}).report()) == errors


@pytest.mark.parametrize("kind", ["scanner", "command"])
@pytest.mark.parametrize(("keys", "errors"), [({}, ""), ({"error_labels": ["syntax-error"]}, "a")])
def test_pylints_syntax_error_is_warned_of_until_it_is_an_error_label(box, kind, keys, errors):
    said = json.dumps([{"file": "FILE", "symbol": "syntax-error", "message-id": "E0001"}])
    report = project(box, kind, said, "[]", select="@", fields={"label": "symbol"}, **keys).report()
    assert (failed(report), "parse-error-as-finding" in codes(report)) == (errors, not errors)


@pytest.mark.parametrize("kind", ["scanner", "command"])
@pytest.mark.parametrize("line", TRIVY_LINES)
def test_a_file_that_trivy_logs_as_unparsed_is_an_error(box, kind, line):
    assert failed(in_sarif(box, kind, "Trivy", None, log=line).report()) == "a"


def test_a_logged_parse_error_that_names_no_case_stops_the_scan(box):
    scan = in_sarif(box, "scanner", "Trivy", None, log=TRIVY_LINES[0].replace("FILE", "main.tf"))
    assert raised(scan.report).code == "scan-failed"


@pytest.mark.parametrize(
    ("flags", "is_warned"), [(["config", "-q"], True), (["config"], False), (["fs", "--scanners=secret", "-q"], False)]
)
def test_trivy_without_its_log_is_warned_of(box, flags, is_warned):
    other_error = "2026-12-27T12:03:51Z\tERROR\t[misconfig] Falling back to embedded checks"
    report = in_sarif(box, "scanner", "Trivy", None, flags=flags, log=other_error).report()
    assert (failed(report), "scanner-log-hidden" in codes(report)) == ("", is_warned)


@pytest.mark.parametrize(
    ("tool", "more"),
    [
        ("CodeQL", {}),
        ("other", {"relatedLocations": at("c/negative/b.txt")}),
        (
            "other",
            {"codeFlows": [{"threadFlows": [{"locations": [{"location": at("c/negative/b.txt")[0]}]}]}]},
        ),
    ],
)
def test_a_file_that_is_only_mentioned_does_not_show_that_others_were_skipped(box, tool, more):
    box.put("c/negative/c.txt", "fine too\n")
    artifacts = [{"location": {"uri": uri}} for uri in ("FILE", "c/negative/b.txt")]
    said = log_of(tool, {"ruleId": "xss", "locations": at("FILE"), **more}, artifacts=artifacts)
    report = project(box, "sarif", said, "").report()
    assert (failed(report), tp_fp_fn(report)) == ("", (1, 0, 0))
