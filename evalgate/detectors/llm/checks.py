"""Checks the keys of the spec that a local model and a server share."""

from typing import Any

from evalgate.detectors.kind import Written
from evalgate.detectors.llm.placeholders import placeholders
from evalgate.model.detector_settings import Role
from evalgate.support.errors import suggest
from evalgate.support.yamltext import as_text


def read_model(section: Written, name: str, role: Role) -> dict[str, Any]:
    """Checks a model's section of the spec, and returns its target and its prompt."""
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
    return {"target": section.values[name], "prompt": prompt}


def _check_choices(section: Written) -> None:
    choices = section.within(section.values["choices"])
    if "max_tokens" in section:
        section.lint("max_tokens", "'max_tokens' is for 'labels'; 'choices' generates nothing.")
    if len(choices.values) < 2:
        section.lint("choices", "a model needs at least 2 'choices' to choose from. Add the other reply.")
    for example in section.values.get("examples", []):
        reply = as_text(example["answer"])
        if reply.strip() not in (choice.strip() for choice in choices.values):
            section.within(example).lint("answer", f"'{reply}' is not a choice. {suggest(reply, choices.values)}")
