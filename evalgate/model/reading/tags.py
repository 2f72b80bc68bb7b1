"""Reads answers that give a tag for each token."""

from typing import Any

from evalgate.model.findings import Finding, MisfitAnswer, as_span, builtin
from evalgate.model.reading.classes import ClassList, UnknownClass, number_as_name
from evalgate.model.tokens import BadTags, entities, tokens_of
from evalgate.support.errors import brief
from evalgate.support.values import is_array


def tags_in(answer: object) -> list[str | float] | None:
    """Returns an answer's tags, or None for an answer of another shape, such as spans."""
    value = _plain(answer)
    if type(value) is str:
        return [value]
    if not isinstance(value, list | tuple) or not value or type(value[0]) is dict:
        return None
    items = list(map(_plain, value))
    # A model that takes a batch answers one case with a list of one.
    if len(items) == 1 and isinstance(items[0], list | tuple):
        items = list(map(_plain, items[0]))
    are_tags = items and all(type(item) in (str, int, float) for item in items)
    return items if are_tags and not as_span(items) else None


def tagged_entities(tags: list[str | float], case_input: Any, classes: ClassList) -> list[Finding]:
    """Returns the spans that the tags mark in the case's tokens."""
    tokens = tokens_of(case_input)
    if tokens is None:
        raise MisfitAnswer(f"{brief(tags)} is a list of tags, but this input has no tokens. Give spans")
    if not classes.names and any(map(number_as_name, tags)):
        raise MisfitAnswer(f"the tags {brief(tags, 60)} are numbers. Name them in 'corpus.classes'")
    try:
        return entities(list(map(classes.name_of, tags)), tokens)
    except (BadTags, UnknownClass) as error:
        raise MisfitAnswer(str(error)) from None


def _plain(value: Any) -> Any:
    return value.tolist() if is_array(value) else builtin(value)
