"""The keys and rules that a local model and a server share."""

from typing import Annotated, Any

import msgspec

from evalgate.detectors.contract import CannotStart, Detector, RunContext
from evalgate.detectors.kind import ByCase, Written, lazy
from evalgate.detectors.llm.placeholders import placeholders
from evalgate.model.detector_settings import NAME, DetectorSettings, Role, key, like
from evalgate.model.findings import UnreadableAnswer, read_findings
from evalgate.support.errors import suggest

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
    input: Any
    answer: Any
    finding: Any = None


class ModelSettings(DetectorSettings, frozen=True, kw_only=True):
    template: Annotated[
        str, key("chat uses the model's chat template; plain is a completion prompt.", enum=["chat", "plain"])
    ] = "chat"
    system: Annotated[str | None, key("The instruction that comes before the examples.", type="string")] = None
    examples: Annotated[tuple[Example, ...], key("Few-shot examples.", type="array", items=_EXAMPLE)] = ()
    prompt: Annotated[str, key("The prompt, with {input}, {input.FIELD} and, in a validator, {finding}.", **NAME)]
    choices: Annotated[
        dict[str, Any], key("Each possible reply, and the answer that it stands for.", type="object", minProperties=2)
    ] = {}
    min_mass: Annotated[
        float, key("The least probability that the choices must hold together.", type="number", minimum=0, maximum=1)
    ] = SERVER_MIN_MASS
    labels: Annotated[tuple[str, ...], key("The labels that the model may generate.", **like("texts"))] = ()
    max_tokens: Annotated[int, key("The longest generated reply.", type="integer", minimum=1)] = 512
    context: Annotated[int | None, key("The context size in tokens.", type="integer", minimum=16, maximum=2**24)] = None


def has_choices(settings: ModelSettings) -> bool:
    return bool(settings.choices)


def asked_through(adapter: str) -> ByCase:
    def build(settings: ModelSettings, surroundings: RunContext) -> Detector:
        # Choices pool their probability by what they stand for, so that is read before the model is asked.
        try:
            choices = {reply: surroundings.read(answer) for reply, answer in settings.choices.items()}
        except UnreadableAnswer as error:
            raise CannotStart(f"one of its 'choices' stands for no answer: {error}.") from None
        detector: Detector = lazy(adapter, "build")(msgspec.structs.replace(settings, choices=choices), surroundings)
        return detector

    return ByCase(build)


def read_model(section: Written, name: str, role: Role) -> dict[str, Any]:
    if ("choices" in section) == ("labels" in section):
        section.lint(name, "a model needs either 'choices' (by probability) or 'labels' (generated).")
    if "choices" in section:
        _check_choices(section)
    elif "threshold" in section:
        section.lint("threshold", "generated 'labels' have no score to hold to it. Use 'choices'.")
    elif "min_mass" in section:
        section.lint("min_mass", "'min_mass' is for 'choices'. Remove it.")
    prompt = section.values.get("prompt", "{input}" if role == "detector" else "{input}\n\n{finding}")
    roots = {path[0] for path in placeholders(prompt)}
    if "input" not in roots and (role == "detector" or "finding" not in roots):
        section.lint("prompt", "the prompt never shows the case. Put {input} in it.")
    if "finding" in roots and role == "detector":
        section.lint("prompt", "only a validator's prompt can hold {finding}.")
    settings = {"target": section.values[name], "prompt": prompt}
    if name == "gguf" and "min_mass" not in section:
        settings["min_mass"] = LOCAL_MIN_MASS
    return settings


def _check_choices(section: Written) -> None:
    from evalgate.support.yamltext import as_text, plain

    choices = section.within(section.values["choices"])
    if "max_tokens" in section:
        section.lint("max_tokens", "'max_tokens' is for 'labels'; 'choices' generates nothing.")
    for reply, answer in choices.values.items():
        try:
            read_findings(plain(answer))
        except UnreadableAnswer as error:
            fix = " Put a numbered class in quotes." if isinstance(answer, int) else ""
            choices.lint(reply, f"the choice '{reply}' must stand for an answer: {error}.{fix}")
        if not reply.strip():
            choices.lint(reply, "a choice cannot be blank. Give it the text that the model replies.")
    for example in section.values.get("examples", []):
        reply = as_text(example["answer"])
        if reply.strip() not in (choice.strip() for choice in choices.values):
            section.within(example).lint("answer", f"'{reply}' is not a choice. {suggest(reply, choices.values)}")
