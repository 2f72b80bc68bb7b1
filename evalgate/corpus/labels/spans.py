"""Checks expected findings against their input: their offsets' unit, the text they quote, and their unread keys."""

from collections import Counter
from collections.abc import Callable

import msgspec

from evalgate.corpus.labels.expected import keys_to_point_out, quoted_text
from evalgate.corpus.repeated_warnings import CorpusWarning, CorpusWarnings
from evalgate.model.answers import field_marker
from evalgate.model.findings import Finding
from evalgate.model.offsets import Unit, in_characters, unit_that_fits
from evalgate.model.tokens import text_of
from evalgate.support.errors import EvalgateError, join_first

_EXTRA, _START = field_marker(Finding, "extra"), field_marker(Finding, "start")
_FINDINGS = msgspec.json.Decoder(list[Finding])


class SpanSettler:
    """Converts the offsets of expected spans to characters, and warns of spans that do not fit their text."""

    def __init__(self, unit: Unit, notices: CorpusWarnings, *, redact: bool) -> None:
        self.unit, self.notices, self.redact = unit, notices, redact

    def settled(self, expected: list[bytes], inputs: list[object], place: Callable[[int], str]) -> list[bytes]:
        """Returns the labels of a batch, with those that need it settled."""
        converts = self.unit != "characters"
        distinct = set(expected)
        if not converts and _EXTRA not in b"".join(distinct):
            return expected
        unsettled = {text for text in distinct if _EXTRA in text or (converts and _START in text)}
        return [
            self.one_settled(text, inputs[row], place(row)) if text in unsettled else text
            for row, text in enumerate(expected)
        ]

    def one_settled(self, expected: bytes, given: object, place: str) -> bytes:
        """Returns a label with offsets in characters, and without other keys, which often quote the input."""
        written, text = _FINDINGS.decode(expected), text_of(given)
        if any("answer" in (found.extra or ()) for found in written):
            from evalgate.corpus.formats.annotation_tools import is_rejected, rejected_in_prodigy

            if any(is_rejected(found.extra) for found in written):
                raise rejected_in_prodigy(place)
        self.note_unread_keys(written, place)
        findings = written
        if text is not None:
            findings = in_characters(written, text, self.unit)
            self.note_misquotes(written, findings, text, place)
        elif self.unit != "characters" and any(found.start is not None for found in written):
            raise EvalgateError(
                f"'offsets: {self.unit}' needs the text that the spans are in, but this input is no text.",
                code="case-shape",
                place=place,
                fix="Name that one field in 'fields.input'.",
            )
        return msgspec.json.encode([msgspec.structs.replace(found, extra=None) for found in findings])

    def note_unread_keys(self, findings: list[Finding], place: str) -> None:
        """Warns of findings whose label or place may be under a key that is not read."""
        if keys := sorted({key for found in findings for key in keys_to_point_out(found)}):
            names = "" if self.redact else f"Not read there: {join_first(keys, 10)}. "
            fix = f"{names}If one holds the label or an offset, name it like 'fields: {{finding: {{label: KEY}}}}'."
            what = "Expected findings lack a label or a place, and have unread keys"
            alike = Counter((each.label, each.start, each.end, each.line) for each in findings if not each.steps)
            if (most := max(alike.values(), default=0)) > 1:
                what = "Expected findings that differ only in unread keys, such as boxes, count as one"
                fix = f"There, {most:,} findings count as one, so one answer with their label finds them all. {fix}"
            self.notices.add(CorpusWarning("unread-label-keys", what, place, fix))

    def note_misquotes(self, written: list[Finding], findings: list[Finding], text: str, place: str) -> None:
        """Warns of the first span whose offsets do not mark the text that it quotes."""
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
