"""Works out the probability of each choice from the logprobs along the one reply that a server made."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

_ORNAMENTS = " \t\r\n\"'`*"
# As a token, each of these begins a sentence far more often than it begins a choice such as "insecure" or "theft".
_OPENERS = frozenset({"I", "A", "As", "It", "The"})
# Where words are not set apart, a choice ends with its last character.
_FIRST_UNSPACED = "\u2e80"


class GeneratedToken(NamedTuple):
    """One token of a reply, with its probability."""

    token: bytes
    probability: float
    others: list[tuple[bytes, float]]
    """The likeliest tokens that could have stood there. Two tokens may have one spelling."""


def steps_of(logprobs: dict[str, Any] | None) -> list[GeneratedToken]:
    """Returns the tokens of a reply, from the logprobs of a chat or of a plain completion."""
    if not logprobs:
        return []
    if "content" in logprobs:
        return [
            _step(_read(step), [_read(each) for each in step.get("top_logprobs") or ()])
            for step in logprobs["content"] or ()
        ]
    steps = []
    for at, (token, top) in enumerate(zip(logprobs["tokens"], logprobs["top_logprobs"], strict=True)):
        own = logprobs["token_logprobs"][at] if "token_logprobs" in logprobs else top[token]
        listed = [_read({"token": other, "logprob": logprob}) for other, logprob in top.items()]
        steps.append(_step(_read({"token": token, "logprob": own}), listed))
    return steps


def _read(entry: dict[str, Any]) -> tuple[bytes, float]:
    # JSON has no minus infinity, so llama-server writes null.
    probability = 0 if entry["logprob"] is None else math.exp(entry["logprob"])
    if not probability < 1.001:
        raise ValueError("no probability")
    spelling = bytes(list(entry["bytes"])) if entry.get("bytes") else entry["token"].encode()
    return spelling.replace("▁".encode(), b" "), probability


def _step(generated: tuple[bytes, float], listed: list[tuple[bytes, float]]) -> GeneratedToken:
    namesakes = [each for each in listed if each[0] == generated[0]]
    if namesakes:
        listed.remove(min(namesakes, key=lambda each: abs(each[1] - generated[1])))
    return GeneratedToken(*generated, listed)


def masses(choices: Collection[str], steps: list[GeneratedToken], reply: str, least: float) -> dict[str, float]:
    """Follows the reply for as long as it could become a choice, and credits each token that leaves it for one.

    Such a token may be only the start of a choice, and what would follow is not known. That is a guess, which ranks
    the choices, but cannot lift them over `least`.
    """
    seen, guessed = dict.fromkeys(choices, 0.0), dict.fromkeys(choices, 0.0)
    said, so_far = b"", 1.0

    def credit(account: dict[str, float], fitting: list[str], mass: float) -> None:
        for choice in fitting:
            account[choice] += mass / len(fitting)

    for step in steps:
        before = said.decode(errors="ignore")
        for token, probability in step.others:
            text = (said + token).decode(errors="ignore")
            if whole := opening_choices(choices, text):
                credit(seen, whole, so_far * probability)
            elif text != before and text.strip(_ORNAMENTS) and text.strip(_ORNAMENTS) not in _OPENERS:
                credit(guessed, _begun_choices(choices, text), so_far * probability)
        unlisted = max(0, 1 - step.probability - sum(probability for _, probability in step.others))
        credit(seen, opening_choices(choices, before), so_far * unlisted)
        said, so_far = said + step.token, so_far * step.probability
        text = said.decode(errors="ignore")
        # After a choice, one more token shows whether the word ends there.
        if not (
            _begun_choices(choices, text) or _normalized(text) in (_normalized(choice).rstrip() for choice in choices)
        ):
            break
    credit(seen, opening_choices(choices, reply), so_far)
    if not sum(seen.values()) >= least or not any(seen.values()):
        return seen
    return {choice: seen[choice] + guessed[choice] for choice in choices}


def exact_choice(choices: Collection[str], text: str) -> str | None:
    """Returns the choice that is the whole text, but for letter case, quotes and a full stop."""
    spellings = (_normalized(text).rstrip(), _normalized(text).rstrip(_ORNAMENTS + "."))
    fitting = [choice for spelling in spellings for choice in choices if _normalized(choice).rstrip() == spelling]
    return next(iter(_as_spelt(fitting, text)), None)


def opening_choices(choices: Collection[str], text: str) -> list[str]:
    """Returns the longest choices that the text starts with as whole words: "No." holds "no", and "Not" does not."""
    said = _normalized(text)

    def opens(choice: str) -> bool:
        joint = said[len(choice) - 1 : len(choice) + 1]
        runs_on = len(joint) == 2 and joint.replace("_", "x").isalnum() and max(joint) < _FIRST_UNSPACED
        return said.startswith(choice) and not runs_on

    lengths = {choice: len(loose) for choice in choices if opens(loose := _normalized(choice).rstrip())}
    return _as_spelt([choice for choice in lengths if lengths[choice] == max(lengths.values())], text)


def _as_spelt(fitting: list[str], text: str) -> list[str]:
    """Letter case counts where it is all that tells choices apart."""
    return [choice for choice in fitting if choice.strip() in text] or fitting


def _begun_choices(choices: Collection[str], text: str) -> list[str]:
    """Returns the choices that start with the text and go on."""
    said = _normalized(text) if text.strip(_ORNAMENTS) else ""
    return [choice for choice in choices if (whole := _normalized(choice).rstrip()).startswith(said) and whole != said]


def _normalized(text: str) -> str:
    return (text.lstrip(_ORNAMENTS) or text.lstrip()).casefold()
