"""Reads a list of tags beside its tokens as entities. Beside anything else, a list names labels."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import msgspec

from evalgate.corpus.builder import CaseBuilder
from evalgate.corpus.fields import Records
from evalgate.corpus.formats.format import ValueStyle
from evalgate.corpus.labels.cell_values import cell_value
from evalgate.corpus.labels.expected import BadLabel
from evalgate.corpus.repeated_warnings import CorpusWarning
from evalgate.model.cases import UNLABELLED
from evalgate.model.corpus_settings import CorpusSettings
from evalgate.model.reading.classes import ClassList, UnknownClass
from evalgate.model.tokens import OUTSIDE, BadTags, entities, is_tag, is_token_list, tokens_of
from evalgate.support.errors import EvalgateError, brief
from evalgate.support.values import MISSING
from evalgate.support.yamltext import plain

# An O, or a prefix such as B-, at the start of a word. Looking for the rare character first is five times as fast.
_MAY_HOLD_TAGS = re.compile(rb"O(?<=[\"' ,;|]O)\b|-(?<=[\"' ,;|][BIESLU]-)")
_ANY_VALUE = msgspec.json.Encoder(enc_hook=lambda value: None if value is MISSING else plain(value))
_ONE_TAG_EACH = "Give each token one tag: O, or B-, I-, E- or S- before a label."
_AS_LABELS = "If these are labels and not tags, write each like {label: O}."


class TagLists:
    """Reads the tags of a whole corpus, whose cases either all have tokens or none has."""

    def __init__(self, settings: CorpusSettings, builder: CaseBuilder, *, are_possible: bool) -> None:
        self.settings, self.builder, self.are_possible = settings, builder, are_possible
        self.classes = ClassList(builder.classes)
        self.classes_are_tags = any(_marks_tags(name, False) for name in builder.classes)
        self.first_tagged = self.first_untagged = ""
        self.has_a_label_a_token = True
        self.first_long_list = ""

    def read(self, records: Records, inputs: list[Any], values: list[Any], style: ValueStyle) -> list[bytes] | None:
        """Returns each case's entities, or None if these are no tags.

        An input that is a list in a cell becomes the list.
        """
        if not (style.are_tagged or self.first_tagged or self.hold_tags(records, inputs, values)):
            self.first_untagged = self.first_untagged or next(map(records.place, _labelled_rows(values)), "")
            return None
        self.first_tagged = self.first_tagged or records.place(0)
        if self.first_untagged:
            raise EvalgateError(
                f"this case has no tag for each token, but {self.first_tagged} has.",
                code="token-tags",
                place=self.first_untagged,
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
                raise error.replace(place=records.place(row)) from None
        return expected

    def finish(self) -> None:
        """Warns if every case has a label for each token, though the labels are in no tag scheme."""
        if self.has_a_label_a_token and self.first_long_list and not self.first_tagged:
            what = "Each case has as many labels as tokens, but they are in no tag scheme, so their order is not scored"
            self.builder.notices.add(
                CorpusWarning("labels-look-like-tags", what, self.first_long_list, _ONE_TAG_EACH, noun="")
            )

    def hold_tags(self, records: Records, inputs: list[Any], values: list[Any]) -> bool:
        """Says whether these labels are a tag for each token, and warns where that is in doubt."""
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
        """Notes whether every case so far has as many labels as tokens."""
        for row in _labelled_rows(values):
            labels, tokens = self.tags_if_any(values[row]), _listed_tokens(inputs[row]) or tokens_of(inputs[row])
            is_list = isinstance(values[row], list) or str(values[row]).startswith("[")
            if not is_list or tokens is None or len(tokens) != len(labels):
                self.has_a_label_a_token = False
                return
            if len(labels) > 2:
                self.first_long_list = self.first_long_list or records.place(row)

    def tags_if_any(self, value: Any) -> list[str]:
        """Returns the tags in a value, or none where it is no list of tags."""
        try:
            return self.tags(value)
        except BadLabel:
            return []

    def tags(self, value: Any) -> list[str]:
        """Returns the tags in a value, by name."""
        if isinstance(value, str):
            listed = cell_value(value.strip())
            value = value.split(self.settings.separator) if listed is None else listed
        if not isinstance(value, list) or any(isinstance(tag, list | dict | bool | None) for tag in value):
            problem = f"other cases have a tag for each token, but this one has {brief(value, 60)}."
            raise BadLabel(
                code="token-tags", detail=problem, fix="Tag every case, or keep the two kinds in separate corpora."
            )
        return list(map(self.tag_name, value))

    def tag_name(self, tag: str | float) -> str:
        """Returns a tag's name, which `classes` gives for a numbered tag."""
        try:
            return self.classes.name_of(tag).strip()
        except UnknownClass:
            # It is then refused as a tag in no scheme.
            return str(tag)

    def entities_json(self, given: Any, value: Any) -> bytes:
        """Returns the JSON of the entities that one case's tags mark."""
        tokens = tokens_of(given) or []
        if value is MISSING or value is None or value == "":
            if self.settings.blank == "clean" and value is not MISSING:
                return b"[]"
            if self.settings.unlabelled:
                return UNLABELLED
            raise BadLabel(
                "this case has no tags.", code="label-blank", fix=f"{_ONE_TAG_EACH} Or set 'unlabelled: true'."
            )
        tags = self.tags(value)
        try:
            found = entities(tags, tokens)
        except BadTags as error:
            fix = f"{_ONE_TAG_EACH} Name numbered tags in 'classes'. {_AS_LABELS}"
            raise BadLabel(code="token-tags", detail=f"{error}.", fix=fix) from None
        if names := self.classes.names:
            for name in tags if self.classes_are_tags else [each.label for each in found]:
                if name not in names and name not in (OUTSIDE, None):
                    raise BadLabel(
                        code="label-not-a-class",
                        detail=f"'classes' does not list {brief(name, 60)}.",
                        fix="Correct it, or add it to 'classes'.",
                    )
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
        raise BadLabel(
            code="token-tags",
            detail=problem,
            fix="Give the input as a list of texts, or as one text with a space between tokens.",
        )
    return tokens


def _marks_tags(tag: str, fits: bool) -> bool:
    """Says whether a label is surely a tag. One like E-commerce counts only with a label for each token."""
    return is_tag(tag) and (tag == OUTSIDE or tag[:2] in ("B-", "I-") or (fits and "-" in tag))


def _runs_like_tags(tags: list[str], token_count: int) -> bool:
    """Says whether a list does what no set of labels does: it repeats O, or goes on with an entity."""
    if len(tags) != token_count and not all(map(is_tag, tags)):
        return False
    goes_on = any(one[:2] == "B-" and other == f"I{one[1:]}" for one, other in pairwise(tags))
    return goes_on or tags.count(OUTSIDE) > 1
