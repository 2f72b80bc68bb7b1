"""The run as an in-toto test-result statement, for standard signing tools."""

from typing import Any

from evalgate.model.report import Report
from evalgate.store import files


def statement(report: Report, hashes: dict[str, str]) -> dict[str, Any]:
    def named(status: str) -> list[str]:
        return [gate.name for gate in report.gates if gate.status == status]

    def described(name: str) -> dict[str, Any]:
        return {"name": name, "digest": {"sha256": hashes[name]}}

    subjects = [described(name) for name in sorted(hashes)]
    git, provenance = report.provenance.git, report.provenance
    is_whole = not (provenance.partial or provenance.replay)
    # Anything less than a whole run of a clean tree says nothing about the commit.
    if git and git.commit and not git.dirty and is_whole:
        subjects.append({"name": "source", "digest": {"gitCommit": git.commit}})
    return {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": subjects,
        "predicateType": "https://in-toto.io/attestation/test-result/v0.1",
        "predicate": {
            "result": "FAILED" if not report.passed else "PASSED" if is_whole and not named("warn") else "WARNED",
            "configuration": [described(files.SPEC)],
            "passedTests": named("pass"),
            "warnedTests": named("warn"),
            "failedTests": named("fail"),
        },
    }
