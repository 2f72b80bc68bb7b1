"""`scanner`: one process over a folder of all cases."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from evalgate.detectors import sarif
from evalgate.detectors.base import CannotStart, CaseError
from evalgate.detectors.crashes import crash_of
from evalgate.detectors.kind import CorpusWork
from evalgate.detectors.kinds.scanner_kind import ScannerSettings
from evalgate.detectors.launch import Launch
from evalgate.detectors.path_ends import Place
from evalgate.detectors.programs import filled, json_output, mentions, read_output
from evalgate.detectors.scan_results import Shares
from evalgate.detectors.scan_trees import TOKEN, Tree, scans
from evalgate.detectors.staging import contents_of
from evalgate.model.answer_fields import value_at
from evalgate.model.answers import Record, failure, packed
from evalgate.support import limits, process
from evalgate.support.errors import brief, some
from evalgate.support.lines import Indices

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

    def records(self, layout: type[Tree]) -> Iterator[Record]:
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
        cure = "Correct its command or its configuration."
        if self.launch.is_in_staged:
            cure += " It runs in {dir}, so write a folder beside the spec as ./NAME."
        if self.settings.redact or self.work.cases.reserved:
            return f"{error.partition(': ')[0]}. The particulars could quote a case, and are withheld. {cure}"
        quoted = "".join(f"\n  {line}" for line in log.splitlines()[-20:])
        return self.staging.sub("", f"{error.rstrip('.')}. {cure}{quoted}")

    def _output(self, done: process.Finished) -> bytes:
        if done.problem or done.code not in self.settings.ok_exit:
            raise CaseError(f"the scanner {done.ending()}{sarif.failure_notice(done.stdout)}")
        writes_file, lines = mentions(self.settings.argv, "output"), self.work.cases.inputs.each(self.todo)
        inputs = (data for _, line in lines for data in contents_of(msgspec.json.decode(line)))
        answered = self.paths["output"].is_file() if writes_file else bool(done.stdout.strip())
        if crash := crash_of(done, self.launch.argv, self.launch.home, inputs, answered):
            raise CaseError(f"the scanner {crash}")
        return read_output(self.paths["output"], limits.SCAN_BYTES) if writes_file else done.stdout

    def _from_sarif(self, output: bytes, exit_code: int, tree: Tree) -> Shares:
        log, shares = sarif.read_log(output, exit_code), Shares()
        self.work.note_parts({f"scanner {name}": version for name, version in log.versions.items()})
        self.work.declare(log.rules)
        if unplaced := shares.add_failures(log, tree.named_in):
            raise CaseError(sarif.unread(unplaced[0]))
        for result in log.results:
            shares.add(*_place(tree, result.uri), result)
        shares.add_skipped(log, tree.named_in, self.todo.tolist())
        return shares

    def _from_json(self, output: bytes, exit_code: int, tree: Tree) -> Shares:
        from evalgate.detectors.selecting import selected

        settings, shares = self.settings, Shares()
        expression = settings.select or "@"
        items = selected(expression, settings.fields, json_output(output, "the scanner"))
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise CaseError(
                f"'select' must give one flat list with a mapping for each finding: it gives {brief(items)}"
            )
        # A filter may have dropped the findings that explain the code.
        if exit_code == 1 and not items and "[?" not in expression:
            raise CaseError("the scanner exited with code 1, but reported no result")
        for key, path in settings.fields.items():
            if key in ("label", "line") and items and all(value_at(item, path) is None for item in items):
                raise CaseError(f"no finding has the '{path}' that 'fields.{key}' names: {_keys(items[0])}")
        path = settings.fields.get("file", "file")
        for item in items:
            if not isinstance(file := value_at(item, path), str):
                raise CaseError(f"a finding has no file at '{path}'. Name its key in 'fields.file': {_keys(item)}")
            shares.add(*_place(tree, file), item)
        return shares


def _place(tree: Tree, uri: str) -> Place:
    if place := tree.place(uri):
        return place
    raise CaseError(f"the scanner reported a finding outside {{dir}}: {uri or 'it has no location'}")


def _keys(item: dict[str, Any]) -> str:
    return f"the keys are {some([key for key, value in item.items() if value is not None], 12)}"
