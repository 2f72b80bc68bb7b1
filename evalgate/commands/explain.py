"""`explain`: shows one case of a saved run, stage by stage."""

from pathlib import Path

import msgspec
import numpy as np

from evalgate.judging.failures import case_row
from evalgate.metrics.applicable import task_for
from evalgate.model.answers import ANSWERS, RECORDS
from evalgate.model.cases import EXPECTED
from evalgate.model.passes import purpose_of
from evalgate.model.reported.history import Explanation, StageView
from evalgate.model.run_records import SCORED_PASS
from evalgate.model.settings import Spec
from evalgate.runs.git_state import now
from evalgate.runs.result import spec_of
from evalgate.scoring.by_finding.known_failures import Failures, KnownFailures
from evalgate.scoring.score_table import score
from evalgate.scoring.tasks import Task
from evalgate.store.files import role_of
from evalgate.store.revealed import read_revealed, reveal, reveal_key
from evalgate.store.saved_run import SavedRun, open_run
from evalgate.support.errors import EvalgateError, suggest


def explain(folder: Path, name: str, *, may_reveal: bool, spec_path: Path | None) -> Explanation:
    """Returns a case's input, expected answer and answers. A reserved case is shown only with `may_reveal`."""
    saved = open_run(folder)
    cases, spec = saved.cases, spec_of(saved)
    if name not in cases.index_of and (may_reveal or not cases.reserved):
        hint = "Its cases are reserved, so none is suggested." if cases.reserved else suggest(name, cases.ids)
        raise EvalgateError(f"this run has no case '{name}'.", code="unknown-case", place=str(folder), fix=hint)
    if cases.reserved:
        _check_revealed(saved, name, may_reveal, spec_path)
    index = cases.index_of[name]
    stages = [view for run_pass in saved.results.journals for view in _views(saved, run_pass, index)]
    final = saved.answers(SCORED_PASS).line(index)
    task = task_for(spec, cases)
    row = case_row(cases, index, final, task, _why_known(saved, spec, task, index))
    return Explanation(row, cases.input(index), EXPECTED.decode(cases.expected[index]), stages)


def _why_known(saved: SavedRun, spec: Spec, task: Task, index: int) -> str | None:
    """Returns the reasons given for a case's failures, if all of them are known."""
    only, records = np.array([index]), saved.answers(SCORED_PASS)
    known = KnownFailures(spec, saved.cases, saved.manifest.accepted)
    if index not in known.whole_cases and index not in known.with_findings:
        return None
    standing = dict(Failures(known, score(saved.cases, records.blocks(only), task), records).standings(only)).get(index)
    return "; ".join(standing.reasons) if standing and standing.reasons and not standing.new else None


def _views(saved: SavedRun, run_pass: str, index: int) -> list[StageView]:
    """Returns a case's answers in one pass: every stage of the scored pass, and the last of any other."""
    if index not in saved.manifest.sampled.get(run_pass, [index]):
        return []
    views, changed = [], None
    if changes := saved.changes(run_pass):
        if not (line := RECORDS.decode(changes.line(index)).input):
            return []
        changed = msgspec.json.decode(line)
    for journal in saved.results.journals[run_pass][0 if run_pass == SCORED_PASS else -1 :]:
        record, role = RECORDS.decode(saved.journal(journal).line(index)), role_of(journal)
        title = role if run_pass == SCORED_PASS else purpose_of(run_pass).title
        exchanges = [each for each in record.trace or () if each.stage == role and run_pass == SCORED_PASS]
        answer = ANSWERS.decode(record.answer)
        views.append(StageView(title, answer, record.seconds, record.cached, exchanges, record.stderr, changed))
        if views[-1].answer.error is not None:
            break
    return views


def _check_revealed(saved: SavedRun, name: str, may_reveal: bool, spec_path: Path | None) -> None:
    guesses = [saved.folder.resolve() / saved.manifest.spec_path, Path(saved.manifest.spec_name)]
    if spec_path:
        guesses = [spec_path]
    found = next((path for path in guesses if path.is_file()), None)
    index = saved.cases.index_of.get(name)
    if found and index is not None and reveal_key(saved.cases, index) in read_revealed(found):
        return
    if not may_reveal:
        raise EvalgateError(
            "its cases are reserved.",
            code="case-is-reserved",
            place=str(saved.folder),
            fix="--reveal shows one, and makes it an ordinary case for good.",
        )
    if not found:
        raise EvalgateError(
            f"--reveal notes the case beside the spec, and {guesses[-1]} is not here.",
            code="spec-not-beside-run",
            fix="Name it with --spec.",
        )
    reveal(found, saved.cases, saved.cases.index_of[name], now())
