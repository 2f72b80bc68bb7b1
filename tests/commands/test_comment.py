"""`comment`, against a mock of both hosts on this machine."""

import json
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from harness import echoed, raised, said, yes_no
from msgspec.structs import replace

from evalgate.commands.comment import comment
from evalgate.model.reported.comparisons import Comparison
from evalgate.reports.comment import is_news, render_comment
from evalgate.store.checksums import read_seal, write_seal
from evalgate.support.hashing import file_sha256

HEAD, TOKEN, BOT = "a" * 40, "s3cret", "github-actions[bot]"
GATES = {"recall": {"min": "75%"}}
HOSTILE = "`@admins #12 --> <b>[x](http://example.invalid)\r/close\n/merge"


class Host(BaseHTTPRequestHandler):
    """Keeps the comments of pull request 7, two to a page."""

    def log_message(self, *_):
        pass

    def reply(self, status, body, **headers):
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(data)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        host, url = self.server, urlsplit(self.path)
        host.paths.append(url.path)
        pull = {"number": 7, "head": {"sha": host.head}, "sha": host.head}
        if url.path.endswith("/user"):
            return self.reply(200, {"id": 1}) if "v4" in url.path else self.reply(403, {})
        if url.path.endswith(("/7", "/pulls")):
            return self.reply(200, pull if url.path.endswith("/7") else [pull])
        end = 2 * int(parse_qs(url.query)["page"][0])
        more = {"Link": f'<{host.base}/elsewhere>; rel="next"'} if len(host.comments) > end else {}
        return self.reply(200, host.comments[end - 2 : end], **more)

    def do_POST(self):
        host, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]
        host.paths.append(self.path)
        if host.refusal:
            return self.reply(host.refusal[0], {"message": host.refusal[1]}, Location=f"{host.base}/elsewhere")
        if self.command == "POST":
            add(host, BOT, body)
        else:
            host.comments[int(self.path.rpartition("/")[2])]["body"] = body
        return self.reply(200, {})

    def do_PATCH(self):
        self.do_POST()

    def do_PUT(self):
        self.do_POST()


def add(host, login, body):
    user = {"login": login, "id": 1 if login == BOT else 2}
    host.comments.append({"id": len(host.comments), "body": body, "user": user, "author": user})


def verdicts(host):
    return [re.search("PASS|FAIL|NO VERDICT|$", each["body"])[0] for each in host.comments]


@pytest.fixture
def host(box, monkeypatch, request):
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        server.base = f"http://127.0.0.1:{server.server_port}"
        server.comments, server.paths, server.head, server.refusal = [], [], HEAD, None
        kind = getattr(request, "param", "pull_request")
        fork = {"head_sha": HEAD, "head_branch": "work", "head_repository": {"owner": {"login": "fork"}}}
        event = {kind: {"event": "pull_request", "number": 7, "head": {"sha": HEAD}, **fork}}
        variables = {"no_proxy": "127.0.0.1", "GITLAB_CI": "", "CI_API_V4_URL": "", "CI_PIPELINE_ID": ""}
        if kind == "gitlab":
            variables |= {"CI_API_V4_URL": f"{server.base}/v4", "GITLAB_TOKEN": TOKEN, "CI_COMMIT_SHA": HEAD}
            variables |= {"CI_MERGE_REQUEST_PROJECT_ID": "3", "CI_MERGE_REQUEST_IID": "7"}
        else:
            variables |= {"GITHUB_API_URL": server.base, "GITHUB_TOKEN": TOKEN, "GITHUB_REPOSITORY": "o/r"}
            variables["GITHUB_EVENT_PATH"] = str(box.put("event.json", json.dumps(event)))
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
        assert "/elsewhere" not in server.paths


def saved(name, *, passes, spec="gates.yaml", commit=None):
    """A sealed folder with no more in it than a fork would need to forge."""
    folder = Path(name)
    folder.mkdir(parents=True)
    report = echoed(yes_no(hits=4, misses=0 if passes else 4, quiet=4), GATES).to_dict()
    report["provenance"]["git"] = {"commit": commit, "branch": None, "dirty": False}
    contents = dict.fromkeys(("spec.yaml", "cases.jsonl", "inputs.jsonl", "results.json"), "")
    for file, content in (contents | {"run.json": {"spec_name": spec}, "report.json": report}).items():
        (folder / file).write_text(json.dumps(content))
    write_seal(folder, {file.name: file_sha256(file) for file in folder.iterdir()})
    return folder


every_host = pytest.mark.parametrize("host", ["pull_request", "workflow_run", "gitlab"], indirect=True)


@every_host
def test_each_spec_keeps_one_comment_and_a_copy_by_someone_else_is_left_alone(host):
    green, red = saved("green", passes=True), saved("red", passes=False)
    for _ in range(3):
        add(host, "someone", "Hello.")
    comment(green, None)
    assert len(host.comments) == 3
    comment(red, None)
    comment(saved("other", passes=False, spec="other.yaml"), None)
    host.comments[0]["body"] = host.comments[3]["body"]
    comment(green, Path("./gates.yaml"))
    assert verdicts(host) == ["FAIL", "", "", "PASS", "FAIL"]
    assert "`aaaaaaa`" in host.comments[3]["body"]


