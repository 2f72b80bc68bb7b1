"""`scanner`: one process over a folder of all cases.

How cases are laid out in a scanner's {dir}, and found again in what it reports.
"""

import re
import shutil
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec
import numpy as np

from evalgate.detectors.contract import CannotStart, CaseError, CorpusWork
from evalgate.detectors.programs.crash_signs import crash_of
from evalgate.detectors.programs.launch import (
    Launch,
    contents_of,
    file_below,
    filled,
    json_output,
    mentions,
    read_output,
    spellings,
    stage,
    staged_name,
)
from evalgate.detectors.scanners import sarif
from evalgate.detectors.scanners.assign_results import PathEnds, Place, Shares
from evalgate.detectors.scanners.kinds import ScannerSettings
from evalgate.model.answers import Record, failure, packed
from evalgate.model.cases import Cases
from evalgate.model.contents import KEY, is_folder
from evalgate.model.detector_settings import STAGED, DetectorSettings
from evalgate.model.reading.fields import value_at
from evalgate.support import limits, process
from evalgate.support.errors import brief, join_first
from evalgate.support.hashing import sha256
from evalgate.support.lines import Indices

TOKEN = re.compile(r"eg[0-9a-f]{14}")


class ScanFolder:
    """Each case has a folder of its own, so it is found in any form of URI, encoded or not."""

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
                token = f"eg{sha256(b'%d %d %b' % (seed, index, line))[:14]}"
                self.tokens[token] = index
                stage(root / token, value, name)
            else:
                self.paths[str(PurePosixPath(name))] = index
                stage(root, value, name)

    def keeps_apart(self, index: int) -> bool:
        return True

    def place(self, uri: str) -> Place | None:
        for token in TOKEN.findall(uri):
            if (index := self.tokens.get(token)) is not None:
                return Place(index, file_below(uri, token, self.folders[index]) if index in self.folders else None)
        return None

    def named_in(self, text: str) -> list[int]:
        return [self.tokens[token] for token in TOKEN.findall(text) if token in self.tokens]


class SharedTree(ScanFolder):
    """Files lie at their own paths from the top, so that a rule for `^src/` holds as it does in a repository."""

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
    """The cases of each scan, and their layout. Cases whose paths collide need a scan each."""
    if settings.cwd != STAGED or not any("/" in name for name in cases.file_names.values()):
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


_LOG_CHARACTERS = 2000


def scan(settings: ScannerSettings, work: CorpusWork) -> Iterator[Record]:
    launch = Launch(settings, Path(work.job.folder), work.supervisor.environment())
    for layout, todo in scans(settings, work.cases, work.todo):
        folder = work.supervisor.new_folder()
        try:
            yield from _Scan(settings, work, launch, folder, todo).records(layout)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


class _Scan:
    def __init__(
        self, settings: ScannerSettings, work: CorpusWork, launch: Launch, folder: Path, todo: Indices
    ) -> None:
        self.settings, self.work, self.launch, self.todo = settings, work, launch, todo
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
            log = process.as_log(done.stderr or (done.stdout if done.code else b""))[-_LOG_CHARACTERS:]
            # It ran out of time or memory, which one of the cases may have caused.
            if (done.problem and done.code != 127) or done.code < 0:
                answer = packed(failure(f"the scanner {done.ending()}"))
                yield from (Record(index, answer, stderr=log or None) for index in self.todo.tolist())
                return
            share_out = self._from_sarif if settings.output == "sarif" else self._from_json
            shares = share_out(self._output(done), done.code, tree)
        except CaseError as error:
            raise CannotStart(self._refusal(str(error), log)) from None
        for record in shares.records(settings, work, self.todo):
            record.answer = msgspec.Raw(self.staging.sub("", bytes(record.answer).decode()).encode())
            yield record

    def _refusal(self, error: str, log: str) -> str:
        fix = "Correct its command or its configuration."
        if self.launch.is_in_staged:
            fix += " It runs in {dir}, so write a folder beside the spec as ./NAME."
        if self.settings.redact or self.work.cases.reserved:
            return f"{error.partition(': ')[0]}. The particulars could quote a case, and are withheld. {fix}"
        quoted = "".join(f"\n  {line}" for line in log.splitlines()[-20:])
        return self.staging.sub("", f"{error.rstrip('.')}. {fix}{quoted}")

    def _output(self, done: process.Finished) -> bytes:
        if done.problem or done.code not in self.settings.ok_exit:
            raise CaseError(f"the scanner {done.ending()}{sarif.failure_notice(done.stdout)}")
        writes_file, lines = mentions(self.settings.argv, "output"), self.work.cases.inputs.each(self.todo)
        inputs = (data for _, line in lines for data in contents_of(msgspec.json.decode(line)))
        answered = self.paths["output"].is_file() if writes_file else bool(done.stdout.strip())
        if crash := crash_of(done, self.launch.argv, self.launch.home, inputs, answered):
            raise CaseError(f"the scanner {crash}")
        return read_output(self.paths["output"], limits.SCAN_BYTES) if writes_file else done.stdout

    def _from_sarif(self, output: bytes, exit_code: int, tree: ScanFolder) -> Shares:
        log, shares = sarif.read_log(output, exit_code), Shares()
        self.work.note_parts({f"scanner {name}": version for name, version in log.versions.items()})
        self.work.declare(log.rules)
        if unplaced := shares.add_failures(log, tree.named_in):
            raise CaseError(sarif.unread(unplaced[0]))
        for result in log.results:
            shares.add(*_place(tree, result.uri), result)
        shares.add_skipped(log, tree.named_in, self.todo.tolist())
        return shares

    def _from_json(self, output: bytes, exit_code: int, tree: ScanFolder) -> Shares:
        from evalgate.detectors.programs.select import selected

        settings, shares = self.settings, Shares()
        expression = settings.select or "@"
        items = selected(expression, settings.fields, json_output(output, "the scanner"))
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise CaseError(
                "'select' must give one flat list with a mapping for each finding", f"it gives {brief(items)}"
            )
        # A filter may have dropped the findings that explain the code.
        if exit_code == 1 and not items and "[?" not in expression:
            raise CaseError("the scanner exited with code 1, but reported no result")
        for key, path in settings.fields.items():
            if key in ("label", "line") and items and all(value_at(item, path) is None for item in items):
                raise CaseError(f"no finding has the '{path}' that 'fields.{key}' names", _keys(items[0]))
        path = settings.fields.get("file", "file")
        for item in items:
            if not isinstance(file := value_at(item, path), str):
                raise CaseError(f"a finding has no file at '{path}'. Name its key in 'fields.file'", _keys(item))
            shares.add(*_place(tree, file), item)
        return shares


def _place(tree: ScanFolder, uri: str) -> Place:
    if place := tree.place(uri):
        return place
    raise CaseError("the scanner reported a finding outside {dir}", uri or "it has no location")


def _keys(item: dict[str, Any]) -> str:
    return f"the keys are {join_first([key for key, value in item.items() if value is not None], 12)}"
