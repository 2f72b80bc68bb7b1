"""Lists everything that could change a stage's answers, as named parts, so that a difference can be named."""

import glob
import os
import re
import stat
import sys
import time
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import product
from pathlib import Path

import msgspec

from evalgate.detectors.programs.launch import home_of, program_of, referenced, variables
from evalgate.detectors.registry import KINDS
from evalgate.model.detector_settings import DetectorSettings, Role, Stage
from evalgate.model.reading.reader import Reading
from evalgate.support import git
from evalgate.support.errors import EvalgateError
from evalgate.support.file_stamps import MISSING, in_packages, stamp
from evalgate.support.file_stamps import is_installed as is_installed
from evalgate.support.hashing import file_sha256, redacted_hash, sha256

Fingerprint = dict[str, str]

FILE, FOLDER, OUTPUT = "file ", "folder ", "output "


PACKAGE = "package "
UNSETTLED = "changed during the run"

_TOOL_FILES = re.compile(
    r"\.git|__pycache__|node_modules|\.venv|\.[tn]ox|\.evalgate|\.(pytest|mypy|ruff)_cache|\.DS_Store|\..*\.sw[op]"
    r"|.*\.revealed\.jsonl|.*\.(known-failures|edits|reviews)\.yaml"
)
_WEIGHTS = re.compile(r".*\.(safetensors|onnx|gguf|pth?|ckpt|bin|h5|keras|tflite|np[yz]|pkl|joblib|model|ftz)")
# Some file systems keep times so coarsely that a stamp tells a later write only after this long.
_SETTLED_SECONDS = 2
_HIDDEN = re.compile(r"\w+ sha256:[0-9a-f]{64}")
_DEEPER = re.compile(r"^(.*/(?:site|dist)-packages/[^/]+/[^/]+/).*")


class Project(msgspec.Struct, frozen=True):
    """The spec's folder, and the rules for which files in it can be part of a detector."""

    folder: str
    """The spec's."""
    own: frozenset[str] = frozenset()
    """The names of the spec and of the corpus's files."""

    @property
    def top(self) -> Path:
        """The git repository, or else the spec's folder."""
        folder = Path(self.folder)
        return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)

    def name(self, path: str | Path) -> str:
        """Returns a path as the fingerprint names it, relative to the spec's folder."""
        return os.path.relpath(path, self.folder)

    def leaves_out(self, path: Path) -> bool:
        """Says whether a path is a tool's cache, is evalgate's own or lies in a saved run."""
        return self._skips(path) or self._is_in_run(path)

    def _is_in_run(self, path: Path) -> bool:
        folder = self.folder
        for name in self.name(path).split("/")[:-1]:
            folder += f"/{name}"
            if name == ".evalgate" or (name != ".." and _is_run(folder)):
                return True
        return False

    def _skips(self, path: Path) -> bool:
        if _TOOL_FILES.fullmatch(path.name) or self.name(path) in self.own:
            return True
        with suppress(OSError):
            status = path.stat()
            if stat.S_ISDIR(status.st_mode):
                return _is_run(path) or (path / "pyvenv.cfg").exists()
            return any(os.path.samestat(status, os.fstat(stream)) for stream in (1, 2))
        return False

    def files_at(self, path: Path) -> Iterator[Path]:
        """Yields the file at a path, or all files below it, except those that are left out."""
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
        """Returns a hash of a folder's names, now or as given, less those of what the detector writes."""
        entries = (path / name for name in sorted(names_in(path) if names is None else names))
        kept = [
            os.fsencode(entry.name)
            for entry in entries
            if self.name(entry) not in outputs and not self._skips(entry) and not _holds_only_runs(entry)
        ]
        return sha256(b"/".join(kept))


