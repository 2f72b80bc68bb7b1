"""`accept`: records a run's failures as known, and drops the entries that the run shows to be fixed."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evalgate.model.known_failures import Accepted, lasting_names
from evalgate.model.run_records import SCORED_PASS
from evalgate.runs.result import judge_saved, spec_of
from evalgate.scoring.known_failures import Failures, KnownFailures
from evalgate.store.known_failures import known_failures_file, read_accepted, write_accepted
from evalgate.store.newest_run import newest_run
from evalgate.store.saved_run import SavedRun, is_run, open_run, require_run
from evalgate.support.errors import EvalgateError, suggest
from evalgate.support.lines import Indices


class Acceptance(NamedTuple):
    """What `accept` changed in the file of known failures."""

    file: str
    added: int
    removed: int
    total: int
    errors: int
    """Errored cases, which stay failures."""
    has_gate: bool
    """Whether the run has a gate on `new_failures`, the only figure that accepting changes."""


def named_run(words: Sequence[str]) -> Path | None:
    """Returns the run that the first argument names, or None if all the arguments are cases of the newest run.

    A word that could be either is rejected, since the wrong reading would accept failures that nobody named.
    """
    if not words or not words[0]:
        return None
    first, is_case = Path(words[0]), False
    with suppress(EvalgateError):
        is_case = words[0] in open_run(newest_run()).cases.index_of
    if not is_run(first):
        if not is_case and (first.exists() or os.sep in words[0]):
            require_run(first)
        return None
    if is_case:
        raise EvalgateError(
            f"'{first}' is both a saved run and a case of the newest run.",
            code="usage",
            fix=f"For the run, write {first.resolve()}. For the case, put {newest_run()} before it.",
        )
    return first


def accept(folder: Path, names: Sequence[str], reason: str, spec_path: Path | None) -> Acceptance:
    """Records the failures of the named cases as known. With no `names`, takes those of every case."""
    if not reason.strip() or not reason.isprintable():
        raise EvalgateError(
            "--reason must be one line of text.", code="invalid-flag", fix="Say why, for those who read the file later."
        )
    saved = open_run(folder)
    _check_acceptable(saved)
    spec_path = _find_spec(saved, spec_path)
    before, judged = read_accepted(spec_path), judge_saved(saved)
    cases, scores = judged.cases, judged.scores
    failures = Failures(KnownFailures(judged.spec, cases, before), scores, saved.answers(SCORED_PASS))
    errors = scores.cases_with(scores.columns.error)
    chosen = _named(folder, names, failures) if names else np.flatnonzero(failures.new)
    name_of = dict(zip(chosen.tolist(), lasting_names(cases, chosen), strict=True)) if len(chosen) else {}
    added = {
        Accepted(name_of[case], mistake, reason.strip())
        for case, standing in failures.standings(chosen)
        for mistake in standing.new
    }
    fixed = {(entry.case, entry.mistake) for entry in failures.fixed_entries()}
    kept = {entry for entry in before if (entry.case, entry.mistake) not in fixed}
    if added or fixed:
        write_accepted(spec_path, kept | added)
    file = os.path.relpath(known_failures_file(spec_path))
    has_gate = any(gate.metric == "new_failures" for gate in spec_of(saved).metric_gates)
    return Acceptance(file, len(added), len(fixed), len(kept | added), 0 if names else len(errors), has_gate)


def _check_acceptable(saved: SavedRun) -> None:
    if saved.manifest.choices.reserved:
        raise EvalgateError(
            "its cases are reserved, and their failures are never accepted.",
            code="cannot-accept",
            place=str(saved.folder),
        )
    if saved.manifest.choices.is_replay:
        raise EvalgateError(
            "this is a replay, not a run of today's detector.",
            code="cannot-accept",
            place=str(saved.folder),
            fix="Accept an ordinary run.",
        )
    if saved.manifest.choices.corpus:
        raise EvalgateError(
            "this run used --corpus, and known failures belong to the spec's own corpus.",
            code="cannot-accept",
            place=str(saved.folder),
            fix="Accept a run without --corpus.",
        )
    if not len(saved.cases):
        raise EvalgateError(f"{saved.folder} ran only commands, so it has no case to accept.", code="no-cases-in-run")


def _find_spec(saved: SavedRun, given: Path | None) -> Path:
    """Returns the path of the run's spec. Its name in the current folder may be another project's."""
    path = given or Path(os.path.normpath(saved.folder.resolve() / saved.manifest.spec_path))
    if not path.is_file():
        raise EvalgateError(
            f"known failures are kept beside the spec, and {os.path.relpath(path)} is not there.",
            code="spec-not-beside-run",
            fix="Name it with --spec.",
        )
    return path


def _named(folder: Path, names: Sequence[str], failures: Failures) -> Indices:
    cases, table = failures.cases, failures.table
    severities = table.task.severity(table.columns)
    for name in names:
        if name not in cases.index_of:
            raise EvalgateError(
                f"this run has no case '{name}'.", code="unknown-case", place=str(folder), fix=suggest(name, cases.ids)
            )
        case = cases.index_of[name]
        if table.columns.error[table.outcome_of_case[case]]:
            raise EvalgateError(
                f"the case '{name}' errored, and an error is never accepted.",
                code="cannot-accept",
                place=str(folder),
                fix="Mend its cause.",
            )
        if not severities[table.outcome_of_case[case]] and case not in failures.known.entries:
            raise EvalgateError(
                f"the case '{name}' did not fail, so it has nothing to accept.", code="cannot-accept", place=str(folder)
            )
    return np.unique([cases.index_of[name] for name in names])
