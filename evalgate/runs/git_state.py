"""Records when, where and on what commit a run was made.

It reads git again as the run goes on, so that a commit is attested only if it is what ran.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from evalgate.model.notices import Notice
from evalgate.model.run_records import Git
from evalgate.store.saved_run import is_run
from evalgate.store.writer import RunWriter
from evalgate.support import git
from evalgate.support.errors import EvalgateError, join_first

# No setting of the user's may hide a change, here or in a submodule.
_SEE_ALL = (
    "status.showUntrackedFiles=normal",
    "core.fsmonitor=false",
    "core.trustctime=true",
    "core.checkStat=default",
)


def now() -> str:
    """Returns the time in UTC, as a run records it."""
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def platform() -> str:
    """Returns the Python version and the system, as a run records them."""
    system = os.uname()
    return f"Python {sys.version.split()[0]}, {system.sysname} {system.machine}"


class GitState(msgspec.Struct, frozen=True):
    """What `git status` says of a working tree."""

    commit: str | None
    branch: str | None
    changed: list[str]
    """The tracked files that are not as the commit has them."""
    untracked: list[str]


def git_state(folder: Path) -> Git | None:
    """Returns the commit, the branch and whether the tree is dirty, or None outside a repository.

    It is None also where git fails, which `TreeWatch` then says in the run.
    """
    try:
        top = git.top_of(folder)
        if top is None:
            return None
        tree = read_tree(top, with_untracked=True)
    except EvalgateError:
        return None
    return Git(tree.commit, tree.branch, bool(tree.changed) or not all(_is_output(top / new) for new in tree.untracked))


def read_tree(top: Path, *, with_untracked: bool) -> GitState:
    """Returns the state of a working tree, with the changes that git was told to overlook."""
    settings = [word for setting in _SEE_ALL for word in ("-c", setting)]
    flags = ["--untracked-files=normal", "--ignore-submodules=none"]
    if not with_untracked:
        flags = ["--untracked-files=no", "--ignore-submodules=untracked"]
    status = git.run(top, *settings, "status", "--porcelain=v2", "--branch", "--no-renames", "-z", *flags)
    entries = status.split("\0")[:-1]
    headers = dict(entry[2:].split(" ", 1) for entry in entries if entry.startswith("# "))
    changed = [entry.split(" ", 10 if entry[0] == "u" else 8)[-1] for entry in entries if entry[0] in "1u"]
    changed += [os.path.relpath(path, top) for path in _hidden_changes(top)]
    commit, branch = headers["branch.oid"], headers["branch.head"]
    return GitState(
        None if commit == "(initial)" else commit,
        None if branch == "(detached)" else branch,
        changed,
        [entry[2:] for entry in entries if entry[0] == "?"],
    )


def _hidden_changes(top: Path) -> Iterator[Path]:
    """Yields the changed files among those that git was told not to look at."""
    hidden = []
    for entry in git.index_of(top):
        if entry.is_submodule and (top / entry.path / ".git").exists():
            yield from _hidden_changes(top / entry.path)
        elif entry.is_hidden_from_status and not entry.is_submodule:
            hidden.append(entry)
    is_sparse = bool(hidden) and git.run_or_none(top, "config", "--bool", "core.sparseCheckout") == "true"
    files = []
    for entry in hidden:
        path = top / entry.path
        if entry.is_link and path.is_symlink():
            if path.readlink() != Path(git.run(top, "cat-file", "blob", entry.object)):
                yield path
        elif path.is_file():
            files.append(entry)
        elif not is_sparse:
            yield path
    for start in range(0, len(files), 500):
        batch = files[start : start + 500]
        hashes = git.run(top, "hash-object", "--", *(entry.path for entry in batch)).split()
        yield from (top / entry.path for entry, now in zip(batch, hashes, strict=True) if now != entry.object)


def _is_output(path: Path) -> bool:
    """Says whether an untracked path holds only saved runs, bytecode or our redirected output."""
    if not path.is_dir():
        return path.exists() and any(os.path.samestat(path.stat(), os.fstat(stream)) for stream in (1, 2))
    return path.name == "__pycache__" or is_run(path) or all(map(_is_output, path.iterdir()))


_TREE_CHANGED = "tree-changed"


class TreeWatch:
    """Withdraws the run's claim to a commit if the working tree changes while it runs."""

    def __init__(self, spec_path: Path | None, at_start: Git | None, writer: RunWriter) -> None:
        self.writer, self.began, self.top = writer, writer.manifest.git, None
        # `evaluate` has no spec file, and records no commit.
        if spec_path:
            with self._noting_failure():
                self.top = git.top_of(spec_path.parent)
                if self.top and not at_start:
                    read_tree(self.top, with_untracked=True)
        if self.began and at_start != self.began:
            self._withdraw("the run was resumed in another state of the repository.")

    @property
    def has_changed(self) -> bool:
        """Whether the tree has changed. It goes by the notices, since those outlast an interruption."""
        return self.began is not None and any(each.code == _TREE_CHANGED for each in self.writer.notes.notices)

    @property
    def _is_attestable(self) -> bool:
        return bool(self.began and self.began.commit and not self.began.dirty and not self.has_changed)

    def check(self, when: str) -> None:
        """Withdraws the claim if the commit or a tracked file differs now. `when` ends the notice."""
        if not (self.top and self.began and self._is_attestable):
            return
        with self._noting_failure():
            tree = read_tree(self.top, with_untracked=False)
            if tree.commit != self.began.commit:
                self._withdraw(f"the commit changed {when}.")
            elif tree.changed:
                self._withdraw(f"{join_first(tree.changed)} changed {when}.")

    @contextmanager
    def unwritten(self, when: str) -> Iterator[None]:
        """Checks the tree after a block, even an interrupted one, and notices a file changed and put back."""
        stamps: dict[Path, tuple[int, int] | None] = {}
        if self.top and self._is_attestable:
            with self._noting_failure():
                stamps = {path: _stamp(path) for path in _tracked_files(self.top)}
        try:
            yield
        finally:
            self.check(when)
            written = [path for path, stamp in stamps.items() if _stamp(path) != stamp]
            if self.top and written and not self.has_changed:
                names = [str(path.relative_to(self.top)) for path in written]
                self._withdraw(f"{join_first(names)} changed {when}, though put back since.")

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except EvalgateError as error:
            self._withdraw(str(error))

    def _withdraw(self, reason: str) -> None:
        self.writer.add_notice(Notice(_TREE_CHANGED, f"No commit is attested: {reason}"))


def _tracked_files(top: Path) -> Iterator[Path]:
    for entry in git.index_of(top):
        if not entry.is_submodule:
            yield top / entry.path
        elif (top / entry.path / ".git").exists():
            yield from _tracked_files(top / entry.path)


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.lstat()
        return status.st_mtime_ns, status.st_ino
    return None
