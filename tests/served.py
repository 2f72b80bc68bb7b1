"""A mock of an OpenAI-compatible server on this machine, and what it may say."""

import json
import math
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

YES_NO = {"yes": True, "no": False}


class Asked(NamedTuple):
    path: str
    headers: Any
    fields: dict
    port: int

    @property
    def case(self):
        return self.fields["messages"][-1]["content"] if "messages" in self.fields else self.fields["prompt"]


def step(*tokens):
    """The first of these (token, probability) pairs is the one generated."""
    top = [{"token": token, "logprob": math.log(probability)} for token, probability in tokens]
    return top[0] | {"top_logprobs": top}


def completion(content, *steps, ending="stop", message=None, **more):
    choice = {"message": {"content": content, **(message or {})}, "finish_reason": ending}
    return 200, {"choices": [choice | ({"logprobs": {"content": steps}} if steps else {})], **more}


def yes(**more):
    return completion("yes", step(("yes", 0.9), ("no", 0.1)), **more)


def in_turn(replies):
    """Gives each case its replies in turn, the last one for ever."""
    return lambda asked: replies[asked.case].pop(0) if len(replies[asked.case]) > 1 else replies[asked.case][0]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Mock:
    """`answer` gives a status, a body and perhaps headers; or None, to drop the connection."""

    def __init__(self, box, http):
        self.box, self.http, self.url = box, http, f"http://127.0.0.1:{http.server_port}/v1"
        self.answer, self.asked = None, []

    def project(self, answer, inputs=("a",), spec=None, **keys):
        self.answer = answer
        cases = [{"id": text[:30], "input": text, "expected": True} for text in inputs]
        detector = {"openai": self.url} | ({} if "labels" in keys else {"choices": YES_NO}) | keys
        return self.box.project(cases, detector=detector, **spec or {})

    def run(self, replies, **keys):
        """One case for each name, with its list of replies."""
        return self.project(in_turn(replies), list(replies), **keys).report()


@contextmanager
def mock_server(box):
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            fields = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            mock.asked.append(asked := Asked(self.path, self.headers, fields, self.client_address[1]))
            if (reply := mock.answer(asked)) is None:
                self.close_connection = True
                return
            status, body, *headers = reply
            data = json.dumps(body).encode()
            self.send_response_only(status)
            for name, value in {"Content-Length": str(len(data)), **dict(*headers)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        mock = Mock(box, http)
        threading.Thread(target=http.serve_forever, args=(0.02,), daemon=True).start()
        yield mock
        http.shutdown()
