import json
import os
import pty
import shlex
import subprocess
import sys

import pytest
from harness import COMMAND, ROOT, codes, said, tool, yes_no

import evalgate

pytestmark = pytest.mark.slow

RECALL = {"recall": {"min": "75%"}}


@pytest.mark.parametrize("template", ["python", "command", "sarif", "classifier"])
def test_init_writes_a_project_that_passes_and_never_overwrites(box, template):
    exits = [
        box.cli(*args).returncode for args in (["init", "new", "--template", template], ["check", "new/gates.yaml"])
    ]
    done = box.cli("run", "new/gates.yaml")
    assert [*exits, done.returncode, box.cli("init", "new").returncode] == [0, 0, 0, 2]
    assert "GATE RESULTS: PASS" in done.stdout and len(list((box / "new/reports").iterdir())) == 1


@pytest.mark.model
def test_the_model_template_passes_with_the_small_model(box, model):
    box.cli("init", "--template", "gguf")
    lines = (box / "gates.yaml").read_text().splitlines()
    box.put("gates.yaml", "\n".join(f"  gguf: {model}" if line.startswith("  gguf:") else line for line in lines))
    assert box.report(workers=2).passed


@pytest.mark.parametrize(
    ("spec", "needs"),
    [
        ("gates.yaml", "mypy"),
        ("examples/bandit/gates.yaml", "bandit"),
        ("examples/intents/gates.yaml", "python3"),
        ("examples/javascript/gates.yaml", "node"),
        ("examples/moderation/gates.yaml", "python3"),
        ("examples/personal-data/gates.yaml", "python3"),
        ("examples/ranked/gates.yaml", "python3"),
        ("examples/review-tone/baseline.yaml", "python3"),
        ("examples/semgrep/gates.yaml", "semgrep"),
    ],
)
@pytest.mark.tool
def test_an_example_passes_with_no_stale_known_failure(box, spec, needs):
    tool(needs)
    report = evalgate.run(ROOT / spec, output="out").report
    assert report.passed and report.warnings == [] and codes(report) == []


def test_the_example_of_a_gate_in_pytest_passes(box):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", ROOT / "examples/intents"]
    assert subprocess.run(command, capture_output=True).returncode == 0


@pytest.mark.model
def test_the_model_examples(box, model):
    assert evalgate.run(ROOT / "examples/review-tone/gates.yaml", output="out", only=["roc_auc"]).passed
    assert box.cli("check", ROOT / "examples/regulation-scanner/gates.yaml").returncode == 0


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "Usage"),
        (["run", "absent.yaml"], "evalgate init"),
        (["run", "--worker", "2"], "--workers"),
        (["run", "--workers", "0"], "--workers"),
        (["run", "--absent"], "[usage]"),
        (["run", "--shard", "3/2"], "K/N"),
        (["run", "--only", "recal"], "Did you mean 'recall'?"),
        (["run", "--where", "set"], "TAG=VALUE"),
        (["run", "--where", "set=z"], "no case has set=z"),
        (["run", "--output", "rules.py/x"], "Not a directory"),
        (["run", "--reserved"], "no case is reserved"),
        (["run", "--baseline-ref", "main"], "git repository"),
        (["run", "--baseline-ref", ""], "is blank"),
        (["report", "."], "not a saved run"),
        (["verify", "absent"], "not a saved run"),
        (["compare", "."], "two runs"),
        (["signoff", ".", "--reason", "x"], "--accept or --reject"),
    ],
)
def test_a_bad_call_is_exit_2_with_a_message_on_stderr_alone(box, args, message):
    done = box.project(yes_no(hits=1, set="a"), RECALL).cli(*args)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr and "Traceback" not in done.stderr


def test_a_fault_of_our_own_is_exit_2(box):
    broken = "import evalgate.gates.judge as j; j.kind_of = None; from evalgate.cli.main import main; main()"
    box.project(yes_no(hits=1))
    done = subprocess.run([COMMAND[0], "-c", broken, "run"], capture_output=True, text=True)
    assert done.returncode == 2 and "[internal-error]" in done.stderr


