"""Turns a prompt into tokens, so that control tokens come only from the spec and the chat template.

Renders a model's chat template up to the point where its answer begins.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.ext import Extension
from jinja2.nodes import Node
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

from evalgate.detectors.contract import CannotStart
from evalgate.detectors.llm.gguf.llama_cpp import Model
from evalgate.detectors.llm.kind import ModelSettings
from evalgate.detectors.llm.placeholders import PLACEHOLDER
from evalgate.detectors.llm.prompt import Message, as_plain_prompt, conversation, question

# Private-use characters mark where a case's text goes, through the chat template.
_SLOT = re.compile("\ue000(\\d+)\ue001")
_PROBES = ("", "a", " a", "A", "1", "\n", " ", ".", "'s", "{", '"', "#", "/")


def common_length(one: Sequence[int], other: Sequence[int]) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


class PromptTokens:
    def __init__(self, model: Model, settings: ModelSettings) -> None:
        self.model = model
        self.slots = [found[0] for found in PLACEHOLDER.finditer(settings.prompt)]
        marked = PLACEHOLDER.sub(lambda found: f"\ue000{self.slots.index(found[0])}\ue001", settings.prompt)
        messages = conversation(settings, marked)
        self.text = as_plain_prompt(messages) if settings.template == "plain" else _render_chat(model, messages)
        if not _SLOT.search(self.text):
            raise CannotStart("the model's chat template leaves out the user's message. Use 'template: plain'.")
        *earlier, last = self._split_at_control_tokens()
        self.earlier, self.last = list(map(self._tokenized_unless_slotted, earlier)), str(last)

    def _tokenized_unless_slotted(self, piece: int | str) -> list[int] | str:
        if isinstance(piece, int):
            return [piece]
        return piece if _SLOT.search(piece) else self.model.tokenize(piece)

    def _split_at_control_tokens(self) -> list[int | str]:
        used = filter(self.model.is_control, set(self.model.tokenize(self.text, control=True)))
        controls = {self.model.piece(token).decode(): token for token in used}
        pattern = "|".join(map(re.escape, sorted(filter(None, controls), key=len, reverse=True)))
        pieces: list[int | str] = []
        for at, part in enumerate(re.split(f"({pattern})", self.text) if pattern else [self.text]):
            if at % 2:
                pieces.append(controls[part])
            else:
                after_stripper = pieces and isinstance(pieces[-1], int) and self.model.strips_space_after(pieces[-1])
                pieces.append(part.lstrip() if after_stripper else part)
        if self.model.wants_first_token and pieces[:2] != ["", self.model.first_token]:
            pieces.insert(0, self.model.first_token)
        return pieces

    def fillings(self, value: Any, finding: dict[str, Any] | None) -> list[str]:
        return [question(slot, value, finding) for slot in self.slots]

    def shown(self, fillings: list[str]) -> str:
        return _fill(self.text, fillings)

    def tokens(self, fillings: list[str], endings: Sequence[str] = ("",)) -> list[list[int]]:
        """The prompt followed by each ending. Text between control tokens is tokenized whole, as in training."""
        start: list[int] = []
        for piece in self.earlier:
            start += self.model.tokenize(_fill(piece, fillings)) if isinstance(piece, str) else piece
        last = _fill(self.last, fillings)
        return [start + self.model.tokenize(last + ending) for ending in endings]

    def shared_prefix(self) -> list[int]:
        """The tokens before the case's text that do not merge with it."""
        probed = [self.tokens([probe] * len(self.slots))[0] for probe in _PROBES]
        return probed[0][: min(common_length(probed[0], tokens) for tokens in probed)]


def _fill(text: str, fillings: list[str]) -> str:
    return _SLOT.sub(lambda slot: fillings[int(slot[1])], text)


def _render_chat(model: Model, messages: list[Message]) -> str:

    template = model.chat_template()
    if not template:
        raise CannotStart("the model has no chat template. Use 'template: plain', or an instruction-tuned model.")
    first, last = (model.piece(token).decode() for token in (model.first_token, model.last_token))
    return render_chat(template, messages, first, last)


