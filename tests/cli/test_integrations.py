"""Installing, GitHub Actions and pre-commit."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from harness import ROOT, tool, yes_no

pytestmark = pytest.mark.tool

RECALL = {"recall": {"min": "50%", "max_drop": "1%"}}


@pytest.fixture(autouse=True)
def quick_installs(monkeypatch):
    monkeypatch.setenv("PIP_COMPILE", "0")


def new_python(box):
    """An environment without evalgate that borrows our libraries, so that nothing large is downloaded again."""
    home = box.folder.parent / "python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(str(Path(pytest.__file__).parents[1]))
    return home / "bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs_and_runs_outside_the_checkout(box, source):
    copy, python = box.copy_of_evalgate(), new_python(box)
    pip, wanted = [python / "python", "-m", "pip", "-q"], f"git+{copy.folder.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", "../dist", copy.folder], check=True)
        (wanted,) = (box / "../dist").glob("evalgate_detectors-*.whl")
    subprocess.run([*pip, "install", "--no-deps", "--no-build-isolation", "--ignore-installed", wanted], check=True)
    home = subprocess.check_output([python / "python", "-c", "import evalgate; print(evalgate.__file__)"], text=True)
    assert home.startswith(str(python.parent))
    for args in (["init"], ["run", "--format", "html"]):
        subprocess.run([python / "evalgate", *args], check=True, capture_output=True)


def run_action(action, workspace, environment, **inputs):
    """Runs the shell steps of action.yml as a runner would, and gives its outputs and whether it succeeded."""
    definition = yaml.safe_load((action / "action.yml").read_text())
    context = {f"inputs.{name}": inputs.get(name, each["default"]) for name, each in definition["inputs"].items()}

    def filled(text):
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda name: context.get(name[1], ""), text)

    succeeded, outputs = True, workspace.parent / "outputs"
    for step in [step for step in definition["runs"]["steps"] if "run" in step]:
        condition = re.sub(
            r"(inputs|steps)\.[\w.-]+", lambda name: repr(context.get(name[0], "")), step.get("if", "True")
        )
        condition = condition.replace("always()", "True").replace("&&", "and").replace("||", "or")
        if (succeeded or "always()" in step.get("if", "")) and eval(condition):
            assert step["shell"] == "bash" and "${{" not in step["run"]
            outputs.write_text("")
            variables = {name: filled(value) for name, value in step.get("env", {}).items()}
            variables |= environment | {"GITHUB_OUTPUT": str(outputs), "GITHUB_ACTION_PATH": str(action)}
            succeeded &= not subprocess.run(
                ["bash", "-eo", "pipefail", "-c", step["run"]], cwd=workspace, env=os.environ | variables
            ).returncode
            for name, _, value in (line.partition("=") for line in outputs.read_text().splitlines()):
                context[f"steps.{step['id']}.outputs.{name}"] = value
    return {name: filled(each["value"]) for name, each in definition["outputs"].items()}, succeeded


def test_the_action_fetches_the_base_of_a_pull_request_and_reports_a_regression(box, capfd):
    base = box.project(yes_no(hits=4, set="a b"), RECALL).commit()
    box.project(gates=RECALL, code="def detect(case):\n    return case['n'] != 'hit2'\n").commit()
    workspace = box.folder.parent / "workspace"
    box.git("clone", "-q", "--depth=1", box.folder.as_uri(), workspace)
    runner = {
        "PATH": f"{new_python(box)}{os.pathsep}{os.environ['PATH']}",
        "GITHUB_ACTIONS": "true",
        "GITHUB_WORKSPACE": str(workspace),
        "GITHUB_STEP_SUMMARY": str(box / "../summary"),
        "RUNNER_TEMP": str(box.folder.parent),
    }
    action = box.copy_of_evalgate().folder
    outputs, succeeded = run_action(action, workspace, runner, **{"baseline-ref": base, "args": "--where 'set=a b'"})
    assert (outputs["verdict"], succeeded) == ("fail", False)
    assert (
        "FAIL" in (box / outputs["run"] / "report.html").read_text()
        and box.cli("verify", outputs["run"]).returncode == 0
    )
    summary = (box / "../summary").read_text()
    assert "FAIL" in summary.splitlines()[0] and summary.index("0 fixed, 1 broken") < summary.index("| gate |")
    line = 1 + (box / "gates.yaml").read_text().splitlines().index('  "recall": {')
    assert f"::error file=gates.yaml,line={line},title=Gate recall::recall: 75.0%25" in capfd.readouterr().err
    assert run_action(action, workspace, runner, **{"baseline-ref": "HEAD"})[0]["verdict"] == "pass"
    outputs, succeeded = run_action(action, workspace, runner, **{"baseline-ref": ""})
    assert (outputs["verdict"], succeeded) == ("none", False)


def test_a_summary_stays_under_githubs_limit_and_stdout_stays_json(box):
    box.project(yes_no(misses=1), {"a:b,c": {"metric": "recall", "min": "1%"}}, notes={"Long": "words\n" * 300_000})
    done = box.cli("run", "--format", "json", env={"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "summary"})
    assert json.loads(done.stdout)["verdict"] == "fail" and 900_000 < (box / "summary").stat().st_size < 2**20
    assert "title=Gate a%3Ab%2Cc::" in done.stderr


@pytest.mark.parametrize("command", [["actionlint"], ["zizmor", "--offline", "action.yml", ".github"]])
def test_the_workflows_pass_their_linters(command):
    workflows = sorted(ROOT.glob(".github/workflows/*.yml")) if len(command) == 1 else []
    done = subprocess.run([tool(command[0]), *command[1:], *workflows], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("hook", ["evalgate", "evalgate-isolated"])
def test_pre_commit_blocks_a_commit_that_fails_a_gate(box, monkeypatch, hook):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(box.folder.parent / "hooks"))
    source = box.copy_of_evalgate()
    hooks = [{"id": hook, "args": ["--baseline-ref", "HEAD"]}]
    box.put(
        ".pre-commit-config.yaml",
        json.dumps({"repos": [{"repo": str(source.folder), "rev": source.commit(), "hooks": hooks}]}),
    )
    box.put(".gitignore", "reports/\n")
    box.project(yes_no(hits=4), RECALL).commit()
    subprocess.run([tool("pre-commit"), "install"], check=True)
    box.commit()
    box.project(gates=RECALL, code="def detect(case):\n    return False\n")
    with pytest.raises(subprocess.CalledProcessError):
        box.commit()
    assert box.git("status", "--short") == "M  rules.py" and len(list((box / "reports").iterdir())) == 2
