"""`openai`: a model behind an OpenAI-compatible server. Nothing in a reply is taken on trust."""

import json
import math
import os
import time
import urllib.error
import urllib.request
from http.client import HTTPException
from typing import Any

import msgspec

from evalgate.detectors.base import CannotStart, CaseError, Detector, Reply, Surroundings
from evalgate.detectors.kinds.openai_kind import ServerSettings
from evalgate.detectors.prompting import (
    as_plain_prompt,
    choice_reply,
    conversation,
    generated_reply,
    question,
)
from evalgate.model.answers import Exchange
from evalgate.support import limits
from evalgate.support.errors import brief

_BUSY = (429, 503)
_LONGEST_WAIT_SECONDS = 30
_ALTERNATIVES = 20

Step = tuple[str, dict[str, float]]
"""A generated token, and the log-probability of each token that could have stood there."""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the key to another address."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def build(settings: ServerSettings, _: Surroundings) -> Detector:
    return _Server(settings)


class _Server:
    def __init__(self, settings: ServerSettings) -> None:
        self.settings = settings
        self.key = os.environ.get(settings.api_key_env, "").strip() if settings.api_key_env else ""
        if settings.api_key_env and not (self.key and self.key.isascii() and self.key.isprintable()):
            raise CannotStart(f"the variable {settings.api_key_env} holds no API key. Set it, or remove 'api_key_env'.")
        self.is_chat = settings.template == "chat"
        self.url = settings.target.rstrip("/") + ("/chat/completions" if self.is_chat else "/completions")
        self.opener = urllib.request.build_opener(_NoRedirects)
        self.opening = conversation(settings, "")[:-1]
        self.was_reached = False

    def __call__(self, value: Any, finding: dict[str, Any] | None, _: str | None) -> Reply:
        messages = [*self.opening, {"role": "user", "content": question(self.settings.prompt, value, finding)}]
        if self.is_chat:
            prompt = "\n".join(f"[{message['role']}] {message['content']}" for message in messages)
        else:
            prompt = as_plain_prompt(messages)
        body = ""
        try:
            body = self.post({"messages": messages} if self.is_chat else {"prompt": prompt})
            return self.read(msgspec.json.decode(body), prompt)
        except (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError):
            raise CaseError(f"the server's reply is not a completion: {brief(body)}", Exchange(body, prompt)) from None
        except CaseError as error:
            raise CaseError(str(error), error.exchange or Exchange(body, prompt)) from None

    def parameters(self) -> dict[str, Any]:
        settings = self.settings
        # llama-server's prompt cache makes a result depend on the requests before it.
        fixed = {"temperature": 0, "seed": 42, "cache_prompt": False} | (
            {"model": settings.model} if settings.model else {}
        )
        if settings.choices:
            wanted = {"logprobs": True, "top_logprobs": _ALTERNATIVES} if self.is_chat else {"logprobs": _ALTERNATIVES}
            return fixed | wanted | {"max_tokens": max(len(choice.encode()) for choice in settings.choices) + 2}
        finding = _object(label={"type": "string", "enum": list(settings.labels)}, message={"type": "string"})
        schema = {"name": "findings", "strict": True, "schema": _object(findings={"type": "array", "items": finding})}
        return fixed | {
            "max_tokens": settings.max_tokens,
            "response_format": {"type": "json_schema", "json_schema": schema},
        }

    def post(self, asked: dict[str, Any]) -> str:
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {self.key}"} if self.key else {})
        request = urllib.request.Request(self.url, json.dumps(asked | self.parameters()).encode(), headers)
        for attempt in range(self.settings.retries + 1):
            status, retry_after, body = self.send(request)
            if status not in _BUSY or attempt == self.settings.retries:
                break
            time.sleep(min(_LONGEST_WAIT_SECONDS, int(retry_after) if retry_after.isdecimal() else 2**attempt / 4))
        if status != 200:
            raise CaseError(f"the server answered {status}: {brief(body, 300)}")
        return body

    def send(self, request: urllib.request.Request) -> tuple[int, str, str]:
        try:
            try:
                response = self.opener.open(request)
            except urllib.error.HTTPError as refusal:
                response = refusal
            self.was_reached = True
            with response:
                data = response.read(limits.ANSWER_BYTES + 1)
        except (OSError, HTTPException) as error:
            if isinstance(error, urllib.error.URLError) and not self.was_reached:
                raise CannotStart(f"{self.url} cannot be reached: {error.reason}. Start the server first.") from None
            raise CaseError(f"the connection failed: {self.without_key(str(error))}") from None
        if len(data) > limits.ANSWER_BYTES:
            raise CaseError(f"the server wrote more than the limit of {limits.size(limits.ANSWER_BYTES)}")
        return (
            response.status,
            response.headers.get("Retry-After", ""),
            self.without_key(data.decode(errors="replace")),
        )

    def without_key(self, text: str) -> str:
        # A short key is a placeholder such as "x", and replacing it would damage replies.
        return text.replace(self.key, "[key]") if len(self.key) >= 8 else text

    def read(self, completion: dict[str, Any], prompt: str) -> Reply:
        choice, usage = completion["choices"][0], completion.get("usage") or {}
        text = choice["message"]["content"] if self.is_chat else choice["text"]
        counts = {"prompt_tokens": usage.get("prompt_tokens"), "reply_tokens": usage.get("completion_tokens")}
        exchange = msgspec.convert({"reply": text, "prompt": prompt, **counts}, Exchange)
        if self.settings.context and (exchange.prompt_tokens or 0) >= self.settings.context:
            raise CaseError(f"the input fills the context of {self.settings.context:,} tokens", exchange)
        ending = choice.get("finish_reason")
        if self.settings.choices and ending in ("stop", "length") and (steps := _steps(choice.get("logprobs"))):
            return choice_reply(self.settings, _masses(list(self.settings.choices), steps), exchange)
        if ending != "stop":
            raise CaseError(f"the reply was cut off: finish_reason is {brief(ending)}", exchange)
        return self.unscored_choice(exchange) if self.settings.choices else generated_reply(self.settings, exchange)

    def unscored_choice(self, exchange: Exchange) -> Reply:
        if self.settings.threshold is not None:
            raise CaseError("the server sent no logprobs, so there is no score to hold to 'threshold'", exchange)
        for choice, answer in self.settings.choices.items():
            if _loose(choice).rstrip() == _loose(exchange.reply).rstrip(" \n.\"'"):
                return Reply(answer, exchange)
        raise CaseError(f"the reply is none of the choices: {brief(exchange.reply)}", exchange)


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _loose(text: str) -> str:
    return text.lstrip(" \n\"'").casefold()


