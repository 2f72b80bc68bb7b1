"""Runs a `scanner`: one process over a folder of all cases."""

import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import msgspec

from evalgate.detectors.contract import CannotStart, CaseError, CorpusWork
from evalgate.detectors.programs.crash_signs import crash_of
from evalgate.detectors.programs.launch import (
    Launch,
    contents_of,
    filled,
    mentions,
)
from evalgate.detectors.programs.output import json_output, read_output
from evalgate.detectors.scanners import sarif, unread_files
from evalgate.detectors.scanners.assign_results import ResultsByCase
from evalgate.detectors.scanners.kinds import ScannerSettings
from evalgate.detectors.scanners.paths import Place
from evalgate.detectors.scanners.scan_folder import TOKEN, ScanFolder, scans
from evalgate.model.answers import Record, failure, packed
from evalgate.model.notices import Notice
from evalgate.model.reading.fields import value_at
from evalgate.support import limits, process
from evalgate.support.errors import brief, join_first
from evalgate.support.lines import Indices

_LOG_CHARACTERS = 2000


def scan(settings: ScannerSettings, work: CorpusWork) -> Iterator[Record]:
    """Copies the cases to a temporary folder, scans it, and yields a record for each case."""
    launch = Launch(settings, Path(work.job.folder), work.supervisor.environment())
    for layout, todo in scans(settings, work.cases, work.todo):
        folder = work.supervisor.new_folder()
        yield from _Scan(settings, work, launch, folder, todo).records(layout)


class _Scan:
    """One run of the scanner, over the cases in `todo`."""

    def __init__(
        self, settings: ScannerSettings, work: CorpusWork, launch: Launch, folder: Path, todo: Indices
    ) -> None:
        self.settings, self.work, self.launch, self.todo, self.folder = settings, work, launch, todo, folder
        self.paths = {"dir": folder / "cases", "output": folder / f"output.{settings.output}"}
        # The folders have new names each time, which must not look like a change of answer.
        self.staging = re.compile(rf"{re.escape(str(self.paths['dir']))}/|{TOKEN.pattern}/?")

    def records(self, layout: type[ScanFolder]) -> Iterator[Record]:
        settings, work, log = self.settings, self.work, ""
        try:
            tree = layout(self.paths["dir"], work.cases, self.todo, settings.suffix, work.job.hash_seed)
            done = work.supervisor.run(
                filled(self.launch.argv, self.paths),
                tree.root if self.launch.is_in_staged else self.launch.home,
                timeout=settings.timeout,
                stdout_limit=limits.SCAN_BYTES,
                variables={"PYTHONHASHSEED": str(work.job.hash_seed), **self.launch.variables},
            )
            said = done.stdout if done.code and not done.stderr else done.stderr
            log = process.as_log(said)[-_LOG_CHARACTERS:]
            # It ran out of time or memory, which one of the cases may have caused.
            if (done.problem and done.code != 127) or done.code < 0:
                answer = packed(failure(f"the scanner {done.ending()}"))
                yield from (Record(index, answer, stderr=log or None) for index in self.todo.tolist())
                return
            assign = self._from_sarif if settings.output == "sarif" else self._from_json
            by_case = assign(self._output(done), done, tree)
        except CaseError as error:
            raise self._failure(error, log) from None
        finally:
            work.supervisor.start_removing(self.folder)
        root = str(tree.root)
        for record in by_case.records(settings, work, self.todo):
            if TOKEN.search(text := bytes(record.answer).decode()) or root in text:
                record.answer = msgspec.Raw(self.staging.sub("", text).encode())
            yield record

    def _failure(self, error: CaseError, log: str) -> CannotStart:
        fix = "Correct its command or its configuration."
        if self.launch.is_in_staged:
            fix += " It runs in {dir}, so write a folder beside the spec as ./NAME."
        if self.settings.redact or self.work.cases.reserved:
            fix = f"The details could quote a case, and are withheld. {fix}"
            return CannotStart(f"{error.cause}.", code="scan-failed", fix=fix)
        quoted = "".join(f"\n  {line}" for line in log.splitlines()[-20:])
        parts = {name: self.staging.sub("", text) for name, text in error.sentence_parts().items()}
        return CannotStart(**parts, code="scan-failed", fix=fix, output=self.staging.sub("", quoted))

    def _output(self, done: process.Finished) -> bytes:
        if done.problem or done.code not in self.settings.ok_exit:
            raise CaseError(f"the scanner {done.ending()}", sarif.failure_notice(done.stdout))
        writes_file, lines = mentions(self.settings.argv, "output"), self.work.cases.inputs.each(self.todo)
        inputs = (data for _, line in lines for data in contents_of(msgspec.json.decode(line)))
        answered = self.paths["output"].is_file() if writes_file else bool(done.stdout.strip())
        if crash := crash_of(done, self.launch.argv, self.launch.home, inputs, answered):
            raise CaseError(f"the scanner {crash}")
        return read_output(self.paths["output"], limits.SCAN_BYTES) if writes_file else done.stdout

    def _from_sarif(self, output: bytes, done: process.Finished, tree: ScanFolder) -> ResultsByCase:
        log = sarif.read_log(output, done.code, self.settings.error_labels)
        self.work.note_parts({f"scanner {name}": version for name, version in log.versions.items()})
        self.work.declare(log.rules)
        problems, notices = unread_files.beside_sarif(log, self.settings, self.settings.argv, done.stderr)
        by_case = self._failures([*log.problems, *problems], notices, tree)
        place_of = cache(partial(_place, tree))
        for result in log.results:
            by_case.add(*place_of(result.uri), result)
        by_case.add_skipped(log, tree.named_in, self.todo.tolist())
        return by_case

    def _from_json(self, output: bytes, done: process.Finished, tree: ScanFolder) -> ResultsByCase:
        from evalgate.detectors.programs.select import selected

        settings = self.settings
        expression = settings.select or "@"
        items = selected(expression, settings.fields, json_output(output, "the scanner"))
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise CaseError(
                "'select' must give one flat list with a mapping for each finding", f"it gives {brief(items)}"
            )
        # A filter may have dropped the findings that explain the code.
        if done.code == 1 and not items and "[?" not in expression:
            raise CaseError("the scanner exited with code 1, but reported no result")
        for key, path in settings.fields.items():
            if key in ("label", "line") and items and all(value_at(item, path) is None for item in items):
                raise CaseError(f"no finding has the '{path}' that 'fields.{key}' names", _keys(items[0]))
        by_case = self._failures(*unread_files.in_json(items, settings, settings.argv, done.stderr), tree)
        path = settings.fields.get("file", "file")
        for item in items:
            if not isinstance(file := value_at(item, path), str):
                raise CaseError(f"a finding has no file at '{path}'. Name its key in 'fields.file'", _keys(item))
            by_case.add(*_place(tree, file), item)
        return by_case

    def _failures(self, problems: list[sarif.Problem], notices: list[Notice], tree: ScanFolder) -> ResultsByCase:
        by_case = ResultsByCase()
        if unplaced := by_case.add_failures(problems, tree.named_in, self.todo.tolist()):
            raise unplaced[0].as_error()
        for notice in notices:
            self.work.add_notice(notice)
        return by_case


def _place(tree: ScanFolder, uri: str) -> Place:
    if place := tree.place(uri):
        return place
    raise CaseError("the scanner reported a finding outside {dir}", uri or "it has no location")


def _keys(item: dict[str, Any]) -> str:
    return f"the keys are {join_first([key for key, value in item.items() if value is not None], 12)}"
