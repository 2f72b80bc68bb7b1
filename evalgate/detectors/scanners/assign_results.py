"""Shares out what a scan says among its cases.

Tells which case a path in a scan means, by how the path ends.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from typing import Any, NamedTuple

import msgspec

from evalgate.detectors.contract import CaseError, CorpusWork
from evalgate.detectors.programs.launch import Parts, spellings
from evalgate.detectors.read_reply import Interpreter
from evalgate.detectors.scanners import sarif
from evalgate.model.answers import Answer, Record, above, chosen, failure, packed
from evalgate.model.contents import file_bytes, folder_files, is_folder
from evalgate.model.detector_settings import DetectorSettings
from evalgate.model.findings import Finding, UnreadableAnswer, with_own_file
from evalgate.support.lines import Indices

_SKIPPED = "the scanner skipped this file: it is not in its list of scanned files. Check its name and 'suffix'"


@dataclass
class Shares:
    results: dict[int, list[tuple[str | None, Any]]] = field(default_factory=dict)
    """SARIF results or a tool's own mappings, each with its file if the case is a folder."""
    errors: dict[int, str] = field(default_factory=dict)

    def add(self, case: int, file: str | None, result: Any) -> None:
        self.results.setdefault(case, []).append((file, result))

    def add_failures(self, log: sarif.Log, named_in: Callable[[str], list[int]]) -> list[sarif.Problem]:
        """Gives the grave problems that name no case."""
        unplaced = []
        for problem in log.problems:
            named = named_in(problem.place) or named_in(problem.message)
            if not named and problem.spoils_all:
                unplaced.append(problem)
            for index in named:
                self.errors.setdefault(index, sarif.unread(problem))
        return unplaced

    def add_skipped(self, log: sarif.Log, named_in: Callable[[str], list[int]], cases: Collection[int]) -> None:
        if all(listing.is_whole or any(map(named_in, listing.clean)) for listing in log.listings):
            scanned = {index for listing in log.listings for file in listing.files for index in named_in(file)}
            for index in set(cases) - scanned - self.results.keys():
                self.errors.setdefault(index, _SKIPPED)

    def records(self, settings: DetectorSettings, work: CorpusWork, todo: Indices) -> Iterator[Record]:
        fields = {key: path for key, path in settings.fields.items() if key != "file"}
        interpreter = Interpreter(
            msgspec.structs.replace(settings, fields=fields), work.job.reading, "detector", lambda value: value
        )

        def answer(value: Any, results: list[tuple[str | None, Any]]) -> Answer:
            if settings.output != "sarif":
                return interpreter.answer([{**item, "file": file} if file else item for file, item in results], value)
            findings = list(map(with_own_file, work.job.reading.findings(located(value, results))))
            return chosen(findings if settings.threshold is None else above(settings.threshold, findings), findings)

        for index, line in work.cases.inputs.each(todo):
            if index in self.errors:
                yield Record(index, packed(failure(self.errors[index])))
                continue
            try:
                given = answer(msgspec.json.decode(line), self.results.get(index, []))
            except UnreadableAnswer as error:
                given = failure(f"unreadable answer: {error}")
            except CaseError as error:
                given = failure(str(error))
            yield Record(index, packed(given))


def located(value: Any, results: list[tuple[str | None, sarif.Result]]) -> list[Finding]:
    """With offsets in the characters of each result's own file."""
    if not results:
        return []
    files: dict[Any, bytes] = folder_files(value) if is_folder(value) else {None: file_bytes(value)}
    text_of = cache(lambda file: sarif.Text(files.get(file, b"")))
    return [msgspec.structs.replace(text_of(file).located(result), file=file) for file, result in results]


_WORD = re.compile(r"""[^\s'"`:,;()<>]+""")


class Place(NamedTuple):
    case: int
    file: str | None = None
    """Within a case that is a folder."""


class Match(NamedTuple):
    places: list[Place]
    closeness: tuple[int, bool] = (0, False)
    """How many parts agree, and whether they are the whole of both paths."""


def parts_of(path: str) -> Parts:
    return tuple(part for part in path.split("/") if part not in ("", ".", ".."))


class PathEnds:
    """A scan made elsewhere has other folders in front, or lacks some of ours. All the rest must agree."""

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
        """The cases whose files a location or a message names."""
        words = [word.rstrip(".") for word in _WORD.findall(text) if "." in word or "/" in word]
        places = self.match(text).places or [place for word in words for place in self.match(word).places]
        if not places and " " in text:
            spaced = (parts for parts in self.whole if " " in (path := "/".join(parts)) and path in text)
            places = [place for parts in spaced for place in self.whole[parts]]
        return [place.case for place in places]
