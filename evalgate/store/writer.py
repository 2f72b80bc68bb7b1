"""Writes a run. Until its last step the folder says that it is unfinished."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from evalgate.model.cases import Cases
from evalgate.model.notices import Notice
from evalgate.model.reported.report import Report
from evalgate.model.run_records import Manifest, Results, RunNotes
from evalgate.store import files
from evalgate.store.checksums import write_seal
from evalgate.store.journal import Journal
from evalgate.store.saved_cases import as_if_saved, corpus_sha256, freeze
from evalgate.store.saved_run import SavedRun, is_unfinished, read_with_notices
from evalgate.store.statement import statement
from evalgate.support.errors import EvalgateError
from evalgate.support.hashing import file_sha256

if TYPE_CHECKING:
    from concurrent.futures import Future

_LARGE_JOURNAL_BYTES = 32 * 2**20
_MARKER_TEXT = b"This run has no verdict yet. If it has stopped, finish it with: evalgate run --resume FOLDER\n"


class RunWriter:
    """Collects the answers, sources and notices of a run, and saves each as it comes."""

    def __init__(
        self, folder: Path, manifest: Manifest, cases: Cases, hashes: dict[str, str], *, in_memory: bool = False
    ) -> None:
        self.folder, self.manifest, self.cases, self.hashes = folder, manifest, cases, hashes
        self.in_memory = in_memory
        """Whether nothing is written. `folder` is then only the name by which messages call the run."""
        self.journals: dict[str, Journal] = {}
        self._gzipping: dict[str, Future[None]] = {}
        self.sources: dict[str, str] = {}
        self.outputs: dict[str, str] = {}
        """What the detector writes: no part of the fingerprint, but needed to list its folders again."""
        self.variables: dict[str, str] = {}
        """The environment variables that it reads, which only an unfinished run keeps."""
        self.as_saved: Callable[[dict[str, str]], dict[str, str]] = dict
        """Gives the form in which those three are saved."""
        has_notes = not in_memory and (folder / files.REMARKS).exists()
        self.notes = read_with_notices(folder, files.REMARKS, RunNotes) if has_notes else RunNotes()

    def restore(self, saved: dict[str, str]) -> None:
        """Takes in what the workers had used before the run was interrupted."""
        for name, part in saved.items():
            known = self.variables if name.startswith(files.VARIABLE) else self.sources if part else self.outputs
            known[name] = part

    def journal(self, name: str) -> Journal:
        """Returns the journal with this file name, which it opens or creates."""
        if name not in self.journals:
            self.journals[name] = Journal(None if self.in_memory else self.folder / name, len(self.cases))
        return self.journals[name]

    def note_sources(self, sources: dict[str, str]) -> None:
        """Records the hashes of files that were used, and rejects one that has changed."""
        for name, digest in sources.items():
            if self.sources.get(name, digest) != digest:
                raise EvalgateError(
                    f"the {name} changed during the run, so its answers do not fit together.",
                    code="source-changed-midway",
                    fix="Run again.",
                )
        self.revise_sources(sources)

    def revise_sources(self, sources: dict[str, str]) -> None:
        """Records the hashes of files that were used, in place of any earlier ones."""
        self._record(self.sources, sources)

    def note_outputs(self, outputs: dict[str, str]) -> None:
        """Records the files that the detector writes."""
        self._record(self.outputs, outputs)

    def note_variables(self, variables: dict[str, str]) -> None:
        """Records the keyed hashes of the environment variables that the detector reads."""
        self._record(self.variables, variables)

    def _record(self, known: dict[str, str], parts: dict[str, str]) -> None:
        """Appends the new parts to the file, since a detector may read another file for each case."""
        new = {name: part for name, part in parts.items() if known.get(name) != part}
        known |= new
        if new and not self.in_memory:
            with (self.folder / files.SOURCES).open("ab") as file:
                file.write(b"\n" + msgspec.json.encode(self.as_saved(new)))

    def _save(self, name: str, record: object) -> None:
        if not self.in_memory:
            files.write_whole(self.folder / name, files.as_json(record))

    def add_notice(self, notice: Notice) -> None:
        """Saves a warning or note at once, since a resumed run does not repeat the step that gave it."""
        if notice not in self.notes.notices:
            self.notes.notices.append(notice)
            self._save(files.REMARKS, self.notes)

    def declare(self, rules: dict[str, list[str]]) -> None:
        """Records the rules that a scanner says it has."""
        self.notes.declared_rules |= rules
        self._save(files.REMARKS, self.notes)

    def conclude(self, results: Results) -> SavedRun:
        """Saves the results, and returns the run as later commands will read it."""
        self._save(files.RESULTS, results)
        # A partial pass may have asked no case, and still has its journals.
        for name in chain.from_iterable(results.journals.values()):
            self.journal(name)
        if self.manifest.classes and not self.in_memory:
            self._start_gzipping()
        run = SavedRun(self.folder, self.manifest, results)
        if not self.manifest.redacted or self.cases.redacted:
            run.cases = self.cases
        elif self.in_memory:
            run.cases = as_if_saved(self.cases, self.manifest)
        run.open_journals = {name: journal.lines for name, journal in self.journals.items()}
        return run

    def _start_gzipping(self) -> None:
        """Gzips the large journals on another core, while the run is judged."""
        for name, journal in self.journals.items():
            if name not in self._gzipping and journal.lines.lengths.sum() >= _LARGE_JOURNAL_BYTES:
                from concurrent.futures import ThreadPoolExecutor

                from evalgate.store.gzipped_journals import gzip_journal

                self._gzipping[name] = ThreadPoolExecutor(1).submit(gzip_journal, self.folder / name)

    def seal(self, report: Report | None, text: str = "", json: str = "") -> None:
        """Finishes the run. A shard has no report."""
        names = [files.MANIFEST, files.SPEC, files.RESULTS]
        journals = [f"{files.ANSWERS}/{path.name}" for path in (self.folder / files.ANSWERS).glob("*.jsonl")]
        for job in self._gzipping.values():
            job.result()
        names += [name + files.GZIPPED if name in self._gzipping else name for name in journals]
        if report:
            files.write_whole(self.folder / files.TEXT_REPORT, text.encode())
            files.write_whole(self.folder / files.JSON_REPORT, json.encode())
            names += [files.TEXT_REPORT, files.JSON_REPORT]
        hashes = self.hashes | {name: file_sha256(self.folder / name) for name in names}
        if report:
            self._save(files.STATEMENT, statement(report, hashes, self.manifest.format))
            hashes[files.STATEMENT] = file_sha256(self.folder / files.STATEMENT)
        write_seal(self.folder, hashes)
        for name in (*self._gzipping, files.UNFINISHED):
            (self.folder / name).unlink()
        for name in (files.SOURCES, files.REMARKS, files.IGNORED):
            (self.folder / name).unlink(missing_ok=True)


def saved_sources(folder: Path) -> dict[str, str]:
    """Returns the files that the workers of an unfinished run had used."""
    sources: dict[str, str] = {}
    for line in (folder / files.SOURCES).read_bytes().splitlines() if (folder / files.SOURCES).exists() else ():
        # A kill may tear a line. The answers that rested on it come after it, so they were not saved either.
        with suppress(msgspec.DecodeError):
            sources |= msgspec.json.decode(line, type=dict[str, str])
    return sources


def require_empty(folder: Path) -> None:
    """Rejects a folder that holds anything."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        fix = f"Finish it with --resume {folder}, or name" if is_unfinished(folder) else "Name"
        raise EvalgateError(
            "this folder is not empty, and a run is never overwritten.",
            code="folder-in-use",
            place=str(folder),
            fix=f"{fix} a new folder.",
        )


