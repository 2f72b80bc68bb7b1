"""Asks a model behind an OpenAI-compatible server."""

from dataclasses import replace
from typing import Any

import msgspec

from evalgate.detectors.contract import CannotStart, CaseError, Detector, Reply, RunContext
from evalgate.detectors.llm.openai.context_guard import ContextGuard
from evalgate.detectors.llm.openai.http import Response, Transport
from evalgate.detectors.llm.openai.kind import ServerSettings
from evalgate.detectors.llm.openai.reply import Completion, completion_of, reply_of, reports_an_error
from evalgate.detectors.llm.openai.request import Dialect, Server, server_behind
from evalgate.detectors.llm.prompt import Message, as_plain_prompt, conversation, question
from evalgate.model.answers import Exchange
from evalgate.support.errors import brief

_GREETING_TOKENS = 16
_THINKING_TOKENS = 4096


def build(settings: ServerSettings, run_context: RunContext) -> Detector:
    """Returns a Detector that sends each case to the server."""
    return _ServedModel(settings, run_context)


class _ServedModel:
    def __init__(self, settings: ServerSettings, run_context: RunContext) -> None:
        self.settings, self.off_the_clock = settings, run_context.uncounted
        self.is_chat = settings.template == "chat"
        self.opening = conversation(settings, "")[:-1]
        self.transport = Transport(settings)
        self.dialect = Dialect(settings)
        self.guard = ContextGuard(settings, self.transport, self.count_tokens)
        if not self.is_chat and self.transport.look_beside("/") == "Ollama is running":
            raise _no_plain_prompts()

    def __call__(self, value: Any, finding: dict[str, Any] | None, _: str | None) -> Reply:
        messages = [*self.opening, {"role": "user", "content": question(self.settings.prompt, value, finding)}]
        if self.is_chat:
            prompt = "\n".join(f"[{message['role']}] {message['content']}" for message in messages)
        else:
            prompt = as_plain_prompt(messages)
        exchange = Exchange("", prompt)
        try:
            completion = self.complete(messages)
            exchange = msgspec.structs.replace(completion.exchange(prompt), notices=self.dialect.notices())
            self.guard.check(messages, completion, self.dialect.server == "Ollama")
            return reply_of(self.settings, completion, exchange, self.dialect.length_field)
        except CaseError as error:
            raise error.with_output(msgspec.structs.replace(error.exchange or exchange, prompt=prompt)) from None

    def complete(self, messages: list[Message]) -> Completion:
        completion, server = self.ask(messages)
        if server == "other" or self.dialect.server != "other":
            return completion
        if server == "Ollama" and not self.is_chat:
            raise _no_plain_prompts()
        # The first reply shows which server this is. The case is asked again, as all later ones will be.
        self.dialect = replace(self.dialect, server=server)
        with self.off_the_clock():
            return self.ask(messages)[0]

    def count_tokens(self, messages: list[Message]) -> int | None:
        length = self.dialect.length_field
        with self.off_the_clock():
            return self.ask(messages, {length: 1} if length in self.dialect.fields() else {})[0].prompt_tokens

    def ask(self, messages: list[Message], overrides: dict[str, Any] | None = None) -> tuple[Completion, Server]:
        """Sends one prompt, and again without any optional field that the server refuses."""
        dialect = self.dialect
        while True:
            response = self.post(messages, dialect.fields() | (overrides or {}))
            if response.status == 200:
                break
            plainer = dialect.after_refusal(response.text) if response.status in (400, 403, 422) else None
            if not plainer:
                if response.status == 403:
                    self.raise_if_denied(dialect)
                raise _failure_of(response, dialect)
            dialect = plainer
        # Only an answer shows that the field was at fault, and not the case.
        self.dialect = dialect
        try:
            body = msgspec.json.decode(response.unmasked)
            if reports_an_error(body):
                raise CaseError(
                    "the server reports an error", brief(response.text, 300), exchange=Exchange(response.text)
                )
            completion = completion_of(body, self.is_chat).masked(self.transport.masked_reply)
            return completion, server_behind(response.headers, body)
        except (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError):
            raise CaseError(
                "the server's reply is not a completion", brief(response.text), exchange=Exchange(response.text)
            ) from None

    def post(self, messages: list[Message], fields: dict[str, Any]) -> Response:
        if self.is_chat:
            return self.transport.post("/chat/completions", fields | {"messages": messages})
        return self.transport.post("/completions", fields | {"prompt": as_plain_prompt(messages)})

    def raise_if_denied(self, dialect: Dialect) -> None:
        """Stops the run if a bare greeting gets a 403 too. Otherwise the case or a field was at fault, not the key."""
        model = {name: value for name, value in dialect.fields().items() if name == "model"}
        response = self.post([{"role": "user", "content": "Hello"}], model | {dialect.length_field: _GREETING_TOKENS})
        if response.status == 403:
            raise self.transport.denial(response)


def _no_plain_prompts() -> CannotStart:
    return CannotStart(
        "Ollama cannot do 'template: plain': it wraps each prompt in the chat template, and gives no logprobs.",
        code="plain-prompt-unsupported",
        fix="Use 'template: chat', or run the model with llama-server or as 'gguf'.",
    )


def _failure_of(response: Response, dialect: Dialect) -> CaseError:
    fix = ""
    if "content_filter" in response.text:
        fix = ". Its content filter refused the case. Relax it, or use another server"
    elif "could not finish the message" in response.text.lower():
        fix = f". {_more_room(dialect)}"
    elif response.status == 403:
        fix = ". A request without this case and without the optional fields was not denied"
    elif response.status == 404:
        fix = ". Check 'model', and the URL, which usually ends in /v1"
    elif 300 <= response.status < 400:
        fix = ". Redirects are not followed, so write the final URL"
    return CaseError(
        f"the server answered {response.status}", brief(response.text, 300) + fix, exchange=Exchange(response.text)
    )


def _more_room(dialect: Dialect) -> str:
    """The server's own advice is `max_tokens`, which its reasoning models refuse and `choices` does not use."""
    limits = [value for name, value in dialect.fields().items() if name in ("max_tokens", "max_completion_tokens")]
    room = max([_THINKING_TOKENS, *(4 * limit for limit in limits if isinstance(limit, int))])
    removal = "max_tokens: null, " if dialect.settings.request.get("max_tokens") else ""
    return f"The model thinks first, so give it room with 'request: {{{removal}max_completion_tokens: {room}}}'"
