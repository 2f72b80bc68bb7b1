"""Lets exactly right answers with spans share one scoring.

Most answers are such, and they differ only in their labels and in how much text they cover.
"""

from collections.abc import Hashable

from evalgate.model.answers import Answer
from evalgate.model.cases import Expected
from evalgate.scoring.tasks import Task


def has_shortcut(task: Task) -> bool:
    """Says whether the task's settings are plain enough for `right_answer_key` to be used."""
    matcher = task.matcher
    is_plain = not (matcher.changes_findings or matcher.top or task.layout or task.scopes)
    return is_plain and matcher.default_mode in ("span", "overlap")


def right_answer_key(expected: Expected, answer: Answer, text: str | None) -> Hashable | None:
    """Returns a key that is equal for right answers that score alike.

    It is None unless the answer has just the expected spans, in order and apart.
    """
    if answer.error is not None or type(expected) is not list or len(expected) != len(answer.findings):
        return None
    names: list[str | None] = []
    covered = last_end = 0
    for wanted, found in zip(expected, answer.findings, strict=True):
        start, end = found.start, found.end
        if start != wanted.start or end != wanted.end or found.label != wanted.label or start is None or end is None:
            return None
        if not last_end <= start < end or wanted.steps:
            return None
        names += found.label, found.signal
        covered += end - start if text is None else len("".join(text[start:end].split()))
        last_end = end
    return covered, *names
