"""`accept`: records a run's failures as known, and drops or updates the entries that are out of date."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from evalgate.commands.beside_spec import check_reason, corpus_by_input, spec_beside
from evalgate.model.cases import Cases
from evalgate.model.decisions.known_failures import Accepted, Mistake, input_hashes, lasting_names
from evalgate.model.finding_identity import InputText
from evalgate.model.findings import Finding
from evalgate.model.run_records import SCORED_PASS
from evalgate.runs.result import judge_saved, spec_of
from evalgate.scoring.by_finding.following import Followed, follow_in_saved_run
from evalgate.scoring.by_finding.known_failures import Failures, KnownFailures
from evalgate.store.files import known_failures_file
from evalgate.store.known_failures import read_accepted, write_accepted
from evalgate.store.listing_file import locked_listing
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
    updated: int = 0
    """Entries that were of format 1, or whose case was edited or moved."""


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
    check_reason(reason)
    saved = open_run(folder)
    _check_acceptable(saved)
    spec_path = spec_beside(saved, spec_path)
    judged, file = judge_saved(saved), known_failures_file(spec_path)
    cases, scores, maker = judged.cases, judged.scores, _EntryMaker(judged.cases, spec_path)
    with locked_listing(file):
        before = read_accepted(spec_path)
        followed, gone = follow_in_saved_run(
            before, cases, Followed(saved.manifest.accepted, saved.manifest.gone_cases)
        )
        failures = Failures(KnownFailures(judged.spec, cases, followed), scores, saved.answers(SCORED_PASS))
        chosen = _named(folder, names, failures) if names else np.flatnonzero(failures.new)
        added = _new_entries(failures, chosen, reason.strip(), maker)
        kept = _kept_entries(before, Followed(followed, gone), failures, maker, saved.manifest.accepted)
        removed = len(before) - len(set(kept.values()))
        updated = sum(entry != before[was] for entry, was in kept.items())
        entries: dict[Accepted, int | None] = {**dict.fromkeys(added), **kept}
        if added or removed or updated:
            write_accepted(spec_path, entries.items())
    errors = 0 if names else len(scores.cases_with(scores.columns.error))
    has_gate = any(gate.metric == "new_failures" for gate in spec_of(saved).metric_gates)
    return Acceptance(os.path.relpath(file), len(added), removed, len(entries), errors, has_gate, updated)


class _EntryMaker:
    """Makes the entries for a run's mistakes. The texts of a redacted run come from the spec's corpus."""

    def __init__(self, cases: Cases, spec_path: Path) -> None:
        self.cases, self.spec_path = cases, spec_path
        self.copies = np.bincount(cases.same_input)[cases.same_input]

    def entries(self, case: int, mistakes: dict[Mistake, list[Finding]], reason: str) -> dict[Mistake, Accepted] | None:
        """Returns an entry for each mistake of a case, or None if that needs an input which is no longer there."""
        only = np.array([case])
        name, digest = next(lasting_names(self.cases, only)), next(input_hashes(self.cases, only))
        places = {mistake: _places(mistake, findings) for mistake, findings in mistakes.items()}
        has_places = any(place.line or place.end for own in places.values() for place in own)
        if not (text := self._text(case, digest) if has_places else InputText(None)):
            return None
        entries = {}
        for mistake, own in places.items():
            pointed = list(map(text.pointed_at, own))
            marks = () if any(each.unit == "input" for each in pointed) else {each.mark() for each in pointed}
            entries[mistake] = Accepted(name, mistake, reason, digest, tuple(sorted(marks)), int(self.copies[case]))
        return entries

    def _text(self, case: int, digest: str) -> InputText | None:
        if not self.cases.redacted:
            return InputText(self.cases.input(case))
        corpus, by_hash = self._corpus
        return InputText(corpus.input(by_hash[digest])) if digest in by_hash else None

    @cached_property
    def _corpus(self) -> tuple[Cases, dict[str, int]]:
        return corpus_by_input(self.spec_path)


def _places(mistake: Mistake, findings: list[Finding]) -> list[Finding]:
    """Returns where a mistake is: at its own position, or if matching ignores that, where its findings are."""
    if mistake == Mistake(mistake.kind, mistake.label):
        return findings
    files = {found.file for found in findings} or {None}
    return [Finding(start=mistake.start, end=mistake.end, line=mistake.line, file=file) for file in files]


def _new_entries(failures: Failures, chosen: Indices, reason: str, maker: _EntryMaker) -> set[Accepted]:
    added: set[Accepted] = set()
    for case, standing in failures.standings(chosen):
        entries = maker.entries(case, {mistake: standing.findings[mistake] for mistake in standing.new}, reason)
        if entries is None:
            raise EvalgateError(
                f"the run is redacted, and the corpus no longer has the input of '{failures.cases.ids[case]}'.",
                code="cannot-accept",
                fix="Run again, and accept that run.",
            )
        added.update(entries.values())
    return added


def _kept_entries(
    before: list[Accepted], followed: Followed, failures: Failures, maker: _EntryMaker, started_with: list[Accepted]
) -> dict[Accepted, int]:
    """Returns the entries that stay, brought up to date, each with its position in the file."""
    fresh: dict[tuple[str, Mistake], Accepted] = {}
    for case, standing in failures.of_known_findings.items():
        made = maker.entries(case, {mistake: standing.findings[mistake] for mistake in standing.in_use}, "")
        for mistake, entry in (made or {}).items():
            fresh.setdefault((standing.in_use[mistake].case, standing.in_use[mistake].mistake), entry)
    seen, gone = {entry.as_written.key for entry in started_with}, set(followed.gone)
    # An entry that came after the run may be about text that the run never had.
    fixed = {entry for entry in failures.fixed_entries() if not entry.is_lost or entry.as_written.key in seen}
    position = {entry: at for at, entry in reversed(list(enumerate(before)))}
    kept: dict[Accepted, int] = {}
    for entry in followed.entries:
        if entry not in fixed and (written := entry.as_written).case not in gone:
            now = fresh.get((entry.case, entry.mistake))
            # An entry that still fits its input stays as it is, so that a span cannot drift under `overlap`.
            if now and (now.case, now.input) != (written.case, written.input):
                kept.setdefault(replace(now, reason=entry.reason), position[written])
            else:
                kept.setdefault(written, position[written])
    return kept


def _check_acceptable(saved: SavedRun) -> None:
    def refusal(cause: str, fix: str = "") -> EvalgateError:
        return EvalgateError(cause, code="cannot-accept", place=str(saved.folder), fix=fix)

    choices = saved.manifest.choices
    if choices.reserved:
        raise refusal("its cases are reserved, and their failures are never accepted.")
    if choices.is_replay:
        raise refusal("this is a replay, not a run of today's detector.", "Accept an ordinary run.")
    if choices.corpus:
        cause = "this run used --corpus, and known failures belong to the spec's own corpus."
        raise refusal(cause, "Accept a run without --corpus.")
    if not len(saved.cases):
        raise EvalgateError(f"{saved.folder} ran only commands, so it has no case to accept.", code="no-cases-in-run")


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
