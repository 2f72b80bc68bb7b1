"""Reads which versions a commit's requirement files and lock files ask for, in Python and npm."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple


class UnreadablePins(Exception):
    """A requirement file or lock file is damaged. The argument is its name."""


class Package(NamedTuple):
    """A package of one registry."""

    registry: Literal["python", "npm"]
    name: str


Pins = dict[Package, dict[str, str]]
"""For each package, the versions or ranges that are asked for, each with the first file that does."""
_Found = Iterator[tuple[Package, str]]

_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*((?:[=<>~!@(][^;]*)?)(?:;.*)?", re.DOTALL)
_INCLUDE = re.compile(r"(?:-[rc]|--requirement|--constraint)[\s=]*(\S+)")
_WHEEL = re.compile(r"(?:\S*/)?(\w[\w.]*)-(\d[^-/]*)-[^/\s]*\.whl(?:#\S*)?")
_EGG = re.compile(r"(\S+)[#&]egg=([\w.-]+)")
_YARN = re.compile(r'^"?(@?[^@\s"]+)@[^\n]*:\r?\n\s+version:? "?([^"\s]+)', re.MULTILINE)
_PNPM = re.compile(r"""^  ['"]?/?((?:@[^/\s]+/)?[^@/\s'"]+)[@/](\d[^\s:('"_]*)""", re.MULTILINE)
_REQUIREMENT_FILES = ("*requirements*.txt", "*requirements*.in", "*constraints*.txt", "requirements/*.txt")


def python_package(name: str) -> Package:
    """Returns a Python package under its normal name, so that Foo_Bar is foo-bar."""
    return Package("python", re.sub(r"[-_.]+", "-", name).lower())


def pins_in(top: Path, folders: Iterable[Path]) -> Pins:
    """Returns the pins of the files in these folders, which are relative to `top`, and of the files they include."""
    patterns = (*_READERS, *_REQUIREMENT_FILES)
    files = [path for folder in folders for pattern in patterns for path in sorted((top / folder).glob(pattern))]
    pins: Pins = {}
    for path in files:
        if not path.is_file():
            continue
        name = os.path.relpath(path, top)
        try:
            data = path.read_bytes()
            text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
            for package, version in _READERS.get(path.name, _requirements)(text):
                pins.setdefault(package, {}).setdefault(_plain(version), name)
        except (OSError, ValueError, TypeError, AttributeError, KeyError, RecursionError) as error:
            raise UnreadablePins(name) from error
        if path.name not in _READERS:
            included = (_INCLUDE.match(line) for line in _lines(text))
            paths = (Path(os.path.normpath(path.parent / found[1])) for found in included if found)
            files += [each for each in paths if each not in files and each.is_relative_to(top)]
    return pins


def _plain(version: str) -> str:
    """Returns "1.2" for "== 1.2", and a range with its parts in order."""
    return ",".join(sorted(re.sub(r"[\s()]", "", version).split(","))).lstrip("=")


def _lines(text: str) -> list[str]:
    return [re.sub(r"(^|\s)#.*", "", line).strip() for line in re.sub(r"\\\r?\n", " ", text).splitlines()]


def _requirements(text: str) -> _Found:
    for line in _lines(text):
        yield from _requirement(re.split(r"\s--", line)[0].strip())


def _requirement(text: str) -> _Found:
    if found := _WHEEL.fullmatch(text) or _REQUIREMENT.fullmatch(text):
        yield python_package(found[1]), found[2]
    elif found := _EGG.fullmatch(text.removeprefix("-e").strip()):
        yield python_package(found[2]), f"@{found[1]}"


def _pyproject(text: str) -> _Found:
    data = tomllib.loads(text)
    project, tools = data.get("project", {}), data.get("tool", {})
    uv, poetry = tools.get("uv", {}), tools.get("poetry", {})
    lists = [project.get("dependencies", []), *project.get("optional-dependencies", {}).values()]
    lists += data.get("dependency-groups", {}).values()
    lists += [uv.get(f"{kind}-dependencies", []) for kind in ("dev", "constraint", "override")]
    for entry in (entry for entries in lists for entry in entries if isinstance(entry, str)):
        yield from _requirement(entry)
    for group in (poetry, *poetry.get("group", {}).values()):
        for name, wanted in (group.get("dependencies", {}) | group.get("dev-dependencies", {})).items():
            for each in wanted if isinstance(wanted, list) else [wanted]:
                yield python_package(name), each if isinstance(each, str) else _version_in(each)


def _version_in(entry: dict[str, Any]) -> str:
    commit = entry.get("ref") or entry.get("rev") or entry.get("tag")
    return f"@{commit}" if commit else str(entry.get("version", ""))


def _python_lock(text: str) -> _Found:
    for entry in tomllib.loads(text).get("package", []):
        source = entry.get("source", {})
        # The project's own version is no pin.
        if not {"editable", "virtual", "directory"} & {*source, source.get("type")}:
            commit = source.get("git") or source.get("resolved_reference")
            yield python_package(entry["name"]), f"@{commit}" if commit else entry.get("version", "")


def _pipfile_lock(text: str) -> _Found:
    for section, entries in json.loads(text).items():
        if section != "_meta":
            yield from ((python_package(name), _version_in(entry)) for name, entry in entries.items())


def _package_json(text: str) -> _Found:
    data = json.loads(text)
    for section in ("dependencies", "devDependencies", "optionalDependencies", "overrides", "resolutions"):
        entries = data.get(section, {}).items()
        yield from ((Package("npm", name), version) for name, version in entries if isinstance(version, str))


def _package_lock(text: str) -> _Found:
    data = json.loads(text)
    if "packages" in data:
        entries = [(path, entry) for path, entry in data["packages"].items() if "node_modules/" in path]
    else:
        entries = list(data.get("dependencies", {}).items())
    for path, entry in entries:
        if "version" in entry:
            yield Package("npm", path.rpartition("node_modules/")[2]), entry["version"]


def _npm_lock(entry: re.Pattern[str]) -> Callable[[str], _Found]:
    return lambda text: ((Package("npm", name), version) for name, version in entry.findall(text))


_READERS: dict[str, Callable[[str], _Found]] = {
    "uv.lock": _python_lock,
    "poetry.lock": _python_lock,
    "Pipfile.lock": _pipfile_lock,
    "pyproject.toml": _pyproject,
    "package-lock.json": _package_lock,
    "npm-shrinkwrap.json": _package_lock,
    "yarn.lock": _npm_lock(_YARN),
    "pnpm-lock.yaml": _npm_lock(_PNPM),
    "package.json": _package_json,
}