def fingerprint(
    stage: Stage, role: Role, folder: Path, search_path: str, reading: Reading, own: frozenset[str] = frozenset()
) -> Fingerprint:
    """Returns a stage's settings, files, programs and libraries.

    `own` names the spec and the corpus's files, which are no part of it.
    """
    parts = {f"{role}.by": stage.by} if stage.by else {}
    if reading.classes:
        # They may come from a file, which neither the spec's hash nor the corpus's would show.
        parts[f"{role}.classes"] = sha256(msgspec.json.encode(reading.classes))
    for value, members in stage.variants.items():
        for number, settings in enumerate(members, 1):
            name = role + (f"[{value}]" if stage.by else "") + (f"[{number}]" if len(members) > 1 else "")
            for key, setting in msgspec.to_builtins(settings.deciding_answers()).items():
                parts[f"{name}.{key}"] = setting if isinstance(setting, str) else msgspec.json.encode(setting).decode()
    return parts | surroundings_of(stage.members, Project(str(folder), own), search_path)


def surroundings_of(members: list[DetectorSettings], project: Project, search_path: str) -> Fingerprint:
    """Returns the parts that come from the machine: files, programs, variables and libraries."""
    parts: Fingerprint = {}
    files: dict[str, Path] = {}
    folder = Path(project.folder)
    for settings in members:
        files |= {file_part(path, folder): path for path in _named_files(settings, project)}
        taken = referenced(settings, os.environ)
        parts |= {f"variable {name}": redacted_hash(os.fsencode(value)) for name, value in taken.items()}
        if settings.argv and (program := program_of(settings, folder, {**os.environ, "PATH": search_path})):
            files[f"program {Path(settings.argv[0]).name}"] = program
        kind = KINDS[settings.kind]
        parts |= kind.machine_parts()
        files |= kind.files(settings, folder)
    return parts | {name: content(path) for name, path in files.items()}


