"""Reads the labels of a multi-label corpus, in which each label of a case is yes, no or unknown.

Which labels there are, and whether lists of numbers are rows, is known only after the last case. Until then a case
holds a draft, which is the number of its `_Form`, a colon, and a character for each name of that form.
"""

from itertools import compress
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np

from evalgate.corpus.builder import ENCODER, CaseBuilder
from evalgate.corpus.fields import Records, label_columns
from evalgate.corpus.formats.format import ValueStyle
from evalgate.corpus.labels.class_readers import ClassNameReader
from evalgate.corpus.labels.expected import TRUE, BadLabel, as_boolean, cell_list, class_number
from evalgate.model.cases import EXPECTED, UNLABELLED
from evalgate.model.corpus_settings import Column, CorpusSettings
from evalgate.model.findings import Finding
from evalgate.model.notices import Notice
from evalgate.model.settings import Spec
from evalgate.support.errors import EvalgateError, brief, join_first, plural, suggest
from evalgate.support.memo import Codes, Memo
from evalgate.support.values import MISSING
from evalgate.support.yamltext import as_text, plain

YES, NO, UNKNOWN = b"10?"
_IS = {state: bytes(byte == state for byte in range(256)) for state in (YES, UNKNOWN)}
"""Tables for `bytes.translate`, which pick out one state."""
_MEMO_ENTRIES = 50_000
_ROW_FIX = "Give every case a 0 or 1 for each of 'classes', in that order, or list the names of its labels."


class _Form(NamedTuple):
    kind: Literal["named", "row", "blank"]
    names: tuple[str, ...] = ()
    others: int = UNKNOWN
    """The state of every label that is not among `names`."""


class LabelSets:
    """Gathers the drafts of a whole corpus, and turns them into labels at its end."""

    def __init__(self, builder: CaseBuilder) -> None:
        self.builder = builder
        self.forms: Codes[_Form] = Codes()
        self.columns: dict[str, None] = {}
        self.shared = Memo[bytes, bytes](bytes)
        self.digits: set[str] = set()
        self.has_lists = False
        """Whether some case lists names or class numbers that cannot be a row."""
        self.has_unasked_blanks = False

    def draft(self, form: _Form, states: bytes) -> bytes:
        return self.shared[b"%d:%b" % (self.forms[form], states)]

    def finish(self, spec: Spec) -> list[Notice]:
        """Gives the builder its classes, labels and unknown labels, and returns the warnings about them."""
        builder, forms = self.builder, list(self.forms)
        named = {name for form in forms for name in form.names} | self.digits
        classes = builder.classes or (*self.columns, *sorted(named - self.columns.keys()))
        positions = {name: position for position, name in enumerate(classes)}
        pieces = [msgspec.json.encode(Finding(name)) for name in classes]
        are_rows = self._are_rows()
        expected, unknown, rows = {UNLABELLED: UNLABELLED}, {}, []
        share = Memo[bytes, tuple[str, ...]](lambda mask: tuple(compress(classes, mask)))
        for draft in self.shared:
            number, _, states = draft.partition(b":")
            form = forms[int(number)]
            if form.kind == "row" and not are_rows:
                form, states = self._as_class_numbers(draft, states), b"1" * len(states)
            if form.kind != "row" and form.names != classes:
                row = bytearray([form.others]) * len(classes)
                for name, state in zip(form.names, states, strict=True):
                    row[positions[name]] = state
                states = bytes(row)
            if form.others == UNKNOWN and states.count(UNKNOWN) == len(states):
                expected[draft] = UNLABELLED
                continue
            expected[draft] = b"[%b]" % b",".join(compress(pieces, states.translate(_IS[YES])))
            if UNKNOWN in states:
                unknown[draft] = share[states.translate(_IS[UNKNOWN])]
            rows.append(states)
        if self.shared:
            self._check_known(classes, rows, spec)
        warnings = self._blank_lists()
        if unknown:
            builder.unknown_labels = {at: unknown[each] for at, each in enumerate(builder.expected) if each in unknown}
        builder.classes, builder.expected = classes, list(map(expected.__getitem__, builder.expected))
        return warnings

    def _place(self, draft: bytes) -> str:
        return self.builder.place(self.builder.expected.index(draft))

    def _are_rows(self) -> bool:
        """Says whether the lists of 0 and 1 are rows, which they are if every case's list can be one."""
        number = self.forms.get(_Form("row"))
        drafts = [draft for draft in self.shared if draft.startswith(b"%d:" % number)] if number is not None else []
        width, rows = len(self.builder.classes), [draft.partition(b":")[2] for draft in drafts]
        if not self.has_lists and all(len(row) == width for row in rows):
            return True
        if all(UNKNOWN not in row and len(set(row)) == len(row) for row in rows):
            return False
        if not width:
            problem, odd = "is a row of 0 and 1, but nothing names its positions", max(drafts, key=len)
            fix = "List the labels in 'corpus.classes', in the order of the row."
        elif odd := next((draft for draft, row in zip(drafts, rows, strict=True) if len(row) != width), b""):
            length = plural(len(odd.partition(b":")[2]), "value")
            problem, fix = f"is a row of {length}, and 'classes' has {plural(width, 'name')}", _ROW_FIX
        else:
            problem, fix, odd = "is a row of 0 and 1, and other cases list their labels", _ROW_FIX, drafts[0]
        raise EvalgateError(f"this case's label {problem}.", code="label-row", place=self._place(odd), fix=fix)

    def _as_class_numbers(self, draft: bytes, digits: bytes) -> _Form:
        reader = ClassNameReader(CorpusSettings(()), self.builder.classes)
        try:
            return _Form("named", tuple(reader.name(int(digit == YES), False) for digit in digits), NO)
        except BadLabel as error:
            raise error.replace(place=self._place(draft)) from None

    def _check_known(self, classes: tuple[str, ...], rows: list[bytes], spec: Spec) -> None:
        place = spec.at(spec.corpus.line)
        if not classes:
            fix = "Label some cases, or list the labels in 'corpus.classes'."
            raise EvalgateError("corpus: no case has a label.", code="label-never-known", place=place, fix=fix)
        table = np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), len(classes))
        if never := list(compress(classes, (table == UNKNOWN).all(0))):
            raise EvalgateError(
                "corpus: a label is known in no case, so nothing can be said of it.",
                code="label-never-known",
                place=place,
                detail=f"No case has a yes or no for {join_first(never)}.",
                fix="Correct its name or remove it, or set 'blank: clean' if a blank means no.",
            )

    def _blank_lists(self) -> list[Notice]:
        if not (self.has_unasked_blanks and self.has_lists):
            return []
        blank = self.draft(_Form("blank"), b"")
        text = (
            f"The list of labels is blank in {plural(self.builder.expected.count(blank), 'case')}, first at "
            f"{self._place(blank)}, so no finding there counts as false. Set 'blank: clean' if blank means no label, "
            "or 'unlabelled: true' if it means unknown."
        )
        return [Notice("blank-label-lists", text)]


