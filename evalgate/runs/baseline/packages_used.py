"""Finds the installed packages and programs that one side's detector uses, and their versions."""

import json
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.metadata import distributions
from itertools import pairwise
from pathlib import Path
from typing import Any

from evalgate.detectors.fingerprint import FILE, PACKAGE, Fingerprint, content, is_installed
from evalgate.detectors.programs.launch import find_program, home_of, program_of, variables
from evalgate.detectors.registry import KINDS
from evalgate.model.detector_settings import DetectorSettings
from evalgate.model.settings import Spec
from evalgate.runs.baseline.pin_files import Package, python_package
from evalgate.runs.stale_install import interpreter_of, python_path, start_of
from evalgate.support import limits
from evalgate.support.shell import is_shell
from evalgate.support.supervisor import Supervisor

NOT_INSTALLED = "not installed"
_WORD = re.compile(r"[\w@./+-]{1,200}")
_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import\b|import[ \t]+([\w., \t]+))", re.MULTILINE)
_TOP_IMPORT = re.compile(r"^(?:from|import)[ \t]+(\w+)", re.MULTILINE)
_QUOTED = re.compile(r"""["']([\w./-]{1,200})""")
_MODULE_RUN = re.compile(r"""["' ]-m["', ]+(\w+)""")
_NODE_IMPORT = re.compile(r"""(?:require\(|import\(?|from)\s*["']((?:@[\w.-]+/)?\w[\w.-]*)""")
_WRAPPERS = ("env", "timeout", "time", "nice", "nohup", "stdbuf", "xargs")
_NPM_RUNNERS = ("npx", "npm", "pnpm", "yarn", "bunx")
_PYTHON_RUNNERS = ("uv", "poetry", "pipenv", "pdm")


def members_of(spec: Spec) -> list[DetectorSettings]:
    """Returns the members of a spec's detector and validator."""
    return [member for stage in (spec.detector, spec.validator) if stage for member in stage.members]