def _named_files(settings: DetectorSettings, project: Project) -> Iterator[Path]:
    folder = Path(project.folder)
    for pattern in settings.sources:
        matches = sorted(glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
        if not matches:
            raise EvalgateError(
                f"'sources' names '{pattern}', which matches no file beside the spec.",
                code="detector-path-not-found",
                fix="Correct it.",
            )
        yield from (path for match in matches for path in project.files_at(folder / match))
    kind = KINDS[settings.kind]
    words = [word.rpartition("=")[2] for word in settings.argv[1:]] + list(kind.possible_paths(settings))
    words += [module.replace(".", "/") + ending for module in settings.modules_run for ending in ("", ".py")]
    # Even if it is the corpus too, whose hash holds only the fields that are read.
    if kind.target_is_file and os.path.isfile(target := Path(os.path.normpath(folder / settings.target))):  # noqa: PTH113
        yield target
    if kind.target_is_file:
        words.append(settings.target)
    # What comes from the environment is not named, since its name would be saved.
    written = variables(settings, dict.fromkeys(referenced(settings, os.environ), "\0"))
    words += [entry for value in written.values() for entry in value.split(os.pathsep)]
    for base, word in product(dict.fromkeys([folder, home_of(settings, folder)]), words):
        path = Path(os.path.normpath(base / word))
        # os.path, unlike pathlib, answers False for a word that is too long to be a path.
        if os.path.isfile(path) or (os.path.isdir(path) and folder in path.parents):  # noqa: PTH112, PTH113
            yield from project.files_at(path)


def changed_sources(sources: Fingerprint, project: Project) -> list[str]:
    """Returns the files and folders among these parts that have changed. Other parts cannot be looked up."""
    outputs = outputs_in(sources)

    def now(name: str) -> str:
        path = Path(project.folder, name.partition(" ")[2])
        return content(path) if name.startswith(FILE) else project.listing(path, outputs)

    return [name for name, digest in sources.items() if name.startswith((FILE, FOLDER)) and now(name) != digest]


def outputs_in(sources: Fingerprint) -> set[str]:
    """Returns the names of the files that the detector wrote."""
    return {name.removeprefix(OUTPUT) for name in sources if name.startswith(OUTPUT)}


def without_names(parts: Fingerprint) -> Fingerprint:
    """Returns the parts with their paths hashed, for `redact`.

    The path of a file that was opened may be an input, or be made from one.
    """

    def hidden(name: str) -> str:
        kind, _, path = name.partition(" ")
        is_data = name.startswith((FILE, FOLDER, OUTPUT)) and not is_hidden(name)
        is_data &= name.startswith(OUTPUT) or not name.endswith(".py")
        return f"{kind} {redacted_hash(os.fsencode(path))}" if is_data else name

    return {hidden(name): part for name, part in parts.items()}


def is_hidden(name: str) -> bool:
    """Says whether a part has a hash in place of its path."""
    return bool(_HIDDEN.fullmatch(name))


def differences(one: Fingerprint, other: Fingerprint) -> list[str]:
    """Returns the names of the parts in which two fingerprints differ."""
    return sorted(name for name in one.keys() | other.keys() if one.get(name) != other.get(name))


def file_part(path: Path, folder: Path) -> str:
    """Returns the name that a file has in a fingerprint."""
    return FILE + (str(path) if is_installed(path) else os.path.relpath(path, folder))


class ProjectFiles:
    """The files under the spec's folder and the tracked ones beyond it, for a detector that may open any unseen."""

    def __init__(self, project: Project, *, with_all_ignored: bool) -> None:
        self.folder = Path(project.folder)
        stamps = {project.name(path): stamp(path) for path in project.files_at(self.folder)}
        ignored = git.ignored_paths(self.folder)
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
        """Returns a hash of all files but the outputs.

        Ignored files may be huge and many, so their stamps stand for them.
        """
        states = [
            (name, mark if name in self.ignored else content(self.folder / name))
            for name, mark in sorted(self.stamps.items())
            if name not in outputs
        ]
        return sha256(ascii(states).encode())


def content(path: Path) -> str:
    """Returns a hash of a file's contents, or a word that says why there is none."""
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
    """Returns the names in a folder, or none if it cannot be read."""
    try:
        return [entry.name for entry in path.iterdir()]
    except OSError:
        return []


def _is_run(folder: str | Path) -> bool:
    """Says whether a folder is a saved run. It is strict, since a user's folder taken for one would go unwatched."""

    def has(name: str) -> bool:
        return os.path.exists(f"{folder}/{name}")  # noqa: PTH110

    return has("UNFINISHED") or all(map(has, ("SHA256SUMS", "spec.yaml", "answers")))


def _holds_only_runs(path: Path) -> bool:
    names = [name for name in names_in(path) if name != ".gitignore"]
    return bool(names) and all(_is_run(path / name) for name in names)


def installed_packages() -> list[str]:
    """Returns the name and version of each installed distribution, as its folder has them."""
    roots = [Path(root) for root in sys.path if root and is_installed(Path(root))]
    return sorted(entry.name for root in roots for entry in root.glob("*.dist-info"))


class Distributions:
    """Tells which distribution a module belongs to. importlib.metadata takes ten times as long."""

    def __init__(self) -> None:
        self.records: dict[Path, dict[str, bytes]] = {}
        self.asked: set[tuple[Path, str]] = set()

    def new_among(self, files: Iterable[str]) -> dict[str, str]:
        """Returns the version of each distribution that owns one of these files and was not asked about yet."""
        parts: dict[str, str] = {}
        for path in map(Path, _one_per_subpackage(filter(in_packages, files))):
            root = next(parent for parent in path.parents if parent.name in ("site-packages", "dist-packages"))
            top, *below = path.relative_to(root).parts
            # Several distributions may share a namespace package.
            is_shared = below and not (root / top / "__init__.py").exists()
            start = f"{top}/{below[0]}" if is_shared else top + ("/" if below else ",")
            if (root, start) not in self.asked:
                self.asked.add((root, start))
                line = f"\n{start}".encode()
                owners = (name.partition("-") for name, record in self._records(root).items() if line in record)
                parts |= {PACKAGE + name.lower(): version for name, _, version in owners}
        return parts

    def _records(self, root: Path) -> dict[str, bytes]:
        if root not in self.records:
            self.records[root] = {}
            for folder in sorted(root.glob("*.dist-info")):
                with suppress(OSError):
                    self.records[root][folder.stem] = b"\n" + (folder / "RECORD").read_bytes()
        return self.records[root]


def _one_per_subpackage(files: Iterable[str]) -> Iterable[str]:
    """What lies deeper than two names below the packages' folder does not tell whose a file is."""
    return {_DEEPER.sub(r"\1", file): file for file in files}.values()