class LabelSetReader(ClassNameReader):
    """Reads the labels of one entry of the corpus as drafts."""

    def __init__(self, settings: CorpusSettings, sets: LabelSets) -> None:
        super().__init__(settings, sets.builder.classes)
        self.sets, self.if_blank = sets, NO if settings.blank == "clean" else UNKNOWN
        self.states = Memo[Any, int](self._state)
        self.drafts = Memo[tuple[bytes, bool], bytes](lambda key: self._draft(msgspec.json.decode(key[0]), key[1]))
        self.columns = label_columns(settings.fields)
        self.form = _Form("named", self._column_names(), self.if_blank)
        sets.columns |= dict.fromkeys(self.form.names)

    def _column_names(self) -> tuple[str, ...]:
        classes = tuple(self.classes.names)
        if len(classes) == len(self.columns) and all(isinstance(column, int) for column in self.columns):
            return classes
        names = tuple(str(column).strip() for column in self.columns)
        for name in names if classes else ():
            if name not in self.listed:
                raise BadLabel(
                    f"the label column '{name}' is not in 'classes'.",
                    code="label-not-a-class",
                    place="corpus",
                    detail=suggest(name, classes),
                    fix="List the columns' names in 'classes', in the order of the detector's rows, or remove it.",
                )
        return names

    def of_batch(self, records: Records, style: ValueStyle) -> list[bytes]:
        """Returns a draft for each record."""
        if self.columns:
            table = b"".join(self._column_states(records, column) for column in self.columns)
            rows = np.frombuffer(table, np.uint8).reshape(-1, len(records)).T.copy().view(f"S{len(self.columns)}")
            prefix = b"%d:" % self.sets.forms[self.form]
            return list(map(self.sets.shared.__getitem__, map(prefix.__add__, rows.ravel().tolist())))
        values = records.column(self.column)
        if values is None and not self.settings.unlabelled and not self.sets.shared:
            raise records.lacks(0, self.column, "expected")
        if len(self.drafts) > _MEMO_ENTRIES:
            self.drafts.clear()
        drafts = []
        for row, value in enumerate(values or [MISSING] * len(records)):
            if value is MISSING and self.settings.unlabelled:
                drafts.append(UNLABELLED)
                continue
            value = None if value is MISSING else self.as_written(value) if style.keep_spelling else value
            try:
                drafts.append(self.drafts[ENCODER.encode(value), style.are_cells])
            except BadLabel as error:
                raise error.replace(place=records.place(row)) from None
        return drafts

    def _column_states(self, records: Records, column: Column) -> bytes:
        values = records.column(column) or [None] * len(records)
        try:
            return bytes(map(self.states.__getitem__, values))
        except (BadLabel, TypeError):
            return bytes(self._state_at(records, row, column, value) for row, value in enumerate(values))

    def _state_at(self, records: Records, row: int, column: Column, value: Any) -> int:
        try:
            return self._state(value, str(column))
        except BadLabel as error:
            raise error.replace(place=records.place(row)) from None

    def _state(self, value: Any, label: str = "") -> int:
        if value is None or value is MISSING:
            return self.if_blank
        text = "" if isinstance(value, list | dict) else as_text(plain(value)).strip()
        if said := as_boolean(text):
            return YES if said == TRUE else NO
        if isinstance(value, str) and not text:
            return self.if_blank
        raise BadLabel(
            code="label-not-yes-or-no",
            detail=f"the label '{label}' is {brief(value, 60)}, which is neither yes nor no.",
            fix="Write 1 or 0, true or false, or yes or no, and leave it blank if it is unknown. "
            "To turn raters' scores into labels, choose a cut-off first.",
        )

    def _draft(self, value: Any, is_cell: bool) -> bytes:
        if isinstance(value, str):
            value = value.strip()
            if is_cell and value not in self.listed and (listed := cell_list(value)) is not None:
                value = listed
        if value is None or value == "":
            self.sets.has_unasked_blanks |= self.if_blank == UNKNOWN and not self.settings.unlabelled
            return self.sets.draft(_Form("blank", (), self.if_blank), b"")
        if isinstance(value, dict) and not self._holds_names(value):
            names = tuple(self.name(key, is_cell) for key in value)
            if len(set(names)) < len(names):
                detail = f"{brief(value, 60)} has a label twice."
                raise BadLabel(code="label-unreadable", detail=detail, fix="Give each once, by name or by number.")
            return self.sets.draft(_Form("named", names, self.if_blank), bytes(map(self._state, value.values(), names)))
        if isinstance(value, bool) and not self.booleans:
            detail = f"'{self.column}' is {as_text(value)}, which names no label."
            raise BadLabel(code="label-unreadable", detail=detail, fix="List the case's labels, or write [] for none.")
        parts = self.parts(value, is_cell)
        if parts and all(map(_may_be_in_a_row, parts)):
            states = bytes(map(self._state, parts))
            if not self.listed:
                # Without classes they can only be the labels "0" and "1".
                self.sets.digits.update(states.decode())
            return self.sets.draft(_Form("row"), states)
        self.sets.has_lists = True
        names = self._listed_names(value, is_cell) if parts else ()
        return self.sets.draft(_Form("named", names, NO), b"1" * len(names))

    def _holds_names(self, value: dict[str, Any]) -> bool:
        """Says whether a mapping is one finding, or an annotation tool's choices."""
        label = value.get("label")
        is_finding = isinstance(label, str) and bool(label.strip()) and not as_boolean(label.strip())
        return is_finding or isinstance(value.get("choices"), list)

    def _listed_names(self, value: Any, is_cell: bool) -> tuple[str, ...]:
        findings = EXPECTED.decode(self.named_findings(value, is_cell))
        assert isinstance(findings, list)
        if any(not found.label or (found.start, found.line, found.steps) != (None,) * 3 for found in findings):
            raise BadLabel(
                f"'{self.column}' has a span, a line, steps or a finding without a label, but a label is only a name.",
                code="label-not-a-class",
                fix="List only the names, or remove 'task: multilabel' to judge findings.",
            )
        return tuple(sorted({str(found.label) for found in findings}))


def _may_be_in_a_row(part: Any) -> bool:
    return part is None or part in (0, 1) or (isinstance(part, str) and class_number(part.strip()) in ("0", "1"))
