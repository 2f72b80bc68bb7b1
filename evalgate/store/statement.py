"""The run as an in-toto test-result statement, for standard signing tools."""

from typing import Any

from evalgate.model.reported.report import Report
from evalgate.model.run_records import RUN_FORMAT
from evalgate.store import files


def statement(report: Report, hashes: dict[str, str], run_format: int = RUN_FORMAT) -> dict[str, Any]:
    """Returns the statement about the files in `hashes`, and about the commit if the run attests it."""

    def named(status: str) -> list[str]:
        return [gate.name for gate in report.gates if gate.status == status]

    def described(name: str) -> dict[str, Any]:
        return {"name": name, "digest": {"sha256": hashes[name]}}

    subjects = [described(name) for name in sorted(hashes)]
    git, provenance = report.provenance.git, report.provenance
    # Format 1 made no difference for reserved cases, and its statements must still verify.
    is_reserved = provenance.reserved and run_format > 1
    is_other_corpus = any(notice.code == "other-corpus" for notice in report.notices)
    is_whole = not (provenance.partial or provenance.replay or is_reserved or is_other_corpus)
    spec = described(files.SPEC)
    if is_reserved:
        spec["annotations"] = {"cases": "reserved"}
    if is_other_corpus:
        spec.setdefault("annotations", {})["corpus"] = "replaced"
    # Anything less than a whole run of a clean tree says nothing about the commit.
    if git and git.commit and not git.dirty and is_whole:
        subjects.append({"name": "source", "digest": {"gitCommit": git.commit}})
    if not report.passed:
        result = "FAILED"
    elif is_whole and not named("warn"):
        result = "PASSED"
    else:
        result = "WARNED"
    return {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": subjects,
        "predicateType": "https://in-toto.io/attestation/test-result/v0.1",
        "predicate": {
            "result": result,
            "configuration": [spec],
            "passedTests": named("pass"),
            "warnedTests": named("warn"),
            "failedTests": named("fail"),
        },
    }
