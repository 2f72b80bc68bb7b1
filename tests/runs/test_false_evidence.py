"""Everyday ways to a green gate that rests on something else than what was to be judged."""

import socket

import pytest
from harness import Sandbox, gate

import evalgate

CASES = [{"id": word, "input": word, "expected": word != "z"} for word in "abz"]
ALL_FOUND = {"recall": {"min": "100%"}}
NO_DROP = {"recall": {"max_drop": "0%"}}
READS = "def detect(text):\n    return text in open({!r}).read().split()\n"
KEEPS = "def keep(text, finding):\n    return True\n"


def worsen(box, code=None, gates=NO_DROP, **keys):
    box.put("words", "a b")
    box.project(CASES, gates, code or READS.format("words"), **keys).commit()
    box.put("words", "a")


def test_a_ref_that_opens_todays_file_by_an_absolute_path_is_refused(box):
    worsen(box, READS.format(str(box / "words")))
    assert "comes from the current checkout" in box.refusal(baseline_ref="main")


def test_a_refs_broken_validator_is_not_replaced_by_todays(box):
    box.put("second.py", "def keep(:")
    worsen(box, gates=ALL_FOUND, validator={"python": "second:keep"})
    box.put("second.py", "def keep(text, finding):\n    raise ValueError\n")
    box.commit()
    box.put("second.py", KEEPS)
    assert "SyntaxError" in box.refusal(validator_ref="main~1")
    assert gate(box.report(validator_ref="main"), "errors").status == "fail"


CHAT_SERVER = """
    import http.server, json, os, sys
    words = open("words").read().split()
    class Chat(http.server.BaseHTTPRequestHandler):
        def log_message(*_): pass
        def do_POST(self):
            text = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"][-1]["content"]
            choice = {"finish_reason": "stop", "message": {"content": "yes" if text in words else "no"}}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [choice]}).encode())
    server = http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Chat)
    if not os.fork():
        server.serve_forever()
"""


def test_the_cache_does_not_answer_for_the_server_of_a_ref(box):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    asks = {"model": "m", "prompt": "{input}", "choices": {"yes": True, "no": False}}
    setup = [[*box.program("server.py", CHAT_SERVER), str(port)]]
    worsen(box, setup=setup, detector={"openai": f"http://127.0.0.1:{port}/v1"} | asks)
    assert not box.report(baseline_ref="main", cache=True).passed
    again = box.report(baseline_ref="main", cache=True)
    assert not again.passed
    assert "cannot see a change behind the server" in " ".join(again.caveats)


def test_what_the_validators_ref_installs_does_not_stand_in_for_todays_detector(box):
    installed = str(box.folder.parent / "installed")
    box.put("second.py", KEEPS)
    keys = {"validator": {"python": "second:keep"}, "setup": [["cp", "words", installed]]}
    worsen(box, READS.format(installed), ALL_FOUND, **keys)
    assert not box.report(validator_ref="main").passed
    box.project(CASES, ALL_FOUND, READS.format(installed), redact=True, **keys)
    assert "'setup' ran after today's" in " ".join(box.report(validator_ref="main").caveats)


ASKS_WORDS = "import sys, words\nprint(str(sys.stdin.read() in words.WORDS).lower())\n"


def test_the_cache_notices_code_outside_the_specs_folder(box):
    box.put("src/words.py", "WORDS = 'ab'")
    box.put("src/cli.py", ASKS_WORDS)
    box.put("cases.jsonl", CASES)
    command = {"command": "python -B ../src/cli.py"}
    Sandbox(box / "evals").project(gates=ALL_FOUND, corpus="../cases.jsonl", detector=command)
    box.commit()
    assert box.report(spec="evals/gates.yaml", cache=True).passed
    box.put("cases.jsonl", CASES[:2])
    assert box.report(spec="evals/gates.yaml", cache=True).provenance.cached_answers == 2
    box.put("src/words.py", "WORDS = 'a'")
    assert not box.report(spec="evals/gates.yaml", cache=True).passed


REBUILDS = """
import logging.handlers, os, shutil
logging.handlers.RotatingFileHandler("log", maxBytes=999).emit(logging.makeLogRecord({"msg": "loaded"}))
if not os.path.exists("built") or os.path.getmtime("words") > os.path.getmtime("built"):
    shutil.copy("words", "built")
"""


def test_the_cache_notices_a_file_of_which_only_the_time_was_asked(box):
    box.put("words", "a b")
    box.project(CASES, ALL_FOUND, REBUILDS + READS.format("built")).report()
    assert [box.report(cache=True).provenance.cached_answers for _ in range(2)] == [0, 3]
    box.put("words", "a")
    assert not box.report(cache=True).passed


STARTS_TOOL = """
import subprocess
def detect(text):
    return subprocess.check_output(["own-tool"], input=text, text=True).strip() == "true"
"""


@pytest.mark.parametrize(
    "detector",
    [
        {"command": "env A=1 own-tool"},
        {"command": ["bash", "-o", "pipefail", "-ec", "own-tool | cat"]},
        {"python": "rules:detect"},
    ],
)
def test_a_ref_cannot_start_todays_program_indirectly(box, monkeypatch, detector):
    script = f'#!/bin/sh\ngrep -qw "$(cat)" {box / "words"} && echo true || echo false\n'
    box.put("own-tool.sh", script).chmod(0o755)
    (box.folder.parent / "own-tool").symlink_to(box / "own-tool.sh")
    monkeypatch.setenv("PATH", str(box.folder.parent), prepend=":")
    worsen(box, STARTS_TOOL, detector=detector)
    assert "comes from the current checkout" in box.refusal(baseline_ref="main")


