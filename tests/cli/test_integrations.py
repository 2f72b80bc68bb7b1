"""Installing, GitHub Actions and pre-commit."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from ci_jobs import MISSES_ONE, RECALL, Job
from harness import ROOT, from_ci_extra, tool, yes_no

pytestmark = pytest.mark.tool


@pytest.fixture(autouse=True)
def quick_installs(monkeypatch):
    monkeypatch.setenv("PIP_COMPILE", "0")


def new_python(box):
    """An environment without evalgate that borrows our libraries, so that nothing large is downloaded again."""
    from_ci_extra("hatchling")
    home = box.folder.parent / "python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(str(Path(pytest.__file__).parents[1]))
    return home / "bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs_and_runs_outside_the_checkout(box, source):
    python, copy = new_python(box), box.copy_of_evalgate()
    pip, wanted = [python / "python", "-m", "pip", "-q"], f"git+{copy.folder.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", "../dist", copy.folder], check=True)
        (wanted,) = (box / "../dist").glob("evalgate_detectors-*.whl")
    subprocess.run([*pip, "install", "--no-deps", "--no-build-isolation", "--ignore-installed", wanted], check=True)
    home = subprocess.check_output([python / "python", "-c", "import evalgate; print(evalgate.__file__)"], text=True)
    assert home.startswith(str(python.parent))
    for args in (["init"], ["run", "--format", "html"]):
        subprocess.run([python / "evalgate", *args], check=True, capture_output=True)


def test_the_action_installs_evalgate_and_reports_a_regression(box, capfd):
    base = box.project(yes_no(hits=4, set="a b"), RECALL).commit()
    box.project(gates=RECALL, code=MISSES_ONE).commit()
    job = Job(box, box.folder.as_uri())
    python = new_python(box)
    # pip reads "0" as "do not isolate", and then builds with the hatchling that we have.
    job.variables |= {"PATH": f"{python}{os.pathsep}{os.environ['PATH']}", "PIP_NO_BUILD_ISOLATION": "0"}
    job.variables |= {"PIP_NO_DEPS": "1", "PIP_NO_INDEX": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    inputs = {"baseline-ref": base, "args": "--where 'set=a b'"}
    outputs, failed = job.run_action("push", {}, inputs, install_from=box.copy_of_evalgate().folder)
    assert (outputs["verdict"], failed) == ("fail", ["run"]) and (python / "evalgate").exists()
    assert "FAIL" in (box / outputs["run"] / "report.html").read_text()
    assert box.cli("verify", outputs["run"]).returncode == 0
    summary = (box / "../summary").read_text()
    assert "FAIL" in summary.splitlines()[0] and summary.index("0 fixed, 1 broken") < summary.index("| gate |")
    line = 1 + (box / "gates.yaml").read_text().splitlines().index('  "recall": {')
    assert f"::error file=gates.yaml,line={line},title=Gate recall::recall: 75.0%25" in capfd.readouterr().err


def test_a_summary_stays_under_githubs_limit_and_stdout_stays_json(box):
    box.project(yes_no(misses=1), {"a:b,c": {"metric": "recall", "min": "1%"}}, notes={"Long": "words\n" * 300_000})
    done = box.cli("run", "--format", "json", env={"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "summary"})
    assert json.loads(done.stdout)["verdict"] == "fail" and 900_000 < (box / "summary").stat().st_size < 2**20
    assert "title=Gate a%3Ab%2Cc::" in done.stderr


@pytest.mark.parametrize(
    "command", [["actionlint"], ["zizmor", "--offline", "--config", ".github/zizmor.yml", "action.yml"]]
)
def test_the_workflows_pass_their_linters(command):
    workflows = [*ROOT.glob(".github/workflows/*.yml"), ROOT / "examples/ci/comment-on-forks.yml"]
    done = subprocess.run([tool(command[0]), *command[1:], *workflows], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("hook", ["evalgate", "evalgate-isolated"])
def test_pre_commit_blocks_a_commit_that_fails_a_gate(box, monkeypatch, hook):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(box.folder.parent / "hooks"))
    pre_commit, source = tool("pre-commit"), box.copy_of_evalgate()
    hooks = [{"id": hook, "args": ["--baseline-ref", "HEAD"]}]
    box.put(
        ".pre-commit-config.yaml",
        json.dumps({"repos": [{"repo": str(source.folder), "rev": source.commit(), "hooks": hooks}]}),
    )
    box.put(".gitignore", "reports/\n")
    box.project(yes_no(hits=4), RECALL).commit()
    subprocess.run([pre_commit, "install"], check=True)
    box.commit()
    box.project(gates=RECALL, code="def detect(case):\n    return False\n")
    with pytest.raises(subprocess.CalledProcessError):
        box.commit()
    assert box.git("status", "--short") == "M  rules.py" and len(list((box / "reports").iterdir())) == 2
