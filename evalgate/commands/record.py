"""`record`: keeps a run's verdict and gate values as a git note on its commit."""

from pathlib import Path

from evalgate.commands.past_gates import past_gates
from evalgate.runs.git_state import now
from evalgate.store.git_notes import NOTE_FORMAT, NoteEntry, push_entry, write_entry
from evalgate.store.saved_run import SavedRun, open_run
from evalgate.support import git
from evalgate.support.errors import EvalgateError


def record(folder: Path, *, push: bool = False) -> tuple[str, NoteEntry]:
    """Records a whole run of a clean tree, and returns its commit and its entry."""
    saved = open_run(folder)
    manifest, commit = saved.manifest, _commit_of(saved)
    spec = (folder.resolve() / manifest.spec_path).resolve()
    if not spec.is_file():  # The run was moved, as from one CI job to another.
        spec = Path(manifest.spec_name).resolve()
    top = git.top_of(spec.parent if spec.is_file() else Path.cwd())
    if top is None or not spec.is_relative_to(top) or commit not in git.subjects(top, [commit]):
        raise EvalgateError(
            f"no repository here holds its spec and its commit, {commit[:7]}.",
            code="commit-not-fetched",
            place=str(folder),
            fix="Record it from the folder where it ran, in a clone that has the commit.",
        )
    report = saved.saved_report()
    entry = NoteEntry(
        format=NOTE_FORMAT,
        spec=spec.relative_to(top).as_posix(),
        reserved=manifest.choices.reserved,
        recorded=now(),
        started=manifest.started,
        evalgate=manifest.evalgate,
        verdict=report["verdict"],
        corpus_sha256=manifest.corpus_sha256,
        gates=past_gates(saved, report),
    )
    write_entry(top, commit, entry)
    if push:
        push_entry(top, commit, entry)
    return commit, entry


def _commit_of(saved: SavedRun) -> str:
    """Returns the commit whose figures these are, or refuses a run that does not stand for one."""
    choices, state = saved.manifest.choices, saved.manifest.git
    if choices.is_partial:
        cause, fix = "it is a partial run", "Run again without --only, --where and --sample."
    elif choices.is_replay:
        cause, fix = "it is a replay", "Run again without --candidates-from and --validator-ref."
    elif choices.corpus:
        cause, fix = "it ran on another corpus than the spec's", "Run again without --corpus."
    elif not (state and state.commit):
        cause, fix = "it was not made on a git commit", "Commit the project, and run again."
    elif state.dirty or saved.results.dirty:
        cause, fix = "the tree had uncommitted changes", "Commit or ignore what 'git status' lists, and run again."
    else:
        return state.commit
    raise EvalgateError(
        f"this run cannot be recorded, since {cause}.", code="not-recordable", place=str(saved.folder), fix=fix
    )
