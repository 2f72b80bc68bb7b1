"""Prepares a detector's start: its program, its working folder, its variables and its copies of the cases."""

import os
import re
import shutil
from collections.abc import Container, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from evalgate.detectors.contract import CannotStart, CaseError
from evalgate.model.contents import file_bytes, folder_files, is_folder
from evalgate.model.detector_settings import DIR_PLACEHOLDER, DetectorSettings
from evalgate.support.errors import EvalgateError

REFERENCE = re.compile(r"\$\{(\w+)\}")


_OPENMP = "OMP_NUM_THREADS"
# Each of these libraries goes by OpenMP's variable, unless its own is set.
_OVER_OPENMP = ("MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "BLIS_NUM_THREADS", "NUMEXPR_NUM_THREADS")
_OTHERS = (
    "VECLIB_MAXIMUM_THREADS",
    "RAYON_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "TF_NUM_INTRAOP_THREADS",
    "LOKY_MAX_CPU_COUNT",
)


class Launch:
    """The command line, working folder and variables with which one program is started."""

    def __init__(self, settings: DetectorSettings, folder: Path, environment: Mapping[str, str]) -> None:
        self.folder, self.home = folder, home_of(settings, folder)
        self.is_in_staged = settings.cwd == DIR_PLACEHOLDER
        self.variables = thread_variables(settings.threads, settings.env) | variables(settings, environment)
        self.argv = list(settings.argv)
        if not settings.cwd and "PATH" not in settings.env:
            require_program(self.argv[0], folder, environment.get("PATH"))
        elif program := program_of(settings, folder, environment):
            self.argv = [str(program.absolute()), *map(self._anchored, self.argv[1:])]
        else:
            raise CannotStart(
                f"'{self.argv[0]}' is not a program that can be run, on its PATH, in its 'cwd' or beside the spec.",
                code="program-not-runnable",
                fix="Install it or make it executable, or correct the command.",
            )

    def _anchored(self, word: str) -> str:
        """Returns the full path for a word that names something beside the spec, if the program would miss it."""
        flag, equals, name = word.rpartition("=")
        path = Path(os.path.normpath(self.folder / name))
        # A bare word may as well be a subcommand, and "." is where the program runs.
        is_file = ("." in name or "/" in name) and os.path.isfile(path)  # noqa: PTH113
        is_folder = "/" in name and os.path.isdir(path) and path != self.folder  # noqa: PTH112
        is_found_as_it_is = not self.is_in_staged and os.path.exists(self.home / name)  # noqa: PTH110
        return f"{flag}{equals}{path}" if (is_file or is_folder) and not is_found_as_it_is else word


def find_program(name: str, folder: Path, search_path: str | None = None) -> Path | None:
    """Returns the executable that a name means, on the PATH or relative to `folder`."""
    found = shutil.which(folder / name if os.sep in name else name, path=search_path)
    return Path(found) if found else None


def require_program(name: str, folder: Path, search_path: str | None = None) -> None:
    """Raises CannotStart unless the name means an executable."""
    if not find_program(name, folder, search_path):
        beside = (folder / name).is_file()
        fix = "Make it executable and write it as ./NAME, or name its interpreter" if beside else "Install it"
        raise CannotStart(
            f"'{name}' is not a program that can be run.",
            code="program-not-runnable",
            fix=f"{fix}, or correct the command.",
        )


def mentions(argv: Sequence[str], placeholder: str) -> bool:
    """Says whether a command holds a placeholder, such as "file" for {file}."""
    return any(f"{{{placeholder}}}" in word for word in argv)


def filled(argv: Sequence[str], paths: Mapping[str, Path]) -> list[str]:
    """Returns a command with each known placeholder replaced by its path."""
    return [re.sub(r"\{(\w+)\}", lambda name: str(paths.get(name[1], name[0])), word) for word in argv]


def thread_variables(threads: int | None, users_own: Container[str]) -> dict[str, str]:
    """Returns the variables that limit numerical libraries' threads, except any that would overrule the user's."""
    names = _OTHERS if _OPENMP in users_own else (_OPENMP, *_OVER_OPENMP, *_OTHERS)
    return {name: str(threads) for name in names if threads and name not in users_own}


def referenced(settings: DetectorSettings, environment: Mapping[str, str]) -> dict[str, str]:
    """Returns the variables that a detector takes from the environment, and that may change its answers."""
    keys = {name: key for key, text in settings.texts_with_variables() for name in REFERENCE.findall(text)}
    for name, key in keys.items():
        if name not in environment:
            raise EvalgateError(
                f"'{key}' uses ${{{name}}}, which is not set.",
                code="variable-not-set",
                fix="Set it, or write the value itself.",
            )
    return {name: environment[name] for name in keys}


def variables(settings: DetectorSettings, environment: Mapping[str, str]) -> dict[str, str]:
    """Returns a detector's `env`, with each ${NAME} replaced by its value."""
    known = referenced(settings, environment)
    return {name: REFERENCE.sub(lambda found: known[found[1]], value) for name, value in settings.env.items()}


def home_of(settings: DetectorSettings, folder: Path) -> Path:
    """Returns the folder that a detector's relative paths start from: its `cwd`, unless that is {dir}."""
    if settings.cwd in (None, DIR_PLACEHOLDER):
        return folder
    home = Path(os.path.normpath(folder / str(settings.cwd)))
    if not os.path.isdir(home):  # noqa: PTH112
        raise EvalgateError(
            f"'cwd' names '{settings.cwd}', which is no folder beside the spec.",
            code="detector-path-not-found",
            fix="Correct it.",
        )
    return home


def program_of(settings: DetectorSettings, folder: Path, environment: Mapping[str, str]) -> Path | None:
    """Returns the executable that a detector's command would run, or None."""
    home, search_path = home_of(settings, folder), environment.get("PATH")
    if "PATH" in settings.env:
        entries = variables(settings, environment)["PATH"].split(os.pathsep)
        search_path = os.pathsep.join(str(home / entry) for entry in entries)
    name = settings.argv[0]
    return find_program(name, home, search_path) or find_program(name, folder, search_path)


def staged_name(file_name: str | None, suffix: str | None) -> str:
    """Returns the name of a case's temporary copy, with `suffix` if it has none of its own."""
    name = file_name or "case"
    if suffix and not PurePosixPath(name).suffix:
        name += suffix if "." in suffix else f".{suffix}"
    return name


def stage(folder: Path, value: Any, name: str) -> Path:
    """Copies a case into a temporary folder, and returns the copy's path.

    A case that is a folder becomes `folder` itself, since its name may be a label.
    """
    if not is_folder(value):
        return _write(folder, name, file_bytes(value))
    folder.mkdir(parents=True, exist_ok=True)
    for inner, data in folder_files(value).items():
        _write(folder, inner, data)
    return folder


def contents_of(value: Any) -> list[bytes]:
    """Returns the bytes of each file of a case."""
    return list(folder_files(value).values()) if is_folder(value) else [file_bytes(value)]


def _write(folder: Path, name: str, data: bytes) -> Path:
    if name.startswith("/") or ".." in name.split("/") or "\0" in name:
        raise CaseError("a path would leave the case's folder", repr(name))
    path = folder / name
    try:
        # For thousands of new folders, this is quicker than Path.mkdir.
        os.makedirs(path.parent, exist_ok=True)  # noqa: PTH103
        path.write_bytes(data)
    except OSError as error:
        raise CaseError("a file cannot be staged", f"{name}: {error.strerror}") from None
    return path