def test_a_ref_may_read_downloads_that_are_kept_inside_the_checkout(box, monkeypatch):
    box.put(".gitignore", ".cache")
    box.put(".cache/hub/model", "")
    box.put("../site-packages/hub.py", "import os\nopen(os.environ['XDG_CACHE_HOME'] + '/hub/model').close()")
    monkeypatch.setenv("XDG_CACHE_HOME", str(box / ".cache"))
    monkeypatch.setenv("PYTHONPATH", str(box.folder.parent / "site-packages"), prepend=":")
    worsen(box, "import hub\n" + READS.format("words"))
    assert gate(box.report(baseline_ref="main"), "recall").status == "fail"


ADDS_EXTRA = """
import os
words = [word for name in ("words", "extra") if os.path.exists(name) for word in open(name).read().split()]
def detect(text):
    return text in words
"""


def test_an_ignored_file_that_the_detector_reads_is_named_beside_the_verdict(box):
    box.put(".gitignore", "extra\nreports")
    box.put("extra", "b")
    worsen(box, ADDS_EXTRA)
    caveats = box.report(baseline_ref="main").caveats
    assert any("checkout lacks extra" in caveat for caveat in caveats)
    box.project(CASES, ALL_FOUND, ADDS_EXTRA).commit()
    assert box.report().caveats == ["The run used extra, which git ignores, so the commit does not hold all that ran."]


def test_an_ignored_file_that_setup_makes_needs_no_caveat(box):
    box.put(".gitignore", "extra\nreports")
    worsen(box, ADDS_EXTRA, setup=["cp words extra"])
    box.commit()
    assert box.report(baseline_ref="main~1").caveats == []


@pytest.mark.parametrize(
    ("flags", "script", "warns"),
    [
        ("-c", "false; true", True),
        ("-c", "false\ntrue\n", True),
        ("-ec", "true; true", False),
        ("-c", "set -eu\ntrue\ntrue", False),
        ("-c", "true &&\n  true\n", False),
        ("-c", "echo 'a; b';", False),
        ("-c", "if true; then true; fi", False),
    ],
)
def test_a_shell_that_goes_on_after_a_failure_is_warned_of(box, flags, script, warns):
    command = ["bash", flags, script]
    box.project(CASES, {"checks": {"command": command}}, "def detect(text): return text != 'z'", setup=[command])
    assert sum("without -e" in warning for warning in box.report().warnings) == (2 if warns else 0)


def test_answers_of_a_command_that_are_joined_outside_a_clean_commit_get_a_caveat(box):
    box.put("words.py", "WORDS = 'a'")
    box.put("cli.py", ASKS_WORDS)
    box.project(CASES, ALL_FOUND, detector={"command": "python -B cli.py"})
    first = evalgate.run(shard=(1, 2))
    box.put("words.py", "WORDS = 'b'")
    merged = evalgate.merge(first, evalgate.run(shard=(2, 2)), output="../mixed")
    assert "cannot tell whether" in " ".join(merged.report.caveats)
    box.commit()
    assert evalgate.merge(*(evalgate.run(shard=(k, 2)) for k in (1, 2)), output="../whole").report.caveats == []

    box.put("words.py", "WORDS = 'a' if __import__('sys').stdin.buffer.peek() != b'b' else 1 / 0")
    box.refusal(output="../stopped", fail_fast=True)
    box.put("words.py", "WORDS = 'z'")
    assert "cannot tell whether" in " ".join(box.report(resume="../stopped").caveats)


def test_redact_withholds_inputs_that_the_detector_takes_for_paths(box):
    box.put("scans/jane-doe.txt", "x")
    cases = [{"id": "1", "input": "scans/jane-doe.txt", "expected": True}]
    cases += [{"id": "2", "input": "key-of-jane-doe", "expected": False}]
    code = "import os\ndef detect(path):\n    return os.path.exists(path) and open(path).read() == 'x'\n"
    box.project(cases, ALL_FOUND, code, redact=True)
    before = box.report(cache=True, output="run")
    saved = [path for name in ("run", ".evalgate") for path in (box / name).rglob("*") if path.is_file()]
    assert [path.name for path in saved if b"jane-doe" in path.read_bytes()] == []
    box.put("scans/jane-doe.txt", "y")
    assert box.report().provenance.detector_sha256 != before.provenance.detector_sha256


def test_a_stale_installed_copy_that_a_command_gate_may_test_is_named(box):
    box.put("src/own/__init__.py", "WORKS = False")
    box.put("../site-packages/own/__init__.py", "WORKS = True")
    gates = {"tests": {"command": ["python", "-B", "-c", "import own; assert own.WORKS"]}}
    box.project(CASES, gates, "def detect(text): return text != 'z'").commit()
    installed = {"PYTHONPATH": str(box.folder.parent / "site-packages")}
    assert "an installed copy" in box.cli("run", env=installed).stdout
    box.put("src/own/__init__.py", "WORKS = True")
    assert "an installed copy" not in box.cli("run", env=installed).stdout
