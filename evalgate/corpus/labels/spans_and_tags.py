"""A list of tags beside its tokens names entities. Beside anything else, a list names labels.

Holds expected findings against their input: the unit of their offsets, the text they quote, their unread keys.
"""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import msgspec

from evalgate.corpus.builder import CaseBuilder
from evalgate.corpus.fields import MISSING, Records
from evalgate.corpus.formats.annotation_tools import is_rejected, rejected_in_prodigy
from evalgate.corpus.formats.format import ValueStyle
from evalgate.corpus.labels.expected import BadLabel, cell_value, keys_to_point_out, quoted_text
from evalgate.corpus.repeated_warnings import CorpusWarning, CorpusWarnings
from evalgate.model.cases import UNLABELLED
from evalgate.model.findings import Finding
from evalgate.model.offsets import Unit, in_characters, unit_that_fits
from evalgate.model.reading.classes import ClassList, UnknownClass
from evalgate.model.settings import CorpusSettings
from evalgate.model.tokens import OUTSIDE, BadTags, entities, is_tag, is_token_list, text_of, tokens_of
from evalgate.support.errors import DataFreeError, brief, join_first
from evalgate.support.yamltext import plain

_MAY_HOLD_TAGS = re.compile(rb"[\"' ,;|](?:O\b|[BIESLU]-)")
_ANY_VALUE = msgspec.json.Encoder(enc_hook=lambda value: None if value is MISSING else plain(value))
_ONE_TAG_EACH = "Give each token one tag: O, or B-, I-, E- or S- before a label."
_AS_LABELS = "If these are labels and not tags, write each like {label: O}."


def _are_tag_names(classes: tuple[str, ...]) -> bool:
    return any(_marks_tags(name, False) for name in classes)


