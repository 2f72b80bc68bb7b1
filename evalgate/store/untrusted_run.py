"""Reads the report of a saved run that anyone may have made, such as a fork's job."""

import os
import stat
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from evalgate.model.reported.report import Report
from evalgate.store import checksums, files
from evalgate.store.saved_run import is_run, is_unfinished, read_file
from evalgate.support.errors import EvalgateError

_MOST_ENTRIES = 10_000
_MOST_BYTES = 8 << 30
_MOST_BYTES_READ_WHOLE = 64 << 20
_READ_WHOLE = (files.MANIFEST, files.RESULTS, files.JSON_REPORT, files.SEAL)


class UntrustedRun(NamedTuple):
    """What a folder says. It has either a report, or a `problem` in our own words."""

    spec: str = ""
    report: Report | None = None
    problem: str = ""


class _Named(msgspec.Struct):
    spec_name: str


class _Verdict(Report, frozen=True, kw_only=True):
    """A report with its metrics as plain JSON, since msgspec cannot tell a Rate from a Count."""

    metrics: dict[str, Any]
    by_stratum: dict[str, Any]


def read_untrusted(folder: Path) -> UntrustedRun:
    """Returns the run's saved report. Nothing is judged again, since that could import the project's code."""
    spec = ""
    try:
        if not is_run(folder):
            return UntrustedRun(problem="The job saved no run.")
        if problem := unsafe_to_read(folder):
            return UntrustedRun(problem=problem)
        if (folder / files.MANIFEST).exists():
            spec = read_file(folder, files.MANIFEST, _Named).spec_name
        if is_unfinished(folder):
            return UntrustedRun(spec, problem="The run did not finish.")
        if checksums.damage(folder):
            return UntrustedRun(spec, problem="The saved run is damaged.")
        if not (folder / files.JSON_REPORT).exists():
            return UntrustedRun(spec, problem="The run is one shard, and the shards were not merged.")
        return UntrustedRun(spec, _read_report(folder))
    except (EvalgateError, OSError, ValueError, msgspec.DecodeError, RecursionError):
        return UntrustedRun(spec, problem="The saved run is damaged, or this release of evalgate cannot read it.")


def _read_report(folder: Path) -> Report:
    """Decodes the report without its cases, which a comment does not quote."""
    fields = read_file(folder, files.JSON_REPORT, dict[str, msgspec.Raw])
    return msgspec.json.decode(msgspec.json.encode({**fields, "cases": []}), type=_Verdict)


def unsafe_to_read(folder: Path) -> str:
    """Says why a folder must not be read, or returns "" if it holds only plain files within the limits."""
    waiting, entries, size = [str(folder)] if folder.is_dir() else [], 0, 0
    while waiting:
        with os.scandir(waiting.pop()) as listing:
            for entry in listing:
                status = entry.stat(follow_symlinks=False)
                if stat.S_ISDIR(status.st_mode):
                    waiting.append(entry.path)
                elif not stat.S_ISREG(status.st_mode):
                    return "The saved run holds a link or a special file."
                entries, size = entries + 1, size + status.st_size
                is_too_long = entry.name in _READ_WHOLE and status.st_size > _MOST_BYTES_READ_WHOLE
                if is_too_long or entries > _MOST_ENTRIES or size > _MOST_BYTES:
                    return "The saved run is too large to read."
    return ""
