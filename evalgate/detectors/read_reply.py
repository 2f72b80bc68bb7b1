"""Turns a detector's reply into an Answer, with all that needs the case's input: tags, and offsets in other units."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import compress
from operator import ge
from typing import TYPE_CHECKING, Any

from msgspec import Raw
from msgspec.structs import replace

from evalgate.detectors.contract import CaseError, Reply
from evalgate.model.answers import Answer, above, chosen, row_classes
from evalgate.model.contents import is_folder
from evalgate.model.detector_settings import DEFAULT_LABEL, DetectorSettings, Role
from evalgate.model.findings import Finding, with_own_file
from evalgate.model.offsets import Unit, in_characters, unit_that_fits
from evalgate.model.reading.choices import Decision, by_default_labels
from evalgate.model.reading.classes import ClassList
from evalgate.model.reading.fields import value_at
from evalgate.model.reading.other_tools_keys import QUOTING_KEYS, with_edits_winning
from evalgate.model.reading.reader import KEEP, Reading
from evalgate.model.reading.tags import tagged_entities, tags_in
from evalgate.model.reading.two_classes import TwoClasses
from evalgate.model.tokens import text_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_MESSAGE_CHARACTERS = 500
# A score below this fits a float of 4 bytes. Comparing with it also rules out NaN and infinity.
_LARGEST_SCORE = 1e38


def raise_on_error_label(findings: Iterable[Finding], error_labels: Collection[str]) -> None:
    """Raises CaseError if a finding has one of the labels by which a detector says that it could not read a case.

    Call it before the threshold, which must not hide such a finding.
    """
    for found in findings if error_labels else ():
        if found.label is not None and found.label in error_labels:
            said = f"{found.label}: {found.message[:_MESSAGE_CHARACTERS]}" if found.message else found.label
            raise CaseError("it reported that it could not read this case", said)


class Interpreter:
    """Reads the replies of one detector or validator, and applies its threshold."""

    def __init__(
        self, settings: DetectorSettings, reading: Reading, role: Role, input_of: Callable[[Any], Any]
    ) -> None:
        """`input_of` makes a case's input from its source. It is called only for an answer that needs it."""
        self.threshold, self.unit, self.role, self.input_of = settings.threshold, settings.offsets, role, input_of
        self.read = settings.reads(reading, role)
        self.positive, self.error_labels = reading.positive, frozenset(settings.error_labels)
        self.label_path, self.reading = settings.fields.get("label", "label"), reading
        self.choices = (
            reading.choices(settings.words, are_verdicts=role == "validator") if settings.has_label_choices else None
        )
        is_plain = role == "detector" and not settings.choices
        self.default_label = reading.default_label if is_plain else None
        self.takes_tags = role == "detector" and reading.has_tokens
        self.classes = ClassList(reading.classes)
        self.sides = TwoClasses(reading) if role == "detector" and reading.has_two_values else None
        is_read_as_given = is_plain and not (settings.fields or self.takes_tags or self.error_labels)
        self.row_classes = row_classes(reading.classes)
        self.row_labels: Callable[[object, Reading], object] | None = None
        if self.row_classes and is_read_as_given and (reading.one_class or reading.label_set):
            from evalgate.model.reading.label_sets import row_labels

            self.row_labels = row_labels
        self.floors = None if self.threshold is None else [self._floor(name) for name in reading.classes]

    def packed_row(self, reply: Any) -> Raw | None:
        """Saves what `predict_proba` gives, a finite float for each class, by a shortcut. Other replies give None."""
        if not (self.row_labels and self.row_classes and self.row_labels(reply, self.reading)):
            return None
        kept = None if self.floors is None else list(compress(range(len(reply)), map(ge, reply, self.floors)))
        return self.row_classes.packed(reply, kept)

    def packed_rows(self, matrix: "NDArray[np.floating]") -> list[Raw]:
        """Returns what `packed_row` gives for each row of a matrix, or nothing if some row must be read in full."""
        if not (self.row_classes and self.packed_row(matrix[0].tolist()) and abs(matrix).max() < _LARGEST_SCORE):
            return []
        return self.row_classes.packed_matrix(matrix, self.floors)

    def _floor(self, label: str) -> float:
        if isinstance(self.threshold, dict):
            return self.threshold.get(label, self.threshold.get(DEFAULT_LABEL, -math.inf))
        return -math.inf if self.threshold is None else self.threshold

    def answer(self, reply: object, source: Any, shown: dict[str, Any] | None = None) -> Answer:
        """Returns the Answer that a reply stands for. `shown` is the finding that a validator was given."""
        scored = None
        if type(reply) is Reply:
            reply, _, scored = reply
        if self.error_labels:
            raise_on_error_label(self._labels_as_given(reply), self.error_labels)
        if self.takes_tags and (tags := tags_in(reply)) is not None:
            if self.choices:
                tags = [str(self.choices.answer_for(tag)) for tag in tags]
            return Answer(tagged_entities(tags, self.input_of(source), self.classes))
        findings = self.read(with_edits_winning(reply, shown) if shown else reply)
        if self.error_labels:
            raise_on_error_label(findings, self.error_labels)
        better_unit = None
        for found in findings:
            if found.extra and "file" in found.extra:
                findings = list(map(with_own_file, findings)) if is_folder(self.input_of(source)) else findings
                break
        for found in findings:
            if found.start is not None and (found.extra or self.unit != "characters"):
                findings, better_unit = self._placed(findings, source)
                break
        if scored is None and (decision := self._decision(findings)):
            findings, scored = decision
        candidates = findings if scored is None else scored
        if self.sides and scored is None:
            candidates = self.sides.candidates(findings)
            findings = self.sides.likeliest(candidates)
        if self.threshold is not None:
            shown_label = shown.get("label") if shown else None
            findings = above(self.threshold, candidates, shown_label or self.positive)
        answer = chosen(findings, candidates)
        return replace(answer, better_unit=(self.role, better_unit)) if better_unit else answer

    def shown(self, found: Finding, source: Any) -> dict[str, Any]:
        """Returns a finding as a validator gets it, with offsets in the unit that it answers in."""
        mapping = found.as_mapping()
        if self.unit != "characters" and found.start is not None:
            text = self._text(source)
            mapping |= {key: _in_unit(mapping[key], text, self.unit) for key in ("start", "end") if key in mapping}
        return mapping

    def _labels_as_given(self, reply: object) -> Iterator[Finding]:
        """Yields a reply's labels before any is read as a no or a score, or left out for its `flag`."""
        items = reply if isinstance(reply, list | tuple) else ()
        for item in (reply, *items):
            label = item if isinstance(item, str | int) else value_at(item, self.label_path)
            if isinstance(label, str | int):
                message = value_at(item, "message")
                yield Finding(str(label).strip(), message=message if isinstance(message, str) else None)

    def _decision(self, findings: list[Finding]) -> Decision | None:
        """Returns what the labels stand for, or None where they stand for themselves."""
        if not self.choices:
            return by_default_labels(findings, self.default_label) if self.default_label else None
        if self.role == "validator":
            return self.choices.decided(findings, KEEP)
        if self.reading.yes_no:
            return self.choices.decided(findings, Finding())
        renamed = self.reading.checked(self.choices.renamed(findings, keeps_word=True))
        return Decision(renamed, renamed)

    def _placed(self, findings: list[Finding], source: Any) -> tuple[list[Finding], Unit | None]:
        """Returns the findings in characters, and another unit if only that fits what one of them quotes."""
        text = self._text(source)
        if text.isascii():
            return findings, None
        placed = in_characters(findings, text, self.unit)
        for given, found in zip(findings, placed, strict=True):
            quoted = _quoted(found)
            if quoted and text[found.start : found.end] != quoted and (unit := unit_that_fits(given, quoted, text)):
                return placed, unit
        return placed, None

    def _text(self, source: Any) -> str:
        text = text_of(self.input_of(source))
        if text is None and self.unit != "characters":
            raise CaseError(f"offsets in {self.unit} can be converted only where the input is text or tokens")
        return text or ""


def _quoted(found: Finding) -> str | None:
    if not found.extra or found.start is None or found.end is None:
        return None
    return next((quoted for key in QUOTING_KEYS if isinstance(quoted := found.extra.get(key), str)), None)


def _in_unit(offset: int, text: str, unit: Unit) -> int:
    before = text[:offset]
    if unit == "bytes":
        return offset - len(before) + len(before.encode(errors="surrogatepass"))
    return offset + sum(character > "\uffff" for character in before)
