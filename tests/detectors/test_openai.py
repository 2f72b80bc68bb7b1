import json
import math
import socket
import subprocess
import threading
import urllib.request
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import errors_of, eventually, tool, tp_fp_fn

KEY = "placeholder-for-a-key"
LEAK = json.dumps({"findings": [{"label": "leak", "message": "m"}]})


def completion(content, ending="stop", **more):
    return 200, {"choices": [{"message": {"content": content}, "finish_reason": ending, **more}]}


@pytest.fixture
def server(box, monkeypatch):
    """Runs one case for each name, whose requests get that name's replies in turn, the last one for ever."""
    replies, asked = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            name = request["messages"][-1]["content"]
            asked.append((name, self.headers["Authorization"]))
            reply = replies[name].pop(0) if len(replies[name]) > 1 else replies[name][0]
            status, body = reply() if callable(reply) else reply
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    def run(given, workers=1, **keys):
        replies.update(given)
        detector = {"openai": f"http://127.0.0.1:{http.server_port}/v1", "api_key_env": "TEST_KEY", **keys}
        cases = [{"id": name, "input": name, "expected": True} for name in given]
        return box.project(cases, detector=detector).report(workers=workers), asked

    monkeypatch.setenv("TEST_KEY", KEY)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        yield run
        http.shutdown()


def test_only_a_whole_valid_reply_is_an_answer_and_the_key_is_never_saved(box, server):
    replies = {
        "good": [completion(LEAK)],
        "busy at first": [(429, {}), (503, {}), completion(LEAK)],
        "always busy": [(503, {})],
        "cut": [completion(LEAK, "length")],
        "prose": [completion("All clear")],
        "new label": [completion(LEAK.replace("leak", "other"))],
        "no content": [completion(None)],
        "no choices": [(200, {"choices": []})],
        "echo": [(401, {"error": f"bad key {KEY}"})],
        "moved": [(302, {})],
    }
    report, asked = server(replies, labels=["leak"], retries=2)
    assert set(errors_of(report)) == set(replies) - {"good", "busy at first"}
    assert asked.count(("always busy", f"Bearer {KEY}")) == 3 and asked.count(("echo", f"Bearer {KEY}")) == 1
    assert not any(KEY.encode() in path.read_bytes() for path in (box / "reports").rglob("*") if path.is_file())


def test_requests_are_concurrent(server):
    together = threading.Barrier(3, timeout=30)
    reply = [lambda: (together.wait(), completion(LEAK))[1]]
    assert server(dict.fromkeys("abc", reply), workers=None, labels=["leak"], concurrency=3)[0].passed


def test_choices_are_scored_from_logprobs(server):
    def step(token, **others):
        top = [{"token": other, "logprob": math.log(p)} for other, p in others.items()]
        return {"token": token, "logprob": math.log(others[token]), "top_logprobs": top}

    steps = [step("art", art=0.6, none=0.2, Hello=0.2), step("5", **{"5": 0.75, "32": 0.25})]
    replies = {"scored": [completion("art5", logprobs={"content": steps})], "bare": [completion("art5")]}
    report, _ = server(replies, choices={"art5": "5", "art32": "32", "none": False}, threshold=0.9)
    assert "no logprobs" in errors_of(report)["bare"]
    assert "5 (score 0.5625), 32 (score 0.1875)" in report.cases[1].got


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def test_no_server_or_no_key_gives_no_verdict(box):
    detector = {"openai": f"http://127.0.0.1:{free_port()}/v1", "labels": ["a"]}
    assert "cannot be reached" in box.project([{"input": "a", "expected": True}], detector=detector).refusal()
    assert "UNSET_KEY holds no API key" in box.project(detector=detector | {"api_key_env": "UNSET_KEY"}).refusal()


def test_a_real_llama_server(box, model):
    port = free_port()

    def is_up():
        with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
            return True

    flags = f"--host 127.0.0.1 --port {port} -c 512 -np 1 -t 1".split()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([tool("llama-server"), "-m", model, *flags], **quiet) as process:
        try:
            eventually(is_up)
            url = {"openai": f"http://127.0.0.1:{port}/v1"}
            cases = [
                {"id": text[:6], "input": text, "expected": text == "France"}
                for text in ("France", "Italy", "word " * 900)
            ]
            plain = {
                "template": "plain",
                "prompt": "The capital of {input} is",
                "choices": {" Paris": True, " Rome": False},
            }
            report = box.project(cases, detector=url | plain | {"threshold": 0.5}).report()
            assert (tp_fp_fn(report), list(errors_of(report))) == ((1, 0, 0), ["word w"])
            examples = [{"input": "France", "answer": [{"label": "country", "message": "A country."}]}] * 2
            report = box.project(cases[:1], detector=url | {"labels": ["country"], "examples": examples}).report()
            assert tp_fp_fn(report) == (1, 0, 0) and report.runtime.tokens["detector"][1] > 5
        finally:
            process.kill()
