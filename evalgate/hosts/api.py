"""Calls a host's REST API. The token goes only to the address that the job's environment gives."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, TypeVar
from urllib.parse import urlencode

import msgspec
import urllib3

from evalgate.support.errors import EvalgateError
from evalgate.support.proxies import pool_for

Read = TypeVar("Read")
_SECONDS = 30
_MOST_PAGES = 100
_MOST_BYTES = 64 << 20


class CannotComment(Exception):
    """There is no pull request to comment on, or no right to. That is no fault of the job."""


def variable(name: str, pattern: str = r"[!-~]+") -> str:
    """Returns an environment variable that must be set. An error never quotes it, since it may be a token."""
    value = os.environ.get(name, "").strip()
    if not re.fullmatch(pattern, value):
        raise EvalgateError(
            f"{name} is {'malformed' if value else 'not set'}.",
            code="comment-setup",
            fix="Set it in the environment of the step that runs 'evalgate comment'.",
        )
    return value


class _Complaint(msgspec.Struct):
    message: str = ""


class Reply(NamedTuple):
    """The host's reply to one request."""

    request: str
    status: int
    headers: urllib3.HTTPHeaderDict
    data: bytes

    @property
    def is_forbidden(self) -> bool:
        """Whether the token lacks a right. GitHub also answers 403 when a rate limit is reached."""
        return self.status == 403 and b"rate limit" not in self.data.lower()


class Api:
    """The API at the address in one environment variable, with the token in another."""

    def __init__(self, url_variable: str, token_variable: str, header: str, prefix: str = "") -> None:
        self._base = variable(url_variable, r"https?://[!-~]+").rstrip("/")
        self._token, self._token_variable = variable(token_variable), token_variable
        self._headers = {header: prefix + self._token, "Content-Type": "application/json", "User-Agent": "evalgate"}
        self._pool = pool_for(self._base)

    def call(self, method: str, path: str, body: object = None) -> Reply:
        """Sends one request. It follows no redirect, and repeats no request, which could post a comment twice."""
        request = f"{method} {path.partition('?')[0]}"
        try:
            with self._pool.request(
                method,
                self._base + path,
                body=None if body is None else msgspec.json.encode(body),
                headers=self._headers,
                redirect=False,
                retries=False,
                timeout=_SECONDS,
                preload_content=False,
            ) as response:
                return Reply(request, response.status, response.headers, response.read(_MOST_BYTES))
        except urllib3.exceptions.HTTPError as error:
            raise _failure(f"{request} got no reply ({type(error).__name__}).") from None

    def read(self, reply: Reply, kind: type[Read]) -> Read:
        """Decodes a successful reply, and raises an error for any other."""
        self._require_success(reply)
        try:
            return msgspec.json.decode(reply.data, type=kind)
        except (ValueError, msgspec.DecodeError, RecursionError):
            raise _failure(f"the reply to {reply.request} is not what this API should send.") from None

    def pages(self, path: str, kind: type[list[Read]], **query: str) -> Iterator[Read]:
        """Yields the items of a paged list. It counts the pages itself, since a Link header could lead anywhere."""
        for page in range(1, _MOST_PAGES + 1):
            reply = self.call("GET", f"{path}?{urlencode({**query, 'per_page': 100, 'page': page})}")
            yield from self.read(reply, kind)
            if 'rel="next"' not in reply.headers.get("Link", "") and not reply.headers.get("X-Next-Page"):
                return
        raise _failure(f"GET {path} has more than {_MOST_PAGES} pages.")

    def write(self, method: str, path: str, body: str) -> None:
        """Posts or replaces a comment."""
        reply = self.call(method, path, {"body": body})
        if reply.is_forbidden:
            raise CannotComment(f"{self._token_variable} may not write comments, as on a pull request from a fork.")
        self._require_success(reply)

    def _require_success(self, reply: Reply) -> None:
        if 300 <= reply.status < 400:
            raise _failure(f"{reply.request} was redirected, and the token never follows a redirect.")
        if not 200 <= reply.status < 300:
            said = ""
            with suppress(ValueError, msgspec.DecodeError, RecursionError):
                said = msgspec.json.decode(reply.data, type=_Complaint).message.replace(self._token, "***")[:200]
            raise _failure(f"{reply.request} got HTTP {reply.status}.", said and f'The host said "{said}".')


def _failure(cause: str, detail: str = "") -> EvalgateError:
    return EvalgateError(
        cause, code="comment-failed", detail=detail, fix="Check the API's address and the token, or try again."
    )
