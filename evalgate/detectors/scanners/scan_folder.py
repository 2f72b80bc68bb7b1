"""Lays the cases out in a scanner's {dir}, and finds them again in what it reports."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath

import msgspec
import numpy as np

from evalgate.detectors.programs.launch import (
    stage,
    staged_name,
)
from evalgate.detectors.scanners.paths import PathEnds, Place, file_below, spellings
from evalgate.model.cases import Cases
from evalgate.model.contents import KEY, is_folder
from evalgate.model.detector_settings import DIR_PLACEHOLDER, DetectorSettings
from evalgate.support.hashing import sha256
from evalgate.support.lines import Indices

TOKEN = re.compile(r"eg[0-9a-f]{14}")
_HASHED_BYTES = 1000
"""How much of a case is hashed into its folder's name, so that a scanner cannot work out the case's position."""


class ScanFolder:
    """Writes each case to a folder of its own, so that it is found in any form of URI, encoded or not."""

    def __init__(self, root: Path, cases: Cases, todo: Indices, suffix: str | None, seed: int) -> None:
        self.root = root
        self.tokens: dict[str, int] = {}
        self.folders: dict[int, set[str]] = {}
        self.paths: dict[str, int] = {}
        for index, line in cases.inputs.each(todo):
            value, name = msgspec.json.decode(line), staged_name(cases.file_names.get(index), suffix)
            if is_folder(value):
                self.folders[index] = set(value[KEY])
            if self.keeps_apart(index):
                token = f"eg{sha256(b'%d %d %b' % (seed, index, line[:_HASHED_BYTES]))[:14]}"
                self.tokens[token] = index
                stage(root / token, value, name)
            else:
                self.paths[str(PurePosixPath(name))] = index
                stage(root, value, name)

    def keeps_apart(self, index: int) -> bool:
        """Says whether a case gets a folder of its own."""
        return True

    def place(self, uri: str) -> Place | None:
        """Returns the case and the file that a URI means, or None."""
        for token in TOKEN.findall(uri):
            if (index := self.tokens.get(token)) is not None:
                return Place(index, file_below(uri, token, self.folders[index]) if index in self.folders else None)
        return None

    def named_in(self, text: str) -> list[int]:
        """Returns the cases that a location or a message names."""
        return [self.tokens[token] for token in TOKEN.findall(text) if token in self.tokens]


class SharedTree(ScanFolder):
    """Writes files at their own paths from the top, so that a rule for `^src/` holds as it does in a repository."""

    def keeps_apart(self, index: int) -> bool:
        return index in self.folders

    def place(self, uri: str) -> Place | None:
        for path in spellings(uri):
            if (index := self.paths.get(path.removeprefix(f"{self.root}/"))) is not None:
                return Place(index)
        return super().place(uri)

    @cached_property
    def _ends(self) -> PathEnds:
        return PathEnds((path, Place(index)) for path, index in self.paths.items())

    def named_in(self, text: str) -> list[int]:
        if place := self.place(text):
            return [place.case]
        return super().named_in(text) + self._ends.named_in(text.replace(f"{self.root}/", ""))


def scans(settings: DetectorSettings, cases: Cases, todo: Indices) -> Iterator[tuple[type[ScanFolder], Indices]]:
    """Yields the layout and the cases of each scan. Cases whose paths collide need a scan each."""
    if settings.cwd != DIR_PLACEHOLDER or not any("/" in name for name in cases.file_names.values()):
        yield ScanFolder, todo
        return
    # Some file systems ignore letter case.
    names = {
        index: PurePosixPath(staged_name(name, settings.suffix).casefold()) for index, name in cases.file_names.items()
    }
    folders = {parent for name in names.values() for parent in name.parents}
    taken: Counter[PurePosixPath] = Counter()
    rounds: dict[int, list[int]] = {}
    apart = []
    for index in todo.tolist():
        if (name := names.get(index)) is None or name in folders:
            apart.append(index)
        else:
            taken[name] += 1
            rounds.setdefault(taken[name], []).append(index)
    yield from ((SharedTree, np.array(group, np.int64)) for group in rounds.values())
    if apart:
        yield ScanFolder, np.array(apart, np.int64)
