"""Closed streams, Windows, and what `init`, the hooks and the action assume of their repository."""

import os
import subprocess
import sys

import pytest
import yaml
from harness import COMMAND, ROOT, yes_no

AS_ON_WINDOWS = "import signal, sys\nsys.platform = 'win32'\ndel signal.SIGHUP\nsys.modules['fcntl'] = None\n"


@pytest.mark.slow
@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&-", "<&- >&- 2>&-"])
@pytest.mark.parametrize(("cases", "code"), [(yes_no(hits=1), 0), (yes_no(misses=1), 1)])
def test_closed_streams_leave_the_verdict(box, closed, cases, code):
    box.project(cases, {"recall": {"min": "50%"}}).commit()
    box.put("untracked", "")
    done = subprocess.run(["sh", "-c", f'"$@" run {closed}', "sh", *COMMAND], capture_output=True, text=True)
    assert done.returncode == code and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    "use",
    [
        "sys.argv[1:] = ['--version']\nimport evalgate.__main__",
        "import evalgate\ntry: evalgate.run\nexcept evalgate.EvalgateError as e: print(e, file=sys.stderr); exit(2)",
    ],
)
def test_windows_is_told_of_wsl(use):
    # Coverage itself cannot start on a pretended Windows.
    unmeasured = os.environ | {"EVALGATE_COVERAGE_ROOT": ""}
    done = subprocess.run([sys.executable, "-c", AS_ON_WINDOWS + use], capture_output=True, text=True, env=unmeasured)
    assert done.returncode == 2 and "needs WSL" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, b"reports/\n.evalgate/\n"),
        (b"*.log\r\n/reports", b"*.log\r\n/reports\r\n.evalgate/\r\n"),
        (b".evalgate\nreports/", b".evalgate\nreports/"),
    ],
)
def test_init_has_git_ignore_runs_and_the_cache(box, before, after):
    if before:
        box.put(".gitignore", before)
    assert (box.cli("init").returncode, (box / ".gitignore").read_bytes()) == (0, after)


def test_the_hooks_run_at_one_stage():
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert [hook["stages"] for hook in hooks] == [["pre-commit"]] * 2


@pytest.mark.slow
def test_the_action_takes_the_first_parent_of_a_pull_requests_merge(box):
    old_base, head = box.commit(), box.commit()
    box.git("checkout", "-q", "-b", "merge", old_base)
    box.put("newer", "")
    new_base = box.commit()
    box.git("merge", "-q", "--no-ff", "-m", "merge\n\nparent of nothing", head)
    workspace, outputs = box / "../workspace", box / "../outputs"
    box.git("clone", "-q", "--depth=1", box.folder.as_uri(), workspace)
    steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    (script,) = [step["run"] for step in steps if step.get("id") == "baseline"]

    def baseline(ref, pull_head):
        given = {"REF": ref, "PULL_BASE": old_base, "PULL_HEAD": pull_head, "SPEC": "gates.yaml"}
        given |= {"GITHUB_OUTPUT": str(outputs), "GITHUB_SHA": ""}
        subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=workspace, env=os.environ | given, check=True)
        return outputs.read_text().split("=")[-1].strip()

    assert baseline(old_base, head) == new_base
    assert baseline(head, head) == head, "a ref that the user names is kept"
    assert baseline(old_base, box.git("rev-parse", "HEAD")) == old_base, "the branch itself ends in a merge"
