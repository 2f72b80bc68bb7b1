"""Gives the findings of one case their identities, and quotes the input where they point."""

from evalgate.model.cases import Cases
from evalgate.model.contents import describe
from evalgate.model.finding_identity import InputText, Pointed, finding_id
from evalgate.model.findings import Finding
from evalgate.model.reported.finding_changes import ListedFinding

_LONGEST_TEXT = 200
_LINES_AROUND = 3
_LINES_OF_INPUT = 12


class CaseFindings:
    """One case's input, read once for all of its findings.

    A redacted run has no text to know a finding by. There it is known by the input's hash and its position, so an edit
    of the input makes its findings new ones, and a verdict can never pass to other text.
    """

    def __init__(self, cases: Cases, index: int, lasting_name: str, input_hash: str) -> None:
        self.id, self.lasting_name, self.input_hash = cases.ids[index], lasting_name, input_hash
        self.text = None if cases.redacted else InputText(cases.input(index))

    def identity(self, found: Finding) -> str:
        """Returns a finding's identity."""
        return self._identity(found, self.text.pointed_at(found) if self.text else None)

    def listed(self, found: Finding, *, with_context: bool) -> ListedFinding:
        """Returns a finding as a report lists it. Its case's id ends with its file, if it has one."""
        case = f"{self.id}/{found.file}" if found.file and self.text else self.id
        if not self.text:
            return ListedFinding(self.identity(found), case, found.label, found.line, None)
        pointed = self.text.pointed_at(found)
        is_whole = pointed.unit == "input"
        text = (describe(self.text.value) or pointed.text) if is_whole else pointed.text
        context = []
        if with_context and is_whole:
            context = list(enumerate(map(_cut, text.split("\n", _LINES_OF_INPUT)[:_LINES_OF_INPUT]), 1))
        elif with_context:
            context = self._lines_around(found)
        message = found.message and _cut(" ".join(found.message.split()))
        line = found.line if is_whole else self.text.place(found)[0]
        return ListedFinding(
            self._identity(found, pointed), case, found.label, line, _cut(text), context=context, message=message
        )

    def _identity(self, found: Finding, pointed: Pointed | None) -> str:
        # Positions that lie outside the input all point at the whole of it, but are different findings.
        if pointed is None or (pointed.unit == "input" and (found.line or found.start is not None or found.file)):
            pointed = Pointed("input", f"{self.input_hash} {found.line} {found.start} {found.end}", -1, found.file)
        return finding_id(self.lasting_name, found.label, pointed)

    def _lines_around(self, found: Finding) -> list[tuple[int, str]]:
        assert self.text
        (own, column), lines = self.text.place(found), self.text.lines(found.file)
        last = min(own + _LINES_AROUND, len(lines) - (own < len(lines) and not lines[-1]))
        numbers = range(max(1, own - _LINES_AROUND), last + 1)
        return [(number, _cut(lines[number - 1], column if number == own else 0)) for number in numbers]


def _cut(text: str, column: int = 0) -> str:
    """Cuts a long text to the part around a column."""
    start = max(0, column - _LONGEST_TEXT // 2) if len(text) > _LONGEST_TEXT else 0
    end = start + _LONGEST_TEXT
    return ("..." if start else "") + text[start:end] + ("..." if end < len(text) else "")
