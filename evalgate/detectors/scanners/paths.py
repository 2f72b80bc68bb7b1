"""Works out which case, and which of its files, a path in a scan means."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Container, Iterable
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import unquote

_WORD = re.compile(r"""[^\s'"`:,;()<>]+""")


Parts = tuple[str, ...]


class Place(NamedTuple):
    """A case, and one of its files."""

    case: int
    file: str | None = None
    """Within a case that is a folder."""


class Match(NamedTuple):
    """The places that a path may mean."""

    places: list[Place]
    closeness: tuple[int, bool] = (0, False)
    """How many parts agree, and whether they are the whole of both paths."""


class PathEnds:
    """Matches paths by how they end.

    A scan made elsewhere has other folders in front, or lacks some of ours. All the rest must agree.
    """

    def __init__(self, paths: Iterable[tuple[str, Place]]) -> None:
        known = [(parts_of(path), place) for path, place in paths]
        levels = zip(*{parts[:-1] for parts, _ in known}, strict=False)
        shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
        self.whole: dict[Parts, list[Place]] = defaultdict(list)
        self.any_end: dict[Parts, list[Place]] = defaultdict(list)
        self.telling_end: dict[Parts, list[Place]] = defaultdict(list)
        for parts, place in known:
            self.whole[parts].append(place)
            # All below the folder that the cases share, and never a name alone that has a folder.
            needed = max(len(parts) - shared, min(2, len(parts)))
            for count in range(1, len(parts) + 1):
                self.any_end[parts[-count:]].append(place)
                if count >= needed:
                    self.telling_end[parts[-count:]].append(place)

    def match(self, uri: str) -> Match:
        """Returns the places whose paths agree furthest with a URI."""
        return max(map(self._match, spellings(uri)), key=lambda found: found.closeness)

    def _match(self, path: str) -> Match:
        parts = parts_of(path)
        if parts in self.whole:
            return Match(self.whole[parts], (len(parts), True))
        if parts in self.any_end:
            return Match(self.any_end[parts], (len(parts), False))
        for start in range(1, len(parts)):
            if parts[start:] in self.telling_end:
                return Match(self.telling_end[parts[start:]], (len(parts) - start, False))
        return Match([])

    def named_in(self, text: str) -> list[int]:
        """Returns the cases whose files a location or a message names."""
        words = [word.rstrip(".") for word in _WORD.findall(text) if "." in word or "/" in word]
        places = self.match(text).places or [place for word in words for place in self.match(word).places]
        if not places and " " in text:
            spaced = (parts for parts in self.whole if " " in (path := "/".join(parts)) and path in text)
            places = [place for parts in spaced for place in self.whole[parts]]
        return [place.case for place in places]


def parts_of(path: str) -> Parts:
    """Returns the names in a path, without "." and ".."."""
    return tuple(part for part in path.split("/") if part not in ("", ".", ".."))


def spellings(uri: str) -> list[str]:
    """Returns the paths that a URI may stand for: some tools encode it, and some do not."""
    path = uri.removeprefix("file://").removeprefix("file:")
    forms = [unquote(path), path, unquote(path).replace("\\", "/")]
    return [posixpath.normpath(form) for form in dict.fromkeys(forms)]


def file_below(uri: str, marker: str, files: Container[str]) -> str:
    """Returns the path within a case that is a folder, whose copy's path ends in `marker`."""
    paths = [path.partition(marker)[2].lstrip("/") if marker in path else path for path in spellings(uri)]
    return next((path for path in paths if path in files), paths[0] or ".")