class TagLists:
    """One for a whole corpus, since its cases either all have tokens or none has."""

    def __init__(self, settings: CorpusSettings, builder: CaseBuilder, *, are_possible: bool) -> None:
        self.settings, self.builder, self.are_possible = settings, builder, are_possible
        self.classes = ClassList(builder.classes)
        self.classes_are_tags = _are_tag_names(builder.classes)
        self.first_tagged = self.first_untagged = ""
        self.has_a_label_a_token = True
        self.first_long_list = ""

    def read(self, records: Records, inputs: list[Any], values: list[Any], style: ValueStyle) -> list[bytes] | None:
        """Each case's entities, or None if these are no tags. An input that is a list in a cell becomes the list."""
        if not (style.are_tagged or self.first_tagged or self.show_tags(records, inputs, values)):
            self.first_untagged = self.first_untagged or next(map(records.place, _labelled_rows(values)), "")
            return None
        self.first_tagged = self.first_tagged or records.place(0)
        if self.first_untagged:
            raise DataFreeError(
                f"{self.first_untagged}: this case has no tag for each token, but {self.first_tagged} has.",
                fix="Tag every case, or keep the two kinds in separate corpora.",
            )
        self.builder.has_tokens = True
        expected = []
        for row, value in enumerate(values):
            try:
                if not style.are_tagged:
                    inputs[row] = _token_input(inputs[row], style)
                expected.append(self.entities_json(inputs[row], value))
            except BadLabel as error:
                raise records.refuse(row, str(error), error.fix) from None
        return expected

    def finish(self) -> None:
        if self.has_a_label_a_token and self.first_long_list and not self.first_tagged:
            what = "Each case has as many labels as tokens, but they are in no tag scheme, so their order is not scored"
            self.builder.notices.add(
                CorpusWarning("labels-look-like-tags", what, self.first_long_list, _ONE_TAG_EACH, noun="")
            )

    def show_tags(self, records: Records, inputs: list[Any], values: list[Any]) -> bool:
        if not self.are_possible:
            return False
        if self.has_a_label_a_token:
            self.note_lengths(records, inputs, values)
        if not self.classes_are_tags and not _MAY_HOLD_TAGS.search(_ANY_VALUE.encode(values)):
            return False
        all_fit, doubtful = True, []
        for row in _labelled_rows(values):
            tags, listed = self.tags_if_any(values[row]), _listed_tokens(inputs[row])
            tokens = inputs[row].split() if listed is None and isinstance(inputs[row], str) else listed
            fits = tokens is not None and len(tokens) == len(tags) and all(map(is_tag, tags))
            is_list = not isinstance(values[row], str) or len(tags) > 1 or values[row].startswith("[")
            if listed is not None and is_list and any(_marks_tags(tag, fits) for tag in tags):
                return True
            if tokens is not None and _runs_like_tags(tags, len(tokens)):
                return True
            all_fit &= fits
            if tokens is not None and len(tags) > 1 and all(_marks_tags(tag, True) for tag in tags):
                doubtful.append(row)
        if all_fit and doubtful:
            return True
        for row in doubtful:
            what = "Lists that look like tags are read as labels, as the cases do not all have a tag for each word"
            self.builder.notices.add(
                CorpusWarning(
                    "labels-look-like-tags", what, records.place(row), "If they are tags, give the tokens as a list."
                )
            )
        return False

    def note_lengths(self, records: Records, inputs: list[Any], values: list[Any]) -> None:
        for row in _labelled_rows(values):
            labels, tokens = self.tags_if_any(values[row]), _listed_tokens(inputs[row]) or tokens_of(inputs[row])
            is_list = isinstance(values[row], list) or str(values[row]).startswith("[")
            if not is_list or tokens is None or len(tokens) != len(labels):
                self.has_a_label_a_token = False
                return
            if len(labels) > 2:
                self.first_long_list = self.first_long_list or records.place(row)

    def tags_if_any(self, value: Any) -> list[str]:
        try:
            return self.tags(value)
        except BadLabel:
            return []

    def tags(self, value: Any) -> list[str]:
        if isinstance(value, str):
            listed = cell_value(value.strip())
            value = value.split(self.settings.separator) if listed is None else listed
        if not isinstance(value, list) or any(isinstance(tag, list | dict | bool | None) for tag in value):
            problem = f"other cases have a tag for each token, but this one has {brief(value, 60)}."
            raise BadLabel(problem, "Tag every case, or keep the two kinds in separate corpora.")
        return list(map(self.tag_name, value))

    def tag_name(self, tag: str | float) -> str:
        try:
            return self.classes.name_of(tag).strip()
        except UnknownClass:
            # It is then refused as a tag in no scheme.
            return str(tag)

    def entities_json(self, given: Any, value: Any) -> bytes:
        tokens = tokens_of(given) or []
        if value is MISSING or value is None or value == "":
            if self.settings.blank == "clean" and value is not MISSING:
                return b"[]"
            if self.settings.unlabelled:
                return UNLABELLED
            raise BadLabel("this case has no tags.", f"{_ONE_TAG_EACH} Or set 'unlabelled: true'.")
        tags = self.tags(value)
        try:
            found = entities(tags, tokens)
        except BadTags as error:
            fix = f"{_ONE_TAG_EACH} Name numbered tags in 'classes'. {_AS_LABELS}"
            raise BadLabel(f"{str(error).rpartition('. ')[0]}.", fix) from None
        if names := self.classes.names:
            for name in tags if self.classes_are_tags else [each.label for each in found]:
                if name not in names and name not in (OUTSIDE, None):
                    raise BadLabel(f"'classes' does not list {brief(name, 60)}.", "Correct it, or add it to 'classes'.")
        return msgspec.json.encode(found)


def _labelled_rows(values: list[Any]) -> Iterator[int]:
    return (row for row, value in enumerate(values) if value is not MISSING and value not in (None, ""))


def _listed_tokens(value: Any) -> list[Any] | None:
    listed = cell_value(value.strip()) if isinstance(value, str) else value
    return list(listed) if isinstance(listed, list) else None


