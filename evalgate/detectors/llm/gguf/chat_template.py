"""Renders a model's chat template up to the point where its answer begins."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import NoReturn

from jinja2 import TemplateError
from jinja2.ext import Extension
from jinja2.nodes import Node
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

from evalgate.detectors.contract import CannotStart
from evalgate.detectors.llm.prompt import Message

Render = Callable[[list[Message]], str]

# Some templates state today's date, which would change every score overnight.
_TODAY = datetime(2024, 7, 26)
# Private-use characters, which no template writes.
_QUESTION, _ANSWER, _INSTRUCTION = "\ue002", "\ue003", "\ue004"
_OPEN_REASONING = re.compile(r"<((?:\w+[:|])?think(?:ing)?(?::\w+)?)>(\s*)\Z")


def render_chat(template: str, messages: list[Message], first_token: str, last_token: str) -> str:
    """Returns the messages as the model's template writes them, with reasoning turned off."""
    try:
        render = _renderer(template, first_token, last_token)
        if messages[0]["role"] == "system" and not _shows_system(render, messages):
            system, first, *rest = messages
            messages = [_said("user", f"{system['content']}\n\n{first['content']}"), *rest]
        return _without_reasoning(_up_to_answer(render, messages))
    except Exception as error:  # A template is a program, and can fail in any way.
        raise CannotStart(
            f"the model's chat template failed: {str(error).rstrip('.')}.",
            code="chat-template-unusable",
            fix="Use 'template: plain'.",
        ) from None


class _GenerationTag(Extension):
    """`{% generation %}` marks the text that training scores, and prints nothing of its own."""

    tags = {"generation"}

    def parse(self, parser: Parser) -> list[Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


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