def new_folder(parent: Path, started: str) -> Path:
    """Makes a folder under `parent` that is named for the time."""
    parent.mkdir(parents=True, exist_ok=True)
    stamp = started.replace(":", "").replace("T", "-")[:17]
    for number in count(1):
        folder = parent / (stamp if number == 1 else f"{stamp}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            return folder
    raise AssertionError


@contextmanager
def start_run(folder: Path, manifest: Manifest, spec_text: str, cases: Cases, *, is_given: bool) -> Iterator[RunWriter]:
    """Saves the spec, cases and manifest, and yields the writer.

    If it ends before any answer is saved, the folder is freed for another try.
    """
    was_there = is_given and folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    with files.locked(folder):
        require_empty(folder)
        try:
            (folder / files.UNFINISHED).write_bytes(_MARKER_TEXT)
            (folder / files.ANSWERS).mkdir()
            (folder / files.SPEC).write_bytes(spec_text.encode())
            hashes = freeze(cases, manifest, folder)
            manifest = msgspec.structs.replace(manifest, corpus_sha256=corpus_sha256(hashes))
            files.write_whole(folder / files.MANIFEST, files.as_json(manifest))
            yield RunWriter(folder, manifest, cases, hashes)
        except Exception:
            if not any(path.stat().st_size for path in folder.glob(f"{files.ANSWERS}/*")):
                shutil.rmtree(folder, ignore_errors=True)
                if was_there:
                    folder.mkdir(exist_ok=True)
            raise


def start_in_memory(name: str, manifest: Manifest, cases: Cases) -> RunWriter:
    """Returns the writer of a run that is not saved. Messages call the run by `name`."""
    hashes = freeze(cases, manifest, None)
    manifest = msgspec.structs.replace(manifest, corpus_sha256=corpus_sha256(hashes))
    return RunWriter(Path(name), manifest, cases, hashes, in_memory=True)