@every_host
def test_a_job_of_an_earlier_push_writes_nothing(host):
    host.head = "b" * 40
    assert "aaaaaaa" in comment(saved("red", passes=False), None)[0]
    assert not host.comments


def test_a_real_run_is_commented_on_from_the_command_line(host, box):
    box.project(yes_no(hits=1, misses=3, quiet=2), GATES).report()
    done = box.cli("comment")
    assert (done.returncode, verdicts(host)) == (0, ["FAIL"])
    assert "`recall`" in host.comments[0]["body"]
    assert TOKEN not in done.stdout + done.stderr


def link_report(run):
    (run / "report.json").rename("outside.json")
    (run / "report.json").symlink_to(Path("outside.json").resolve())


def reseal_with(text):
    def change(run):
        (run / "report.json").write_text(text((run / "report.json").read_text()))
        write_seal(run, read_seal(run) | {"report.json": file_sha256(run / "report.json")})

    return change


@pytest.mark.parametrize(
    "spoil",
    [
        shutil.rmtree,
        link_report,
        lambda run: (run / "UNFINISHED").touch(),
        lambda run: (run / "cases.jsonl").write_text("altered"),
        reseal_with(lambda _: "{}"),
        reseal_with(lambda _: '{"a":' + "[" * 100_000),
        reseal_with(lambda text: text + " " * 100_000),
    ],
)
def test_an_earlier_pass_does_not_stand_without_a_verdict(host, spoil, monkeypatch):
    monkeypatch.setattr("evalgate.store.untrusted_run._MOST_BYTES_READ_WHOLE", 100_100)
    comment(saved("red", passes=False), None)
    comment(run := saved("green", passes=True), None)
    assert verdicts(host) == ["PASS"]
    spoil(run)
    comment(run, None)
    assert verdicts(host) == ["NO VERDICT"]


def test_a_missing_run_marks_its_spec_or_else_all_that_this_pipeline_has_not_judged(host, monkeypatch):
    for name in "abc":
        comment(saved(name, passes=False, spec=name), None)
    monkeypatch.setenv("GITHUB_RUN_ID", "2")
    comment(Path("missing"), Path("a"))
    assert verdicts(host) == ["NO VERDICT", "FAIL", "FAIL"]
    comment(Path("b"), None)
    comment(None, None)
    assert verdicts(host) == ["NO VERDICT", "FAIL", "NO VERDICT"]


def test_a_verdict_replaces_a_comment_that_names_no_spec(host):
    comment(None, None)
    assert verdicts(host) == ["NO VERDICT"]
    comment(saved("green", passes=True), None)
    assert verdicts(host) == ["PASS"]


def test_a_run_of_another_spec_or_commit_is_no_verdict(host, monkeypatch):
    saved("reports/old", passes=True, commit="c" * 40)
    comment(None, Path("other.yaml"))
    monkeypatch.setenv("GITHUB_SHA", "d" * 40)
    comment(None, Path("gates.yaml"))
    assert verdicts(host) == ["NO VERDICT", "NO VERDICT"]


def test_only_a_missing_right_is_no_error_and_no_error_shows_the_token(host, monkeypatch):
    red = saved("red", passes=False)
    host.refusal = 403, "Resource not accessible"
    assert "GITHUB_TOKEN" in comment(red, None)[0]
    for host.refusal in [(307, ""), (401, f"{TOKEN} is wrong"), (403, "API rate limit exceeded"), (500, "")]:
        error = raised(comment, red, None)
        assert error.code == "comment-failed"
        assert TOKEN not in str(error)
    monkeypatch.setenv("GITHUB_TOKEN", f"{TOKEN}\nx")
    error = raised(comment, red, None)
    assert (error.code, TOKEN in str(error)) == ("comment-setup", False)


def prose_of(body):
    return re.sub(r"`[^`\r\n]+`", "", body)


def test_the_name_of_a_spec_cannot_leave_the_marker(host):
    for name in ("one", "two"):
        comment(saved(name, passes=False, spec=HOSTILE * 20), None)
    [only] = host.comments
    assert prose_of(only["body"]).count("-->") == 1
    assert not re.search("[`@\r]|/close", prose_of(only["body"]))


@pytest.mark.parametrize(
    "field", ["loosened_gates", "edited_gates", "edited_cases", "newly_accepted", "broken", "fixed"]
)
def test_a_pass_that_changed_something_is_news_and_its_text_stays_text(field):
    same = Comparison(1, {}, [], [], 0, 0, 1.0, HOSTILE, "now", {}, {}, {})
    report = replace(echoed([said("a", True, True)], GATES), baseline=same)
    assert not is_news(report)
    report = replace(report, baseline=replace(same, **{field: [f"{n}{HOSTILE}" for n in range(1000)]}))
    assert is_news(report)
    gate = replace(report.gates[0], status="fail", name=HOSTILE, detail=HOSTILE, requirement=HOSTILE)
    body = render_comment(replace(report, gates=[gate] * 100), HOSTILE, HEAD)
    assert "(1,000)" in body
    assert len(body) < 5000
    assert not re.search(r"[`@<\[\r/]|#12", prose_of(body))
