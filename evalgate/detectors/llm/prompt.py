"""Builds what a model is asked, and reads what its reply means: the same for a local model and a server."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec

from evalgate.detectors.contract import CannotStart, CaseError, Reply
from evalgate.detectors.llm.kind import Example, ModelSettings
from evalgate.detectors.llm.placeholders import MissingField, as_prompt_text, fill
from evalgate.model.answers import Exchange
from evalgate.model.findings import Finding, read_findings
from evalgate.support.errors import brief

Message = dict[str, str]


class _Generated(msgspec.Struct):
    label: str
    message: str = ""


class _Generation(msgspec.Struct):
    findings: list[_Generated]
    error: Any = None
    errors: Any = None
    refusal: Any = None


def question(template: str, value: Any, finding: dict[str, Any] | None) -> str:
    """Returns the prompt for one case."""
    try:
        return fill(template, {"input": value} if finding is None else {"input": value, "finding": finding})
    except MissingField as error:
        raise CaseError("the prompt does not fit this case", str(error)) from None


def conversation(settings: ModelSettings, last_question: str) -> list[Message]:
    """Returns the chat messages: the instruction, each example with its reply, and the last question."""
    messages = [{"role": "system", "content": settings.system}] if settings.system else []
    for number, example in enumerate(settings.examples, 1):
        try:
            asked = question(settings.prompt, example.input, example.finding)
            answered = _example_reply(settings, example)
        except (CaseError, ValueError) as error:
            raise CannotStart(f"example {number} cannot be used: {error}.", code="bad-prompt") from None
        messages += [{"role": "user", "content": asked}, {"role": "assistant", "content": answered}]
    return [*messages, {"role": "user", "content": last_question}]


def as_plain_prompt(messages: list[Message]) -> str:
    """Joins chat messages into one completion prompt, with a blank line after the instruction and each example."""
    return "".join(message["content"] + ("" if message["role"] == "user" else "\n\n") for message in messages)


def _example_reply(settings: ModelSettings, example: Example) -> str:
    if settings.choices:
        written = as_prompt_text(example.answer)
        spellings = {choice.strip(): choice for choice in settings.choices}
        return written if written in settings.choices else spellings.get(written.strip(), written)
    if isinstance(example.answer, str) and example.answer.lstrip().startswith("{"):
        return example.answer
    answer = example.answer.get("findings", example.answer) if isinstance(example.answer, dict) else example.answer
    findings = [{"label": found.label, "message": found.message or ""} for found in read_findings(answer)]
    if strange := [found["label"] for found in findings if found["label"] not in settings.labels]:
        raise ValueError(f"its answer {strange[0]!r} is not among 'labels'")
    return json.dumps({"findings": findings}, ensure_ascii=False)


def is_too_little(settings: ModelSettings, mass: float) -> bool:
    """Says whether the choices together hold too little probability to count as an answer."""
    return not mass or mass < settings.min_mass


def choice_reply(settings: ModelSettings, masses: Mapping[str, float], exchange: Exchange) -> Reply:
    """Returns the likeliest choice, with a score for each.

    `masses` has the probability of each choice among all replies. `exchange` has the model's own, if it is known.
    """
    mass, own_reply = sum(masses.values()), exchange.reply
    probabilities = {choice: each / (mass or 1) for choice, each in masses.items()}
    shown = _describe_choices(probabilities)
    exchange = msgspec.structs.replace(exchange, reply=f"{own_reply}\n{shown}" if own_reply else shown, mass=mass)
    if is_too_little(settings, mass):
        instead = f"its reply would begin {brief(own_reply, 60)}, and " if own_reply else ""
        raise CaseError(
            "the model would say none of the choices",
            f"{instead}they hold {mass:.2g} of its probability, under the "
            f"'min_mass' of {settings.min_mass:g}. Spell them as it would, or ask for them in the prompt",
            exchange=exchange,
        )
    return _pooled(settings, probabilities, exchange)


def _pooled(settings: ModelSettings, probabilities: Mapping[str, float], exchange: Exchange) -> Reply:
    """Choices that stand for the same answer, or name the same finding, pool their probability."""
    answers: dict[bytes, float] = {}
    findings: dict[bytes, float] = {}
    for choice, probability in probabilities.items():
        meaning = read_findings(settings.choices[choice])
        key = msgspec.json.encode(meaning)
        answers[key] = answers.get(key, 0) + probability
        for part in set(map(msgspec.json.encode, meaning)):
            findings[part] = findings.get(part, 0) + probability

    def scored(part: bytes) -> Finding:
        return msgspec.structs.replace(msgspec.json.decode(part, type=Finding), score=min(1.0, findings[part]))

    likeliest = msgspec.json.decode(max(answers, key=answers.__getitem__), type=list[msgspec.Raw])
    ranked = sorted(findings, key=lambda part: (-findings[part], part))
    return Reply([scored(bytes(part)) for part in likeliest], exchange, list(map(scored, ranked)))


def _describe_choices(probabilities: Mapping[str, float]) -> str:
    ranked = sorted(probabilities.items(), key=lambda pair: -pair[1])
    return ", ".join(f"{json.dumps(choice, ensure_ascii=False)} {probability:.4f}" for choice, probability in ranked)


def generated_reply(settings: ModelSettings, exchange: Exchange) -> Reply:
    """Returns the findings in a generated reply, or raises CaseError if it has another shape."""
    try:
        whole = msgspec.json.decode(exchange.reply, type=_Generation)
        json.loads(exchange.reply, object_pairs_hook=_refuse_repeated_keys)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise CaseError(
            "the reply is not a list of findings", f"{error} in {brief(exchange.reply)}", exchange=exchange
        ) from None
    if problem := whole.error or whole.errors or whole.refusal:
        raise CaseError("the reply reports an error", brief(problem), exchange=exchange)
    generated = whole.findings
    if strange := [found.label for found in generated if found.label not in settings.labels]:
        raise CaseError("the reply has a label that is not among 'labels'", brief(strange[0]), exchange=exchange)
    return Reply([Finding(found.label, message=found.message or None) for found in generated], exchange)


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> None:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