Render = Callable[[list[Message]], str]

# Some templates state today's date, which would change every score overnight.
_TODAY = datetime(2024, 7, 26)
# Private-use characters, which no template writes.
_QUESTION, _ANSWER, _INSTRUCTION = "\ue002", "\ue003", "\ue004"
_OPEN_REASONING = re.compile(r"<((?:\w+[:|])?think(?:ing)?(?::\w+)?)>(\s*)\Z")


class _GenerationTag(Extension):
    """`{% generation %}` marks the text that training scores, and prints nothing of its own."""

    tags = {"generation"}

    def parse(self, parser: Parser) -> list[Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def render_chat(template: str, messages: list[Message], first_token: str, last_token: str) -> str:
    try:
        render = _renderer(template, first_token, last_token)
        if messages[0]["role"] == "system" and not _shows_system(render, messages):
            system, first, *rest = messages
            messages = [_said("user", f"{system['content']}\n\n{first['content']}"), *rest]
        return _without_reasoning(_up_to_answer(render, messages))
    except Exception as error:  # A template is a program, and can fail in any way.
        raise CannotStart(
            f"the model's chat template failed: {str(error).rstrip('.')}. Use 'template: plain'."
        ) from None


def _renderer(template: str, first_token: str, last_token: str) -> Render:
    def refuse(message: str) -> NoReturn:
        raise TemplateError(message)

    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols", _GenerationTag]
    )
    compiled = environment.from_string(template)

    def as_given(messages: list[Message]) -> str:
        return compiled.render(
            messages=messages,
            add_generation_prompt=messages[-1]["role"] == "user",
            enable_thinking=False,
            bos_token=first_token,
            eos_token=last_token,
            raise_exception=refuse,
            strftime_now=_TODAY.strftime,
        )

    def render(messages: list[Message]) -> str:
        with suppress(TemplateError):
            return as_given(messages)
        # Some templates insist that each reply has its reasoning, even if that is empty.
        return as_given(
            [each | {"reasoning_content": ""} if each["role"] == "assistant" else each for each in messages]
        )

    return render


def _said(role: str, content: str) -> Message:
    return {"role": role, "content": content}


def _shows_system(render: Render, messages: list[Message]) -> bool:
    """A template with no system role refuses the message, or drops it without a word."""
    with suppress(TemplateError):
        return _INSTRUCTION in render([_said("system", _INSTRUCTION), *messages[1:]])
    return False


def _up_to_answer(render: Render, messages: list[Message]) -> str:
    """A prompt may stop where the model could still choose to reason. A finished reply shows the rest of the way."""
    prompt = render(messages)
    marked = [*messages[:-1], _said("user", _QUESTION)]
    asking = render(marked).partition(_QUESTION)[2]
    try:
        finished = render([*marked, _said("assistant", _ANSWER)]).partition(_QUESTION)[2]
    except TemplateError:
        return prompt
    lead, answer, _ = finished.partition(_ANSWER)
    # A last space belongs to the answer's first token.
    lead = lead.rstrip(" ")
    if not answer or asking.startswith(lead) or not prompt.endswith(asking):
        return prompt
    return prompt.removesuffix(asking) + lead


def _without_reasoning(prompt: str) -> str:
    """Leaves a reasoning block empty. One that takes whole lines has a blank line after it, as models write it."""
    if opened := _OPEN_REASONING.search(prompt):
        return f"{prompt}\n</{opened[1]}>\n\n" if "\n" in opened[2] else f"{prompt}</{opened[1]}>"
    if prompt.endswith("\n</think>"):
        return prompt + "\n\n"
    if prompt.endswith("Here are my reasoning steps:\n"):  # Apriel has no tags.
        return prompt + "\n[BEGIN FINAL RESPONSE]\n"
    return prompt
