"""Which files can be part of a detector, and what state they are in."""

import os
import re
import stat
import time
from collections.abc import Container, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec

from evalgate.support import git
from evalgate.support.hashing import file_sha256, sha256
from evalgate.support.stamps import MISSING, stamp

_LITTER = re.compile(
    r"\.git|__pycache__|node_modules|\.venv|\.[tn]ox|\.evalgate|\.(pytest|mypy|ruff)_cache|\.DS_Store|\..*\.sw[op]"
    r"|.*\.revealed\.jsonl|.*\.known-failures\.yaml"
)
_WEIGHTS = re.compile(r".*\.(safetensors|onnx|gguf|pth?|ckpt|bin|h5|keras|tflite|np[yz]|pkl|joblib|model|ftz)")
# Some file systems keep times so coarsely that a stamp tells a later write only after this long.
_SETTLED_SECONDS = 2


class Project(msgspec.Struct, frozen=True):
    folder: str
    """The spec's."""
    own: frozenset[str] = frozenset()
    """The names of the spec and of the corpus's files."""

    def name(self, path: str | Path) -> str:
        return os.path.relpath(path, self.folder)

    def leaves_out(self, path: Path) -> bool:
        """Whether it is litter or evalgate's own, or lies in a saved run."""
        return self._skips(path) or self._is_in_run(path)

    def _is_in_run(self, path: Path) -> bool:
        folder = self.folder
        for name in self.name(path).split("/")[:-1]:
            folder += f"/{name}"
            if name == ".evalgate" or (name != ".." and _is_run(folder)):
                return True
        return False

    def _skips(self, path: Path) -> bool:
        if _LITTER.fullmatch(path.name) or self.name(path) in self.own:
            return True
        with suppress(OSError):
            status = path.stat()
            if stat.S_ISDIR(status.st_mode):
                return _is_run(path) or (path / "pyvenv.cfg").exists()
            return any(os.path.samestat(status, os.fstat(stream)) for stream in (1, 2))
        return False

    def files_at(self, path: Path) -> Iterator[Path]:
        if self.leaves_out(path) and path != Path(self.folder):
            return
        if path.is_file():
            yield path
        entered = set()
        for root, folders, names in os.walk(path, followlinks=True):
            entered.add(real := Path(root).resolve())
            folders[:] = [
                name
                for name in sorted(folders)
                if not self._skips(Path(root, name)) and (real / name).resolve() not in entered
            ]
            yield from (
                file for name in sorted(names) if (file := Path(root, name)).is_file() and not self._skips(file)
            )

    def listing(self, path: Path, outputs: Container[str], names: list[str] | None = None) -> str:
        """A hash of a folder's names, now or as given, less those of what the detector writes."""
        entries = (path / name for name in sorted(names_in(path) if names is None else names))
        kept = [
            os.fsencode(entry.name)
            for entry in entries
            if self.name(entry) not in outputs and not self._skips(entry) and not _holds_only_runs(entry)
        ]
        return sha256(b"/".join(kept))


class Tree:
    """The files under the spec's folder and the tracked ones beyond it, for a detector that may open any unseen."""

    def __init__(self, project: Project, *, with_all_ignored: bool) -> None:
        self.folder = Path(project.folder)
        stamps = {project.name(path): stamp(path) for path in project.files_at(self.folder)}
        listed = git.ask(self.folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        # Where git ignores the spec's whole folder, it says nothing about the files in it.
        ignored = {Path(name) for name in (listed or "").split("\0")} - {Path()}
        self.ignored = {
            name for name in stamps if ignored and not ignored.isdisjoint([Path(name), *Path(name).parents])
        }
        self.stamps = {
            name: mark
            for name, mark in stamps.items()
            if with_all_ignored or name not in self.ignored or _WEIGHTS.fullmatch(name)
        }
        # Where git tracks nothing in the spec's folder, the repository around it is another project's.
        tracked = git.names(self.folder, "ls-files", "--recurse-submodules", "--", ":/")
        beyond = {name for name in tracked if name.startswith("../")}
        if len(beyond) < len(tracked):
            self.stamps |= {name: stamp(self.folder / name) for name in beyond - project.own}

    def digest(self, outputs: Container[str]) -> str:
        """Ignored files may be huge and many, so their stamps stand for them."""
        states = [
            (name, mark if name in self.ignored else content(self.folder / name))
            for name, mark in sorted(self.stamps.items())
            if name not in outputs
        ]
        return sha256(ascii(states).encode())


def content(path: Path) -> str:
    try:
        if time.time() - path.stat().st_ctime > _SETTLED_SECONDS:
            return _remembered_sha256(path, stamp(path))
        return file_sha256(path)
    except (FileNotFoundError, NotADirectoryError):
        return MISSING
    except OSError:
        return "unreadable"


@lru_cache(maxsize=100_000)
def _remembered_sha256(path: Path, _stamp: str) -> str:
    return file_sha256(path)


def names_in(path: Path) -> list[str]:
    try:
        return [entry.name for entry in path.iterdir()]
    except OSError:
        return []


def _is_run(folder: str | Path) -> bool:
    """Strict, since a user's folder that passed for a run would go unwatched."""

    def has(name: str) -> bool:
        return os.path.exists(f"{folder}/{name}")  # noqa: PTH110

    return has("UNFINISHED") or all(map(has, ("SHA256SUMS", "spec.yaml", "answers")))


def _holds_only_runs(path: Path) -> bool:
    names = [name for name in names_in(path) if name != ".gitignore"]
    return bool(names) and all(_is_run(path / name) for name in names)
