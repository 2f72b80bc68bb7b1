"""Fills in the submodules of another commit from the clones that are already here. Nothing is fetched."""

from collections.abc import Iterator
from pathlib import Path

from evalgate.support import git
from evalgate.support.errors import EvalgateError


def check_out_submodules(top: Path, current: Path, store: Path) -> Iterator[str]:
    """Yields the paths of those that are left empty, since they are empty in the current checkout too."""
    for entry in (entry for entry in git.index_of(top) if entry.is_submodule):
        today, destination = current / entry.path, top / entry.path
        stores = [git.store_of(today)] if (today / ".git").exists() else []
        stores += [store / "modules" / name for name in _names_of(top, entry.path)]
        clone = next((each for each in stores if _has(each, entry.object, top)), None)
        if clone:
            git.check_out(clone, entry.object, destination)
            yield from (f"{entry.path}/{path}" for path in check_out_submodules(destination, today, clone))
        elif today.is_dir() and not any(today.iterdir()):
            yield entry.path
        else:
            raise EvalgateError(
                f"its submodule {entry.path} is at {entry.object[:7]}, which no clone here has. Fetch that commit in "
                "the submodule; with actions/checkout, set submodules: recursive and fetch-depth: 0."
            )


def _names_of(top: Path, path: str) -> list[str]:
    settings = (line.partition("\n") for line in git.names(top, "config", "--file", ".gitmodules", "--list"))
    keys = [key for key, _, value in settings if key.endswith(".path") and value == path]
    return [key.removeprefix("submodule.").removesuffix(".path") for key in keys]


def _has(store: Path, commit: str, folder: Path) -> bool:
    # The clone of a removed submodule names a work tree that is gone.
    return git.ask(folder, f"--git-dir={store}", f"--work-tree={folder}", "cat-file", "-e", commit) is not None
