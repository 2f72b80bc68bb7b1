"""`verify` checks that a saved run is intact, and `signoff` records a decision about it."""

from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from evalgate.commands.beside_spec import current_user
from evalgate.judging.judge import JudgedRun
from evalgate.judging.old_runs import corrected_figures, gates_open_to_correction
from evalgate.model.reported.report import Report
from evalgate.model.run_records import RUN_FORMAT, Decision
from evalgate.runs.git_state import now
from evalgate.runs.result import judge_saved
from evalgate.store import files
from evalgate.store.checksums import read_seal
from evalgate.store.saved_run import DamagedRun, open_run, read_file
from evalgate.store.signoffs import add_decision, read_decisions
from evalgate.store.statement import statement
from evalgate.support.errors import EvalgateError


class Verified(NamedTuple):
    """An intact run, as it is judged today."""

    report: Report
    file_count: int
    decisions: list[Decision]
    corrected: list[str]
    passed_as_saved: bool


def verify(folder: Path) -> Verified:
    """Checks a run's files against their hashes and its reports against its answers.

    Raises DamagedRun if a file is altered or missing, or says other than the saved answers do.
    """
    saved = open_run(folder)
    judged, hashes, decisions = judge_saved(saved), read_seal(folder), read_decisions(folder)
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
    written = saved.saved_report()
    try:
        then, corrected = _as_judged_then(judged, written), corrected_figures(written, judged)
    except (LookupError, TypeError, AttributeError, ValueError):
        raise DamagedRun(folder, [f"{files.JSON_REPORT} is no report"]) from None
    contradicted = []
    # Only a run of an earlier format can have a figure to correct.
    if not _follows(written, then.to_dict()) or (corrected and saved.manifest.format == RUN_FORMAT):
        contradicted.append(files.JSON_REPORT)
    if f"\nGATE RESULTS: {then.verdict.upper()} " not in (folder / files.TEXT_REPORT).read_text("utf-8", "replace"):
        contradicted.append(files.TEXT_REPORT)
    if read_file(folder, files.STATEMENT, dict[str, Any]) != statement(then, signed, saved.manifest.format):
        contradicted.append(files.STATEMENT)
    if any(decision.evidence_sha256 != hashes[files.STATEMENT] for decision in decisions):
        contradicted.append(files.DECISIONS)
    if contradicted:
        damage = [f"{name} does not follow from the saved answers" for name in contradicted]
        raise DamagedRun(folder, damage)
    return Verified(judged.report, len(hashes), decisions, corrected, then.passed)


def _as_judged_then(judged: JudgedRun, written: dict[str, Any]) -> Report:
    """Returns today's report, with the saved status of each gate whose figure has been corrected since."""
    open_to_change = gates_open_to_correction(judged)
    statuses = {gate["name"]: gate["status"] for gate in written["gates"] if gate["name"] in open_to_change}
    gates = [replace(gate, status=statuses.get(gate.name, gate.status)) for gate in judged.report.gates]
    return replace(
        judged.report, gates=gates, verdict="fail" if any(each.status == "fail" for each in gates) else "pass"
    )


def _follows(written: dict[str, Any], today: dict[str, Any]) -> bool:
    """Says whether two reports agree in what no release, library or machine may compute differently.

    Wording and resampled bounds may differ.
    """

    def agrees(then: Any, now: Any) -> bool:
        if isinstance(then, dict) and isinstance(now, dict):
            return all(key in now and agrees(then[key], now[key]) for key in then)
        return bool(then == now)

    statuses = [[(gate["name"], gate["status"]) for gate in report["gates"]] for report in (written, today)]
    return statuses[0] == statuses[1] and all(
        agrees(written.get(key), today[key]) for key in ("verdict", "digest", "counts", "stages")
    )


def sign_off(folder: Path, *, accept: bool, reason: str, by: str | None) -> tuple[Decision, list[str]]:
    """Records a decision about a verified run, and returns it with the run's caveats."""
    if not reason.strip():
        raise EvalgateError(
            "--reason is blank.", code="invalid-flag", fix="Say why, for those who read the decision later."
        )
    verified = verify(folder)
    report = verified.report
    found = []
    if not (report.passed and verified.passed_as_saved):
        found.append("failed its gates")
    if report.provenance.partial:
        found.append("is partial")
    if report.provenance.replay:
        found.append("is a replay")
    if accept and found:
        raise EvalgateError(
            f"this run {' and '.join(found)}, so it cannot be accepted.",
            code="cannot-sign-off",
            place=str(folder),
            fix="Accept a whole, passing run.",
        )
    decision = add_decision(folder, "accepted" if accept else "rejected", reason, by or current_user(), now())
    return decision, report.caveats
