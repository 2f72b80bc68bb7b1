"""Rejects a detector that runs from an installed copy of the project which differs from the working tree."""

import filecmp
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from importlib.machinery import PathFinder
from pathlib import Path

from evalgate.detectors.fingerprint import FILE, is_installed
from evalgate.detectors.programs.launch import find_program
from evalgate.model.detector_settings import DetectorSettings
from evalgate.model.notices import Notice
from evalgate.running.passes import Step
from evalgate.running.runner import Runner
from evalgate.runs.plan import Plan
from evalgate.support import git, limits
from evalgate.support.direct_url import installed_from
from evalgate.support.errors import EvalgateError, join_first
from evalgate.support.supervisor import Supervisor

_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t]+(\w+)", re.MULTILINE)
_SHEBANG = re.compile(r"(?:#!(?:\S*/env )?|'''exec' \"?)([^\n\"]*python[\d.]*)")
_RUNS_PYTHON = re.compile(r"\b(?:pytest|unittest|python[\d.]*)\b")
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_MADE_BY_BUILDS = ("_version.py",)
_LEFT_OUT_BY_BUILDS = ("test_*", "*_test.py", "conftest.py", "setup.py")


def check_installed_copies(plan: Plan, runner: Runner) -> None:
    """Rejects a detector that runs from a stale installed copy.

    Commands are looked at before any case has run, and Python detectors once they have loaded their modules.
    """
    steps = [step for each in plan.passes[:1] for step in each.steps if isinstance(step, Step) and not step.guard]
    members = [member for step in steps for member in step.stage.members]
    project = _Project(plan.spec_path.parent)
    if runner.journals:
        names = [name.removeprefix(FILE) for name in runner.writer.sources if name.startswith(FILE)]
        loaded = [(project.folder / name).resolve() for name in names if name.endswith(".py")]
        copies = set(_loaded_packages(project, loaded, members))
    else:
        copies = {copy for member in members for copy in _command_packages(project, member, runner.supervisor)}
    for copy in sorted(copies):
        originals = {original: _differences(copy, original) for original in project.originals_of(copy)}
        if originals and all(originals.values()):
            original, changed = next(iter(originals.items()))
            raise EvalgateError(
                f"the detector runs from {copy}, an installed copy of {original} that differs from it in "
                f"{join_first(changed)}.",
                code="detector-install-stale",
                fix="Install it again (in 'setup', or with pip install -e), or name the file in the spec.",
            )


def stale_copy_caveats(plan: Plan) -> list[Notice]:
    """Warns of a stale installed copy that a command gate may test.

    What a test suite imports cannot be seen, so the copy is only named.
    """
    gates = [gate.name for gate in plan.spec.command_gates if _RUNS_PYTHON.search(" ".join(gate.argv))]
    if not gates:
        return []
    project = _Project(plan.spec_path.parent)
    for copy in sorted(_located(project.package_names(), sys.path)):
        originals = project.originals_of(copy)
        if originals and all(_differences(copy, original) for original in originals):
            return [
                Notice(
                    "stale-install",
                    f"The gate {join_first(gates)} may have tested {copy}, an installed copy that differs from this "
                    "checkout. Install it again (in 'setup', or with pip install -e).",
                )
            ]
    return []


class _Project:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def top(self) -> Path:
        upwards = (self.folder, *self.folder.parents)
        marked = (each for name in (".git", *_PROJECT_FILES) for each in upwards if (each / name).exists())
        return next(marked, self.folder)

    @cached_property
    def _bases(self) -> list[Path]:
        """The folders from which a package of this checkout could be built."""
        described = git.names(self.top, "ls-files", "--", *(f"*/{name}" for name in _PROJECT_FILES))
        upwards = [each for each in (self.folder, *self.folder.parents) if self.holds(each)]
        return [*upwards, *((self.top / name).parent for name in described)]

    def package_names(self) -> set[str]:
        marks = (mark for base in self._bases for root in ("", "src") for mark in (base / root).glob("*/__init__.py"))
        return {mark.parent.name for mark in marks} - {"test", "tests"}

    def holds(self, path: Path) -> bool:
        return path.is_relative_to(self.top) and not is_installed(path.relative_to(self.top))

    def originals_of(self, copy: Path) -> list[Path]:
        if self.holds(copy):
            return []
        found = [base / root / copy.name for base in self._bases for root in ("", "src", "lib", "python")]
        for origin in filter(self.holds, _origins(copy.parent)):
            found += [origin / copy.name, *origin.glob(f"*/{copy.name}")]
        return [path for path in dict.fromkeys(found) if _shares_a_module(copy, path) and self.holds(path)]


def _origins(site: Path) -> Iterator[Path]:
    """Yields the folders that pip installed from."""
    for record in site.glob("*.dist-info/direct_url.json"):
        with suppress(OSError):
            if origin := installed_from(record.read_bytes()):
                yield origin.resolve()


