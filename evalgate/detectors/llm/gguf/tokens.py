"""Turns a prompt into tokens, so that control tokens come only from the spec and the chat template."""

import re
from collections.abc import Sequence
from typing import Any

from evalgate.detectors.contract import CannotStart
from evalgate.detectors.llm.gguf.chat_template import render_chat
from evalgate.detectors.llm.gguf.llama_cpp import Model
from evalgate.detectors.llm.kind import ModelSettings
from evalgate.detectors.llm.placeholders import PLACEHOLDER
from evalgate.detectors.llm.prompt import Message, as_plain_prompt, conversation, question

# Private-use characters mark where a case's text goes, through the chat template.
_SLOT = re.compile("\ue000(\\d+)\ue001")
_PROBES = ("", "a", " a", "A", "1", "\n", " ", ".", "'s", "{", '"', "#", "/")


def common_length(one: Sequence[int], other: Sequence[int]) -> int:
    """Returns how many tokens two sequences share at their start."""
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


class PromptTokens:
    """A prompt with slots for the case's text, tokenized once as far as that is possible."""

    def __init__(self, model: Model, settings: ModelSettings) -> None:
        self.model = model
        self.slots = [found[0] for found in PLACEHOLDER.finditer(settings.prompt)]
        marked = PLACEHOLDER.sub(lambda found: f"\ue000{self.slots.index(found[0])}\ue001", settings.prompt)
        messages = conversation(settings, marked)
        self.text = as_plain_prompt(messages) if settings.template == "plain" else _render_chat(model, messages)
        if not _SLOT.search(self.text):
            raise CannotStart(
                "the model's chat template leaves out the user's message.",
                code="chat-template-unusable",
                fix="Use 'template: plain'.",
            )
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
        """Returns the text that a case puts in each slot."""
        return [question(slot, value, finding) for slot in self.slots]

    def shown(self, fillings: list[str]) -> str:
        """Returns the whole prompt as text."""
        return _fill(self.text, fillings)

    def tokens(self, fillings: list[str], endings: Sequence[str] = ("",)) -> list[list[int]]:
        """Returns the prompt followed by each ending. Text between control tokens is tokenized whole."""
        start: list[int] = []
        for piece in self.earlier:
            start += self.model.tokenize(_fill(piece, fillings)) if isinstance(piece, str) else piece
        last = _fill(self.last, fillings)
        return [start + self.model.tokenize(last + ending) for ending in endings]

    def shared_prefix(self) -> list[int]:
        """Returns the tokens before the case's text that do not merge with it."""
        probed = [self.tokens([probe] * len(self.slots))[0] for probe in _PROBES]
        return probed[0][: min(common_length(probed[0], tokens) for tokens in probed)]


def _fill(text: str, fillings: list[str]) -> str:
    return _SLOT.sub(lambda slot: fillings[int(slot[1])], text)


def _render_chat(model: Model, messages: list[Message]) -> str:
    template = model.chat_template()
    if not template:
        raise CannotStart(
            "the model has no chat template.",
            code="chat-template-unusable",
            fix="Use 'template: plain', or an instruction-tuned model.",
        )
    first, last = (model.piece(token).decode() for token in (model.first_token, model.last_token))
    return render_chat(template, messages, first, last)
