"""`verify` and `signoff`."""

import getpass
import os
from pathlib import Path
from typing import Any, NamedTuple

from evalgate.model.report import Report
from evalgate.model.saved import Decision
from evalgate.store import files
from evalgate.store.decisions import add_decision, read_decisions
from evalgate.store.saved import DamagedRun, open_run, read_file
from evalgate.store.seal import read_seal
from evalgate.store.statement import statement
from evalgate.support import git
from evalgate.support.errors import EvalgateError
from evalgate.workflows.judging import Judging
from evalgate.workflows.provenance import now


class Verified(NamedTuple):
    report: Report
    file_count: int
    decisions: list[Decision]


def verify(folder: Path) -> Verified:
    """Raises DamagedRun if a file is altered or missing, or says other than the saved answers do."""
    saved = open_run(folder)
    report, hashes, decisions = Judging.as_saved(saved).report, read_seal(folder), read_decisions(folder)
    damage = [
        f"{name} is missing" for name in (files.TEXT_REPORT, files.JSON_REPORT, files.STATEMENT) if name not in hashes
    ]
    if damage:
        raise DamagedRun(folder, damage)
    signed = {
        name: digest
        for name, digest in hashes.items()
        if name != files.STATEMENT and not name.startswith(files.DECISIONS)
    }
    claims = {
        files.JSON_REPORT: _essence(saved.saved_report()) == _essence(report.to_dict()),
        files.TEXT_REPORT: f"\nGATE RESULTS: {report.verdict.upper()} "
        in (folder / files.TEXT_REPORT).read_text("utf-8", "replace"),
        files.STATEMENT: read_file(folder, files.STATEMENT, dict[str, Any]) == statement(report, signed),
        files.DECISIONS: all(decision.evidence_sha256 == hashes[files.STATEMENT] for decision in decisions),
    }
    if damage := [f"{name} does not follow from the saved answers" for name, holds in claims.items() if not holds]:
        raise DamagedRun(folder, damage)
    return Verified(report, len(hashes), decisions)


def _essence(report: dict[str, Any]) -> list[Any]:
    """What no later release, library or machine may compute differently. Wording and resampled bounds may."""
    gates = [(gate.get("name"), gate.get("status")) for gate in report.get("gates", ())]
    return [gates, *(report.get(key) for key in ("verdict", "digest", "counts", "stages"))]


def sign_off(folder: Path, *, accept: bool, reason: str, by: str | None) -> tuple[Decision, list[str]]:
    """The decision, and the caveats of the run that it is about."""
    if not reason.strip():
        raise EvalgateError("--reason is blank. Say why, for those who read the decision later.")
    report = verify(folder).report
    obstacles = {
        "failed its gates": not report.passed,
        "is partial": report.provenance.partial,
        "is a replay": report.provenance.replay,
    }
    if accept and (found := [obstacle for obstacle, applies in obstacles.items() if applies]):
        raise EvalgateError(
            f"{folder}: this run {' and '.join(found)}, so it cannot be accepted. Accept a whole, passing run."
        )
    return add_decision(
        folder, "accepted" if accept else "rejected", reason, by or _current_user(), now()
    ), report.caveats


def _current_user() -> str:
    name, email = (git.ask(Path(), "config", f"user.{key}") for key in ("name", "email"))
    try:
        return os.environ.get("GITHUB_ACTOR") or (f"{name} <{email}>" if name and email else name or getpass.getuser())
    except (KeyError, OSError):
        raise EvalgateError("it is not known who you are. Pass --by NAME.") from None
