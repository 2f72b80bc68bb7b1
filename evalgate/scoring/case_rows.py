"""One case as a reader wants it: what was expected, what came, and where in the text."""

import re
from typing import Any

from evalgate.model.answers import ANSWERS, RECORDS
from evalgate.model.cases import EXPECTED, Cases
from evalgate.model.descriptions import describe_expected, describe_finding, describe_findings
from evalgate.model.findings import Finding
from evalgate.model.prompts import as_prompt_text
from evalgate.model.report import CaseRow, Excerpt
from evalgate.scoring.outcomes import CAUSES, FIRST_MATCH, CaseScorer

_SHOWN_EXCERPTS = 3
_STDERR_LINES = 5
_INPUT_CHARACTERS = 200
_CONTEXT_CHARACTERS = 60
_LINE_END = re.compile(r"\r\n|\r|\n")


def case_row(cases: Cases, index: int, line: bytes, scorer: CaseScorer, known_failure: str | None) -> CaseRow:
    record = RECORDS.decode(line)
    answer = ANSWERS.decode(record.answer)
    expected, value = EXPECTED.decode(cases.expected[index]), cases.input(index)
    outcome, pairing, error = scorer.judge(expected, answer)
    got = describe_findings(scorer.matcher.kept(answer.findings)) if error is None else f"error: {error}"
    if error is None and not answer.findings and answer.candidates:
        got += f"; not kept: {describe_findings(answer.candidates, 3)}"
    text = as_prompt_text(value)
    wrong = [("missed", found) for found in pairing.missed[:_SHOWN_EXCERPTS]]
    wrong += [("false", found) for found in pairing.false[:_SHOWN_EXCERPTS]]
    excerpts = [] if cases.redacted or error else [_excerpt(value, kind, found) for kind, found in wrong]
    name = CAUSES[outcome.cause - 1] if outcome.cause else "correct" if outcome.labelled else "unlabelled"
    if scorer.by_rank and error is None and outcome.labelled:
        position, excerpts = outcome.ranks[FIRST_MATCH], []
        name = (
            "correct"
            if position == 1 or not (pairing.hits or pairing.missed)
            else "ranked_lower"
            if position
            else "not_found"
        )
        got = f"a match at valid position {position}" if position else "no match"
        got += f", in {describe_findings(answer.findings, 2)}"
    return CaseRow(
        id=cases.ids[index],
        outcome=name,
        expected=describe_expected(scorer.matcher.wanted(expected) if isinstance(expected, list) else expected),
        got=got,
        input=text if len(text) <= _INPUT_CHARACTERS else text[: _INPUT_CHARACTERS - 3] + "...",
        note=cases.notes.get(index),
        known_failure=known_failure,
        tags=cases.tags_of(index),
        excerpts=[excerpt for excerpt in excerpts if excerpt],
        stderr="\n".join(record.stderr.splitlines()[-_STDERR_LINES:]) if record.stderr else None,
    )


def _excerpt(value: Any, kind: str, found: Finding) -> Excerpt | None:
    if not isinstance(value, str):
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
