"""Chooses the fields of a request: OpenAI's, plus what the server shows that it takes, less what it refuses."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from evalgate.detectors.llm.openai.kind import ServerSettings
from evalgate.model.notices import Notice

Server = Literal["llama-server", "Ollama", "vLLM", "other"]

_MANY_ALTERNATIVES, _FEW_ALTERNATIVES = 20, 5
_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
_OWN_FIELDS: dict[Server, dict[str, Any]] = {
    # Its prompt cache makes a result depend on the requests before it.
    "llama-server": {"cache_prompt": False, **_NO_THINKING},
    "Ollama": {"reasoning_effort": "none"},
    "vLLM": _NO_THINKING,
    "other": {},
}
_LOSSES = {
    "temperature": "its replies are sampled, and may differ from run to run",
    "seed": "its replies may differ from run to run",
    "logprobs": "its choices have no scores",
    "response_format": "nothing holds its replies to the shape of findings",
    "cache_prompt": "its prompt cache may make an answer depend on the cases before it",
    "chat_template_kwargs": "thinking was not turned off",
    "reasoning_effort": "thinking was not turned off",
}
_QUOTING_KEYS = ("input", "request", "body", "flagged_input")
_TOO_LONG = re.compile(r"context|too (large|long)", re.IGNORECASE)


def server_behind(headers: Mapping[str, str], completion: Mapping[str, Any]) -> Server:
    """Returns which server sent a completion. It goes by several signs, since a gateway hides some."""
    build = str(completion.get("system_fingerprint"))
    if build == "fp_ollama":
        return "Ollama"
    if "llama.cpp" in headers.get("Server", "") or "timings" in completion or re.fullmatch(r"b\d+-\w+", build):
        return "llama-server"
    return "vLLM" if "stop_reason" in completion["choices"][0] else "other"


@dataclass(frozen=True)
class Dialect:
    """What is known so far of the fields that a server takes."""

    settings: ServerSettings
    server: Server = "other"
    refused: frozenset[str] = frozenset()
    """Of these, `max_tokens` is renamed, `top_logprobs` is lowered, and the others are left out."""

    def fields(self) -> dict[str, Any]:
        """Returns all fields of a request except the prompt."""
        fields = self._ours() | self.settings.request
        if not fields.get("logprobs"):
            fields.pop("top_logprobs", None)
        return {name: value for name, value in fields.items() if value is not None}

    @property
    def length_field(self) -> str:
        is_renamed = "max_tokens" in self.refused or self.settings.request.get("max_completion_tokens")
        return "max_completion_tokens" if is_renamed else "max_tokens"

    def _ours(self) -> dict[str, Any]:
        settings = self.settings
        fields: dict[str, Any] = {"model": settings.model, "temperature": 0, "seed": 42, **_OWN_FIELDS[self.server]}
        if not settings.choices:
            fields |= {self.length_field: settings.max_tokens, "response_format": _findings_format(settings.labels)}
        else:
            fields[self.length_field] = max(len(choice.encode()) for choice in settings.choices) + 2
            if settings.template == "chat":
                has_few = "top_logprobs" in self.refused
                fields |= {"logprobs": True, "top_logprobs": _FEW_ALTERNATIVES if has_few else _MANY_ALTERNATIVES}
            else:
                fields["logprobs"] = _FEW_ALTERNATIVES if self.server == "other" else _MANY_ALTERNATIVES
        return {name: value for name, value in fields.items() if name not in self.refused & _LOSSES.keys()}

    def after_refusal(self, body: str) -> Self | None:
        """Returns the dialect without the field that an error names, or None if that is the user's or is needed."""
        complaint = _complaint(body).lower()
        ours = (self.fields().keys() - self.settings.request.keys()) & {*_LOSSES, "max_tokens", "top_logprobs"}
        if _TOO_LONG.search(complaint):
            ours.discard("max_tokens")
        name = next((word for word in re.findall(r"\w+", complaint) if word in ours), None)
        if name == "top_logprobs" and name in self.refused:
            name = "logprobs" if "logprobs" in ours else None
        elif name == "logprobs" and "top_logprobs" in ours - self.refused and re.search(r"\b\d\d?\b", complaint):
            name = "top_logprobs"  # It names a limit.
        return replace(self, refused=self.refused | {name}) if name else None

    def notices(self) -> tuple[Notice, ...]:
        """Returns a warning for each refused field that the answers depend on."""
        said = [
            Notice(
                "parameter-refused",
                f"The server refused '{name}', so {loss}. 'request: {{{name}: null}}' accepts that.",
            )
            for name, loss in _LOSSES.items()
            if name in self.refused
        ]
        if "top_logprobs" in self.refused and "logprobs" not in self.refused:
            said.append(
                Notice(
                    "parameter-refused",
                    f"The server refused {_MANY_ALTERNATIVES} 'top_logprobs', so its scores rest on "
                    f"{_FEW_ALTERNATIVES} tokens. 'request: {{top_logprobs: {_FEW_ALTERNATIVES}}}' accepts that.",
                )
            )
        return tuple(said)


def _complaint(body: str) -> str:
    """What an error says, without the request that some servers quote in it."""

    def without_quotes(part: dict[str, Any]) -> dict[str, Any]:
        first = {"param": part.get("param")}
        return first | {name: value for name, value in part.items() if name not in _QUOTING_KEYS}

    try:
        return str(json.loads(body, object_hook=without_quotes))
    except (ValueError, RecursionError):
        return body


def _findings_format(labels: tuple[str, ...]) -> dict[str, Any]:
    finding = _object(label={"type": "string", "enum": list(labels)}, message={"type": "string"})
    schema = _object(findings={"type": "array", "items": finding})
    return {"type": "json_schema", "json_schema": {"name": "findings", "strict": True, "schema": schema}}


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
