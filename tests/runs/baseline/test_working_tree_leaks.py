"""The working tree's files, programs and servers never stand in for the base commit's."""

import socket

import pytest
from harness import gate
from word_project import ALL_FOUND, CASES, KEEPS, READS, worsen

pytestmark = pytest.mark.slow


def test_a_ref_that_opens_todays_file_by_an_absolute_path_is_refused(box):
    worsen(box, READS.format(str(box / "words")))
    assert box.raised(baseline_ref="main").code == "baseline-uses-working-tree"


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


@pytest.mark.server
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
    assert "'setup' ran after the working tree's" in " ".join(box.report(validator_ref="main").caveats)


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
    assert box.raised(baseline_ref="main").code == "baseline-uses-working-tree"


def test_a_ref_may_read_downloads_that_are_kept_inside_the_checkout(box, monkeypatch):
    box.put(".gitignore", ".cache")
    box.put(".cache/hub/model", "")
    box.put("../site-packages/hub.py", "import os\nopen(os.environ['XDG_CACHE_HOME'] + '/hub/model').close()")
    monkeypatch.setenv("XDG_CACHE_HOME", str(box / ".cache"))
    monkeypatch.setenv("PYTHONPATH", str(box.folder.parent / "site-packages"), prepend=":")
    worsen(box, "import hub\n" + READS.format("words"))
    assert gate(box.report(baseline_ref="main"), "recall").status == "fail"
