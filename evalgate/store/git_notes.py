"""Keeps the figures of runs as git notes on their commits.

A note has one line of JSON for each spec, and each line has its format number. So git can merge two notes line by
line, and a line that this release cannot read stays as it is.
"""

import fcntl
import os
import random
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from evalgate.model.reported.history import PastGate
from evalgate.support import git
from evalgate.support.errors import EvalgateError

NOTES_REF = "refs/notes/evalgate"
NOTE_FORMAT = 1
_FETCHED_REF = "refs/notes/evalgate-from-origin"
_MOST_PUSHES = 12


class NoteEntry(msgspec.Struct, frozen=True, kw_only=True):
    """One run of one spec. It holds no text from cases."""

    format: int
    spec: str
    """From the top of the repository."""
    reserved: bool = False
    recorded: str
    """Where a merge leaves two entries of a spec, the later one stands."""
    started: str
    evalgate: str
    verdict: Literal["pass", "fail"]
    corpus_sha256: str
    gates: dict[str, PastGate]

    @property
    def key(self) -> tuple[str, bool]:
        return self.spec, self.reserved


class _Numbered(msgspec.Struct):
    format: int


class Notes(NamedTuple):
    """The entries of each commit, and the commits that have a line which was skipped."""

    entries: dict[str, list[NoteEntry]]
    damaged: list[str]
    newer: list[str]


def read_notes(top: Path, commits: Sequence[str]) -> Notes:
    """Returns what is recorded for these commits, in their order."""
    notes = Notes({}, [], [])
    for commit, text in _texts(top, commits).items():
        lines = [_decode(line) for line in text.splitlines() if line.strip()]
        readable = sorted((line for line in lines if isinstance(line, NoteEntry)), key=lambda entry: entry.recorded)
        notes.entries[commit] = sorted({entry.key: entry for entry in readable}.values(), key=lambda entry: entry.key)
        if "damaged" in lines:
            notes.damaged.append(commit)
        if "newer" in lines:
            notes.newer.append(commit)
    return notes


def write_entry(top: Path, commit: str, entry: NoteEntry) -> None:
    """Puts an entry in a commit's note, in place of the spec's earlier one."""
    with _alone(top):
        _write(top, commit, entry)


def push_entry(top: Path, commit: str, entry: NoteEntry) -> None:
    """Sends the notes to origin. Those that others pushed meanwhile are merged in first, and nothing is forced."""
    merged = None
    with _alone(top):
        for attempt in range(1, _MOST_PUSHES + 1):
            try:
                git.run(
                    top,
                    "push",
                    "-q",
                    "--no-follow-tags",
                    "--recurse-submodules=no",
                    "origin",
                    f"{NOTES_REF}:{NOTES_REF}",
                )
            except EvalgateError as error:
                # Jobs that ended together must not try again together.
                time.sleep(random.uniform(0, 0.2 * (attempt - 1)))
                theirs = _merge_from_origin(top)
                if theirs in (None, merged) or attempt == _MOST_PUSHES:
                    raise EvalgateError(
                        f"the run is recorded in this clone, but the notes were not pushed: {error.cause}",
                        code="notes-not-pushed",
                        place="--push",
                        fix=f"Check that this job may push {NOTES_REF} to origin, and record again.",
                    ) from None
                merged = theirs
                _write(top, commit, entry)
            else:
                return


def _merge_from_origin(top: Path) -> str | None:
    """Merges origin's notes into ours, and returns their commit, or None if there are none to fetch."""
    only_notes = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=")
    if git.run_or_none(top, "fetch", "-q", *only_notes, "origin", f"+{NOTES_REF}:{_FETCHED_REF}") is None:
        return None
    try:
        git.run(top, *_identity(top), "notes", "--ref", NOTES_REF, "merge", "-q", "-s", "cat_sort_uniq", _FETCHED_REF)
        return git.run(top, "rev-parse", _FETCHED_REF)
    finally:
        git.run(top, "update-ref", "-d", _FETCHED_REF)


def _write(top: Path, commit: str, entry: NoteEntry) -> None:
    before = _texts(top, [commit]).get(commit, b"").splitlines()
    kept = [line for line in before if not (isinstance(old := _decode(line), NoteEntry) and old.key == entry.key)]
    after = sorted([*kept, msgspec.json.encode(entry)])
    if after != before:
        arguments = ("notes", "--ref", NOTES_REF, "add", "--force", "--file=-", commit)
        git.exchange(top, b"\n".join(after) + b"\n", *_identity(top), *arguments)


def _texts(top: Path, commits: Sequence[str]) -> dict[str, bytes]:
    listed = (line.split() for line in git.run(top, "notes", "--ref", NOTES_REF, "list").splitlines())
    blob_of = {commit: blob for blob, commit in listed}
    noted = [commit for commit in commits if commit in blob_of]
    blobs = git.read_blobs(top, [blob_of[commit] for commit in noted])
    return {commit: b"missing" if blob is None else blob for commit, blob in zip(noted, blobs, strict=True)}


def _decode(line: bytes) -> NoteEntry | Literal["damaged", "newer"]:
    try:
        number = msgspec.json.decode(line, type=_Numbered).format
        if number == NOTE_FORMAT:
            return msgspec.json.decode(line, type=NoteEntry)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return "damaged"
    return "newer" if number > NOTE_FORMAT else "damaged"


def _identity(top: Path) -> tuple[str, ...]:
    """Returns the settings that name an author for the notes, where git knows none, as in most CI jobs."""
    if all(git.run_or_none(top, "var", f"GIT_{role}_IDENT") for role in ("AUTHOR", "COMMITTER")):
        return ()
    return "-c", "user.name=evalgate", "-c", "user.email=evalgate@localhost"


@contextmanager
def _alone(top: Path) -> Iterator[None]:
    """Waits for other writers in this clone, since git lets the later of two drop the other's note."""
    folder = os.open(git.store_of(top), os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)