class PackagesUsed:
    """The versions that a spec's detector gets as things are installed now."""

    def __init__(self, spec: Spec, folder: Path, supervisor: Supervisor) -> None:
        self.spec, self.folder, self.supervisor = spec, folder, supervisor
        self.versions: dict[Package, set[str]] = {}
        self.installs_itself = False
        """Whether a runner such as `uv run` may yet install what the command needs."""
        self.environment = supervisor.environment()
        self._seen: set[Path] = set()
        for settings in members_of(spec):
            if settings.argv:
                self._add_command(settings)

    def add_imports(self) -> None:
        """Adds what a Python detector is sure to import, before it has run."""
        for settings in members_of(self.spec):
            if KINDS[settings.kind].runs_python and "PYTHONPATH" not in settings.env:
                module = settings.target.partition(":")[0]
                file = self.folder / (module if module.endswith(".py") else module.replace(".", "/") + ".py")
                if "sys.path" not in (text := start_of(file, limits.MIB)):
                    names = _TOP_IMPORT.findall(text) if text else [module.partition(".")[0]]
                    self._add_modules(names, [str(file.parent), str(self.folder), *sys.path], only_sure=True)

    def add_loaded(self, parts: Fingerprint, started: Iterable[Path] | None = None) -> None:
        """Adds what a Python detector has loaded and started. Without `started`, its code tells which programs."""
        for name, version in parts.items():
            file = self.folder / name.removeprefix(FILE)
            if name.startswith(PACKAGE):
                self._note(python_package(name.removeprefix(PACKAGE)), version)
            elif name.startswith(FILE) and file.suffix == ".py" and not is_installed(file):
                self._add_started(start_of(file, limits.MIB), sys.path, with_programs=started is None)
        for program in started or ():
            self._add_program(program, [])

    def _note(self, package: Package, version: str) -> None:
        self.versions.setdefault(package, set()).add(version)

    def _add_command(self, settings: DetectorSettings) -> None:
        home = home_of(settings, self.folder)
        self.environment = self.supervisor.environment(variables(settings, self.supervisor.environment()))
        if program := program_of(settings, self.folder, self.supervisor.environment()):
            self._add_program(program, list(settings.argv[1:]), home)
        self.environment = self.supervisor.environment()

    def _find(self, word: str, home: Path, local: str = "") -> Path | None:
        """Returns the program that a word names, looking first in the folder `local` at or above `home`."""
        entries = [each / local for each in (home, *home.parents) if local]
        entries += [home / entry for entry in self.environment["PATH"].split(os.pathsep)]
        return find_program(word, home, os.pathsep.join(map(str, entries)))

    def _add_program(self, program: Path, words: list[str], home: Path | None = None) -> None:
        home, name = home or self.folder, program.name
        named = [each for word in words if os.path.isfile(each := home / word)]  # noqa: PTH113
        if name.startswith("python"):
            self._add_python(str(program), words, [each for each in named if each.suffix == ".py"][:1], home)
        elif name in _NPM_RUNNERS:
            self._add_npm_command(words, home)
        elif name in _PYTHON_RUNNERS:
            self.installs_itself = True
            self._add_words(words[1:] if words[:1] == ["run"] else [], home, ".venv/bin")
        elif name == "node":
            for script in named[:1]:
                self._add_node_program(script)
        elif is_shell(name) or name in _WRAPPERS:
            self._add_words(_WORD.findall(" ".join(words)), home)
            for script in named[:1] if is_shell(name) else ():
                self._add_shell_script(script, home)
        elif "node_modules" in (*program.parts, *program.resolve().parts):
            self._add_node_program(program)
        elif not self._add_owner(program):
            first_line = start_of(program, 200).partition("\n")[0]
            if python := interpreter_of(program):
                self._add_python(python, [], [program], home)
            elif first_line.startswith("#!") and first_line.endswith("node"):
                self._add_node_program(program)
            elif first_line.startswith("#!"):
                self._add_shell_script(program, home)
            # A program that no package owns goes by its name and contents, unless it is the project's own.
            if not program.is_relative_to(self.folder):
                for package in (python_package(name), Package("npm", name)):
                    self._note(package, content(program))

    def _add_shell_script(self, script: Path, home: Path) -> None:
        if script not in self._seen:
            self._seen.add(script)
            self._add_words(_WORD.findall(re.sub(r"(?m)(^|\s)#.*", "", start_of(script, limits.MIB))), home)

    def _add_words(self, words: list[str], home: Path, local: str = "") -> None:
        for position, word in enumerate(words):
            program = self._find(word, home, local)
            if program and not is_shell(program.name) and program.name not in _WRAPPERS:
                self._add_program(program, words[position + 1 : position + 20], home)

    def _add_python(self, python: str, words: list[str], scripts: list[Path], home: Path) -> None:
        modules = [module.partition(".")[0] for flag, module in pairwise(words) if flag == "-m"][:1]
        if not (program := self._find(python, home)):
            return
        entries = python_path(str(program), home, self.supervisor, self.environment)
        search_path = [str(home if modules or not scripts else scripts[0].parent), *(str(home / e) for e in entries)]
        self._add_modules(modules, search_path)
        for script in () if modules else scripts:
            self._add_script(script, search_path)

    def _add_script(self, script: Path, search_path: list[str]) -> None:
        if script in self._seen:
            return
        self._seen.add(script)
        text = start_of(script, limits.MIB)
        # A script may add the folder that `setup` has filled to its own path.
        if self.spec.setup and "sys.path" in text:
            folders = [script.parent / word for word in _QUOTED.findall(text)]
            search_path = [*(str(each) for each in folders if os.path.isdir(each)), *search_path]  # noqa: PTH112
        lists = (one or several for one, several in _IMPORT.findall(text))
        self._add_modules([name for each in lists for name in re.findall(r"(?:^|,)\s*(\w+)", each)], search_path)
        self._add_started(text, search_path, with_programs=True)

    def _add_started(self, code: str, search_path: list[str], *, with_programs: bool) -> None:
        if re.search(r"\bsubprocess\b|\bos\.(system|popen)\b", code):
            self._add_modules(_MODULE_RUN.findall(code), search_path)
            self._add_words(_QUOTED.findall(code) if with_programs else [], self.folder)

    def _add_modules(self, names: Iterable[str], search_path: list[str], *, only_sure: bool = False) -> None:
        for name in set(names) - sys.stdlib_module_names - {"evalgate"}:
            if not (found := PathFinder.find_spec(name, search_path)):
                continue
            for place in map(Path, found.submodule_search_locations or filter(None, [found.origin])):
                owners = _owners(place.parent, rf"^{re.escape(place.name)}[/,]")
                self._add_distributions(owners, [] if only_sure else search_path, place.parent)
                if not owners and not only_sure and not is_installed(place):
                    for script in sorted(place.rglob("*.py")) if place.is_dir() else [place]:
                        self._add_script(script, search_path)

    def _add_owner(self, program: Path) -> bool:
        """Adds the Python package that installed a program. Says whether there is one."""
        prefix = program.resolve().parent.parent
        for site in (*prefix.glob("lib*/python*/*-packages"), prefix):
            if owners := _owners(site, rf"^(\.\./)*bin/{re.escape(program.resolve().name)},"):
                python = interpreter_of(program)
                # The script of `pip install --target` imports from wherever its interpreter looks.
                if site == prefix and python:
                    self._add_python(python, [], [program], self.folder)
                else:
                    self._add_distributions(owners, [str(site)], site)
                return True
        return False

    def _add_distributions(self, names: list[str], search_path: list[str], site: Path) -> None:
        """Adds packages of the folder `site`, and all that they require from `search_path`."""
        waiting = list(names)
        for name in waiting:
            if found := next(iter(distributions(name=name, path=[str(site), *search_path])), None):
                self._note(python_package(name), found.version)
                needs = [need for need in found.requires or () if search_path and not re.search(r"extra\s*==", need)]
                waiting += {re.split(r"[^\w.-]", need)[0] for need in needs}.difference(waiting)

    def _add_npm_command(self, words: list[str], home: Path) -> None:
        words = [word for word in words if not word.startswith("-") and word not in ("exec", "run", "run-script")]
        if not words or "@" in words[0][1:]:
            return
        if script := _manifest(home).get("scripts", {}).get(words[0]):
            if home / words[0] not in self._seen:
                self._seen.add(home / words[0])
                self._add_words(_WORD.findall(script), home, "node_modules/.bin")
        elif not self._add_node_packages(words[:1], home):
            if program := self._find(words[0], home, "node_modules/.bin"):
                self._add_program(program, words[1:], home)
            else:
                self._note(Package("npm", words[0]), NOT_INSTALLED)

    def _add_node_program(self, program: Path) -> None:
        real = program.resolve()
        if "node_modules" not in real.parts:
            self._add_node_packages(_NODE_IMPORT.findall(start_of(real, limits.MIB)), real.parent)
        elif real.parent.name == ".bin":
            self._add_node_packages([real.name], real.parent)
        elif name := next(filter(None, (_manifest(each).get("name") for each in real.parents)), None):
            self._add_node_packages([name], real.parent)

    def _add_node_packages(self, names: list[str], start: Path) -> bool:
        """Adds packages as node finds them from a folder, and all that they require. Says whether it found any."""
        waiting, found = [(name, start) for name in names], False
        for name, folder in waiting:
            roots = [each / "node_modules" for each in (folder, *folder.parents)]
            roots += map(Path, filter(None, self.environment.get("NODE_PATH", "").split(os.pathsep)))
            place = next(((root / name).resolve() for root in roots if (root / name / "package.json").is_file()), None)
            found |= bool(place)
            if place and place not in self._seen:
                self._seen.add(place)
                manifest = _manifest(place)
                self._note(Package("npm", name), str(manifest.get("version")))
                waiting += [(need, place) for need in manifest.get("dependencies", ())]
        return found


def _owners(site: Path, entry: str) -> list[str]:
    """Returns the packages in a folder whose list of files has a line that matches."""
    line = re.compile(entry, re.MULTILINE)
    records = site.glob("*.dist-info/RECORD")
    return [each.parent.name.partition("-")[0] for each in records if line.search(each.read_text(errors="replace"))]


def _manifest(folder: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        if isinstance(data := json.loads((folder / "package.json").read_bytes()), dict):
            return data
    return {}
