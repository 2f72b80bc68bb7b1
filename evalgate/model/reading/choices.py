"""Reads a detector's words as the answers that `choices` says they stand for."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from msgspec import to_builtins
from msgspec.structs import replace

from evalgate.model.findings import Finding, MisfitAnswer, builtin
from evalgate.model.reading.classes import number_as_name
from evalgate.support.errors import brief, join_first

DEFAULT_LABELS = ("LABEL_0", "LABEL_1")
"""What transformers calls the classes 0 and 1 of a model that does not name them."""


class Decision(NamedTuple):
    """The findings that stand without a threshold, and those that a threshold chooses from."""

    likeliest: list[Finding]
    candidates: list[Finding]


class Choices:
    """Knows what each of a detector's words stands for. Any other word is an error."""

    def __init__(self, choices: Mapping[str, Any], read: Callable[[object], list[Finding]]) -> None:
        """`read` reads the answer that a word stands for."""
        self.answers, self.read = {_as_word(word): answer for word, answer in choices.items()}, read

    def answer_for(self, word: object) -> Any:
        """Returns what a word stands for, as the spec writes it."""
        if (key := _as_word(word)) not in self.answers:
            raise self._refusal(f"{brief(word, 100)} is not")
        return self.answers[key]

    def means_yes(self, word: object) -> bool:
        """Says whether a word stands for anything found."""
        return bool(self.read(self.answer_for(word)))

    def renamed(self, findings: list[Finding], *, keeps_word: bool) -> list[Finding]:
        """Returns what the findings' labels stand for. With `keeps_word`, a plain yes keeps its label."""
        return [each for found in findings for each in self._meant(found, keeps_word)]

    def decided(self, findings: list[Finding], yes: Finding) -> Decision:
        """Reads the answer to a question of yes or no. `yes` is the finding that a plain yes becomes."""
        if not findings and not all(map(self.means_yes, self.answers)):
            raise self._refusal("an empty answer is not")
        meant = [self._meant(found, False) for found in findings]
        if yes.valid:
            meant = [[each if each.label else replace(yes, score=each.score) for each in own] for own in meant]
        return decide(findings, meant, yes)

    def _meant(self, found: Finding, keeps_word: bool) -> list[Finding]:
        if found.label is None:
            raise self._refusal("a finding without a label is not")
        meant = self.read(self.answer_for(found.label))
        kept = found.label.strip() if keeps_word else None
        return [replace(found, **{"label": kept, **to_builtins(each)}) for each in meant]

    def _refusal(self, subject: str) -> MisfitAnswer:
        listed = join_first([f"'{word}'" for word in self.answers], 12)
        return MisfitAnswer(f"{subject} one of the 'choices', which are {listed}. Add it, or correct the detector")


def decide(findings: list[Finding], meant: list[list[Finding]], yes: Finding) -> Decision:
    """Weighs the labels that mean yes against those that mean no. `meant` has what each finding stands for.

    If all have scores, the first with the highest wins. A no alone, with a probability, gives `yes` the rest.
    """
    hits = [each for own in meant for each in own]
    scores = [found.score for found in findings if found.score is not None]
    if all(meant) or len(scores) < len(findings):
        return Decision(hits, hits)
    if hits:
        return Decision(hits if meant[scores.index(max(scores))] else [], hits)
    are_probabilities = all(0 <= score <= 1 for score in scores)
    return Decision([], [replace(yes, score=max(0.0, 1 - sum(scores)))] if are_probabilities else [])


def by_default_labels(findings: list[Finding], positive_label: str) -> Decision | None:
    """Reads the one of LABEL_0 and LABEL_1 that is not `positive_label` as a no. Without it, gives None."""
    meant = [[] if found.label in DEFAULT_LABELS and found.label != positive_label else [found] for found in findings]
    return None if all(meant) else decide(findings, meant, Finding(positive_label))


def _as_word(value: object) -> str | None:
    value = builtin(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    return number_as_name(value) or (value.strip() if isinstance(value, str) else None)
