"""Names the files that a run used although git ignores them, so that no commit and no baseline holds them."""

import os
from collections import deque
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Self

import msgspec

from evalgate.detectors.fingerprint import FILE
from evalgate.model.notices import Notice
from evalgate.runs.plan import Plan
from evalgate.store import files
from evalgate.store.saved_run import is_run, read_file
from evalgate.store.writer import RunWriter
from evalgate.support import git
from evalgate.support.errors import join_first
from evalgate.support.file_stamps import is_installed, stamp
from evalgate.support.hashing import sha256

_MOST_IN_ONE_FOLDER = 500
_MOST_IN_ALL = 2000


class IgnoredFiles(msgspec.Struct, frozen=True):
    """The files that git ignored before `setup` ran. What is written later comes from the commit's own code.

    Paths are kept as hashes, since this is saved for `--resume` and a file's name may be what `redact` withholds.
    """

    stamps: dict[str, str]
    unlisted: set[str]
    """Ignored folders that were too large to look into. All that they hold counts as there before."""

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        """Records the ignored files of the repository around a folder, those nearest to its top first."""
        top = git.top_of(folder)
        if top is None:
            return None
        found, room = cls({}, set()), _MOST_IN_ALL
        waiting = deque(top / name for name in sorted(git.ignored_paths(top)))
        while waiting:
            path = waiting.popleft()
            if os.path.islink(path) or not os.path.isdir(path):  # noqa: PTH112, PTH114
                found.stamps[_key(path)] = stamp(path)
            elif (entries := _entries(path, min(room, _MOST_IN_ONE_FOLDER))) is None:
                found.unlisted.add(_key(path))
            else:
                room -= len(entries)
                waiting += entries
        return found

    @classmethod
    def read(cls, run: Path) -> Self | None:
        """Returns what an unfinished run recorded when it began."""
        return read_file(run, files.IGNORED, cls) if (run / files.IGNORED).exists() else None

    def save(self, run: Path) -> None:
        """Saves the record in an unfinished run's folder."""
        files.write_whole(run / files.IGNORED, msgspec.json.encode(self))

    def held(self, folder: Path, names: list[str]) -> list[str]:
        """Returns those of some files that were ignored and there before the run, and have not been written since."""
        real_folder = cache(Path.resolve)
        is_unlisted = cache(lambda parent: not self.unlisted.isdisjoint(map(_key, (parent, *parent.parents))))

        def is_held(file: Path) -> bool:
            path = file.resolve() if file.is_symlink() else real_folder(file.parent) / file.name
            before = self.stamps.get(_key(path))
            is_old = is_unlisted(path.parent) if before is None else before == stamp(path)
            return is_old and not is_installed(path) and path.is_file()

        return [name for name in names if is_held(folder / name)]


def note_ignored_files(plan: Plan, writer: RunWriter, ignored: IgnoredFiles) -> None:
    """Adds a notice if the commit, or the base commit's checkout, lacks an ignored file that the run used."""
    folder, began = plan.spec_path.parent, writer.manifest.git
    used = {name.removeprefix(FILE) for name in plan.fingerprint | writer.sources if name.startswith(FILE)}
    is_clean = bool(began and not began.dirty)
    older = ignored.held(folder, sorted(used | plan.own_files if is_clean else used))

    def listed(names: list[str]) -> str:
        return "one or more files" if plan.spec.redact else join_first(names)

    if older and is_clean:
        text = f"The run used {listed(older)}, which git ignores, so the commit does not hold all that ran."
        writer.add_notice(Notice("ignored-files", text))
    checkout = plan.baseline.checkout if plan.baseline else None
    if checkout and checkout.spec:
        theirs = checkout.spec_path.parent
        if lacking := [name for name in older if name not in plan.own_files and not (theirs / name).exists()]:
            text = (
                f"In the baseline {checkout.name}, the checkout lacks {listed(lacking)}, which git ignores and "
                "today's run used. If the baseline needs that, make it in 'setup'."
            )
            writer.add_notice(Notice("baseline-lacks-files", text))


def _key(path: Path) -> str:
    return sha256(os.fsencode(path))[:24]


def _entries(folder: Path, most: int) -> list[Path] | None:
    """Returns what a folder holds, or None if that is more than `most` or nothing that `setup` would make."""
    try:
        if folder.name == "__pycache__" or is_installed(folder) or is_run(folder):
            return None
        with os.scandir(folder) as entries:
            names = [entry.name for entry in islice(entries, most + 1)]
    except OSError:
        return None
    return [folder / name for name in sorted(names)] if len(names) <= most else None
