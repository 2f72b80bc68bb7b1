"""Asks a local model. The shared prefix is evaluated once, and each case starts from exactly that state."""

import math
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from evalgate.detectors.contract import CannotStart, CaseError, Detector, Reply, RunContext
from evalgate.detectors.llm.gguf.findings_grammar import OPENING, FindingsGrammar
from evalgate.detectors.llm.gguf.kind import GgufSettings
from evalgate.detectors.llm.gguf.llama_cpp import Grammar, LlamaContext, Logits, load_model
from evalgate.detectors.llm.gguf.model_files import locate
from evalgate.detectors.llm.gguf.tokens import PromptTokens, common_length
from evalgate.detectors.llm.prompt import choice_reply, generated_reply, is_too_little
from evalgate.model.answers import Exchange

_QUOTED_TOKENS = 6
# No tokenizer packs more than this into a token, so longer text need not be tokenized to be refused.
_MOST_CHARACTERS_A_TOKEN = 256


def build(settings: GgufSettings, run_context: RunContext) -> Detector:
    """Loads the model, and returns it as a Detector."""
    return _LocalModel(settings, run_context)


class _LocalModel:
    def __init__(self, settings: GgufSettings, run_context: RunContext) -> None:
        self.settings, self.loading = settings, run_context.loading
        self.model = load_model(locate(settings.target, run_context.folder), settings.target, settings.gpu_layers)
        self.prompt = PromptTokens(self.model, settings)
        self.context = LlamaContext(self.model, settings.context, settings.threads or 1)
        if settings.lora:
            self.context.adapt(locate(settings.lora, run_context.folder), settings.lora)
        self.shape = FindingsGrammar(settings.labels)
        self.grammar = Grammar(self.model, self.shape.rules()) if settings.labels else None
        self.opening = _space_before_reply(settings) + OPENING
        self.prefix = self.prompt.shared_prefix()
        if len(self.prefix) >= self.context.size:
            sizes = f"{len(self.prefix):,} tokens, and the context holds {self.context.size:,}"
            raise CannotStart(f"the prompt alone takes {sizes}.", code="bad-prompt", fix="Raise 'context'.")
        self.prefix_is_intact = False

    def __call__(self, value: Any, finding: dict[str, Any] | None, _: str | None) -> Reply:
        fillings = self.prompt.fillings(value, finding)
        if sum(map(len, fillings)) > self.context.size * _MOST_CHARACTERS_A_TOKEN:
            raise CaseError(f"the input is far past the context of {self.context.size:,} tokens")
        try:
            return self.generate(fillings, self.grammar) if self.grammar else self.choose(fillings)
        except CaseError as error:
            raise error.with_output(error.exchange or Exchange("", self.prompt.shown(fillings))) from None

    def check_fit(self, length: int) -> None:
        if length > self.context.size:
            raise CaseError(f"the input is past the context ({length:,} tokens of {self.context.size:,})")

    def extend(self, tokens: Sequence[int], outputs: int) -> list[Logits]:
        try:
            return self.context.extend(tokens, outputs)
        except CaseError:
            # NaN that stays in the cache would spoil later cases, even where it is masked.
            self.prefix_is_intact = False
            raise

    def evaluate(self, tokens: list[int]) -> Logits:
        """Returns the logits after these tokens, which depend on nothing that was evaluated before."""
        if not tokens:
            raise CaseError("the prompt is empty")
        if not (self.prefix_is_intact and self.context.rewind(len(self.prefix))):
            with self.loading():
                self.context.clear()
                self.extend(self.prefix, 0)
                self.context.mark()
            self.prefix_is_intact = True
        shared = common_length(self.prefix, tokens[:-1])
        if shared < len(self.prefix):
            self.prefix_is_intact = False
            if not self.context.rewind(shared):
                self.context.clear()
        return self.extend(tokens[self.context.length :], 1)[0]

    def choose(self, fillings: list[str]) -> Reply:
        """Answers a case by the probability of each choice."""
        choices = list(self.settings.choices)
        sequences = self.prompt.tokens(fillings, choices)
        self.check_fit(max(map(len, sequences)))
        stem = sequences[0][: min(common_length(sequences[0], tokens[:-1]) for tokens in sequences)]
        tails = [tuple(tokens[len(stem) :]) for tokens in sequences]
        after: dict[tuple[int, ...], Logits] = {(): _log_softmax(self.evaluate(stem))}
        if sum(len(tail) > 1 for tail in tails) > 1:
            self.context.mark()
        for tail in sorted(tails, key=len, reverse=True):
            if tail[:-1] not in after:
                if not self.context.rewind(len(stem)):
                    self.evaluate(stem)
                for length, logits in enumerate(self.extend(tail[:-1], len(tail) - 1), 1):
                    after.setdefault(tail[:length], _log_softmax(logits))
        weights = [sum(float(after[tail[:at]][token]) for at, token in enumerate(tail)) for tail in tails]
        masses = dict(zip(choices, _own_masses(tails, weights), strict=True))
        own_reply = self.own_reply(fillings) if is_too_little(self.settings, sum(masses.values())) else ""
        return choice_reply(self.settings, masses, Exchange(own_reply, self.prompt.shown(fillings), len(stem), 0))

    def own_reply(self, fillings: list[str]) -> str:
        """Returns the start of what the model says when it is not held to the choices."""
        (tokens,) = self.prompt.tokens(fillings)
        said = [int(self.evaluate(tokens).argmax())]
        while len(said) < min(_QUOTED_TOKENS, self.context.size - len(tokens)) and not self.model.is_control(said[-1]):
            said.append(int(self.extend(said[-1:], 1)[0].argmax()))
        return b"".join(map(self.model.piece, said)).decode(errors="replace")

    def generate(self, fillings: list[str], grammar: Grammar) -> Reply:
        """Answers a case by generating findings.

        Text that the grammar forces needs no scores, so it is evaluated in one batch with the token before it.
        """
        asked, opened = self.prompt.tokens(fillings, ("", self.opening))
        self.check_fit(len(asked) + 1)
        room = min(self.settings.max_tokens, self.context.size - len(asked))
        grammar.reset()
        reply, count, is_whole = b"", len(opened) - len(asked), False
        pending: list[int] = []
        while count < room and not is_whole:
            logits = self.extend(pending, 1)[0] if pending else self.evaluate(opened)
            pending = [grammar.take_likeliest(logits)]
            reply += self.model.piece(pending[0])
            forced, is_whole = self.shape.forced(reply)
            tokens = self.model.tokens_after(reply, forced)
            if is_whole:
                reply, count = reply + forced, count + 1 + len(tokens)
            else:
                # The last one is left to the model, which may have a token that goes on past the forced text.
                pending += takewhile(grammar.take, tokens[:-1])
                reply, count = reply + b"".join(map(self.model.piece, pending[1:])), count + len(pending)
        text = self.opening + reply.decode(errors="replace")
        exchange = Exchange(text, self.prompt.shown(fillings), len(asked), count)
        if not is_whole or count > room:
            limit = "max_tokens" if room == self.settings.max_tokens else "the context"
            raise CaseError(f"the reply was cut off by {limit} after {room} tokens. Raise it", exchange=exchange)
        return generated_reply(self.settings, exchange)


def _space_before_reply(settings: GgufSettings) -> str:
    """A plain prompt runs on into its reply: as the examples do, or else as prose does."""
    if settings.template != "plain":
        return ""
    if settings.examples:
        return " " if str(settings.examples[-1].answer).startswith(" {") else ""
    return "" if settings.prompt[-1].isspace() else " "


def _log_softmax(logits: Logits) -> Logits:
    shifted = logits - logits.max()
    result: Logits = shifted - np.float32(np.log(np.exp(shifted).sum(dtype=np.float64)))
    return result


def _own_masses(tails: list[tuple[int, ...]], log_weights: list[float]) -> list[float]:
    """Where one choice begins another (art3, art32), the shorter keeps only what the longer leaves."""
    own: dict[int, float] = {}
    for at in sorted(range(len(tails)), key=lambda at: -len(tails[at])):
        longer = sum(weight for other, weight in own.items() if tails[other][: len(tails[at])] == tails[at])
        own[at] = max(0.0, math.exp(log_weights[at]) - longer)
    return [own[at] for at in range(len(tails))]
