"""When, where and on what a run was made."""

import os
import sys
from datetime import UTC, datetime
from pathlib import Path

from evalgate.model.saved import Git
from evalgate.store.saved import is_run
from evalgate.support import git


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def platform() -> str:
    system = os.uname()
    return f"Python {sys.version.split()[0]}, {system.sysname} {system.machine}"


def git_state(folder: Path) -> Git | None:
    status = git.ask(folder, "status", "--porcelain=v2", "--branch", "--untracked-files=normal", "-z")
    if status is None:
        return None
    entries = status.split("\0")[:-1]
    headers = dict(entry[2:].split(" ", 1) for entry in entries if entry.startswith("# "))
    changes = [entry for entry in entries if not entry.startswith("# ")]
    top = Path(git.tell(folder, "rev-parse", "--show-toplevel")) if changes else folder
    dirty = any(not change.startswith("? ") or not _is_output(top / change[2:]) for change in changes)
    commit, branch = headers["branch.oid"], headers["branch.head"]
    return Git(None if commit == "(initial)" else commit, None if branch == "(detached)" else branch, dirty)


def _is_output(path: Path) -> bool:
    """Saved runs and bytecode are not changes to the code under test, and nor is a file that our output is sent to."""
    if not path.is_dir():
        return path.exists() and any(os.path.samestat(path.stat(), os.fstat(stream)) for stream in (1, 2))
    return path.name == "__pycache__" or is_run(path) or all(map(_is_output, path.iterdir()))
