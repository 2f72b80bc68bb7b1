"""One case as a reader wants it: what was expected, what came, and where in the text."""

import re

from evalgate.model.answers import ANSWERS, RECORDS
from evalgate.model.cases import EXPECTED, Cases
from evalgate.model.contents import describe
from evalgate.model.descriptions import describe_expected, describe_finding
from evalgate.model.findings import Finding
from evalgate.model.listed_cases import CaseRow, Change, Excerpt
from evalgate.model.prompts import as_prompt_text
from evalgate.model.tokens import text_of
from evalgate.scoring.tasks import Context, Task

_SHOWN_EXCERPTS = 3
_STDERR_LINES = 5
_INPUT_CHARACTERS = 200
_CONTEXT_CHARACTERS = 60
_LINE_END = re.compile(r"\r\n|\r|\n")


def case_row(
    cases: Cases,
    index: int,
    line: bytes,
    task: Task,
    known_failure: str | None = None,
    change: Change | None = None,
    *,
    whole_input: bool = False,
) -> CaseRow:
    record = RECORDS.decode(line)
    answer = ANSWERS.decode(record.answer)
    expected, value = EXPECTED.decode(cases.expected[index]), cases.input(index)
    spanned = cases.outlines.get(index) if cases.redacted else text_of(value)
    outcome, pairing, error, _, judged = task.score_case(expected, answer, Context(spanned, task.scope_of(index)))
    wanted, pointed_at = task.matcher.wanted(expected), task.wrong_findings(pairing)
    text = describe(value) or as_prompt_text(value)
    wrong = [("missed", found) for found in pointed_at.missed[:_SHOWN_EXCERPTS]]
    wrong += [("false", found) for found in pointed_at.false[:_SHOWN_EXCERPTS]]
    excerpts = [] if cases.redacted or error else [_excerpt(spanned, kind, found) for kind, found in wrong]
    scores = [found.score for found in task.matcher.kept(judged.all_candidates()) if found.score is not None]
    got = task.describe_answer(outcome, judged) if error is None else f"error: {error}"
    if outcome.unjudged:
        got += f"; {outcome.unjudged:,} outside its scope"
    return CaseRow(
        id=cases.ids[index],
        outcome=task.name_outcome(outcome),
        expected=describe_expected(wanted if isinstance(expected, list) else expected),
        got=got,
        origin=cases.origins.get(index),
        line=next((found.line for found in pairing.missed + pairing.false if found.line), None),
        input=text if whole_input or len(text) <= _INPUT_CHARACTERS else text[: _INPUT_CHARACTERS - 3] + "...",
        expected_findings=None if expected is None else [found.as_mapping() for found in wanted],
        findings=[found.as_mapping() for found in answer.findings],
        score=max(scores, default=None),
        change=change,
        note=cases.notes.get(index),
        known_failure=known_failure,
        tags=cases.tags_of(index),
        excerpts=[excerpt for excerpt in excerpts if excerpt],
        stderr="\n".join(record.stderr.splitlines()[-_STDERR_LINES:]) if record.stderr else None,
    )


def _excerpt(value: str | None, kind: str, found: Finding) -> Excerpt | None:
    if value is None:
        return None
    title = f"{kind} {describe_finding(found)}"
    if found.start is not None and found.end is not None and found.start < len(value):
        before = _LINE_END.split(value[max(0, found.start - _CONTEXT_CHARACTERS) : found.start])[-1]
        after = _LINE_END.split(value[found.end : found.end + _CONTEXT_CHARACTERS])[0]
        return Excerpt(title, before.lstrip(), value[found.start : found.end][:_INPUT_CHARACTERS], after)
    lines = _LINE_END.split(value, found.line) if found.line else []
    if found.line and len(lines) >= found.line:
        return Excerpt(title, "", lines[found.line - 1].strip()[:_INPUT_CHARACTERS], "")
    return None
