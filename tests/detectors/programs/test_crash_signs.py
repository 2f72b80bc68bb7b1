"""Programs that did not do their work, though their exit code was accepted."""

import json
import shlex
import sys
from contextlib import nullcontext
from importlib.metadata import version

import msgspec
import pytest
from harness import errors_of, raised, tool, tp_fp_fn

import evalgate
from evalgate.detectors.contract import CaseError, RunContext
from evalgate.detectors.programs.command import build
from evalgate.detectors.programs.kinds import CommandSettings
from evalgate.model.findings import read_findings

PYTHON = shlex.quote(sys.executable)
TRACEBACK = 'Traceback (most recent call last):\n  File "app.py", line 1, in <module>\nKeyError: 1\n'
HANDLED = (
    "import logging, sys\ndef load():\n    try: 1 / 0\n    except Exception: logging.exception('no cache')\nload()\n"
)


def error_of(box, command, output="exit-code", text="some text", **keys):
    """Returns the error that would be saved for one case, or None. It needs no worker and no run folder."""
    settings = msgspec.convert({"kind": "command", "argv": command, "output": output, **keys}, CommandSettings)
    detector = build(settings, RunContext("detector", box.folder, box.folder, nullcontext, print, read_findings))
    try:
        detector(text, None, None)
    except CaseError as error:
        return str(error)
    return None


@pytest.mark.parametrize(
    "command",
    [
        [sys.executable, "-m", "mistyped"],
        [sys.executable, "-m", "mistyped.main"],
        [sys.executable, "absent.py"],
        pytest.param(["node", "absent.js"], marks=pytest.mark.tool),
        pytest.param(["java", "Absent"], marks=pytest.mark.tool),
        ["sh", "-c", "absent-program 2>/dev/null"],
        ["sh", "-c", "absent-program | cat"],
        ["bash", "-c", "./cases.jsonl; true"],
        ["sh", "-c", f"{PYTHON} -m mistyped 2>&1 | cat"],
    ],
)
def test_a_command_that_did_not_start_is_an_error(box, command):
    assert "did not start" in error_of(box, [tool(command[0]), *command[1:]], ok_exit=[0, 2, 127])


@pytest.mark.parametrize("shape", ["{}", "{} | cat", "{} || echo KEY"])
@pytest.mark.parametrize(
    ("program", "code"),
    [
        (sys.executable, "print('KEY'); raise ValueError('two\\nlines')"),
        (sys.executable, "def f(:"),
        (sys.executable, "import threading; threading.Thread(target=lambda: 1 / 0).start()"),
        pytest.param("node", "console.log('KEY'); null.x", marks=pytest.mark.tool),
    ],
)
def test_a_crash_is_an_error_behind_any_shell(box, program, code, shape):
    box.put("tool", code)
    command = ["sh", "-c", shape.format(f"{shlex.quote(tool(program))} tool")]
    assert "crashed" in error_of(box, command, "lines", ok_exit=[0, 1])


@pytest.mark.parametrize(
    ("code", "log"),
    [
        (1, 'Exception in thread "main" java.lang.Error\n\tat A.main(A.java:1)\n'),
        (2, "panic: nil map\n\ngoroutine 1 [running]:\nmain.main()\n\t/a.go:5 +0x1d\nexit status 2\n"),
        (101, "\nthread 'main' (12) panicked at a.rs:1:12:\nboom\nnote: run with `RUST_BACKTRACE=1`\n"),
        (1, "a.rb:1:in 'Integer#/': divided by 0 (ZeroDivisionError)\n\tfrom a.rb:1:in '<main>'\n"),
    ],
)
def test_other_runtimes_crashes_are_known(box, code, log):
    command = box.program("tool.py", f"import sys\nsys.stderr.write({log!r})\nsys.exit({code})")
    assert "crashed" in error_of(box, command, flagged_exit=code)


@pytest.mark.parametrize(
    ("output", "code", "is_error"),
    [
        ("json", HANDLED + "print('true')", False),
        ("json", "import traceback\ntry: 1 / 0\nexcept Exception: traceback.print_exc()\nprint('true')", False),
        ("exit-code", HANDLED + "sys.exit('found a key')", False),
        ("exit-code", HANDLED + "sys.exit(1)", True),
        ("lines", HANDLED, True),
    ],
)
def test_a_handled_traceback_is_an_error_only_if_nothing_follows(box, output, code, is_error):
    assert bool(error_of(box, box.program("tool.py", code), output)) == is_error


@pytest.mark.parametrize(
    "log", ["Killed", "Segmentation fault", "Exception in thread pool, retrying", "sh: 1: gpu: not found", TRACEBACK]
)
def test_a_crash_sign_is_no_error_where_the_program_answers_and_exits_0(box, log):
    says = f"import sys\nprint({log!r}, file=sys.stderr)\n"
    assert error_of(box, box.program("tool.py", says + "print('KEY')"), "lines") is None
    assert error_of(box, box.program("tool.py", says), "lines")


