"""A throwaway project, driven through the API or the real command."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent

import forks
import pytest

import evalgate

ROOT = Path(__file__).resolve().parent.parent
COMMAND = [sys.executable, "-m", "evalgate"]
SEARCH_PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
PARROT = "def detect(case):\n    return case['say']\n"
SOME_CASES = {"corpus_size": {"min": 1}}


def search_path():
    """The PATH of a test, on which a shell finds the evalgate under test."""
    servers = os.environ.get(forks.SERVERS)
    return os.pathsep.join([f"{servers}/bin", SEARCH_PATH]) if servers else SEARCH_PATH


def said(name, expected, answer, **tags):
    """A case that tells the PARROT detector its answer."""
    return {"id": name, "input": {"n": name, "say": answer}, "expected": expected, "tags": tags}


def yes_no(hits=0, alarms=0, misses=0, quiet=0, prefix="", **tags):
    kinds = {"hit": (hits, True, True), "alarm": (alarms, False, True)}
    kinds |= {"miss": (misses, True, False), "quiet": (quiet, False, False)}
    return [
        said(f"{prefix}{kind}{number}", expected, answer, **tags)
        for kind, (count, expected, answer) in kinds.items()
        for number in range(count)
    ]


def echoed(cases, gates=None, **keys):
    """The report on cases that `said` made, with no worker or folder."""
    return evalgate.evaluate(lambda case: case["say"], cases, gates or SOME_CASES, **keys).report


def gate(report, name):
    return next(each for each in report.gates if each.name == name)


def tp_fp_fn(report):
    return report.counts.findings.tp, report.counts.findings.fp, report.counts.findings.fn


def errors_of(report):
    return {row.id: row.got for row in report.cases if row.outcome == "error"}


def raised(action, *args, **options):
    """The EvalgateError that the action raises."""
    with pytest.raises(evalgate.EvalgateError) as caught:
        action(*args, **options)
    return caught.value


def refusal(action, *args, **options):
    return str(raised(action, *args, **options))


def codes(report, level="warning"):
    return [notice.code for notice in report.notices if notice.level == level]


def tool(*names):
    found = next(filter(None, (shutil.which(name, path=SEARCH_PATH) for name in names)), None)
    if not found:
        pytest.skip(f"needs {names[0]}")
    return found


def from_ci_extra(module):
    return pytest.importorskip(module, reason="needs the ci extra")


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


class Sandbox:
    def __init__(self, folder):
        self.folder = folder

    def __truediv__(self, name):
        return self.folder / name

    def put(self, name, content):
        path = self / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return path

    def words(self, name):
        return (self / name).read_text().split() if (self / name).exists() else []

    def program(self, name, code):
        self.put(name, code)
        return [sys.executable, name]

    def project(self, cases=None, gates=SOME_CASES, code=PARROT, **keys):
        if cases is not None:
            self.put("cases.jsonl", cases)
        self.put("rules.py", code)
        spec = {"corpus": "cases.jsonl", "detector": {"python": "rules:detect"}, "gates": gates} | keys
        self.put("gates.yaml", json.dumps(spec, indent=1, ensure_ascii=False))
        return self

    def report(self, **flags):
        return evalgate.run(**flags if "scheduler" in flags else {"workers": 1} | flags).report

    def raised(self, **flags):
        return raised(self.report, **flags)

    def refusal(self, **flags):
        return refusal(self.report, **flags)

    def cli(self, *args, env=None, cwd=".", **options):
        """Runs the command to its end. Further options are those of `subprocess.run`, and take a new Python."""
        argv, environment = [*COMMAND, *map(str, args)], os.environ | (env or {})
        if not options and (done := forks.run_command(argv, cwd, environment, timeout=300)):
            return done
        return subprocess.run(
            argv,
            cwd=cwd,
            capture_output=True,
            encoding="utf-8",
            stdin=subprocess.DEVNULL,
            env=environment,
            timeout=300,
            **options,
        )

    def launch(self, *args):
        return subprocess.Popen(
            [*COMMAND, *map(str, args)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # A shell starts a background job with SIGINT ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def git(self, *args):
        identity = ["-c", "user.name=tests", "-c", "user.email=tests@example.invalid", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", *identity, *map(str, args)], cwd=self.folder, text=True).strip()

    def commit(self):
        if not (self / ".git").exists():
            self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "next")
        return self.git("rev-parse", "HEAD")

    def copy_of_evalgate(self):
        """The working tree as a git repository of its own, beside the project."""
        copy = Sandbox(self.folder.parent / "evalgate-source")
        shutil.copytree(ROOT / "evalgate", copy / "evalgate", ignore=shutil.ignore_patterns("__pycache__"))
        for name in ("pyproject.toml", "README.md", "action.yml", ".pre-commit-hooks.yaml"):
            shutil.copy(ROOT / name, copy / name)
        copy.commit()
        return copy
