"""Runs git. Nothing here changes the user's repository, and only `store/git_notes.py` asks git to."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from evalgate.support.errors import EvalgateError

# A git hook sets these, and they would turn commands in a second checkout on the user's own index.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


def own_environment() -> dict[str, str]:
    """Returns our environment without the variables that a git hook sets."""
    return {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}


def run_or_none(folder: Path, *arguments: str) -> str | None:
    """Returns what git prints, or None if it fails or is not installed."""
    try:
        return run(folder, *arguments)
    except EvalgateError:
        return None


def run(folder: Path, *arguments: str) -> str:
    """Returns what git prints. If git fails, the error is in its words, which hold the fix."""
    return _output(_start(folder, arguments))


def exchange(folder: Path, given: bytes, *arguments: str) -> bytes:
    """Gives git bytes to read, and returns the bytes that it prints."""
    return _checked(_start(folder, arguments, given))


def _start(folder: Path, arguments: tuple[str, ...], given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    environment = {**own_environment(), "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
    try:
        return subprocess.run(["git", *arguments], cwd=folder, env=environment, capture_output=True, input=given)
    except OSError as error:
        raise EvalgateError(f"git cannot be run: {error.strerror}.", code="git-failed", fix="Install it.") from None


def _output(done: subprocess.CompletedProcess[bytes]) -> str:
    return os.fsdecode(_checked(done)).removesuffix("\n")


def _checked(done: subprocess.CompletedProcess[bytes]) -> bytes:
    if done.returncode:
        raise EvalgateError(f"git failed: {' '.join(done.stderr.decode(errors='replace').split())}", code="git-failed")
    return done.stdout


def top_of(folder: Path) -> Path | None:
    """Returns the top of the working tree that holds a folder, or None outside a repository."""
    if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return None
    done = _start(folder, ("rev-parse", "--show-toplevel"))
    # Git exits with 128 both outside a repository and in one that it refuses to read.
    if done.returncode and b"not a git repository (or any" in done.stderr:
        return None
    return Path(_output(done)).resolve()


def ignored_paths(folder: Path) -> set[Path]:
    """Returns the paths under a folder that git ignores, relative to it. An ignored folder stands for all it holds.

    Where git ignores `folder` itself, the result is empty, since git then says nothing about the files in it.
    """
    listed = names(folder, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    return {Path(name) for name in listed} - {Path()}


def names(folder: Path, command: str, *arguments: str) -> list[str]:
    """Returns what a command lists, or nothing if it fails, as grep does without a match."""
    return (run_or_none(folder, command, "-z", *arguments) or "").split("\0")[:-1]


def read_blobs(top: Path, blobs: Sequence[str]) -> Iterator[bytes | None]:
    """Yields the content of each blob, or None for one that the repository lacks."""
    printed = BytesIO(exchange(top, "".join(f"{blob}\n" for blob in blobs).encode(), "cat-file", "--batch"))
    for _ in blobs:
        size = printed.readline().split()[-1]
        yield printed.read(int(size) + 1)[:-1] if size.isdigit() else None


def subjects(top: Path, commits: Iterable[str]) -> dict[str, str]:
    """Returns the subject of each of these commits that the repository has."""
    asked = "".join(f"{commit}\n" for commit in commits if re.fullmatch("[0-9a-f]{40,64}", commit))
    if not asked:
        return {}
    flags = ("--no-walk", "--ignore-missing", "--encoding=UTF-8", "--format=>%H %s", "--stdin")
    lines = exchange(top, asked.encode(), "rev-list", *flags).decode(errors="replace").split("\n")
    return {commit: subject for commit, _, subject in (line[1:].partition(" ") for line in lines if line[:1] == ">")}


def tags_by_commit(top: Path) -> dict[str, list[str]]:
    """Returns the names of the tags on each commit that has any."""
    listed = exchange(top, b"", "for-each-ref", "--format=%(objectname) %(*objectname) %(refname:strip=2)", "refs/tags")
    tags: dict[str, list[str]] = {}
    for line in listed.splitlines():
        *_, commit, name = line.split()
        tags.setdefault(commit.decode(), []).append(name.decode(errors="replace"))
    return tags


class IndexEntry(NamedTuple):
    """One tracked file, as `git ls-files --stage` lists it."""

    flag: str
    mode: str
    object: str
    path: str

    @property
    def is_submodule(self) -> bool:
        return self.mode == "160000"

    @property
    def is_link(self) -> bool:
        return self.mode == "120000"

    @property
    def is_hidden_from_status(self) -> bool:
        """By assume-unchanged or skip-worktree."""
        return self.flag == "S" or self.flag.islower()


def index_of(top: Path) -> list[IndexEntry]:
    """Returns the tracked files of a working tree."""
    lines = (line.split("\t", 1) for line in run(top, "ls-files", "-z", "-v", "--stage").split("\0")[:-1])
    return [IndexEntry._make([*about.split()[:3], path]) for about, path in lines]


def store_of(top: Path) -> Path:
    """Returns the folder that holds a repository's objects."""
    return (top / run(top, "rev-parse", "--git-common-dir")).resolve()


def check_out(store: Path, commit: str, destination: Path) -> None:
    """Checks a commit out into a repository of its own, which borrows the objects.

    Unlike a worktree, it leaves no trace in the user's.
    """
    run(destination, "init", "-q", "--template=", f"--object-format={'sha1' if len(commit) == 40 else 'sha256'}")
    (destination / ".git/objects/info/alternates").write_bytes(bytes(store / "objects") + b"\n")
    if (store / "shallow").exists():
        (destination / ".git/shallow").write_bytes((store / "shallow").read_bytes())
    settings = ("-c", f"core.hooksPath={os.devnull}", "-c", f"lfs.storage={store / 'lfs'}", "-c", "checkout.workers=0")
    run(destination, *settings, "checkout", "-q", "--no-recurse-submodules", "--detach", commit)
    if missing := run(destination, "ls-files", "--deleted"):
        raise EvalgateError(
            f"{missing.splitlines()[0]} of {commit[:7]} is not in this partial clone.",
            code="commit-not-fetched",
            fix="Fetch it without --filter.",
        )
