"""Fills prompt templates: `{input}`, `{input.FIELD}`, `{finding}` and `{finding.FIELD}`. Other braces are text."""

import json
import re
from collections.abc import Mapping
from typing import Any

PLACEHOLDER = re.compile(r"\{((?:input|finding)(?:\.[^{}.\n]+)*)\}")


class MissingField(LookupError):
    """Says that a case lacks a field that the prompt names."""

    pass


def placeholders(template: str) -> list[list[str]]:
    """Returns the dotted path of each placeholder in a template."""
    return [name.split(".") for name in PLACEHOLDER.findall(template)]


def as_prompt_text(value: Any) -> str:
    """Returns a text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def fill(template: str, values: Mapping[str, Any]) -> str:
    """Returns the template with its placeholders filled. It takes one pass, so that braces in a case stay text."""

    def value_of(placeholder: re.Match[str]) -> str:
        value: Any = values
        for step in placeholder[1].split("."):
            if not isinstance(value, Mapping) or step not in value:
                raise MissingField(f"there is nothing to fill {placeholder[0]} with")
            value = value[step]
        return as_prompt_text(value)

    return PLACEHOLDER.sub(value_of, template)
