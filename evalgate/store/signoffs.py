"""Sign-offs. Each is a new file in the run, added to its seal; none is ever replaced."""

from pathlib import Path
from typing import Literal

from evalgate.model.run_records import Decision
from evalgate.store import files
from evalgate.store.checksums import read_seal, write_seal
from evalgate.store.saved_run import read_file
from evalgate.support.hashing import file_sha256


def read_decisions(folder: Path) -> list[Decision]:
    """Returns a run's sign-offs, oldest first."""
    return [read_file(folder, name, Decision) for name in read_seal(folder) if name.startswith(f"{files.DECISIONS}/")]


def add_decision(folder: Path, verdict: Literal["accepted", "rejected"], reason: str, by: str, time: str) -> Decision:
    """Adds a sign-off to a run and to its list of hashes."""
    with files.locked(folder):
        hashes = read_seal(folder)
        decision = Decision(verdict, reason, by, time, hashes[files.STATEMENT])
        name = f"{files.DECISIONS}/{len(read_decisions(folder)) + 1:04}.json"
        (folder / files.DECISIONS).mkdir(exist_ok=True)
        files.write_whole(folder / name, files.as_json(decision))
        write_seal(folder, hashes | {name: file_sha256(folder / name)})
    return decision
