"""Collects the modules, files and folders that one job's workers have used, for the fingerprint and the cache."""

import os
from collections.abc import Callable
from pathlib import Path

from evalgate.detectors.fingerprint import (
    FILE,
    FOLDER,
    UNSETTLED,
    Distributions,
    Fingerprint,
    Project,
    content,
    file_part,
)
from evalgate.detectors.registry import KINDS
from evalgate.model.detector_settings import Job
from evalgate.running.cache.variables import Variables
from evalgate.running.pool.protocol import FileAccess, Usage
from evalgate.support.file_stamps import MISSING, in_packages, is_installed, presence, stamp

STARTED = "started "
# Their native code gets files only through Python.
_TRANSPARENT = {"numpy", "yaml", "regex", "re2", "msgspec", "orjson", "pydantic_core", "markupsafe"}


class FilesUsed:
    """What one job's workers have used so far, and the state that each was in."""

    def __init__(self, job: Job, project: Project, outputs: set[str]) -> None:
        self.project, self.folder = project, Path(project.folder)
        self.top = project.top
        self.is_python = any(KINDS[settings.kind].runs_python for settings in job.members)
        self.own_packages = {settings.target.partition(":")[0].partition(".")[0] for settings in job.members}
        self.distributions = Distributions()
        self.outputs = outputs
        """The names of what the user's code has written."""
        self.parts: Fingerprint = {}
        self.stamps: dict[Path, str] = {}
        """Of each file, from before it was read."""
        self.listings: dict[Path, list[str]] = {}
        self.probes: dict[Path, str] = {}
        self.missing: set[bytes] = set()
        self.looked_at: dict[Path, str] = {}
        """The stamps of the project's files among those, since code may go by a file's time or size."""
        self.unseen: set[str] = set()
        """"files" if it can open files behind Python's back, "server" if it talks to one, and "variables" on Dask."""
        self.set_by_spec = set(job.members[0].env)
        self.environment = Variables(self.folder)
        self.variables: Fingerprint = {}
        """The states of the environment variables that the user's own code has read."""

    def add(self, seen: Usage) -> Fingerprint:
        """Takes in a worker's report, and returns the parts of the fingerprint that are new or have changed."""
        new: Fingerprint = {}
        known_outputs = len(self.outputs)
        for touch in seen.touches:
            # Each worker looks for the same hundreds of modules.
            if touch.act != "probe" or touch.state != MISSING or touch.path not in self.missing:
                new |= self._add_touch(touch, Path(os.fsdecode(touch.path)))
        self.missing.update(touch.path for touch in seen.touches if touch.act == "probe" and touch.state == MISSING)
        for module, file in seen.modules.items():
            new |= self._add_module(module, file)
        if self.is_python:
            new |= self.distributions.new_among(seen.modules.values())
        for path, names in self.listings.items():
            part = FOLDER + self.project.name(path)
            if path.is_relative_to(self.top) and (part not in self.parts or len(self.outputs) > known_outputs):
                new[part] = self.project.listing(path, self.outputs, names)
        self.parts |= new
        return new

    def _add_touch(self, touch: FileAccess, path: Path) -> Fingerprint:
        if touch.act == "unseen":
            self.unseen.add(touch.state)
        elif touch.act in ("variable", "environment"):
            names = {os.fsdecode(touch.path)} - {""} - self.set_by_spec
            self.variables |= self.environment.parts(names, whole=touch.act == "environment")
        elif touch.act == "write":
            self.outputs.add(self.project.name(path))
        elif touch.act == "start" or (path != self.folder and self.project.leaves_out(path)):
            return {}
        elif touch.act == "probe":
            self.probes.setdefault(path, touch.state or presence(path))
            if path.is_relative_to(self.top) and os.path.isfile(path):  # noqa: PTH113
                self.looked_at.setdefault(path, stamp(path))
        elif touch.act == "list":
            self.listings.setdefault(path, list(map(os.fsdecode, touch.names)))
        # A pipe or a device cannot be read a second time.
        elif presence(path) == MISSING or os.path.isfile(path):  # noqa: PTH113
            return self._add_file(path, touch.state, path.is_relative_to(self.top) or path.suffix == ".py")
        return {}

    def _add_module(self, module: str, file: str) -> Fingerprint:
        package = module.partition(".")[0]
        is_users = not is_installed(file)
        is_native = file.endswith(".so") and (is_users or in_packages(file)) and package not in _TRANSPARENT
        # multiprocessing and joblib start processes with no audit event.
        if self.is_python and (is_native or ".popen_" in module):
            self.unseen.add("files")
        if not is_users and package not in self.own_packages:
            return {}
        # Each worker's modules are hashed anew, so that a run refuses to mix two versions of the code.
        path = Path(file)
        name = file_part(path, self.folder)
        if self.parts.get(name, UNSETTLED) != UNSETTLED:
            return {name: content(path)}
        return self._add_file(path, "", True)

    def _add_file(self, path: Path, before: str, is_part: bool) -> Fingerprint:
        self.stamps.setdefault(path, before or stamp(path))
        name = file_part(path, self.folder)
        if not is_part or name in self.parts:
            return {}
        digest = content(path)
        return {name: digest if stamp(path) == self.stamps[path] else UNSETTLED}

    def moved(self) -> list[str]:
        """Returns the parts, in the fingerprint or not, that are no longer what the detector saw."""
        name, listing = self.project.name, self.project.listing
        files = [file_part(path, self.folder) for path, before in self.stamps.items() if stamp(path) != before]
        return files + [
            FOLDER + name(path)
            for path, names in self.listings.items()
            if listing(path, self.outputs) != listing(path, self.outputs, names)
        ]


def guarded(guard: Callable[[dict[str, str]], None], seen: Usage) -> None:
    """Shows a guard the modules, and then the other files and folders, that another commit's code has used."""
    paths = (os.fsdecode(touch.path) for touch in seen.touches if touch.act in ("read", "list"))
    programs = (os.fsdecode(touch.path) for touch in seen.touches if touch.act == "start")
    guard(
        seen.modules
        | {STARTED + program: program for program in programs}
        | {FILE + path: path for path in paths if not {path, os.path.realpath(path)} & set(seen.modules.values())}
    )
