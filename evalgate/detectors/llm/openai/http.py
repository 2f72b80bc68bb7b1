"""Sends requests to a model's server over one connection, retries them, and keeps secrets out of the replies."""

import json
import math
import os
import random
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple
from urllib.parse import quote

import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError, ProxyError, SSLError

from evalgate.detectors.contract import CannotStart, CaseError
from evalgate.detectors.llm.openai.kind import ServerSettings
from evalgate.detectors.programs.launch import REFERENCE
from evalgate.support import limits
from evalgate.support.errors import brief
from evalgate.support.masking import masked, secret_spellings
from evalgate.support.proxies import pool_for
from evalgate.version import __version__

_RETRIED_STATUSES = (408, 409, 429)
_LONGEST_WAIT_SECONDS = 60
_CONNECT_SECONDS = 20
# A shorter key is a placeholder such as "EMPTY", and replacing it would damage an answer.
_SHORTEST_IN_ANSWER, _SHORTEST_IN_ERROR = 8, 4


class Response(NamedTuple):
    """A server's response to one request."""

    status: int
    headers: Mapping[str, str]
    text: str
    """With ${NAME} in place of each variable's value."""
    unmasked: str
    """To be parsed, since a variable may be spelt like a key or a token."""


class Transport:
    """The connection to one server, with the spec's headers, query and key."""

    def __init__(self, settings: ServerSettings) -> None:
        self.settings = settings
        self.secrets: dict[str, str] = {}
        """The value of each variable that is sent."""
        self.base, _, query = settings.target.partition("#")[0].partition("?")
        self.base = self.base.rstrip("/")
        self.query = REFERENCE.sub(lambda found: quote(self._variable(found[1]), safe=""), query)
        self.headers = urllib3.HTTPHeaderDict(
            {"Content-Type": "application/json", "User-Agent": f"evalgate/{__version__}"}
        )
        if settings.api_key_env:
            self.headers["Authorization"] = f"Bearer {self._variable(settings.api_key_env, 'API key')}"
        for name, value in settings.headers.items():
            self.headers[name] = REFERENCE.sub(lambda found: self._variable(found[1]), value.strip())
        self.pool = pool_for(self.base)
        self.was_reached = False

    def _variable(self, name: str, meaning: str = "value that can be sent") -> str:
        value = os.environ.get(name, "").strip()
        if not (value and value.isascii() and value.isprintable()):
            raise CannotStart(
                f"the variable {name} holds no {meaning}.",
                code="variable-not-set",
                fix="Set it, or take it out of the spec.",
            )
        self.secrets[name] = value
        return value

    def post(self, path: str, fields: Mapping[str, Any]) -> Response:
        """Sends a request, and returns the first response that is not worth another try, or else the last."""
        # urllib3's Retry does not fit. It raises on a Retry-After of "0.5" or "soon", does not cover a streamed body
        # that breaks off, and cannot stop at once for a server that was never reached yet wait for one that was.
        body, attempt = json.dumps(fields).encode(), 0
        while True:
            is_last, asked_wait = attempt == self.settings.retries, None
            try:
                response = self._send("POST", self.base + path, body, self.settings.timeout)
            except HTTPError as error:
                self._raise_unless_retried(error, is_last)
            else:
                if response.status == 401:
                    raise self.denial(response)
                if is_last or not (response.status in _RETRIED_STATUSES or response.status >= 500):
                    return response
                asked_wait = retry_after(response.headers.get("Retry-After", ""))
            # Workers that were turned away together should not come back together.
            wait = 2**attempt / 4 * random.uniform(1, 1.25) if asked_wait is None else asked_wait
            time.sleep(min(_LONGEST_WAIT_SECONDS, wait))
            attempt += 1

    def look_beside(self, path: str) -> str:
        """Returns a page of the same server outside its /v1, or "" if there is none."""
        if self.base.endswith("/v1"):
            with suppress(HTTPError, CaseError):
                response = self._send("GET", self.base.removesuffix("/v1") + path, None, 5)
                return response.text if response.status == 200 else ""
        return ""

    def _send(self, method: str, url: str, body: bytes | None, seconds: float) -> Response:
        response = self.pool.request(
            method,
            f"{url}?{self.query}" if self.query else url,
            body=body,
            headers=self.headers,
            timeout=urllib3.Timeout(connect=_CONNECT_SECONDS, read=seconds),
            retries=False,
            # A redirect would carry the key to another address.
            redirect=False,
            preload_content=False,
        )
        self.was_reached = True
        data = bytearray()
        for piece in response.stream(limits.MIB):
            data += piece
            if len(data) > limits.ANSWER_BYTES:
                response.close()
                raise CaseError(f"the server wrote more than the limit of {limits.size(limits.ANSWER_BYTES)}")
        shortest = _SHORTEST_IN_ANSWER if response.status == 200 else _SHORTEST_IN_ERROR
        text = data.decode(errors="replace")
        return Response(response.status, response.headers, self._masked(text, shortest), text)

    def masked_reply(self, text: str) -> str:
        """Returns a model's text with the secrets masked.

        A value that is spelt like a choice or a label stays: it is scored, and the saved spec holds it anyway.
        """
        return self._masked(text, _SHORTEST_IN_ANSWER, " ".join([*self.settings.choices, *self.settings.labels]))

    def _raise_unless_retried(self, error: HTTPError, is_last: bool) -> None:
        # urllib3 counts a refused connection and an unknown host as ConnectTimeoutError.
        is_down = isinstance(error, ConnectTimeoutError | ProxyError)
        reason = self._masked(str(error.__cause__ or error), _SHORTEST_IN_ERROR)
        if not self.was_reached and isinstance(error, SSLError):
            raise CannotStart(
                f"{self.base} cannot be reached: {reason}.",
                code="server-unreachable",
                fix="Check that it speaks https, and name a private authority's certificate in SSL_CERT_FILE.",
            ) from None
        if not self.was_reached and is_down:
            raise CannotStart(
                f"{self.base} cannot be reached: {reason}.", code="server-unreachable", fix="Start the server first."
            ) from None
        if is_last and is_down:
            raise CannotStart(
                f"{self.base} can no longer be reached: {reason}.", code="server-unreachable", fix="Start it again."
            ) from None
        if is_last:
            raise CaseError("the connection failed", reason) from None

    def denial(self, response: Response) -> CannotStart:
        """Returns the error that stops the run when the server does not accept the key."""
        sent = ", ".join(self.secrets)
        fix = f"Check {sent}, and what that key may do" if sent else "Give it a key in 'api_key_env' or 'headers'"
        return CannotStart(
            f"{self.base} answered {response.status}:",
            code="server-denied-access",
            detail=f"{brief(response.text, 300)}.",
            fix=f"{fix}.",
        )

    def _masked(self, text: str, shortest: int, public: str = "") -> str:
        """Masks the secrets of at least `shortest` characters, except those that `public` holds."""
        secrets = {
            name: value
            for name, value in self.secrets.items()
            if len(value) >= shortest and value.casefold() not in public.casefold()
        }
        return masked(text, secret_spellings(secrets))


def retry_after(header: str) -> float | None:
    """Returns the seconds that a Retry-After header asks for, as a number or as a date."""
    try:
        seconds = float(header)
    except ValueError:
        try:
            moment = parsedate_to_datetime(header)
        except (ValueError, OverflowError):
            return None
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time()
    return None if math.isnan(seconds) else max(0, seconds)
