"""Checks that a server read the whole prompt. Ollama drops the oldest messages or cuts the text, unasked."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from evalgate.detectors.contract import CaseError
from evalgate.detectors.llm.openai.http import Transport
from evalgate.detectors.llm.openai.kind import ServerSettings
from evalgate.detectors.llm.openai.reply import Completion
from evalgate.detectors.llm.prompt import Message

# Generous bounds on the tokens that a chat template adds.
_AROUND_A_MESSAGE, _AROUND_A_PROMPT = 32, 256
_SMALLEST_CONTEXT = 64
_MORE = " and so on"


class ContextGuard:
    """Makes an error of a case whose prompt did not fit the server's context."""

    def __init__(
        self, settings: ServerSettings, transport: Transport, count: Callable[[list[Message]], int | None]
    ) -> None:
        """`count` asks the server how many tokens it reads of a prompt."""
        self.settings, self.transport, self.count = settings, transport, count

    @cached_property
    def ollama_context(self) -> int | None:
        """The context size that Ollama reports, which is known once the model is loaded."""
        name = str(self.settings.request.get("model", self.settings.model)).casefold()
        with suppress(LookupError, TypeError, ValueError, AttributeError):
            loaded = json.loads(self.transport.look_beside("/api/ps"))["models"]
            named = [each for each in loaded if each["name"].casefold() in (name, f"{name}:latest")]
            return int(named[0]["context_length"])
        return None

    def check(self, messages: list[Message], completion: Completion, is_ollama: bool) -> None:
        """Raises CaseError if the prompt filled the context or was shortened."""
        known_sizes = [self.settings.context, self.ollama_context if is_ollama else None]
        context = min(filter(None, known_sizes), default=0)
        read = completion.prompt_tokens or 0
        fix = "Shorten the case or the examples, or give the server a larger context"
        if is_ollama:
            fix += " with OLLAMA_CONTEXT_LENGTH"
        if context and (read >= context or read + (completion.reply_tokens or 0) > context):
            raise CaseError(f"the input fills the context of {context:,} tokens. {fix}")
        is_suspect = (context or is_ollama) and _may_not_fit(messages, read, context or _SMALLEST_CONTEXT)
        if (
            completion.is_truncated
            or _has_too_few_tokens(messages, read)
            or (is_suspect and self._prompt_was_truncated(messages, read))
        ):
            size = f" to fit its context of {context:,} tokens" if context else ""
            raise CaseError(f"the server shortened the prompt{size}. {fix}")

    def _prompt_was_truncated(self, messages: list[Message], read: int) -> bool:
        """Lengthens the message that would be lost first. A server that reads all of it then counts more tokens."""
        oldest = next(message for message in messages if message["role"] != "system")
        longer = [each | {"content": each["content"] + _MORE} if each is oldest else each for each in messages]
        return (self.count(longer) or 0) <= read


def _has_too_few_tokens(messages: list[Message], read: int) -> bool:
    """Says whether the server read fewer tokens than the words need. A rare tokenizer joins a few words."""
    return 0 < read < sum(len(message["content"].split()) for message in messages) * 0.7 - _AROUND_A_MESSAGE


def _may_not_fit(messages: list[Message], read: int, context: int) -> bool:
    """Says whether a second request is needed to be sure. Most cases need none, since a token takes a byte at least."""
    *earlier, last = messages
    examples = [len(message["content"].encode()) for message in earlier if message["role"] != "system"]
    kept = sum(len(message["content"].encode()) for message in earlier if message["role"] == "system")
    # An example is dropped only if it does not fit beside what was read, and a cut leaves about half a context or more.
    may_have_dropped = bool(examples) and read + max(examples) + _AROUND_A_MESSAGE > context
    may_have_cut = kept + len(last["content"].encode()) + _AROUND_A_PROMPT > context and read > 0.4 * context
    return read > 0 and (may_have_dropped or may_have_cut)
