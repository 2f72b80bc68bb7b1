"""`openai`: a model behind an OpenAI-compatible server."""

from dataclasses import replace
from typing import Any

import msgspec

from evalgate.detectors.base import CannotStart, CaseError, Detector, Reply, Surroundings
from evalgate.detectors.kinds.openai_kind import ServerSettings
from evalgate.detectors.openai_context import ContextGuard
from evalgate.detectors.openai_dialects import Dialect, Server, server_behind
from evalgate.detectors.openai_replies import Completion, completion_of, reply_of, reports_an_error
from evalgate.detectors.openai_transport import Response, Transport
from evalgate.detectors.prompting import Message, as_plain_prompt, conversation, question
from evalgate.model.answers import Exchange
from evalgate.support.errors import brief

_NO_PLAIN_PROMPTS = (
    "Ollama cannot do 'template: plain': it wraps each prompt in the chat template, and gives no logprobs. "
    "Use 'template: chat', or run the model with llama-server or as 'gguf'."
)


def build(settings: ServerSettings, surroundings: Surroundings) -> Detector:
    return _ServedModel(settings, surroundings)


class _ServedModel:
    def __init__(self, settings: ServerSettings, surroundings: Surroundings) -> None:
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
            exchange = msgspec.structs.replace(completion.exchange(prompt), caveats=self.dialect.caveats())
            self.guard.check(messages, completion, self.dialect.server == "Ollama")
            return reply_of(self.settings, completion, exchange, self.dialect.length_field)
        except CaseError as error:
            raise CaseError(str(error), msgspec.structs.replace(error.exchange or exchange, prompt=prompt)) from None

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
                raise CaseError(_describe_failure(response), Exchange(response.text))
            dialect = plainer
        # Only an answer shows that the field was at fault, and not the case.
        self.dialect = dialect
        try:
            body = msgspec.json.decode(response.unmasked)
            if reports_an_error(body):
                raise CaseError(f"the server reports an error: {brief(response.text, 300)}", Exchange(response.text))
            completion = completion_of(body, self.is_chat).masked(self.transport.masked_reply)
            return completion, server_behind(response.headers, body)
        except (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError):
            problem = f"the server's reply is not a completion: {brief(response.text)}"
            raise CaseError(problem, Exchange(response.text)) from None


def _describe_failure(response: Response) -> str:
    cure = ""
    if "content_filter" in response.text:
        cure = ". Its content filter refused the case. Relax it, or use another server"
    elif response.status == 404:
        cure = ". Check 'model', and the URL, which usually ends in /v1"
    elif 300 <= response.status < 400:
        cure = ". Redirects are not followed, so write the final URL"
    return f"the server answered {response.status}: {brief(response.text, 300)}{cure}"
