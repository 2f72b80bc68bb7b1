"""Finds the paths, modules and environment variables by which another commit could reach the working tree."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from evalgate.detectors.fingerprint import FILE, is_installed
from evalgate.detectors.programs.launch import find_program, home_of, program_of, referenced, variables
from evalgate.model.detector_settings import DetectorSettings
from evalgate.model.notices import Notice
from evalgate.running.cache.files_used import STARTED
from evalgate.runs.stale_install import interpreter_of, python_path
from evalgate.support import git, limits
from evalgate.support.direct_url import installed_from
from evalgate.support.errors import join_first
from evalgate.support.shell import is_shell
from evalgate.support.supervisor import Supervisor

_OUR_ROOT = Path(__file__).resolve().parents[3]
_WORD = re.compile(r"""[^\s'"=:,;<>|&()]+""")
_WRAPPERS = ("env", "timeout", "time", "nice", "nohup", "stdbuf", "xargs")
_STORE = re.compile(r".*CACHE.*|.*_HOME|NLTK_DATA|TMPDIR")
_LOCATE = """
import importlib.util, sys
sys.path[0] = sys.argv[1]
for name in sys.argv[2:]:
    found = importlib.util.find_spec(name)
    if found and name != "__pycache__":
        print(name, next(iter(found.submodule_search_locations or ()), found.origin))
"""
_PROSE = ("prompt", "system", "examples", "choices", "labels")


@dataclass
class BaselineIsolation:
    """Tells which of the things that another commit's code uses come from the working tree."""

    current_top: Path
    folder: Path
    """Of the other commit's spec."""
    supervisor: Supervisor
    _own_variables: dict[str, str] = field(default_factory=dict)
    """The `env` of the detector, which the programs that it starts inherit."""

    def is_current(self, path: Path) -> bool:
        """Says whether a path, with links followed, is part of the working tree."""
        path = Path(os.path.realpath(path))
        return (
            path.is_relative_to(self.current_top)
            and not path.is_relative_to(self.supervisor.scratch)
            and not self._in_environment(path)
        )

    def holds_tracked_files(self, path: Path) -> bool:
        """Says whether git tracks the path or anything under it."""
        return bool(git.names(self.current_top, "ls-files", "--", f":(literal){os.path.realpath(path)}"))

    def _in_environment(self, path: Path) -> bool:
        """Says whether a path is in a virtual environment, which is no part of the repository's code."""
        return is_installed(path) or any(
            (parent / "pyvenv.cfg").exists() for parent in (path, *path.parents[:3]) if parent != self.current_top
        )

    def named_by(self, texts: Iterable[str]) -> list[Path]:
        """Returns the paths of the working tree that these texts are, hold as a word, or lead to by a link."""
        within = re.compile(rf"{re.escape(str(self.current_top))}(?:/[^\s'\":,;]*|(?![^\s'\":,;]))")
        words = [word for text in texts for word in (*within.findall(text), text, *_WORD.findall(text))]
        usable = [word for word in dict.fromkeys(words) if "\0" not in word and len(word) < 4096]
        paths = [self.folder / os.path.expanduser(word) for word in usable]  # noqa: PTH111
        return list(filter(self.is_current, paths))

    def by_settings(self, settings: DetectorSettings) -> Iterator[Path | str]:
        """Yields what a detector's settings would make it use from the working tree."""
        values = {key: value for key, value in msgspec.to_builtins(settings).items() if key not in _PROSE}
        yield from self.named_by(_texts(values))
        environment = self.supervisor.environment()
        # A variable that itself names this checkout is pointed at the other one, or refused, where it is inherited.
        taken = {
            name: "" if self.named_by([value]) else value for name, value in referenced(settings, environment).items()
        }
        yield from self.named_by(variables(settings, taken).values())
        if settings.cwd:
            yield from replace(self, folder=home_of(settings, self.folder)).named_by(_texts(values))
        if not settings.argv:
            self._own_variables |= variables(settings, environment)
            return
        program = program_of(settings, self.folder, environment)
        wrapped = self._wrapped_programs(settings.argv)
        paths = [program] if program else []
        # A folder of this checkout on PATH is pointed at the other one.
        paths += [path for path in wrapped if not path.is_relative_to(self.current_top)]
        paths += [
            Path(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry.startswith(os.sep)
        ]
        home, own = home_of(settings, self.folder), variables(settings, environment)
        scripts = [home / word for word in settings.argv[1:] if word.endswith(".py") and not settings.modules_run]
        for each in [program, *wrapped] if program else wrapped:
            if each.name.startswith("python"):
                yield from self._imported_by(str(each), scripts[0].parent if scripts else home, home, own)
            else:
                yield from self._by_program(each, home, own)
        if not program:
            yield from self._installed_from_current.intersection([Path(settings.argv[0]).name])
        elif not program.name.startswith("python"):
            modules = [module.partition(".")[0] for module in settings.modules_run]
            roots = [self.folder, *(home / entry for entry in own.get("PYTHONPATH", "").split(os.pathsep))]
            unshadowed = [name for name in modules if not any(any(root.glob(f"{name}*")) for root in roots)]
            yield from self._installed_from_current.intersection(unshadowed)
        yield from filter(self.is_current, paths)

    def _is_own(self, path: Path) -> bool:
        """Says whether a path, with links followed, is in the other commit's checkout."""
        return path.resolve().is_relative_to(self.supervisor.scratch.resolve())

    def _by_program(self, program: Path, home: Path, own: Mapping[str, str]) -> Iterator[Path | str]:
        """Yields what a program that pip also installed from the working tree would take from there."""
        if program.name not in self._installed_from_current:
            return
        if not self._is_own(program):
            yield program.name
        # The script that `pip install --target` writes still imports from the shared environment.
        elif python := interpreter_of(program):
            yield from self._imported_by(python, program.parent, home, own)

    def _imported_by(self, python: str, first: Path, home: Path, own: Mapping[str, str]) -> Iterator[Path | str]:
        """Yields the working tree's code that an interpreter would find, with `first` at the start of its path.

        What a script imports cannot be seen, so any such code counts, unless the checkout's own copy comes before it.
        """
        with self.supervisor.overriding(self.supervisor.environment(own)):
            entries = [home / entry for entry in python_path(python, home, self.supervisor)]
            current = [entry for entry in entries if entry != _OUR_ROOT and self.is_current(entry)]
            names = {mark.parent.name for entry in current for mark in entry.glob("*/__init__.py")} - {"test", "tests"}
            names |= set(filter(str.isidentifier, self._installed_from_current))
            probe = [python, "-c", _LOCATE, str(first), *sorted(names)]
            printed = self.supervisor.run(probe, home, timeout=60, stdout_limit=limits.MIB).stdout if names else b""
        found = [line.partition(" ") for line in os.fsdecode(printed).splitlines()]
        places = {name: home / place for name, _, place in found if name in names}
        yield from (f"the installed '{name}'" for name, place in places.items() if not self._is_own(place))
        if not places:
            yield from current

    def _wrapped_programs(self, argv: tuple[str, ...]) -> list[Path]:
        """Returns the programs on PATH that a shell's script, or a program such as `env`, may start."""
        if not is_shell(argv[0]) and Path(argv[0]).name not in _WRAPPERS:
            return []
        words = dict.fromkeys(word for word in _WORD.findall(" ".join(argv[1:])) if "/" not in word and len(word) < 250)
        search_path = self.supervisor.environment()["PATH"]
        return [program for word in words if (program := find_program(word, self.folder, search_path))]

    def by_fingerprint(self, parts: dict[str, str]) -> Iterator[Path]:
        """Yields the fingerprinted files that are in the working tree.

        A file in a named folder, or one that a pattern matches, may be a link.
        """
        paths = (self.folder / name.removeprefix(FILE) for name in parts if name.startswith(FILE))
        return (path.resolve() for path in paths if self.is_current(path))

    def by_loading(self, loaded: dict[str, str]) -> Iterator[str]:
        """Yields the modules, programs and data files that a worker took from the working tree."""
        for name, file in loaded.items():
            if name.startswith(FILE):
                path = self.folder / name.removeprefix(FILE)
                if self.is_current(path) and not any(map(path.resolve().is_relative_to, self._downloads)):
                    yield str(path.resolve())
            elif name.startswith(STARTED):
                if self.is_current(Path(file)):
                    yield file
                yield from map(str, self._by_program(Path(file), self.folder, self._own_variables))
            elif self.is_current(self.folder / file) or (
                is_installed(Path(file))
                and name.partition(".")[0] in self._installed_from_current
                and not self._is_own(Path(file))
            ):
                yield f"the module '{name}' ({file})"

    @cached_property
    def _downloads(self) -> list[Path]:
        """Where variables such as HF_HOME have libraries keep their files, if no commit holds any of them."""
        named = [Path(value) for name, value in os.environ.items() if _STORE.fullmatch(name) and value.startswith("/")]
        return [path.resolve() for path in named if self.is_current(path) and not self.holds_tracked_files(path)]

    @cached_property
    def _installed_from_current(self) -> set[str]:
        """The top-level modules and commands that pip installed from the working tree."""
        from importlib.metadata import distributions

        names: set[str] = set()
        for package in distributions(path=[entry for entry in sys.path if is_installed(Path(entry))]):
            origin = installed_from(package.read_text("direct_url.json"))
            if origin and package.name != "evalgate-detectors" and self.is_current(origin):
                names |= {file.parts[0].removesuffix(".py") for file in package.files or ()}
                names |= {
                    name for point in package.entry_points for name in (point.name, point.module.partition(".")[0])
                }
                names.add(package.name.replace("-", "_"))
        return names


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item)


# Shells and CI services set these for every job, so they say nothing about the detector.
_SET_FOR_ANY_JOB = re.compile(
    r"_|PATH|(OLD)?PWD|INIT_CWD|WORKSPACE(_TMP)?|(GITHUB|RUNNER|CI|CIRCLE|BUILD|BUILDKITE|SYSTEM|BITBUCKET|TRAVIS"
    r"|CODEBUILD|DRONE|DIRENV|VSCODE|TOX|PYTEST|COV|COVERAGE|EVALGATE|GIT|npm)_.*"
)
# PYTHONPATH is judged by what is loaded through it. The others hold tools and downloads, and no code of the project.
_LEFT_ALONE = re.compile(r"PYTHONPATH|VIRTUAL_ENV|CONDA_.*|HOME|TMPDIR|TE?MP|(PIP|UV|XDG|PRE_COMMIT)_.*|.*CACHE.*")
_NOT_CODE = (":!.github", ":!.gitlab-ci.yml", ":!.circleci", ":!.envrc", ":!*.md")


class Variables(NamedTuple):
    """How the environment variables that name the working tree are handled for another commit."""

    repointed: dict[str, str]
    borrowed: list[str]
    """Those that the other commit reads by name."""
    caveats: list[Notice]


def variables_for(isolation: BaselineIsolation, top: Path) -> Variables:
    """Points the variables that name the working tree at the other commit's checkout, whose top is `top`."""
    repointed, borrowed, unknown = {"PWD": str(isolation.folder)}, [], []
    for name, value in git.own_environment().items():
        if name == "PWD" or _LEFT_ALONE.fullmatch(name) or os.sep not in value:
            continue
        paths = [path for path in isolation.named_by([value]) if os.path.exists(path)]  # noqa: PTH110
        is_usual = _SET_FOR_ANY_JOB.fullmatch(name)
        if paths and not is_usual and git.names(top, "grep", "-lIwF", "-e", name, "--", *_NOT_CODE):
            borrowed.append(f"{paths[0]} (by the variable {name})")
            continue
        twins = {str(path): top / path.resolve().relative_to(isolation.current_top) for path in paths}
        # What neither commit holds, such as a download, has no twin.
        moved = {
            old: str(new) for old, new in twins.items() if new.exists() or isolation.holds_tracked_files(Path(old))
        }
        if moved:
            repointed[name] = _replaced(value, moved)
        if not is_usual and (len(moved) < len(twins) or (moved and repointed[name] == value)):
            unknown.append(name)
    caveat = Notice(
        "baseline-not-isolated",
        f"it is not known whether the working tree's files were read through {join_first(unknown)}, "
        "which points into this checkout.",
    )
    return Variables(repointed, borrowed, [caveat] if unknown else [])


def _replaced(value: str, moved: dict[str, str]) -> str:
    paths = "|".join(map(re.escape, sorted(moved, key=len, reverse=True)))
    return re.sub(rf"({paths})(?=/?(?:$|[\s'\":,;]))", lambda found: moved[found[1]], value)
