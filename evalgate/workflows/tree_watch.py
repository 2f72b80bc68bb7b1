"""Reads git again as a run goes on, so that a commit is attested only if it is what ran."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from evalgate.model.saved import Git
from evalgate.store.writer import RunWriter
from evalgate.support import git
from evalgate.support.errors import EvalgateError, some
from evalgate.workflows.provenance import read_tree

_UNATTESTED = "No commit is attested: "


class TreeWatch:
    def __init__(self, spec_path: Path, at_start: Git | None, writer: RunWriter) -> None:
        self.writer, self.began, self.top = writer, writer.manifest.git, None
        # `evaluate` has no spec file, and records no commit.
        if spec_path.is_file():
            with self._noting_failure():
                self.top = git.top_of(spec_path.parent)
                if self.top and not at_start:
                    read_tree(self.top, with_untracked=True)
        if self.began and at_start != self.began:
            self._withdraw("the run was resumed in another state of the repository.")

    @property
    def has_changed(self) -> bool:
        """By the caveats, since those outlast an interruption."""
        return self.began is not None and any(each.startswith(_UNATTESTED) for each in self.writer.remarks.caveats)

    @property
    def _is_attestable(self) -> bool:
        return bool(self.began and self.began.commit and not self.began.dirty and not self.has_changed)

    def check(self, when: str) -> None:
        if not (self.top and self.began and self._is_attestable):
            return
        with self._noting_failure():
            tree = read_tree(self.top, with_untracked=False)
            if tree.commit != self.began.commit:
                self._withdraw(f"the commit changed {when}.")
            elif tree.changed:
                self._withdraw(f"{some(tree.changed)} changed {when}.")

    @contextmanager
    def unwritten(self, when: str) -> Iterator[None]:
        """Also notices a file that is changed and put back, and does so if the run is interrupted."""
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
                self._withdraw(f"{some(names)} changed {when}, though put back since.")

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except EvalgateError as error:
            self._withdraw(str(error))

    def _withdraw(self, reason: str) -> None:
        self.writer.caution(_UNATTESTED + reason)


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