def test_after_a_failure_the_suggested_command_explains_it(box):
    done = box.project([said("-it's", True, False)], RECALL).cli("run")
    (hint,) = [line for line in done.stdout.splitlines() if line.startswith("Next: evalgate ")]
    assert done.returncode == 1 and "missed by the detector" in box.cli(*shlex.split(hint)[2:]).stdout


def test_no_case_is_blamed_for_a_gate_that_is_not_about_answers(box):
    done = box.project(yes_no(hits=1, misses=1), {"corpus_size": {"min": 3}}).cli("run")
    assert done.returncode == 1 and "To see why" not in done.stderr


def test_a_partial_run_is_marked_and_keeps_the_error_gate(box):
    gates = RECALL | {
        "corpus_size": {"min": 4},
        "lint": {"command": "false"},
        "b": {"metric": "f1", "where": {"set": "b"}, "min": 0},
    }
    box.project(yes_no(hits=2, set="a") + yes_no(misses=2, set="b"), gates)
    report = box.report(only=["recall", "corpus_size"], where={"set": "a"})
    assert {each.name: each.status for each in report.gates} == {
        "recall": "pass",
        "corpus_size": "warn",
        "errors": "pass",
    }
    assert report.headline.endswith("PARTIAL RUN")


def test_verbose_lists_every_case_and_report_prints_what_run_did(box):
    done = box.project(yes_no(hits=2, misses=150), RECALL).cli("run", "--output", "out")
    assert done.stdout == box.cli("report", "out").stdout
    # The saved report cannot name its folder, which the two closing lines do.
    assert done.stdout.splitlines()[:-2] == (box / "out/report.txt").read_text().splitlines()[:-2]
    everything = box.cli("report", "out", "--verbose").stdout
    assert all(name in everything and name not in done.stdout for name in ("miss149", "hit1"))


def on_terminal(*args, **env):
    ours, theirs = pty.openpty()
    subprocess.run(["stty", "cols", "80", "rows", "24"], stdin=theirs, check=True)
    with subprocess.Popen([*COMMAND, *args], stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"} | env):
        os.close(theirs)
        shown = b""
        with pytest.raises((OSError, EOFError)):
            while data := os.read(ours, 65536):
                shown += data
            raise EOFError
    os.close(ours)
    return shown.decode()


def test_a_terminal_gets_progress_and_colour_unless_no_color(box):
    box.project(yes_no(hits=3))
    shown = on_terminal("run", "--output", "out")
    assert "\x1b[1;32mPASS" in shown and "| 0/3 cases" in shown and "\x1b" not in (box / "out/report.txt").read_text()
    plain = on_terminal("run", NO_COLOR="1")
    assert "PASSED" in plain and "\x1b[1" not in plain


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("t.jsonl", [{"input": "other"}, {"input": "Same  TEXT"}, {"input": "exact"}], []),
        ("t.txt", "other\nSame  TEXT\nexact\n", []),
        ("t.csv", "body;y\nSame  TEXT;1\nexact;0\n", ["--against-field", "body"]),
    ],
)
def test_check_lists_the_cases_that_a_training_set_holds(box, name, content, flags):
    box.project(
        [{"id": f"c{at}", "input": text, "expected": True} for at, text in enumerate(["same text", "exact", "new"])],
        code="1 / 0",
    )
    lines = [
        line.split() for line in box.cli("check", "--against", box.put(name, content).name, *flags).stdout.splitlines()
    ]
    assert [line[:2] for line in lines[-2:]] == [["c0", f"{name}:2"], ["c1", f"{name}:3"]]
    assert (lines[-2][-1], lines[-1][-1]) == ("spacing", "exactly")


def test_schema_prints_the_schema(box):
    assert json.loads(box.cli("schema").stdout)["required"] == ["corpus", "detector", "gates"]
