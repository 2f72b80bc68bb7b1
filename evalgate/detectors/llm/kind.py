"""Holds the settings that a local model and a server share."""

from typing import Annotated, Any

import msgspec

from evalgate.detectors.contract import CannotStart, Detector, RunContext
from evalgate.detectors.kind import ByCase, lazy
from evalgate.model.detector_settings import NAME, DetectorSettings, key, schema_ref
from evalgate.model.findings import UnreadableAnswer

# A server's mass counts any letter case, and only the start of a choice. A local model's counts the exact, whole
# reply, so sound prompts go much lower. benchmarks/choice_mass.py measures how low.
SERVER_MIN_MASS = 0.001
LOCAL_MIN_MASS = 3e-6

_EXAMPLE = {
    "type": "object",
    "properties": {"input": {}, "finding": {}, "answer": {}},
    "additionalProperties": False,
    "required": ["input", "answer"],
}


class Example(msgspec.Struct, frozen=True, omit_defaults=True):
    """One few-shot example."""

    input: Any
    answer: Any
    finding: Any = None


class ModelSettings(DetectorSettings, frozen=True, kw_only=True):
    """The settings of any language model."""

    template: Annotated[
        str,
        key("`chat` uses the model's chat template, and `plain` makes a completion prompt.", enum=["chat", "plain"]),
    ] = "chat"
    system: Annotated[str | None, key("This instruction comes before the examples.", type="string")] = None
    examples: Annotated[
        tuple[Example, ...],
        key(
            "These few-shot examples each have an `input` and an `answer`. A validator's may have a `finding`.",
            type="array",
            items=_EXAMPLE,
        ),
    ] = ()
    prompt: Annotated[
        str, key("The prompt may hold `{input}`, `{input.FIELD}` and, in a validator, `{finding}`.", **NAME)
    ]
    min_mass: Annotated[
        float,
        key(
            "The choices together must have at least this probability. For `gguf`, the default is 0.000003.",
            type="number",
            minimum=0,
            maximum=1,
        ),
    ] = SERVER_MIN_MASS
    labels: Annotated[
        tuple[str, ...], key("The model generates findings with these labels.", **schema_ref("texts"))
    ] = ()
    max_tokens: Annotated[int, key("A generated reply may have this many tokens.", type="integer", minimum=1)] = 512
    context: Annotated[
        int | None, key("The context holds this many tokens.", type="integer", minimum=16, maximum=2**24)
    ] = None

    @property
    def words(self) -> dict[str, Any]:
        return {}


def has_choices(settings: ModelSettings) -> bool:
    """Says whether a model is scored on fixed replies, and generates no findings."""
    return bool(settings.choices)


def asked_through(adapter: str) -> ByCase:
    """Returns how a model is asked: through the module `adapter`, once its choices are read as answers."""

    def build(settings: ModelSettings, run_context: RunContext) -> Detector:
        # Choices pool their probability by what they stand for, so that is read before the model is asked.
        try:
            choices = {reply: run_context.read(answer) for reply, answer in settings.choices.items()}
        except UnreadableAnswer as error:
            raise CannotStart(f"one of its 'choices' stands for no answer: {error}.", code="bad-prompt") from None
        detector: Detector = lazy(adapter, "build")(msgspec.structs.replace(settings, choices=choices), run_context)
        return detector

    return ByCase(build)