def _shares_a_module(copy: Path, original: Path) -> bool:
    if not original.is_dir():
        return original.is_file() and copy.is_file()
    return any((copy / path.relative_to(original)).is_file() for path in original.rglob("*.py"))


def _differences(copy: Path, original: Path) -> list[str]:
    if copy.is_file():
        return [] if filecmp.cmp(copy, original, shallow=False) else [copy.name]
    ours, theirs = (
        {path.relative_to(root) for path in root.rglob("*") if path.is_file() and "__pycache__" not in path.parts}
        for root in (original, copy)
    )
    changed = [name for name in ours & theirs if not filecmp.cmp(copy / name, original / name, shallow=False)]
    added = [name for name in ours - theirs if name.suffix == ".py" and (copy / name.parent).is_dir()]
    changed += [name for name in added if not any(map(name.match, _LEFT_OUT_BY_BUILDS))]
    if extra := theirs - ours:
        # What git has never seen was made by the build.
        once_tracked = git.names(original, "log", "--format=", "--name-only", "--relative", "--", ".")
        changed += extra.intersection(Path(name.strip()) for name in once_tracked)
    return sorted(str(name) for name in changed if name.name not in _MADE_BY_BUILDS)


def _loaded_packages(project: _Project, loaded: list[Path], members: list[DetectorSettings]) -> Iterator[Path]:
    named = {
        (project.folder / member.target.partition(":")[0]).resolve().parent
        for member in members
        if ".py:" in member.target
    }
    in_named_folder = {path for path in loaded if not named.isdisjoint(path.parents) and not is_installed(path)}
    own = [path for path in loaded if project.holds(path) or path in in_named_folder]
    yield from (_package_of(path) for path in loaded if path not in own)
    # Of installed modules only the detector's own package is recorded, so a wrapper's are found by its imports.
    taken = {part.removesuffix(".py") for path in own for part in Path(os.path.relpath(path, project.top)).parts}
    yield from _located(_imports(own) - taken, [str(project.folder), *sys.path])


def _package_of(module: Path) -> Path:
    for path in (module, *module.parents):
        if path.parent.name in ("site-packages", "dist-packages"):
            return path
    while (module.parent / "__init__.py").is_file():
        module = module.parent
    return module


def _command_packages(project: _Project, member: DetectorSettings, supervisor: Supervisor) -> Iterator[Path]:
    folder, search_path = project.folder, supervisor.environment()["PATH"]
    # A shell's script is split too, so that a command within it is seen.
    words = [word for each in member.argv for word in ([each] if each == member.argv[0] else each.split())]
    for position, word in enumerate(words):
        program = find_program(word, folder, search_path) if len(word) < 250 else None
        if not program:
            continue
        rest = words[position + 1 :]
        if program.name.startswith("python"):
            python, scripts = str(program), [folder / each for each in rest if each.endswith(".py")][:1]
            modules = {rest[rest.index("-m") + 1].partition(".")[0]} if "-m" in rest[:-1] else set()
        elif interpreter := interpreter_of(program):
            python, scripts, modules = interpreter, [program], set()
        else:
            continue
        if any("sys.path" in start_of(script, limits.MIB) for script in scripts) or "PYTHONPATH=" in " ".join(words):
            continue
        first = scripts[0].parent if scripts and not modules else folder
        if names := modules | _imports(scripts):
            entries = [str(folder / entry) for entry in python_path(python, folder, supervisor)]
            yield from _located(names, [str(first), *entries])


def interpreter_of(program: Path) -> str | None:
    """Returns the Python that a script's first lines name, if any."""
    found = _SHEBANG.search(start_of(program, 1000))
    return found[1] if found else None


def python_path(
    python: str, folder: Path, supervisor: Supervisor, variables: Mapping[str, str] | None = None
) -> list[str]:
    """Returns the folders in which an interpreter looks for modules."""
    probe = [python, "-c", "import sys; print(*sys.path[1:], sep='\\n')"]
    with supervisor.overriding(supervisor.environment(variables)):
        return os.fsdecode(supervisor.run(probe, folder, timeout=60, stdout_limit=limits.MIB).stdout).splitlines()


def start_of(path: Path, size: int) -> str:
    """Returns the start of a file, or nothing if it cannot be read."""
    with suppress(OSError), path.open(errors="replace") as file:
        return file.read(size)
    return ""


def _imports(scripts: Iterable[Path]) -> set[str]:
    names = {name for script in scripts for name in _IMPORT.findall(start_of(script, limits.MIB))}
    return names - sys.stdlib_module_names - {"evalgate"}


def _located(names: set[str], search_path: list[str]) -> Iterator[Path]:
    for name in names:
        if found := PathFinder.find_spec(name, search_path):
            places = found.submodule_search_locations or filter(None, [found.origin])
            yield from (Path(place).resolve() for place in places)