def _token_input(value: Any, style: ValueStyle) -> Any:
    if isinstance(value, str) and not value.lstrip().startswith(("['", '["')) and value != "[]":
        return value
    tokens = _listed_tokens(value)
    if not is_token_list(tokens) or (isinstance(value, str) and not style.are_cells):
        problem = f"the tags need tokens, but the input is {brief(value, 60)}."
        raise BadLabel(problem, "Give the input as a list of texts, or as one text with a space between tokens.")
    return tokens


def _marks_tags(tag: str, fits: bool) -> bool:
    """Labels like E-commerce count only where there is one for each token."""
    return is_tag(tag) and (tag == OUTSIDE or tag[:2] in ("B-", "I-") or (fits and "-" in tag))


def _runs_like_tags(tags: list[str], token_count: int) -> bool:
    """What no set of labels does: it repeats O, or goes on with an entity."""
    if len(tags) != token_count and not all(map(is_tag, tags)):
        return False
    goes_on = any(one[:2] == "B-" and other == f"I{one[1:]}" for one, other in pairwise(tags))
    return goes_on or tags.count(OUTSIDE) > 1


_FINDINGS = msgspec.json.Decoder(list[Finding])


class SpanSettler:
    def __init__(self, unit: Unit, notices: CorpusWarnings, *, redact: bool) -> None:
        self.unit, self.notices, self.redact = unit, notices, redact

    def settled(self, expected: list[bytes], inputs: list[object], place: Callable[[int], str]) -> list[bytes]:
        converts = self.unit != "characters"
        unsettled = {text for text in set(expected) if b'"extra":' in text or (converts and b'"start":' in text)}
        if not unsettled:
            return expected
        return [
            self.one_settled(text, inputs[row], place(row)) if text in unsettled else text
            for row, text in enumerate(expected)
        ]

    def one_settled(self, expected: bytes, given: object, place: str) -> bytes:
        """With offsets in characters, and without the other keys, which often quote the input."""
        written, text = _FINDINGS.decode(expected), text_of(given)
        if any(is_rejected(found.extra) for found in written):
            raise rejected_in_prodigy(place)
        self.note_unread_keys(written, place)
        findings = written
        if text is not None:
            findings = in_characters(written, text, self.unit)
            self.note_misquotes(written, findings, text, place)
        elif self.unit != "characters" and any(found.start is not None for found in written):
            raise DataFreeError(
                f"{place}: 'offsets: {self.unit}' needs the text that the spans are in, but this input is no text.",
                fix="Name that one field in 'fields.input'.",
            )
        return msgspec.json.encode([msgspec.structs.replace(found, extra=None) for found in findings])

    def note_unread_keys(self, findings: list[Finding], place: str) -> None:
        if keys := sorted({key for found in findings for key in keys_to_point_out(found)}):
            names = "" if self.redact else f"Not read there: {join_first(keys, 10)}. "
            fix = f"{names}If one holds the label or an offset, name it like 'fields: {{finding: {{label: KEY}}}}'."
            self.notices.add(
                CorpusWarning(
                    "unread-label-keys", "Expected findings lack a label or a place, and have unread keys", place, fix
                )
            )

    def note_misquotes(self, written: list[Finding], findings: list[Finding], text: str, place: str) -> None:
        for original, found in zip(written, findings, strict=True):
            quoted, marked = quoted_text(found), text[found.start : found.end]
            # Label Studio quotes a line break as \n.
            if quoted is None or quoted in (marked, marked.replace("\n", "\\n")):
                continue
            what = "The text of an expected span differs from what its offsets mark"
            if unit := unit_that_fits(original, quoted, text):
                self.notices.add(
                    CorpusWarning(
                        "span-offsets", f"{what}, but fits in {unit}", place, f"Set 'offsets: {unit}' on the corpus."
                    )
                )
            else:
                self.notices.add(
                    CorpusWarning(
                        "span-offsets", what, place, "No unit fits. Offsets count from 0, and 'end' is exclusive."
                    )
                )
            return
