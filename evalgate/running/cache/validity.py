"""Works out what cached answers depend on besides their key, and whether that is unchanged."""

from functools import cached_property
from pathlib import Path

from evalgate.detectors.fingerprint import (
    FILE,
    FOLDER,
    OUTPUT,
    Fingerprint,
    ProjectFiles,
    changed_sources,
    content,
    file_part,
    outputs_in,
)
from evalgate.detectors.registry import KINDS
from evalgate.model.detector_settings import Job
from evalgate.running.cache.files_used import FilesUsed
from evalgate.store.files import VARIABLE
from evalgate.support.file_stamps import presence, stamp

# A part with this mark decides whether an answer is served, but is not in the fingerprint.
_CACHE_ONLY = "+"
_PATH, _TREE, _BLIND = "path ", "tree", "blind"


class CacheValidity:
    """Tracks the files, folders, variables and servers that one job's answers depend on."""

    def __init__(self, job: Job, stage_fingerprint: Fingerprint, files_used: FilesUsed) -> None:
        self.job, self.files_used, self.project, self.folder = job, files_used, files_used.project, files_used.folder
        self.named = {name: part for name, part in stage_fingerprint.items() if name.startswith(FILE)}
        self.named_stamps = {name: stamp(self.folder / name.removeprefix(FILE)) for name in self.named}
        self.has_sources = all(settings.sources for settings in job.members)
        kinds = [KINDS[settings.kind] for settings in job.members]
        self.is_program = any(kind.starts_program for kind in kinds)
        self.is_server = any(kind.asks_server for kind in kinds)
        # Taken before any worker starts, since only later does Python code show whether it opens files unseen.
        self.tree = self._tree_now() if (self.is_program or files_used.is_python) and not self.has_sources else None

    def _tree_now(self) -> ProjectFiles:
        return ProjectFiles(self.project, with_all_ignored=not self.is_program)

    @cached_property
    def _named_changed(self) -> list[str]:
        return changed_sources(self.named, self.project)

    @property
    def _opens_unseen(self) -> bool:
        return self.is_program or "files" in self.files_used.unseen

    def dependencies(self) -> Fingerprint:
        """Returns what the answers so far depend on.

        Check `moved` afterwards: this is true of the answers only if that names nothing.
        """
        files_used, name = self.files_used, self.project.name
        cache_only = {
            _PATH + name(path): found
            for path, found in files_used.probes.items()
            if name(path) not in files_used.outputs
        }
        for path in [
            *files_used.stamps,
            *(path for path in files_used.looked_at if name(path) not in files_used.outputs),
        ]:
            if (part := file_part(path, self.folder)) not in files_used.parts:
                cache_only[part] = content(path)
        for path, names in files_used.listings.items():
            if (part := FOLDER + name(path)) not in files_used.parts:
                cache_only[part] = self.project.listing(path, files_used.outputs, names)
        if self.tree and self._opens_unseen:
            cache_only[_TREE] = self.tree.digest(files_used.outputs)
        if _TREE in cache_only or files_used.listings:
            cache_only |= {OUTPUT + output: "" for output in files_used.outputs if (self.folder / output).exists()}
        if self.is_server or "server" in files_used.unseen:
            cache_only[_BLIND] = "a change behind the server that it asks"
        elif self.has_sources and self._opens_unseen:
            cache_only[_BLIND] = "a change to a file that is not in its 'sources'"
        elif "variables" in files_used.unseen:
            cache_only[_BLIND] = "a change to an environment variable that it reads on a Dask worker"
        cache_only |= files_used.variables
        return files_used.parts | {_CACHE_ONLY + part: state for part, state in cache_only.items()}

    def moved(self) -> list[str]:
        """Returns the names of what is no longer as it was when the detector could see it."""
        files_used, name = self.files_used, self.project.name
        parts = [*self._named_changed, *files_used.moved()]
        parts += [part for part, mark in self.named_stamps.items() if stamp(self._path(part)) != mark]
        names = {part.partition(" ")[2] for part in parts}
        others = {name(path) for path, found in files_used.probes.items() if presence(path) != found}
        others |= {name(path) for path, before in files_used.looked_at.items() if stamp(path) != before}
        if self.tree and self._opens_unseen:
            others |= {file for file, _ in self.tree.stamps.items() ^ self._tree_now().stamps.items()}
        return sorted(names | (others - files_used.outputs))

    def hold(self, kept: Fingerprint) -> bool:
        """Says whether all that cached answers depended on is unchanged."""
        parts = {part.removeprefix(_CACHE_ONLY): state for part, state in kept.items()}
        if any(presence(self._path(part)) != found for part, found in parts.items() if part.startswith(_PATH)):
            return False
        if self.files_used.environment.changed(parts) or changed_sources(parts, self.project):
            return False
        return _TREE not in parts or (self.tree is not None and self.tree.digest(outputs_in(parts)) == parts[_TREE])

    def _path(self, part: str) -> Path:
        return self.folder / part.partition(" ")[2]


def fingerprint_parts(kept: Fingerprint) -> Fingerprint:
    """Returns those dependencies of cached answers that belong in the run's fingerprint."""
    return {part: state for part, state in kept.items() if not part.startswith(_CACHE_ONLY)}


def variable_parts(kept: Fingerprint) -> Fingerprint:
    """Returns those dependencies of cached answers that stand for environment variables."""
    return {part[1:]: state for part, state in kept.items() if part.startswith(_CACHE_ONLY + VARIABLE)}


def blind_spot(kept: Fingerprint) -> str | None:
    """Returns words for a kind of change that evalgate could not see, if there is one."""
    return kept.get(_CACHE_ONLY + _BLIND)
