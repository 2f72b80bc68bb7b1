"""The answers that every format gives first: did it pass, why not, and what to do next."""

import shlex
from typing import NamedTuple

from evalgate.model.reported.report import GateResult, Report
from evalgate.support.errors import join_first, plural
from evalgate.support.safetext import printable

_NAMED_GATES = 8
OF_FINDINGS = ("added_findings", "removed_findings", "unreviewed_changes")
"""The metrics that count what the list of changed findings shows."""
FOR_REVIEW = (*OF_FINDINGS, "sampled_precision")
"""The metrics whose failure is best looked into by reviewing the findings that wait."""


class Location(NamedTuple):
    """Where a run is saved. A report that is rendered without one writes RUN for the folder."""

    folder: str | None
    """None for a run that is only in memory."""
    is_newest: bool = False
    """Commands find this run when they are given none."""
    is_stopped: bool = False
    spec: str | None = None
    """The spec that `report --spec` judged it by. Without that flag, a later command would give another verdict."""


class Step(NamedTuple):
    """A command to run next, quoted for a shell, after the words that introduce it."""

    label: str
    command: str


def failed_gates(report: Report) -> list[GateResult]:
    """Returns the gates that fail the run."""
    return [gate for gate in report.gates if gate.status == "fail"]


def verdict_sentence(report: Report) -> str:
    """Says whether the run passed, as in "FAILED: 1 of 6 gates."."""
    total, warned = plural(len(report.gates), "gate"), sum(gate.status == "warn" for gate in report.gates)
    count = len(report.gates) - warned if report.passed else len(failed_gates(report))
    parts = [f"{report.verdict.upper()}ED: {count:,} of {total}"]
    if warned:
        parts.append(f"and {warned:,} only warned")
    if warnings := sum(each.level == "warning" for each in report.notices):
        parts.append(f"with {plural(warnings, 'warning')}")
    limits = {"a partial run": report.provenance.partial, "a replay": report.provenance.replay}
    kinds = " and ".join(kind for kind, applies in limits.items() if applies)
    return ", ".join(parts) + (f". This was only {kinds}." if kinds else ".")


def why_not(report: Report) -> str:
    """Names the gates that failed, or returns "" for a run that passed."""
    names = [gate.name for gate in failed_gates(report)]
    if not names:
        return ""
    subject = "The gate that failed is" if len(names) == 1 else "The gates that failed are"
    return f"{subject} {join_first(names, _NAMED_GATES)}."


def next_steps(report: Report, location: Location | None = None) -> list[Step]:
    """Returns the commands that help with a failed run, or with findings that wait for review."""
    if location and not location.folder:
        return []
    if location and location.folder and location.is_stopped and not report.passed:
        return [Step("To finish the run", shlex.join(["evalgate", "run", "--resume", location.folder]))]
    failed, review = failed_gates(report), report.review
    if not review or not (review.unreviewed_changes or review.unreviewed_in_sample) or report.provenance.reserved:
        return _steps_to_fix(report, failed, location)
    fixing = _steps_to_fix(report, [gate for gate in failed if gate.metric not in FOR_REVIEW], location)
    return [
        *fixing,
        Step("To review the findings" if fixing else "Next", review_command(location)),
        *report_step("Then", location, spec=report.provenance.spec),
    ]


def review_command(location: Location | None) -> str:
    """Returns the command that reviews a saved run's findings."""
    return shlex.join(["evalgate", "review", *_run_argument(location), *_spec_flag(location)])


def _steps_to_fix(report: Report, failed: list[GateResult], location: Location | None) -> list[Step]:
    run = _run_argument(location)
    accepting = []
    if report.baseline and report.baseline.edited_cases and any(gate.metric == "edited_cases" for gate in failed):
        command = shlex.join(["evalgate", "accept", *run, "--edits", "--reason", "WHY"])
        accepting = [Step("If the edits are intended", command)]
        failed = [gate for gate in failed if gate.metric != "edited_cases"]
    # Reserved cases are never named, and each further run of them is counted.
    if report.provenance.reserved or not failed:
        return accepting
    # An id with a control character cannot be shown as it would be typed.
    case = next((case for gate in failed for case in gate.cases if printable(case) == case), None)
    if case is not None:
        separator = ["--"] if case.startswith("-") else []
        steps = [Step("Next", shlex.join(["evalgate", "explain", *run, *separator, case]))]
    else:
        alone = ["evalgate", "run", report.provenance.spec, "--only", failed[0].name]
        steps = [Step("After a fix, check that gate", shlex.join(alone))]
    has_new = any(row.is_failure and row.outcome != "error" and not row.known_failure for row in report.cases)
    if has_new and not report.provenance.replay and any(gate.metric == "new_failures" for gate in failed):
        steps.append(Step("Or accept the new failures", shlex.join(["evalgate", "accept", *run, "--reason", "WHY"])))
    return steps + accepting


def report_step(label: str, location: Location | None, *flags: str, spec: str | None = None) -> list[Step]:
    """Returns the command that prints a saved run's report with these flags, by its location's spec or else `spec`."""
    if location and not location.folder:
        return []
    command = ["evalgate", "report", *_run_argument(location), *_spec_flag(location, spec), *flags]
    return [Step(label, shlex.join(command))]


def _spec_flag(location: Location | None, otherwise: str | None = None) -> list[str]:
    spec = (location and location.spec) or otherwise
    return ["--spec", spec] if spec else []


def _run_argument(location: Location | None) -> list[str]:
    if not location or not location.folder:
        return ["RUN"]
    if location.is_newest:
        return []
    return [f"./{location.folder}" if location.folder.startswith("-") else location.folder]
