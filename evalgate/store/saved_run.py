"""Opens a saved run."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from evalgate.model.answers import row_classes
from evalgate.model.cases import Cases
from evalgate.model.notices import Notice
from evalgate.model.run_records import RUN_FORMAT, Manifest, Results, RunFacts, RunNotes
from evalgate.store import checksums, files
from evalgate.store.journal import asked_cases, read_journal
from evalgate.store.saved_cases import thaw
from evalgate.support.errors import EvalgateError, join_first
from evalgate.support.lines import Lines

Read = TypeVar("Read")


class DamagedRun(EvalgateError):
    """A saved run has files that are altered, missing or contradictory. `damage` names each."""

    def __init__(self, folder: Path, damage: list[str]) -> None:
        super().__init__(
            f"this run is not intact: {join_first(damage)}.",
            code="damaged-run",
            place=str(folder),
            fix="Restore it from a copy, or run again.",
        )
        self.damage = damage


class SavedRun:
    """A run's manifest and results, with its cases and answers read when they are needed."""

    def __init__(self, folder: Path, manifest: Manifest, results: Results) -> None:
        self.folder, self.manifest, self.results = folder, manifest, results
        self.open_journals: dict[str, Lines] = {}
        row_classes(manifest.classes)  # Its rows of scores cannot be read without them.

    @cached_property
    def cases(self) -> Cases:
        return thaw(self.folder, self.manifest)

    @cached_property
    def spec_text(self) -> str:
        return read_spec_text(self.folder)

    @property
    def fingerprint(self) -> dict[str, str]:
        return self.facts.fingerprint

    @property
    def facts(self) -> RunFacts:
        return RunFacts(self.manifest, self.results)

    @property
    def passes(self) -> dict[str, Lines]:
        """The final answers of each pass."""
        return {name: self.answers(name) for name in self.results.journals}

    @property
    def identity(self) -> str:
        """Tells this run from another, wherever its folder is."""
        return f"{self.manifest.started} {self.manifest.corpus_sha256}"

    def journal(self, name: str) -> Lines:
        """Returns the records of the journal with this file name."""
        if name not in self.open_journals:
            self.open_journals[name] = read_journal(self.folder / name, len(self.cases))
        return self.open_journals[name]

    def answers(self, run_pass: str, stage: int = -1) -> Lines:
        """Returns the records of one pass over the corpus, by default after its last stage.

        Every case has one. In a partial pass, just the cases that it asked have one, and no other does.
        """
        lines, changes = self.journal(self.results.journals[run_pass][stage]), self.changes(run_pass)
        if sample := self.manifest.sampled.get(run_pass):
            is_complete = np.flatnonzero(lines.lengths).tolist() == sample
        elif changes is None:
            is_complete = bool(lines.lengths.all())
        else:
            is_complete = bool(changes.lengths.all()) and np.array_equal(asked_cases(changes), lines.lengths > 0)
        if not is_complete:
            raise EvalgateError(
                "some cases have no answer, so there is no verdict.",
                code="damaged-run",
                place=str(self.folder),
                fix="Run again.",
            )
        return lines

    def changes(self, run_pass: str) -> Lines | None:
        """Returns, for a pass over changed inputs, a record for every case with the input it was asked about."""
        first = self.results.journals[run_pass][0]
        return self.journal(first) if files.role_of(first) == "change" else None

    def saved_report(self) -> dict[str, Any]:
        """Returns the JSON report as it was saved."""
        return read_file(self.folder, files.JSON_REPORT, dict[str, Any])


def read_spec_text(folder: Path) -> str:
    """Returns the run's copy of its spec."""
    return (folder / files.SPEC).read_bytes().decode()


def read_file(folder: Path, name: str, kind: type[Read]) -> Read:
    """Decodes a JSON file of a run, or raises DamagedRun."""
    try:
        return msgspec.json.decode((folder / name).read_bytes(), type=kind)
    except (OSError, msgspec.DecodeError, UnicodeDecodeError):
        raise DamagedRun(folder, [f"{name} cannot be read"]) from None


class _UncodedNotices(msgspec.Struct):
    """Warnings and caveats as formats 1 and 2 saved them."""

    warnings: list[str] = []
    caveats: list[str] = []


WithNotices = TypeVar("WithNotices", Manifest, Results, RunNotes)


def read_with_notices(folder: Path, name: str, kind: type[WithNotices]) -> WithNotices:
    """Reads a file of a run, and gives a code to the warnings that an earlier release saved without one."""
    record, earlier = read_file(folder, name, kind), read_file(folder, name, _UncodedNotices)
    record.notices.extend(Notice("earlier-caveat", text) for text in earlier.caveats)
    record.notices.extend(Notice("earlier-warning", text) for text in earlier.warnings)
    return record


def read_manifest(folder: Path) -> Manifest:
    """Returns the manifest of a run whose format this release can read."""
    saved_format = read_file(folder, files.MANIFEST, dict[str, Any]).get("format")
    if saved_format not in range(1, RUN_FORMAT + 1):
        raise EvalgateError(
            f"it has format {saved_format}, and this evalgate reads up to {RUN_FORMAT}.",
            code="newer-run-format",
            place=str(folder),
            fix="Upgrade evalgate.",
        )
    return read_with_notices(folder, files.MANIFEST, Manifest)


def is_run(folder: Path) -> bool:
    """Says whether a folder holds a run, even an unfinished or damaged one."""
    return any((folder / name).is_file() for name in (files.MANIFEST, files.UNFINISHED)) or (
        (folder / files.SEAL).is_file() and (folder / files.RESULTS).is_file()
    )


def is_unfinished(folder: Path) -> bool:
    """Says whether a run is still going or waits to be resumed."""
    return (folder / files.UNFINISHED).exists()


def require_run(folder: Path) -> None:
    """Rejects a folder that holds no run."""
    if not is_run(folder):
        below = sorted(find_runs(folder), key=lambda run: run.stat().st_mtime) if folder.is_dir() else []
        hint = f"The newest run under it is {below[-1]}." if below else "Name the folder that 'evalgate run' saved."
        raise EvalgateError("this is not a saved run.", code="not-a-run", place=str(folder), fix=hint)


def open_run(folder: Path, *, allow_shard: bool = False) -> SavedRun:
    """Opens a finished run, and checks that its every file is as it was written."""
    require_run(folder)
    if is_unfinished(folder):
        raise EvalgateError(
            "this run is unfinished, so it has no verdict.",
            code="unfinished-run",
            place=str(folder),
            fix=f"Finish it: evalgate run --resume {folder}",
        )
    if damage := checksums.damage(folder):
        raise DamagedRun(folder, damage)
    manifest = read_manifest(folder)
    if (shard := manifest.choices.shard) and not allow_shard:
        problem = f"this is shard {shard[0]}/{shard[1]}, which has no verdict alone"
        raise EvalgateError(
            f"{problem}.", code="run-is-shard", place=str(folder), fix="Join the shards with 'evalgate merge'."
        )
    return SavedRun(folder, manifest, read_with_notices(folder, files.RESULTS, Results))


def find_runs(root: Path) -> Iterator[Path]:
    """Yields the folders of the runs under `root`."""
    for folder, below, _ in os.walk(root):
        below.sort()
        if is_run(Path(folder)):
            below.clear()
            yield Path(folder)
