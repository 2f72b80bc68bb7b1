"""Everything that could change a stage's answers, as named parts, so that a difference can be named."""

import glob
import os
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import msgspec

from evalgate.detectors.launch import home_of, program_of, referenced, variables
from evalgate.detectors.project_files import Project, content
from evalgate.detectors.registry import KINDS
from evalgate.model.detector_settings import DetectorSettings, Role, Stage
from evalgate.model.reading import Reading
from evalgate.support.errors import EvalgateError
from evalgate.support.hashing import sha256, withheld
from evalgate.support.stamps import is_installed as is_installed

Fingerprint = dict[str, str]

FILE, FOLDER, OUTPUT = "file ", "folder ", "output "
UNSETTLED = "changed during the run"


def fingerprint(
    stage: Stage, role: Role, folder: Path, search_path: str, reading: Reading, own: frozenset[str] = frozenset()
) -> Fingerprint:
    """`own` names the spec and the corpus's files, which are no part of it."""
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
    """The parts that come from the machine: files, programs, libraries."""
    parts: Fingerprint = {}
    files: dict[str, Path] = {}
    folder = Path(project.folder)
    for settings in members:
        files |= {file_part(path, folder): path for path in _named_files(settings, project)}
        taken = referenced(settings, os.environ)
        parts |= {f"variable {name}": withheld(os.fsencode(value)) for name, value in taken.items()}
        if settings.argv and (program := program_of(settings, folder, {**os.environ, "PATH": search_path})):
            files[f"program {Path(settings.argv[0]).name}"] = program
        kind = KINDS[settings.kind]
        parts |= kind.machine_parts()
        files |= kind.files(settings, folder)
    return parts | {name: content(path) for name, path in files.items()}


def changed_sources(sources: Fingerprint, project: Project) -> list[str]:
    """The files and folders among them that are otherwise now. Other parts cannot be looked up."""
    outputs = outputs_in(sources)

    def now(name: str) -> str:
        path = Path(project.folder, name.partition(" ")[2])
        return content(path) if name.startswith(FILE) else project.listing(path, outputs)

    return [name for name, digest in sources.items() if name.startswith((FILE, FOLDER)) and now(name) != digest]


def outputs_in(sources: Fingerprint) -> set[str]:
    return {name.removeprefix(OUTPUT) for name in sources if name.startswith(OUTPUT)}


def without_names(parts: Fingerprint) -> Fingerprint:
    """For `redact`: the path of a file that was opened may be an input, or be made from one."""

    def hidden(name: str) -> str:
        kind, _, path = name.partition(" ")
        is_data = name.startswith((FILE, FOLDER)) and not name.endswith(".py")
        return f"{kind} {withheld(os.fsencode(path))}" if is_data else name

    return {hidden(name): part for name, part in parts.items()}


def differences(one: Fingerprint, other: Fingerprint) -> list[str]:
    return sorted(name for name in one.keys() | other.keys() if one.get(name) != other.get(name))


def file_part(path: Path, folder: Path) -> str:
    return FILE + (str(path) if is_installed(path) else os.path.relpath(path, folder))


def _named_files(settings: DetectorSettings, project: Project) -> Iterator[Path]:
    folder = Path(project.folder)
    for pattern in settings.sources:
        matches = sorted(glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
        if not matches:
            raise EvalgateError(f"'sources' names '{pattern}', which matches no file beside the spec. Correct it.")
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
