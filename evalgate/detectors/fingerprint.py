"""Everything that could change a stage's answers, as named parts, so that a difference can be named."""

import glob
import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from evalgate.detectors.programs import find_program
from evalgate.detectors.registry import KINDS
from evalgate.model.detector_settings import DetectorSettings, Role, Stage
from evalgate.model.reading import Reading
from evalgate.support.errors import EvalgateError
from evalgate.support.hashing import file_sha256, sha256

Fingerprint = dict[str, str]

FILE = "file "
_LITTER = {".git", "__pycache__", "node_modules", ".venv", ".evalgate"}


def fingerprint(stage: Stage, role: Role, folder: Path, search_path: str, reading: Reading) -> Fingerprint:
    parts = {f"{role}.by": stage.by} if stage.by else {}
    if reading.classes:
        # They may come from a file, which neither the spec's hash nor the corpus's would show.
        parts[f"{role}.classes"] = sha256(msgspec.json.encode(reading.classes))
    for value, members in stage.variants.items():
        for number, settings in enumerate(members, 1):
            name = role + (f"[{value}]" if stage.by else "") + (f"[{number}]" if len(members) > 1 else "")
            for key, setting in msgspec.to_builtins(settings).items():
                parts[f"{name}.{key}"] = setting if isinstance(setting, str) else msgspec.json.encode(setting).decode()
    return parts | surroundings_of(stage.members, folder, search_path)


def surroundings_of(members: list[DetectorSettings], folder: Path, search_path: str) -> Fingerprint:
    """The parts that come from the machine: files, programs, libraries."""
    parts: Fingerprint = {}
    files: dict[str, Path] = {}
    for settings in members:
        files |= {FILE + _name(path, folder): path for path in _named_files(settings, folder)}
        if settings.argv and (program := find_program(settings.argv[0], folder, search_path)):
            files[f"program {Path(settings.argv[0]).name}"] = program
        kind = KINDS[settings.kind]
        parts |= kind.machine_parts()
        files |= kind.files(settings, folder)
    return parts | {name: _hash(path) for name, path in files.items()}


def loaded_sources(modules: Mapping[str, str], members: tuple[DetectorSettings, ...], folder: Path) -> Fingerprint:
    """The user's own modules among those that a worker loaded, and the detector's package wherever it is."""
    packages = {settings.target.partition(":")[0].partition(".")[0] for settings in members}
    return {
        FILE + _name(Path(file), folder): _hash(Path(file))
        for module, file in modules.items()
        if not is_installed(Path(file)) or module.partition(".")[0] in packages
    }


def changed_sources(sources: Fingerprint, folder: Path) -> list[str]:
    return [name for name, digest in sources.items() if _hash(folder / name.removeprefix(FILE)) != digest]


def differences(one: Fingerprint, other: Fingerprint) -> list[str]:
    return sorted(name for name in one.keys() | other.keys() if one.get(name) != other.get(name))


def is_installed(path: Path) -> bool:
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return in_packages or path.is_relative_to(sysconfig.get_path("stdlib"))


def installed_packages() -> list[str]:
    """The name and version of each, from the names of their folders."""
    roots = [Path(root) for root in sys.path if root and is_installed(Path(root))]
    return sorted(entry.name for root in roots for entry in root.glob("*.dist-info"))


def _hash(path: Path) -> str:
    try:
        return file_sha256(path)
    except OSError:
        return "unreadable"


def _name(path: Path, folder: Path) -> str:
    return str(path) if is_installed(path) else os.path.relpath(path, folder)


def _named_files(settings: DetectorSettings, folder: Path) -> Iterator[Path]:
    for pattern in settings.sources:
        matches = sorted(glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
        if not matches:
            raise EvalgateError(f"'sources' names '{pattern}', which matches no file beside the spec. Correct it.")
        yield from (path for match in matches for path in _files_at(folder / match))
    kind = KINDS[settings.kind]
    words = [word.rpartition("=")[2] for word in settings.argv[1:]] + list(kind.possible_paths(settings))
    words += [module.replace(".", "/") + ending for module in settings.modules_run for ending in ("", ".py")]
    for word in [*words, settings.target] if kind.target_is_file else words:
        path = Path(os.path.normpath(folder / word))
        # os.path, unlike pathlib, answers False for a word that is too long to be a path.
        if os.path.isfile(path) or (os.path.isdir(path) and folder in path.parents):  # noqa: PTH112, PTH113
            yield from _files_at(path)


def _files_at(path: Path) -> Iterator[Path]:
    if path.is_file() and path.parent.name not in _LITTER:
        yield path
    for root, folders, names in os.walk(path) if path.name not in _LITTER else ():
        folders[:] = sorted(set(folders) - _LITTER)
        yield from (file for name in sorted(names) if (file := Path(root, name)).is_file())
