"""Reads a saved SARIF file, and matches its results to the cases by their paths."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from evalgate.detectors.contract import CaseError, CorpusWork
from evalgate.detectors.scanners import sarif, unread_files
from evalgate.detectors.scanners.assign_results import ResultsByCase
from evalgate.detectors.scanners.kinds import SavedScanSettings
from evalgate.detectors.scanners.paths import Match, PathEnds, Place, spellings
from evalgate.model.answers import Record
from evalgate.model.cases import Cases
from evalgate.model.contents import KEY, is_folder
from evalgate.model.notices import Notice
from evalgate.support import limits
from evalgate.support.errors import EvalgateError, join_first, plural, redacting_errors
from evalgate.support.text_files import read_text


def read_scan(settings: SavedScanSettings, work: CorpusWork) -> Iterator[Record]:
    """Returns a record for each case that is to be answered, and warns of results that are for no case."""
    name, cases = settings.target, work.cases
    with redacting_errors(settings.redact or cases.reserved):
        try:
            text = read_text(Path(work.job.folder, name), name, None, limits.SCAN_BYTES)
            log = sarif.read_log(text.encode(), None, settings.error_labels)
        except CaseError as error:
            raise EvalgateError(
                **error.sentence_parts(), code="bad-saved-scan", place=name, fix="Save the whole scan as SARIF."
            ) from None
        # A path must mean the same case whichever cases a run selects.
        corpus = work.corpus or cases
        by_case, strays = _assign(log, corpus, name)
    work.note_parts({f"scanner {tool}": version for tool, version in log.versions.items()})
    work.declare(log.rules)
    for notice in unread_files.beside_sarif(log, settings).notices:
        work.add_notice(notice)
    if strays:
        # Without the whole corpus, a path may be that of a reserved case.
        is_private = settings.redact or cases.reserved or work.corpus is None
        shown = "" if is_private else f": {join_first(list(dict.fromkeys(strays)), 3)}"
        work.add_notice(
            Notice(
                "results-without-case",
                f"{name} has {plural(len(strays), 'result')} for no case, left out of every figure{shown}.",
            )
        )
    own = {corpus.index_of[cases.ids[index]]: index for index in work.todo.tolist()}
    return ResultsByCase(
        {own[index]: results for index, results in by_case.results.items() if index in own},
        {own[index]: error for index, error in by_case.errors.items() if index in own},
    ).records(settings, work, work.todo)


def _path_of(cases: Cases, index: int) -> str:
    return cases.origins.get(index) or cases.file_names.get(index) or cases.ids[index]


def _paths(cases: Cases) -> Iterator[tuple[str, Place]]:
    for index, line in cases.inputs.each(cases.everything()):
        path, value = _path_of(cases, index), msgspec.json.decode(line)
        if is_folder(value):
            yield from ((f"{path}/{file}", Place(index, file)) for file in value[KEY])
        else:
            yield path, Place(index)


def _assign(log: sarif.Log, cases: Cases, name: str) -> tuple[ResultsByCase, list[str]]:
    """Returns the results of each case, and the path of each result that is for no case."""
    ends, by_case, strays = PathEnds(_paths(cases)), ResultsByCase(), []
    matches = {uri: ends.match(uri) for uri in dict.fromkeys(result.uri for result in log.results)}
    places = _unique_places(matches, cases, name)
    for result in log.results:
        if result.uri not in places:
            strays.append(result.uri or "(no location)")
        for place in places.get(result.uri, ()):
            by_case.add(*place, result)
    # A file that is no case may fail as it likes.
    unplaced = by_case.add_failures(log.problems, ends.named_in, range(len(cases)))
    if grave := [problem for problem in unplaced if not problem.place]:
        raise EvalgateError(
            **grave[0].as_error().sentence_parts(),
            code="bad-saved-scan",
            place=name,
            fix="Scan again, and save a scan that succeeded.",
        )
    is_listed = any(ends.match(file).places for listing in log.listings for file in listing.files)
    if not (by_case.results or by_case.errors or is_listed):
        theirs = f"Its first path is {strays[0]}" if strays else "It has no result"
        raise EvalgateError(
            "no path in this scan ends like that of a case.",
            code="scan-paths-unmatched",
            place=name,
            detail=f"{theirs}, and a case is {_path_of(cases, 0)}.",
            fix="Name a scan of the corpus's own files.",
        )
    by_case.add_skipped(log, lambda file: [place.case for place in ends.match(file).places], range(len(cases)))
    return by_case, strays


def _unique_places(matches: dict[str, Match], cases: Cases, name: str) -> dict[str, list[Place]]:
    """Returns the places that each path means.

    A path must mean one file, and a file takes the path that agrees with it furthest.
    """
    nearest: dict[Place, str] = {}
    for uri, (places, closeness) in sorted(matches.items(), key=lambda item: item[1].closeness, reverse=True):
        # Several rows of a table may label one file.
        if len({(cases.origins.get(place.case, place.case), place.file) for place in places}) > 1:
            meant = join_first([f"{cases.ids[place.case]} {place.file or ''}".rstrip() for place in places])
            raise EvalgateError(
                "a path could mean more than one case:",
                code="scan-paths-unmatched",
                place=name,
                detail=f"{uri} fits {meant}.",
                fix="Scan from a folder above the cases, so that the paths tell them apart.",
            )
        other = nearest.setdefault(places[0], uri) if places else uri
        if matches[other].closeness == closeness and not _is_same_file(uri, other):
            raise EvalgateError(
                "two paths fit one case:",
                code="scan-paths-unmatched",
                place=name,
                detail=f"both {other} and {uri} could be the case {cases.ids[places[0].case]}.",
                fix="Scan only the corpus, or give its cases longer paths.",
            )
    return {uri: places for uri, (places, _) in matches.items() if places and _is_same_file(uri, nearest[places[0]])}


def _is_same_file(uri: str, nearest: str) -> bool:
    return spellings(uri)[0] == spellings(nearest)[0]
