"""`openai`: a model behind an OpenAI-compatible server.

Tells whether a server read the whole prompt. Ollama drops the oldest messages or cuts the text, unasked.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import msgspec

from evalgate.detectors.contract import CannotStart, CaseError, Detector, Reply, RunContext
from evalgate.detectors.llm.openai.http import Response, Transport
from evalgate.detectors.llm.openai.kind import ServerSettings
from evalgate.detectors.llm.openai.reply import Completion, completion_of, reply_of, reports_an_error
from evalgate.detectors.llm.openai.request import Dialect, Server, server_behind
from evalgate.detectors.llm.prompt import Message, as_plain_prompt, conversation, question
from evalgate.model.answers import Exchange
from evalgate.support.errors import brief

# Generous bounds on the tokens that a chat template adds.
_AROUND_A_MESSAGE, _AROUND_A_PROMPT = 32, 256
_SMALLEST_CONTEXT = 64
_MORE = " and so on"


class ContextGuard:
    def __init__(
        self, settings: ServerSettings, transport: Transport, count: Callable[[list[Message]], int | None]
    ) -> None:
        """`count` asks the server how many tokens it reads of a prompt."""
        self.settings, self.transport, self.count = settings, transport, count

    @cached_property
    def ollama_context(self) -> int | None:
        """Known once the model is loaded."""
        name = str(self.settings.request.get("model", self.settings.model)).casefold()
        with suppress(LookupError, TypeError, ValueError, AttributeError):
            loaded = json.loads(self.transport.look_beside("/api/ps"))["models"]
            named = [each for each in loaded if each["name"].casefold() in (name, f"{name}:latest")]
            return int(named[0]["context_length"])
        return None

    def check(self, messages: list[Message], completion: Completion, is_ollama: bool) -> None:
        context = min(filter(None, [self.settings.context, is_ollama and self.ollama_context]), default=0)
        read = completion.prompt_tokens or 0
        fix = "Shorten the case or the examples, or give the server a larger context"
        fix += " with OLLAMA_CONTEXT_LENGTH" if is_ollama else ""
        if context and (read >= context or read + (completion.reply_tokens or 0) > context):
            raise CaseError(f"the input fills the context of {context:,} tokens. {fix}")
        is_suspect = (context or is_ollama) and _may_not_fit(messages, read, context or _SMALLEST_CONTEXT)
        if (
            completion.is_truncated
            or _has_too_few(messages, read)
            or (is_suspect and self._prompt_was_truncated(messages, read))
        ):
            size = f" to fit its context of {context:,} tokens" if context else ""
            raise CaseError(f"the server shortened the prompt{size}. {fix}")

    def _prompt_was_truncated(self, messages: list[Message], read: int) -> bool:
        """Lengthens the message that would be lost first. A server that reads all of it then counts more tokens."""
        oldest = next(message for message in messages if message["role"] != "system")
        longer = [each | {"content": each["content"] + _MORE} if each is oldest else each for each in messages]
        return (self.count(longer) or 0) <= read


def _has_too_few(messages: list[Message], read: int) -> bool:
    """A word takes a token at least, or with the rare tokenizer that joins words, nearly so."""
    return 0 < read < sum(len(message["content"].split()) for message in messages) * 0.7 - _AROUND_A_MESSAGE


def _may_not_fit(messages: list[Message], read: int, context: int) -> bool:
    """Spares most cases a second request. A token takes a byte at least."""
    *earlier, last = messages
    examples = [len(message["content"].encode()) for message in earlier if message["role"] != "system"]
    kept = sum(len(message["content"].encode()) for message in earlier if message["role"] == "system")
    # An example is dropped only if it does not fit beside what was read, and a cut leaves about half a context or more.
    may_have_dropped = bool(examples) and read + max(examples) + _AROUND_A_MESSAGE > context
    may_have_cut = kept + len(last["content"].encode()) + _AROUND_A_PROMPT > context and read > 0.4 * context
    return read > 0 and (may_have_dropped or may_have_cut)


_NO_PLAIN_PROMPTS = (
    "Ollama cannot do 'template: plain': it wraps each prompt in the chat template, and gives no logprobs. "
    "Use 'template: chat', or run the model with llama-server or as 'gguf'."
)


def build(settings: ServerSettings, surroundings: RunContext) -> Detector:
    return _ServedModel(settings, surroundings)


class _ServedModel:
    def __init__(self, settings: ServerSettings, surroundings: RunContext) -> None:
        self.settings, self.off_the_clock = settings, surroundings.uncounted
        self.is_chat = settings.template == "chat"
        self.opening = conversation(settings, "")[:-1]
        self.transport = Transport(settings)
        self.dialect = Dialect(settings)
        self.guard = ContextGuard(settings, self.transport, self.count_tokens)
        if not self.is_chat and self.transport.look_beside("/") == "Ollama is running":
            raise CannotStart(_NO_PLAIN_PROMPTS)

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
            raise CaseError(
                str(error), exchange=msgspec.structs.replace(error.exchange or exchange, prompt=prompt)
            ) from None

    def complete(self, messages: list[Message]) -> Completion:
        completion, server = self.ask(messages)
        if server == "other" or self.dialect.server != "other":
            return completion
        if server == "Ollama" and not self.is_chat:
            raise CannotStart(_NO_PLAIN_PROMPTS)
        # The first reply shows which server this is. The case is asked again, as all later ones will be.
        self.dialect = replace(self.dialect, server=server)
        with self.off_the_clock():
            return self.ask(messages)[0]

    def count_tokens(self, messages: list[Message]) -> int | None:
        length = self.dialect.length_field
        with self.off_the_clock():
            return self.ask(messages, {length: 1} if length in self.dialect.fields() else {})[0].prompt_tokens

    def ask(self, messages: list[Message], overrides: dict[str, Any] | None = None) -> tuple[Completion, Server]:
        path = "/chat/completions" if self.is_chat else "/completions"
        case = {"messages": messages} if self.is_chat else {"prompt": as_plain_prompt(messages)}
        dialect = self.dialect
        while (response := self.transport.post(path, dialect.fields() | case | (overrides or {}))).status != 200:
            if response.status not in (400, 422) or not (plainer := dialect.after_refusal(response.text)):
                raise CaseError(_describe_failure(response), exchange=Exchange(response.text))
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
            problem = f"the server's reply is not a completion: {brief(response.text)}"
            raise CaseError(problem, exchange=Exchange(response.text)) from None


def _describe_failure(response: Response) -> str:
    fix = ""
    if "content_filter" in response.text:
        fix = ". Its content filter refused the case. Relax it, or use another server"
    elif response.status == 404:
        fix = ". Check 'model', and the URL, which usually ends in /v1"
    elif 300 <= response.status < 400:
        fix = ". Redirects are not followed, so write the final URL"
    return f"the server answered {response.status}: {brief(response.text, 300)}{fix}"
