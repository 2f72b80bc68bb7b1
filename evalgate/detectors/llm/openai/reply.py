"""Reads a completion, and decides whether it is an answer. Nothing in it is taken on trust."""

import math
import re
from collections.abc import Callable
from itertools import accumulate
from typing import Any, Self

import msgspec

from evalgate.detectors.contract import CaseError, Reply
from evalgate.detectors.llm.kind import SERVER_MIN_MASS
from evalgate.detectors.llm.openai.kind import ServerSettings
from evalgate.detectors.llm.openai.logprobs import GeneratedToken, exact_choice, masses, opening_choices, steps_of
from evalgate.detectors.llm.openai.refusals import sounds_like_refusal
from evalgate.detectors.llm.prompt import choice_reply, generated_reply
from evalgate.model.answers import Exchange
from evalgate.model.notices import Notice
from evalgate.support.errors import brief

_THINKING_STARTS = re.compile(r"\s*(<(seed:)?think(ing)?>|\[THINK\]|<\|channel\|?>(analysis|thought))")
_THINKING_ENDS = re.compile(r"</(seed:)?think(ing)?>|\[/THINK\]|<\|channel\|>final<\|message\|>|<channel\|>")
_NEARLY_CERTAIN = 0.99
_UNLIKELY_ANSWERS = Notice(
    "reply-outside-choices",
    "In some cases the model's own reply was none of the choices, so the answer rests on less likely tokens. "
    "'explain' shows each reply, and a higher 'min_mass' makes such cases errors.",
)


class Completion(msgspec.Struct, frozen=True):
    """What evalgate uses of a server's reply."""

    text: str
    """Without the reasoning."""
    reasoning: str
    has_thought: bool
    """Some servers count the reasoning, but do not show it."""
    refusal: str
    ending: str | None
    steps: list[GeneratedToken]
    prompt_tokens: int | None
    reply_tokens: int | None
    is_truncated: bool

    def masked(self, mask: Callable[[str], str]) -> Self:
        """Returns the completion with `mask` applied to each text."""
        texts = {name: mask(getattr(self, name)) for name in ("text", "reasoning", "refusal")}
        return msgspec.structs.replace(self, **texts, ending=self.ending and mask(self.ending))

    def exchange(self, prompt: str) -> Exchange:
        """Returns the prompt and the reply in the form in which they are saved."""
        thought = f"[reasoning] {self.reasoning.strip()}\n" if self.reasoning.strip() else ""
        return Exchange(thought + (self.text or self.refusal), prompt, self.prompt_tokens, self.reply_tokens)


def reports_an_error(body: dict[str, Any]) -> bool:
    """Says whether a reply holds an error. A gateway may have sent its 200 before the model failed."""
    return any(part.get("error") for part in (body, *(body.get("choices") or ())))