def _steps(logprobs: dict[str, Any] | None) -> list[Step]:
    if not logprobs:
        return []
    if "content" not in logprobs:
        return list(zip(logprobs["tokens"], logprobs["top_logprobs"], strict=True))
    return [
        (step["token"], {each["token"]: each["logprob"] for each in [step, *step.get("top_logprobs", ())]})
        for step in logprobs["content"] or ()
    ]


def _masses(choices: list[str], steps: list[Step]) -> dict[str, float]:
    """Follows the reply while it could be several choices, crediting each token that tells them apart."""
    weights = dict.fromkeys(choices, 0.0)
    said, so_far = "", 1.0

    def credit(text: str, weight: float) -> None:
        whole = [choice for choice in choices if _loose(choice).rstrip() == _loose(text).rstrip(" \n.\"'")]
        fitting = whole or [choice for choice in choices if _loose(text) and _loose(choice).startswith(_loose(text))]
        for choice in fitting:
            weights[choice] += weight / len(fitting)

    for generated, alternatives in steps:
        for token, log_probability in alternatives.items():
            if token != generated:
                credit(said + token, so_far * math.exp(log_probability))
        said, so_far = said + generated, so_far * math.exp(alternatives[generated])
        if sum(_loose(choice).startswith(_loose(said)) for choice in choices) < 2:
            break
    credit(said, so_far)
    return weights
