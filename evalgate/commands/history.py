"""`history`: lists the runs under a folder or in git notes, oldest first."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from evalgate.commands.past_gates import past_gates
from evalgate.judging.trends import with_trends
from evalgate.model.notices import Notice
from evalgate.model.reported.history import History, PastGate, PastRun
from evalgate.model.run_records import Manifest
from evalgate.store.git_notes import NoteEntry, Notes, read_notes
from evalgate.store.saved_run import find_runs, is_unfinished, open_run, read_manifest
from evalgate.store.signoffs import read_decisions
from evalgate.support import git
from evalgate.support.errors import EvalgateError, join_first


def history(root: Path, last: int | None = None) -> History:
    """Returns every run under `root`, also the unfinished and damaged ones."""
    if not root.is_dir():
        raise EvalgateError(
            "there is no such folder.",
            code="not-a-run",
            place=str(root),
            fix="Name one that holds saved runs, or use --git.",
        )
    runs = sorted(map(_past_run, find_runs(root)), key=lambda run: run.started)
    # The shards of a merged run are one use; so is a run that was stopped, since it may have been looked at.
    uses = Counter(run.name for run in runs if "reserved" in run.marks and run.state != "shard")
    # Saved runs can be listed without git.
    with suppress(EvalgateError):
        if top := git.top_of(root.resolve()) or git.top_of(Path.cwd()):
            runs = _with_subjects(runs, top)
    return with_trends(History(runs, dict(uses)), last=last)


def recorded_history(folder: Path, last: int | None = None, since: str | None = None) -> History:
    """Returns the runs that are recorded along the first parents of HEAD."""
    top = git.top_of(folder)
    if top is None:
        raise EvalgateError(
            "this is not a git repository.", code="git-failed", place="--git", fix="Run it in a clone of the project."
        )
    commits = git.run(top, "rev-list", "--first-parent", "--reverse", "--ignore-missing", "HEAD", "--").split()
    earlier = set() if since is None else _commits_before(top, since)
    notes = read_notes(top, commits)
    runs = [_recorded_run(commit, entry) for commit, entries in notes.entries.items() for entry in entries]
    warnings = [f"{notice.text} [{notice.code}]" for notice in _notices(top, notes)]
    everything = History(_with_subjects(runs, top), {}, warnings=warnings)
    return with_trends(everything, start=sum(run.commit in earlier for run in runs), last=last)


def _commits_before(top: Path, ref: str) -> set[str]:
    commit = git.run_or_none(top, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if not commit or not commit.isalnum():
        raise EvalgateError(
            f"'{ref}' is not a commit in this clone.",
            code="commit-not-fetched",
            place="--since",
            fix="Name a commit, branch or tag, and fetch it if need be.",
        )
    return set(git.run(top, "rev-list", commit, "--").split()) - {commit}


def _notices(top: Path, notes: Notes) -> Iterator[Notice]:
    def named(commits: list[str]) -> str:
        return join_first([commit[:7] for commit in commits])

    if notes.damaged:
        yield Notice("damaged-note", f"Skipped what is damaged in the notes of {named(notes.damaged)}.")
    if notes.newer:
        text = f"Skipped what a later release wrote in the notes of {named(notes.newer)}. Upgrade evalgate to read it."
        yield Notice("newer-note-format", text)
    if git.run(top, "rev-parse", "--is-shallow-repository") == "true":
        text = "This clone is shallow, so earlier runs may be missing. Fetch them: git fetch --unshallow"
        yield Notice("shallow-history", text)


def _recorded_run(commit: str, entry: NoteEntry) -> PastRun:
    run = PastRun(
        folder="",
        state=entry.verdict,
        started=entry.started,
        name=entry.spec,
        commit=commit,
        corpus_sha256=entry.corpus_sha256,
        marks=["reserved"] if entry.reserved else [],
    )
    return _with_gates(run, entry.gates)


def _past_run(folder: Path) -> PastRun:
    past = PastRun(folder=str(folder), state="unfinished" if is_unfinished(folder) else "damaged")
    with suppress(EvalgateError):
        manifest = read_manifest(folder)
        choices, state = manifest.choices, manifest.git
        marks = {
            "partial": choices.is_partial,
            "replay": choices.is_replay,
            "reserved": choices.reserved,
            "other corpus": choices.corpus,
            "dirty": state and state.dirty,
        }
        past = replace(
            past,
            started=manifest.started,
            name=_spec_name(folder, manifest),
            commit=state.commit if state else None,
            corpus_sha256=manifest.corpus_sha256,
            marks=[mark for mark, applies in marks.items() if applies],
        )
        saved = open_run(folder, allow_shard=True)
        if choices.shard:
            return replace(past, state="shard")
        report = saved.saved_report()
        if saved.results.dirty and "dirty" not in past.marks:
            past = replace(past, marks=[*past.marks, "dirty"])
        past = replace(
            past,
            state=report["verdict"],
            marks=[*past.marks, "cached"] if report["provenance"]["cached_answers"] else past.marks,
            decisions=read_decisions(folder),
        )
        past = _with_gates(past, past_gates(saved, report))
    return past


def _spec_name(folder: Path, manifest: Manifest) -> str:
    """Returns one name for a spec, from whichever folder it was run."""
    spec = folder.resolve() / manifest.spec_path
    return os.path.relpath(spec) if spec.is_file() else manifest.spec_name


def _with_subjects(runs: list[PastRun], top: Path) -> list[PastRun]:
    subjects, tags = git.subjects(top, {run.commit for run in runs if run.commit}), git.tags_by_commit(top)
    return [
        replace(run, subject=subjects.get(run.commit, ""), tags=tags.get(run.commit, [])) if run.commit else run
        for run in runs
    ]


def _with_gates(run: PastRun, gates: dict[str, PastGate]) -> PastRun:
    of_metrics = {name: gate for name, gate in gates.items() if gate.metric}
    figures = {name: gate.value for name, gate in of_metrics.items()}
    return replace(run, gates=gates, figures=figures, texts={name: gate.text for name, gate in of_metrics.items()})
