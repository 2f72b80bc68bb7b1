"""Another commit of the user's repository, checked out apart, with guards against today's code standing in for it."""

import json
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from msgspec.structs import replace

from evalgate.corpus.class_names import read_class_names
from evalgate.detectors.fingerprint import fingerprint, is_installed
from evalgate.detectors.programs import find_program
from evalgate.detectors.registry import KINDS
from evalgate.model.detector_settings import DetectorSettings, Role, Stage
from evalgate.model.reading import Reading
from evalgate.model.settings import Spec
from evalgate.running.steps import Step
from evalgate.running.user_commands import run_setup
from evalgate.spec.load import load_spec
from evalgate.support import git, limits
from evalgate.support.errors import EvalgateError
from evalgate.support.supervisor import Supervisor

_OUR_ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Checkout:
    ref: str
    commit: str
    current_top: Path
    top: Path
    spec_path: Path
    spec: Spec | None
    """None where that commit has no such spec yet."""
    supervisor: Supervisor

    @property
    def name(self) -> str:
        return self.commit[:7] if self.commit.startswith(self.ref) else f"{self.ref} @ {self.commit[:7]}"

    def set_up(self) -> None:
        assert self.spec
        run_setup(self.spec, self.spec_path.parent, self.supervisor)

    def step(self, role: Role, stage: Stage, today: Reading) -> Step:
        reading = replace(today, classes=self._classes or today.classes)
        folder, search_path = self.spec_path.parent, self.supervisor.environment()["PATH"]
        for settings in stage.members:
            for path in self._borrowed_paths(settings, search_path):
                self._refuse(role, str(path))
        try:
            parts = fingerprint(stage, role, folder, search_path, reading)
        except EvalgateError as error:
            raise EvalgateError(
                f"in {self.name}: {error} A checkout holds only what is committed or made by 'setup'."
            ) from None
        return Step(role, stage, folder, parts, reading, guard=lambda modules: self._check_modules(role, modules))

    @cached_property
    def _classes(self) -> tuple[str, ...]:
        """That commit's model numbers its classes as that commit does."""
        assert self.spec
        try:
            return read_class_names(self.spec, self.spec_path.parent)
        except EvalgateError as error:
            raise EvalgateError(f"in {self.name}: {error}") from None

    def _is_current(self, path: Path) -> bool:
        path = Path(os.path.realpath(path))
        return (
            path.is_relative_to(self.current_top)
            and not path.is_relative_to(self.top)
            and not self._in_environment(path)
        )

    def _in_environment(self, path: Path) -> bool:
        """A virtual environment inside the repository is no part of its code."""
        return is_installed(path) or any(
            (parent / "pyvenv.cfg").exists() for parent in path.parents[:3] if parent != self.current_top
        )

    def _borrowed_paths(self, settings: DetectorSettings, search_path: str) -> Iterator[Path | str]:
        words = [word.rpartition("=")[2] for word in settings.argv]
        if KINDS[settings.kind].target_is_file:
            words.append(settings.target)
        paths = [Path(word) for word in words if word.startswith(os.sep)]
        if settings.argv:
            paths += filter(None, [find_program(settings.argv[0], self.spec_path.parent, search_path)])
            paths += [
                Path(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry.startswith(os.sep)
            ]
            modules = [module.partition(".")[0] for module in settings.modules_run]
            unshadowed = [name for name in modules if not any(self.spec_path.parent.glob(f"{name}*"))]
            yield from self._installed_from_current.intersection([Path(settings.argv[0]).name, *unshadowed])
            paths += [
                Path(found)
                for word in settings.argv
                for found in re.findall(rf"{re.escape(str(self.current_top))}/[^\s'\"]*", word)
            ]
            # What a script imports cannot be seen, so any way for it to import today's code counts.
            if Path(settings.argv[0]).name.startswith("python"):
                yield from (f"the installed '{name}'" for name in sorted(self._installed_from_current))
                paths += self._import_path_of(settings.argv[0])
        yield from filter(self._is_current, paths)

    def _import_path_of(self, python: str) -> list[Path]:
        probe = [python, "-c", "import sys; print(*sys.path[1:], sep='\\n')"]
        listed = self.supervisor.run(probe, self.spec_path.parent, timeout=60, stdout_limit=limits.MIB).stdout
        return [
            path for path in map(Path, os.fsdecode(listed).splitlines()) if path.is_absolute() and path != _OUR_ROOT
        ]

    @cached_property
    def _installed_from_current(self) -> set[str]:
        """The top-level modules and commands that pip installed from the current checkout."""
        from importlib.metadata import distributions

        names: set[str] = set()
        for package in distributions(path=[entry for entry in sys.path if is_installed(Path(entry))]):
            origin = urlsplit(json.loads(package.read_text("direct_url.json") or "{}").get("url", ""))
            if (
                origin.scheme == "file"
                and package.name != "evalgate-detectors"
                and self._is_current(Path(unquote(origin.path)))
            ):
                names |= {file.parts[0].removesuffix(".py") for file in package.files or ()}
                names |= {
                    name for point in package.entry_points for name in (point.name, point.module.partition(".")[0])
                }
                names.add(package.name.replace("-", "_"))
        return names

    def _check_modules(self, role: Role, modules: dict[str, str]) -> None:
        for module, file in modules.items():
            if self._is_current(Path(file)) or (
                is_installed(Path(file)) and module.partition(".")[0] in self._installed_from_current
            ):
                self._refuse(role, f"the module '{module}' ({file})")

    def _refuse(self, role: Role, borrowed: str) -> None:
        raise EvalgateError(
            f"the {role} of {self.name} would use {borrowed}, which comes from the current checkout, "
            "so today's code would stand in for it. Name the code by a path relative to the spec, "
            "or build it there in 'setup', and get that into the ref."
        )


def check_out(ref: str, flag: str, spec_path: Path, supervisor: Supervisor) -> Checkout:
    folder = spec_path.parent
    found = git.ask(folder, "rev-parse", "--show-toplevel")
    if found is None:
        raise EvalgateError(f"{flag} '{ref}' needs the spec to be in a git repository, and {folder} is in none.")
    commit = git.ask(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if not commit:
        raise EvalgateError(
            f"{flag} '{ref}' is not a commit here. Fetch it; with actions/checkout, set fetch-depth: 0."
        )
    current_top, top = Path(found).resolve(), supervisor.new_folder()
    git.check_out(current_top, commit, top)
    relative = spec_path.relative_to(current_top)
    spec = load_spec(top / relative, f"{ref}:{relative}") if (top / relative).exists() else None
    return Checkout(ref, commit, current_top, top, top / relative, spec, supervisor)