@pytest.mark.parametrize(
    ("script", "is_error"),
    [
        ("echo Killed >&2; echo KEY", False),
        ("echo Aborted >&2; echo KEY; exit 1", False),
        ("echo Killed >&2; echo KEY > {output}", False),
        ("echo Killed >&2; : > {output}", True),
        ("sh -c 'echo KEY; kill -9 $$'; true", True),
        ("absent-program || echo KEY", True),
    ],
)
def test_behind_a_shell_a_word_is_no_crash_but_the_shells_own_report_is(box, script, is_error):
    assert bool(error_of(box, ["bash", "-c", script], "lines", ok_exit=[0, 1])) == is_error


def test_an_echoed_traceback_is_no_crash_and_hides_none(box):
    echo = "import sys\nsys.stderr.write('found: ' + sys.stdin.read())\n"
    assert error_of(box, box.program("tool.py", echo + "sys.exit(1)"), text=TRACEBACK) is None
    assert "crashed" in error_of(box, box.program("tool.py", echo + "{}[1]"), text=TRACEBACK)


def scanned(box, run, ending=""):
    """In `run`, `a`, `b` and `c` are the places of the cases, and `hit` is a result in the first."""
    code = (
        "import json, pathlib, sys\n"
        "files = sorted(pathlib.Path(sys.argv[1]).glob('*/*'), key=pathlib.Path.read_text)\n"
        "a, b, c = [{'uri': str(file)} for file in files]\n"
        "hit = {'ruleId': 'R', 'locations': [{'physicalLocation': {'artifactLocation': a}}]}\n"
        f"print(json.dumps({{'runs': [{run}]}}))\n{ending}"
    )
    cases = [{"id": name, "input": f"<{name}>", "expected": False} for name in "abc"]
    return box.project(cases, detector={"scanner": [*box.program("scan.py", code), "{dir}"]})


@pytest.mark.parametrize(
    ("run", "ending", "errors"),
    [
        ("{'results': [hit]}", HANDLED + "sys.exit(1)", ""),
        ("{'results': [hit | {'suppressions': [{'kind': 'inSource'}]}]}", "sys.exit(1)", ""),
        ("{'results': [hit], 'artifacts': [{'location': a}, {'location': {'uri': 'rules.yaml'}}]}", "", ""),
        ("{'results': [hit], 'artifacts': [{'location': a}, {'location': b}]}", "", "c"),
        ("{'results': [hit], 'artifacts': [{'location': a, 'roles': ['analysisTarget']}]}", "", "bc"),
    ],
)
def test_a_file_that_a_scan_skipped_is_not_clean(box, run, ending, errors):
    assert "".join(sorted(errors_of(scanned(box, run, ending).report()))) == errors


@pytest.mark.parametrize(
    ("run", "ending", "cause"),
    [("{'results': [hit]}", "1 / 0", "crashed"), ("{'results': []}", "sys.exit(1)", "no result")],
)
def test_a_scan_that_broke_off_gives_no_verdict(box, run, ending, cause):
    error = raised(scanned(box, run, ending).report)
    assert error.code == "scan-failed" and cause in str(error)


@pytest.mark.tool
def test_a_file_that_bandit_skips_is_an_error_and_its_version_is_shown(box):
    box.put("c/positive/a.py", "eval(x)\n")
    box.put("c/negative/clean.py", "x = 1\n")
    box.put("c/negative/stub.pyi", "eval(x)\n")
    detector = {"scanner": [tool("bandit"), "-q", "-f", "sarif", "-r", "{dir}"]}
    report = box.project(corpus={"path": "c", "layout": "files"}, detector=detector).report()
    assert (tp_fp_fn(report), list(errors_of(report))) == ((1, 0, 0), ["negative/stub.pyi"])
    assert f"Bandit {version('bandit')}" in evalgate.render(report, "text")


@pytest.mark.slow
def test_compare_names_a_new_version_of_the_scanner(box):
    scanned(box, "{'results': [], 'tool': {'driver': {'name': 'lint', 'version': __import__('os').environ['V']}}}")
    for number in "12":
        box.cli("run", "--output", f"v{number}", env={"V": number})
    assert "scanner lint" in box.cli("compare", "v1", "v2").stdout


@pytest.mark.slow
def test_a_run_can_be_resumed_after_its_scan(box):
    scanned(box, "{'results': [], 'tool': {'driver': {'name': 'lint', 'version': '1'}}}")
    spec = json.loads((box / "gates.yaml").read_text())
    spec["gates"]["stop"] = {"command": ["sh", "-c", 'test -e "$MARK" || { touch "$MARK"; kill $PPID; sleep 9; }']}
    box.put("gates.yaml", json.dumps(spec))
    mark = {"MARK": str(box / "../mark")}
    assert box.cli("run", "--output", "out", env=mark).returncode == 143
    done = box.cli("run", "--resume", "out", env=mark)
    assert done.returncode == 0, done.stderr
