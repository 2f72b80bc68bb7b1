"""`cwd` and `env`: where a detector runs, with which variables, and how the spec's files are found from there."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from evalgate.detectors.base import CannotStart
from evalgate.detectors.programs import find_program, require_program
from evalgate.detectors.threads import thread_variables
from evalgate.model.detector_settings import STAGED, DetectorSettings
from evalgate.support.errors import EvalgateError

REFERENCE = re.compile(r"\$\{(\w+)\}")


def referenced(settings: DetectorSettings, environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that it takes from the environment, and that may change its answers."""
    keys = {name: key for key, text in settings.texts_with_variables() for name in REFERENCE.findall(text)}
    for name, key in keys.items():
        if name not in environment:
            raise EvalgateError(f"'{key}' uses ${{{name}}}, which is not set. Set it, or write the value itself.")
    return {name: environment[name] for name in keys}


def variables(settings: DetectorSettings, environment: Mapping[str, str]) -> dict[str, str]:
    known = referenced(settings, environment)
    return {name: REFERENCE.sub(lambda found: known[found[1]], value) for name, value in settings.env.items()}


def home_of(settings: DetectorSettings, folder: Path) -> Path:
    """The folder that its relative paths start from: its `cwd`, unless that is the staged one."""
    if settings.cwd in (None, STAGED):
        return folder
    home = Path(os.path.normpath(folder / str(settings.cwd)))
    if not os.path.isdir(home):  # noqa: PTH112
        raise EvalgateError(f"'cwd' names '{settings.cwd}', which is no folder beside the spec. Correct it.")
    return home


def program_of(settings: DetectorSettings, folder: Path, environment: Mapping[str, str]) -> Path | None:
    home, search_path = home_of(settings, folder), environment.get("PATH")
    if "PATH" in settings.env:
        entries = variables(settings, environment)["PATH"].split(os.pathsep)
        search_path = os.pathsep.join(str(home / entry) for entry in entries)
    name = settings.argv[0]
    return find_program(name, home, search_path) or find_program(name, folder, search_path)


class Launch:
    """How one program is started."""

    def __init__(self, settings: DetectorSettings, folder: Path, environment: Mapping[str, str]) -> None:
        self.folder, self.home = folder, home_of(settings, folder)
        self.is_in_staged = settings.cwd == STAGED
        self.variables = thread_variables(settings.threads, settings.env) | variables(settings, environment)
        self.argv = list(settings.argv)
        if not settings.cwd and "PATH" not in settings.env:
            require_program(self.argv[0], folder, environment.get("PATH"))
        elif program := program_of(settings, folder, environment):
            self.argv = [str(program.absolute()), *map(self._anchored, self.argv[1:])]
        else:
            raise CannotStart(
                f"'{self.argv[0]}' is not a program that can be run, on its PATH, in its 'cwd' or beside the spec. "
                "Install it or make it executable, or correct the command."
            )

    def _anchored(self, word: str) -> str:
        """A word that names something beside the spec, where the program would not find it, becomes its whole path."""
        flag, equals, name = word.rpartition("=")
        path = Path(os.path.normpath(self.folder / name))
        # A bare word may as well be a subcommand, and "." is where the program runs.
        is_file = ("." in name or "/" in name) and os.path.isfile(path)  # noqa: PTH113
        is_folder = "/" in name and os.path.isdir(path) and path != self.folder  # noqa: PTH112
        is_found_as_it_is = not self.is_in_staged and os.path.exists(self.home / name)  # noqa: PTH110
        return f"{flag}{equals}{path}" if (is_file or is_folder) and not is_found_as_it_is else word
