"""Assigns a scan's results and failures to its cases, and makes an answer for each."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import msgspec

from evalgate.detectors.contract import CaseError, CorpusWork
from evalgate.detectors.read_reply import Interpreter
from evalgate.detectors.scanners import sarif
from evalgate.detectors.scanners.sarif_offsets import Result, Text
from evalgate.model.answers import Answer, Record, above, chosen, failure, packed
from evalgate.model.contents import file_bytes, folder_files, is_folder
from evalgate.model.detector_settings import DetectorSettings
from evalgate.model.findings import Finding, UnreadableAnswer
from evalgate.support.lines import Indices

_SKIPPED = "the scanner skipped this file: it is not in its list of scanned files. Check its name and 'suffix'"
_DROPPED = (
    "the scanner drops all results when another file does not compile. "
    "Correct that file, or check each case alone with a 'command'"
)


@dataclass
class ResultsByCase:
    """What a scan says about each case: its results, or why it has no answer."""

    results: dict[int, list[tuple[str | None, Any]]] = field(default_factory=dict)
    """SARIF results or a tool's own mappings, each with its file if the case is a folder."""
    errors: dict[int, str] = field(default_factory=dict)

    def add(self, case: int, file: str | None, result: Any) -> None:
        """Adds one result to a case."""
        self.results.setdefault(case, []).append((file, result))

    def add_failures(
        self, problems: list[sarif.Problem], named_in: Callable[[str], list[int]], cases: Collection[int]
    ) -> list[sarif.Problem]:
        """Makes an error of each case that a problem names, and returns the serious problems that name none."""
        unplaced = []
        for problem in problems:
            named = named_in(problem.place) or named_in(problem.message)
            if not named and problem.spoils_all:
                unplaced.append(problem)
            for index in named:
                self.errors.setdefault(index, str(problem.as_error()))
        if any(problem.hides_others for problem in problems):
            self.errors = dict.fromkeys(cases, _DROPPED) | self.errors
        return unplaced

    def add_skipped(self, log: sarif.Log, named_in: Callable[[str], list[int]], cases: Collection[int]) -> None:
        """Makes an error of each case that is missing from a complete list of scanned files."""
        if all(listing.is_whole or any(map(named_in, listing.clean)) for listing in log.listings):
            scanned = {index for listing in log.listings for file in listing.files for index in named_in(file)}
            for index in set(cases) - scanned - self.results.keys():
                self.errors.setdefault(index, _SKIPPED)

    def records(self, settings: DetectorSettings, work: CorpusWork, todo: Indices) -> Iterator[Record]:
        """Yields a record for each case in `todo`."""
        fields = {key: path for key, path in settings.fields.items() if key != "file"}
        interpreter = Interpreter(
            msgspec.structs.replace(settings, fields=fields), work.job.reading, "detector", msgspec.json.decode
        )

        def answer(line: bytes, results: list[tuple[str | None, Any]]) -> Answer:
            if settings.output != "sarif":
                return interpreter.answer([{**item, "file": file} if file else item for file, item in results], line)
            findings = work.job.reading.scanned(located(msgspec.json.decode(line), results) if results else [])
            return chosen(findings if settings.threshold is None else above(settings.threshold, findings), findings)

        for index, line in work.cases.inputs.each(todo):
            if index in self.errors:
                yield Record(index, packed(failure(self.errors[index])))
                continue
            try:
                given = answer(line, self.results.get(index, []))
            except UnreadableAnswer as error:
                given = failure(f"unreadable answer: {error}")
            except CaseError as error:
                given = failure(str(error))
            yield Record(index, packed(given))


def located(value: Any, results: list[tuple[str | None, Result]]) -> list[Finding]:
    """Returns the findings of one case, with offsets in the characters of each result's own file."""
    if not is_folder(value):
        text = Text(file_bytes(value))
        return [text.located(result) for _, result in results]
    files = folder_files(value)
    text_of = cache(lambda file: Text(files.get(file, b"")))
    return [msgspec.structs.replace(text_of(file).located(result), file=file) for file, result in results]
