"""What cached answers rest on besides their key, and whether it still holds."""

from functools import cached_property
from pathlib import Path

from evalgate.detectors.fingerprint import FILE, FOLDER, OUTPUT, Fingerprint, changed_sources, file_part, outputs_in
from evalgate.detectors.project_files import Tree, content
from evalgate.detectors.registry import KINDS
from evalgate.model.detector_settings import Job
from evalgate.running.ledger import Ledger
from evalgate.support.stamps import presence, stamp

# A part with this mark decides whether an answer is served, but is not in the fingerprint.
_ASIDE = "+"
_PATH, _TREE, _BLIND = "path ", "tree", "blind"


class Grounds:
    def __init__(self, job: Job, stage_fingerprint: Fingerprint, ledger: Ledger) -> None:
        self.job, self.ledger, self.project, self.folder = job, ledger, ledger.project, ledger.folder
        self.named = {name: part for name, part in stage_fingerprint.items() if name.startswith(FILE)}
        self.named_stamps = {name: stamp(self.folder / name.removeprefix(FILE)) for name in self.named}
        self.has_sources = all(settings.sources for settings in job.members)
        kinds = [KINDS[settings.kind] for settings in job.members]
        self.is_program = any(kind.name != "python" and not kind.is_model for kind in kinds)
        self.is_server = any(kind.is_model and kind.name != "gguf" for kind in kinds)
        # Taken before any worker starts, since only later does Python code show whether it opens files unseen.
        self.tree = self._tree_now() if (self.is_program or ledger.is_python) and not self.has_sources else None

    def _tree_now(self) -> Tree:
        return Tree(self.project, with_all_ignored=not self.is_program)

    @cached_property
    def _named_changed(self) -> list[str]:
        return changed_sources(self.named, self.project)

    @property
    def _opens_unseen(self) -> bool:
        return self.is_program or "files" in self.ledger.unseen

    def present(self) -> Fingerprint:
        """True of the answers so far only if `moved`, asked afterwards, names nothing."""
        ledger, name = self.ledger, self.project.name
        aside = {_PATH + name(path): found for path, found in ledger.probes.items() if name(path) not in ledger.outputs}
        for path in [*ledger.stamps, *(path for path in ledger.looked_at if name(path) not in ledger.outputs)]:
            if (part := file_part(path, self.folder)) not in ledger.parts:
                aside[part] = content(path)
        for path, names in ledger.listings.items():
            if (part := FOLDER + name(path)) not in ledger.parts:
                aside[part] = self.project.listing(path, ledger.outputs, names)
        if self.tree and self._opens_unseen:
            aside[_TREE] = self.tree.digest(ledger.outputs)
        if _TREE in aside or ledger.listings:
            aside |= {OUTPUT + output: "" for output in ledger.outputs if (self.folder / output).exists()}
        if self.is_server or "server" in ledger.unseen:
            aside[_BLIND] = "a change behind the server that it asks"
        elif self.has_sources and self._opens_unseen:
            aside[_BLIND] = "a change to a file that is not in its 'sources'"
        return ledger.parts | {_ASIDE + part: state for part, state in aside.items()}

    def moved(self) -> list[str]:
        """The names of what is no longer as it was when the detector could see it."""
        ledger, name = self.ledger, self.project.name
        parts = [*self._named_changed, *ledger.moved()]
        parts += [part for part, mark in self.named_stamps.items() if stamp(self._path(part)) != mark]
        names = {part.partition(" ")[2] for part in parts}
        others = {name(path) for path, found in ledger.probes.items() if presence(path) != found}
        others |= {name(path) for path, before in ledger.looked_at.items() if stamp(path) != before}
        if self.tree and self._opens_unseen:
            others |= {file for file, _ in self.tree.stamps.items() ^ self._tree_now().stamps.items()}
        return sorted(names | (others - ledger.outputs))

    def hold(self, kept: Fingerprint) -> bool:
        parts = {part.removeprefix(_ASIDE): state for part, state in kept.items()}
        if any(presence(self._path(part)) != found for part, found in parts.items() if part.startswith(_PATH)):
            return False
        if changed_sources(parts, self.project):
            return False
        return _TREE not in parts or (self.tree is not None and self.tree.digest(outputs_in(parts)) == parts[_TREE])

    def _path(self, part: str) -> Path:
        return self.folder / part.partition(" ")[2]


def fingerprint_parts(kept: Fingerprint) -> Fingerprint:
    return {part: state for part, state in kept.items() if not part.startswith(_ASIDE)}


def blind_spot(kept: Fingerprint) -> str | None:
    return kept.get(_ASIDE + _BLIND)
