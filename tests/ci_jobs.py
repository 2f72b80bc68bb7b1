"""Runs the shell steps of CI jobs in a local clone, against a mock host on 127.0.0.1."""

import base64
import json
import os
import re
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import forks
import yaml
from harness import ROOT, Sandbox

RECALL = {"recall": {"min": "50%", "max_drop": "1%"}}
MISSES_ONE = "def detect(case):\n    return case['n'] != 'hit2'\n"
TOKEN = "t0ken"
GIT_LOGIN = "basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
BOT = {"id": 1, "login": "github-actions[bot]", "username": "bot", "type": "Bot"}


@contextmanager
def mock_host(box):
    """Keeps the comments of pull request 7, as GitHub and GitLab do, and serves the project as a private repository."""

    class Host(BaseHTTPRequestHandler):
        def do_GET(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path, _, query = self.path.partition("?")
            if path.startswith("/project/"):
                status, data, kind = self.answer_git(path, query, sent)
            else:
                status, body = self.answer_api(path, sent)
                data, kind = json.dumps(body).encode(), "application/json"
            self.send_response_only(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        do_POST = do_PATCH = do_PUT = do_GET

        def answer_git(self, path, query, sent):
            if self.headers.get_all("Authorization") != [GIT_LOGIN]:
                return 403, b"", "text/plain"
            request = {
                "GIT_PROJECT_ROOT": str(box.folder.parent),
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
                "REMOTE_USER": "job",
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            }
            reply = subprocess.check_output(["git", "http-backend"], input=sent, env=os.environ | request)
            head, _, data = reply.partition(b"\r\n\r\n")
            return 200, data, re.search(r"Content-Type: (\S+)", head.decode())[1]

        def answer_api(self, path, sent):
            if TOKEN not in str(self.headers):
                return 401, {}
            if path.endswith("/user"):
                return (200, BOT) if "/v4/" in path else (403, {})
            if path.endswith("/merge_requests/7"):
                return 200, {"iid": 7, "state": "opened", "sha": box.git("rev-parse", "HEAD")}
            if "/pulls" in path:
                pull = {"number": 7, "state": "open", "head": {"sha": box.git("rev-parse", "HEAD")}}
                return 200, [pull] if path.endswith("/pulls") else pull
            if self.command == "POST":
                host.comments.append({"id": len(host.comments), "user": BOT, "author": BOT, "system": False})
            if self.command == "GET":
                return 200, host.comments
            comment = host.comments[-1 if self.command == "POST" else int(path.rpartition("/")[2])]
            comment.update(json.loads(sent))
            return 200, comment

    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as host:
        host.url, host.comments = f"http://127.0.0.1:{host.server_port}", []
        threading.Thread(target=host.serve_forever, args=(0.02,), daemon=True).start()
        yield host
        host.shutdown()


def value_of(expression, context):
    """Evaluates the part of GitHub's expression language that our steps use."""
    code = re.sub(r"(inputs|steps|github)\.[\w.-]+", lambda name: repr(context.get(name[0], "")), expression)
    return eval(code.replace("always()", "True").replace("&&", "and").replace("||", "or"))


def filled(text, context):
    return re.sub(r"\$\{\{ (.*?) \}\}", lambda found: value_of(found[1], context), text)


def flattened(name, value):
    if not isinstance(value, dict):
        return {name: value}
    return {path: leaf for key, each in value.items() for path, leaf in flattened(f"{name}.{key}", each).items()}


class Job:
    """A clone of the project's last commit, with no credentials and no git identity."""

    def __init__(self, box, origin, host=None):
        self.temp, self.clone = box.folder.parent, Sandbox(box.folder.parent / "workspace")
        box.git("clone", "-q", "--depth=1", box.folder.as_uri(), self.clone.folder)
        self.clone.git("remote", "set-url", "origin", origin)
        self.variables = {"GIT_CONFIG_GLOBAL": os.devnull, "no_proxy": "127.0.0.1", "RUNNER_TEMP": str(self.temp)}
        if host:
            self.variables |= {"GITHUB_SERVER_URL": host.url, "GITHUB_API_URL": host.url, "GITHUB_REPOSITORY": "o/r"}

    def succeeds(self, script, variables, folder=None):
        environment = os.environ | self.variables | variables
        if forks.server_for("command", environment) and "PATH" not in self.variables:
            script = script.replace("python -P -m evalgate", "evalgate")
        command = ["bash", "-eo", "pipefail", "-c", script]
        return subprocess.run(command, cwd=folder or self.clone.folder, env=environment).returncode == 0

    def on_github(self, event_name, event):
        """The variables that a runner sets for an event."""
        (self.temp / "event.json").write_text(json.dumps(event))
        return {
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "GITHUB_WORKSPACE": str(self.clone.folder),
            "GITHUB_STEP_SUMMARY": str(self.temp / "summary"),
            "GITHUB_OUTPUT": str(self.temp / "outputs"),
        }

    def run_action(self, event_name, event, inputs, install_from=None):
        """Runs the shell steps of action.yml, and gives its outputs and the steps that failed.

        Installing is slow, so without `install_from` the steps use the evalgate under test.
        """
        action = yaml.safe_load((ROOT / "action.yml").read_text())
        context = flattened("github", {"event_name": event_name, "event": event, "token": TOKEN})
        for name, each in action["inputs"].items():
            context[f"inputs.{name}"] = inputs.get(name, filled(each["default"], context))
        runner = self.on_github(event_name, event) | {"GITHUB_ACTION_PATH": str(install_from or ROOT)}
        failed, outputs = [], self.temp / "outputs"
        for step in [step for step in action["runs"]["steps"] if "run" in step]:
            condition = step.get("if", "True")
            if (failed and "always()" not in condition) or not value_of(condition, context):
                continue
            assert step["shell"] == "bash" and "${{" not in step["run"]
            outputs.write_text("")
            variables = {name: filled(value, context) for name, value in step.get("env", {}).items()}
            assumed = step["id"] == "install" and not install_from
            if not assumed and not self.succeeds(step["run"], runner | variables):
                failed.append(step["id"])
            context[f"steps.{step['id']}.outcome"] = "failure" if step["id"] in failed else "success"
            for name, _, value in (line.partition("=") for line in outputs.read_text().splitlines()):
                context[f"steps.{step['id']}.outputs.{name}"] = value
        return {name: filled(each["value"], context) for name, each in action["outputs"].items()}, failed
