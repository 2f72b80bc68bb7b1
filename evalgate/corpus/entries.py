"""The entries of a corpus that is a list of mappings, and what they must have in common."""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from evalgate.model.corpus_settings import CorpusSettings
from evalgate.model.settings import Spec
from evalgate.support.errors import EvalgateError, join_first


def entries_of(corpus: CorpusSettings) -> tuple[CorpusSettings, ...]:
    """Returns the settings by which each part of a corpus is read.

    Where --corpus has replaced `path`, that is read as the entry of the same path is, or else as all entries are.
    """
    if not corpus.parts:
        return (corpus,)
    if corpus.path == tuple(path for part in corpus.parts for path in part.path):
        return corpus.parts
    wanted = set(map(os.path.normpath, corpus.path))
    fitting = [part for part in corpus.parts if wanted <= set(map(os.path.normpath, part.path))] or corpus.parts
    first, *others = (replace(part, path=corpus.path, line=corpus.line, class_lines=()) for part in fitting)
    if any(other != first for other in others):
        raise EvalgateError(
            "the entries of the spec's corpus have different settings, so it is not clear how to read this path.",
            code="conflicting-settings",
            place="--corpus",
            fix=f"Name the path of one entry ({join_first([part.path[0] for part in fitting])}).",
        )
    return (first,)


class TakenPaths:
    """Keeps a file out of a second entry, where it would count twice, or show the detector its label comments."""

    def __init__(self, spec: Spec, folder: Path) -> None:
        self._spec, self._folder = spec, folder
        self._whole: dict[str, CorpusSettings] = {}
        self._holding: dict[str, CorpusSettings] = {}
        """The folders above those."""

    def take(self, entry: CorpusSettings, names: Iterable[str]) -> None:
        """Gives an entry these files and folders, which are named from the spec's folder."""
        whole: set[str] = set()
        holding: set[str] = set()
        for name in names:
            path = os.path.abspath(self._folder / name)  # noqa: PTH100
            other = self._whole.get(path) or self._holding.get(path)
            whole.add(path)
            while not other and (path := path.rpartition("/")[0]) and path not in holding:
                holding.add(path)
                other = self._whole.get(path)
            if other:
                raise EvalgateError(
                    f"corpus: {name} is in the entry '{entry.path[0]}' and also in the entry '{other.path[0]}'.",
                    code="entries-overlap",
                    place=self._spec.at(entry.line),
                    fix="Leave it out of one with 'exclude'.",
                )
        self._whole |= dict.fromkeys(whole, entry)
        self._holding |= dict.fromkeys(holding, entry)
