"""The names of a saved run's files, and the ways in which they are written."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import msgspec

from evalgate.support.errors import EvalgateError

MANIFEST = "run.json"
SPEC = "spec.yaml"
CASES = "cases.jsonl"
INPUTS = "inputs.jsonl"
ANSWERS = "answers"
GZIPPED = ".gz"
"""Follows the name of a large journal of score rows, once its run is sealed."""
SOURCES = "sources.json"
REMARKS = "remarks.json"
IGNORED = "ignored.json"
RESULTS = "results.json"
TEXT_REPORT = "report.txt"
JSON_REPORT = "report.json"
STATEMENT = "statement.json"
DECISIONS = "signoffs"
SEAL = "SHA256SUMS"
UNFINISHED = "UNFINISHED"

VARIABLE = "environment "
"""Starts the parts in SOURCES that stand for environment variables."""


def private_folder(spec_folder: Path) -> Path:
    """Returns the folder beside a spec that holds the cache, which it creates and has git ignore."""
    folder = spec_folder / ".evalgate"
    folder.mkdir(exist_ok=True)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text("*\n")
    return folder


def known_failures_file(spec_path: Path) -> Path:
    """Returns the path of a spec's file of known failures."""
    return spec_path.with_suffix(".known-failures.yaml")


def reviews_file(spec_path: Path) -> Path:
    """Returns the path of a spec's file of verdicts."""
    return spec_path.with_suffix(".reviews.yaml")


def journal_name(run_pass: str, role: str) -> str:
    """Returns the file name of a stage's journal.

    A pass may have any name, so what a file's name or the seal cannot hold is percent-encoded.
    """
    return f"{ANSWERS}/{quote(run_pass, safe='').replace('.', '%2E')}.{role}.jsonl"


def role_of(journal: str) -> str:
    """Returns the role of the stage that wrote a journal."""
    return journal.split(".")[-2]


def as_json(value: object) -> bytes:
    """Returns a value as indented JSON."""
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"


def write_whole(path: Path, data: bytes) -> None:
    """Writes a file so that a reader finds the old one or the new one, never a part."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(data)
    partial.replace(path)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Holds a folder against other evalgate processes.

    The kernel drops the lock with its process, so a killed run leaves none behind.
    """
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise EvalgateError(
                "another evalgate is writing here.",
                code="folder-in-use",
                place=str(folder),
                fix="Wait for it, or choose another folder.",
            ) from None
        yield
    finally:
        os.close(descriptor)