def completion_of(body: dict[str, Any], is_chat: bool) -> Completion:
    """Reads the JSON of a reply. Raises what a lookup or a conversion raises, if the body has another shape."""
    choice, usage = body["choices"][0], body.get("usage") or {}
    ending = choice.get("finish_reason")
    if ending == "content_filter":
        message = choice.get("message") or {}
    else:
        message = choice["message"] if is_chat else {"content": choice["text"]}
    text = message.get("content") or ""
    if isinstance(text, list):
        text = "".join(part["text"] for part in text if part["type"] == "text")
    inline, text = _split_off_thinking(text)
    reasoning = message.get("reasoning_content") or message.get("reasoning") or inline
    fields = {
        "text": text,
        "reasoning": reasoning,
        "has_thought": bool(reasoning or (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")),
        "refusal": message.get("refusal") or "",
        "ending": ending,
        "steps": [],
        "prompt_tokens": usage.get("prompt_tokens"),
        "reply_tokens": usage.get("completion_tokens"),
        "is_truncated": body.get("truncated") is True,
    }
    return msgspec.structs.replace(msgspec.convert(fields, Completion), steps=steps_of(choice.get("logprobs")))


def _split_off_thinking(text: str) -> tuple[str, str]:
    """The template may have opened the block, so its end is enough. Findings may quote one."""
    if not text.lstrip().startswith("{") and (end := _THINKING_ENDS.search(text)):
        return text[: end.end()], text[end.end() :]
    return (text, "") if _THINKING_STARTS.match(text) else ("", text)


def reply_of(settings: ServerSettings, completion: Completion, exchange: Exchange, length_field: str) -> Reply:
    """Returns the answer in a completion, or raises CaseError if it holds none."""
    _raise_if_no_answer(settings, completion, exchange, length_field)
    if settings.choices and completion.ending in ("stop", "length") and _can_be_scored(completion.steps):
        steps = _steps_of_answer(completion, exchange)
        each_mass = masses(settings.choices, steps, completion.text, settings.min_mass)
        is_unlikely = not opening_choices(settings.choices, completion.text) and settings.min_mass == SERVER_MIN_MASS
        if is_unlikely and sum(each_mass.values()) >= settings.min_mass:
            exchange = msgspec.structs.replace(exchange, notices=(*exchange.notices, _UNLIKELY_ANSWERS))
        return choice_reply(settings, each_mass, exchange)
    if completion.ending != "stop":
        fix = ". Raise 'max_tokens'" if completion.ending == "length" and settings.labels else ""
        raise CaseError("the reply was cut off", f"finish_reason is {brief(completion.ending)}{fix}", exchange=exchange)
    if not settings.choices:
        reply = generated_reply(settings, msgspec.structs.replace(exchange, reply=completion.text))
        return reply._replace(exchange=exchange)
    if settings.threshold is not None or settings.min_mass > SERVER_MIN_MASS:
        key = "min_mass" if settings.threshold is None else "threshold"
        raise CaseError(
            f"the server sent no logprobs of other tokens, so nothing can be held to '{key}'", exchange=exchange
        )
    if (choice := exact_choice(settings.choices, completion.text)) is None:
        raise CaseError("the reply is none of the choices", brief(completion.text), exchange=exchange)
    return Reply(settings.choices[choice], exchange)


def _can_be_scored(steps: list[GeneratedToken]) -> bool:
    """With no alternatives, whatever was said would get a score of 1."""
    return bool(steps) and (
        any(step.others for step in steps) or math.prod(step.probability for step in steps) >= _NEARLY_CERTAIN
    )


def _raise_if_no_answer(
    settings: ServerSettings, completion: Completion, exchange: Exchange, length_field: str
) -> None:
    text = completion.text
    if completion.ending == "content_filter":
        raise CaseError(
            "the server's content filter withheld the reply. Relax it, or use another server", exchange=exchange
        )
    if completion.refusal or (sounds_like_refusal(text) and not opening_choices(settings.choices, text)):
        said = brief(completion.refusal or text)
        raise CaseError(
            "the model refused to answer", f"{said}. Say in 'system' what the task is for", exchange=exchange
        )
    if not text.strip() and completion.has_thought:
        raise CaseError(
            "the model was still thinking when its reply ended",
            "let it finish with "
            f"'request: {{{length_field}: 4096}}', or turn thinking off there, with 'reasoning_effort: none' or "
            "'chat_template_kwargs: {enable_thinking: false}'",
            exchange=exchange,
        )
    if not text.strip():
        raise CaseError(
            "the reply is empty",
            f"finish_reason is {brief(completion.ending)}. Ask for an answer in the prompt, "
            f"and if the model thinks first, give it room with 'request: {{{length_field}: 4096}}'",
            exchange=exchange,
        )


def _steps_of_answer(completion: Completion, exchange: Exchange) -> list[GeneratedToken]:
    """Some servers give the logprobs of the reasoning too, and some give only those."""
    steps, answer = completion.steps, completion.text.strip().encode()
    spelt, thought = b"".join(step.token for step in steps), completion.reasoning.strip().encode()
    if _THINKING_STARTS.match(spelt.decode(errors="ignore")) or (thought and thought in spelt):
        start = spelt.rfind(answer, spelt.find(thought) + len(thought) if thought in spelt else 0)
    else:
        first = next((step.token.strip() for step in steps if step.token.strip()), b"")
        is_thought = len(spelt.strip()) > len(answer) and thought.startswith(spelt.strip())
        start = 0 if first and answer.lower().startswith(first.lower()) and not is_thought else -1
    if start < 0:
        raise CaseError(
            "the logprobs are not those of the answer",
            f"they spell {brief(spelt.decode(errors='replace'), 40)}. "
            "Turn thinking off, or do without scores by 'request: {logprobs: null}'",
            exchange=exchange,
        )
    ends = accumulate(len(step.token) for step in steps)
    return [step for step, end in zip(steps, ends, strict=True) if end > start]
