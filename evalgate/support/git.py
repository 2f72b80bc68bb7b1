"""Asks git, without ever changing the user's repository."""

import os
import subprocess
from pathlib import Path

from evalgate.support.errors import EvalgateError

# A git hook sets these, and they would turn commands in a second checkout on the user's own index.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


def own_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}


def ask(folder: Path, *arguments: str) -> str | None:
    """What git prints, or None if it fails or is not installed."""
    try:
        return tell(folder, *arguments)
    except EvalgateError:
        return None


def tell(folder: Path, *arguments: str) -> str:
    environment = {**own_environment(), "GIT_OPTIONAL_LOCKS": "0"}
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=environment, capture_output=True, stdin=subprocess.DEVNULL
        )
    except OSError as error:
        raise EvalgateError(f"git cannot be run: {error.strerror}. Install it.") from None
    if done.returncode:
        raise EvalgateError(f"git failed: {done.stderr.decode(errors='replace').strip()}")
    return os.fsdecode(done.stdout).removesuffix("\n")


def check_out(top: Path, commit: str, destination: Path) -> None:
    """A repository of its own that borrows the objects. Unlike a worktree, it leaves no trace in the user's."""
    common = (top / tell(top, "rev-parse", "--git-common-dir")).resolve()
    tell(destination, "init", "-q", "--template=", f"--object-format={tell(top, 'rev-parse', '--show-object-format')}")
    (destination / ".git/objects/info/alternates").write_bytes(bytes(common / "objects") + b"\n")
    if (common / "shallow").exists():
        (destination / ".git/shallow").write_bytes((common / "shallow").read_bytes())
    settings = ("-c", f"core.hooksPath={os.devnull}", "-c", f"lfs.storage={common / 'lfs'}")
    tell(destination, *settings, "checkout", "-q", "--detach", commit)
    if missing := tell(destination, "ls-files", "--deleted"):
        raise EvalgateError(
            f"{missing.splitlines()[0]} of {commit[:7]} is not in this partial clone. Fetch it without --filter."
        )
