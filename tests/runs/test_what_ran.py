"""A run speaks only for the code, the cases and the release that made it."""

import hashlib
import json

import pytest
from harness import refusal, said, yes_no

import evalgate
from evalgate.store.checksums import read_seal, write_seal


def rewrite_and_reseal(run, name, text):
    """An edit that the hashes do not give away."""
    (run / name).write_text(text)
    write_seal(run, read_seal(run) | {name: hashlib.sha256(text.encode()).hexdigest()})


def manifest_with(run, **changes):
    return json.dumps(json.loads((run / "run.json").read_text()) | changes)


def attested(run):
    statement = json.loads((run / "statement.json").read_text())
    commits = [each["digest"]["gitCommit"] for each in statement["subject"] if "gitCommit" in each["digest"]]
    return statement["predicate"]["result"], commits


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags",
    [{"where": {"set": "a"}}, {"only": ["recall"]}, {"candidates_from": "../whole"}, {"validator_ref": "main"}],
    ids=lambda flags: next(iter(flags)),
)
def test_a_partial_run_or_a_replay_does_not_attest_the_commit(box, flags):
    code = "def detect(case):\n    return case['say']\ndef confirm(case, found):\n    return True\n"
    gates = {"recall": {"min": "50%"}, "precision": {"min": "50%"}}
    cases = yes_no(hits=2, set="a") + yes_no(quiet=1, set="b")
    commit = box.project(cases, gates, code, validator={"python": "rules:confirm"}).commit()
    box.report(output="../whole")
    assert attested(box / "../whole") == ("PASSED", [commit])
    assert box.report(output="../less", **flags).passed
    assert attested(box / "../less") == ("WARNED", [])


def test_a_run_that_lacks_an_answer_has_no_verdict_despite_fresh_hashes(box):
    box.project(yes_no(hits=3, misses=1), {"recall": {"min": "100%"}}).report(output="out")
    *hits, _miss = (box / "out/answers/1.detector.jsonl").read_text().splitlines(keepends=True)
    rewrite_and_reseal(box / "out", "answers/1.detector.jsonl", "".join(hits))
    assert "no answer" in refusal(evalgate.analyze, "out")
    assert "no answer" in box.refusal(candidates_from="out")


@pytest.mark.parametrize("unknown", [99, 0, None])
def test_a_run_of_an_unknown_format_is_refused(box, unknown):
    box.project(yes_no(hits=1)).report(output="out")
    rewrite_and_reseal(box / "out", "run.json", manifest_with(box / "out", format=unknown))
    assert f"format {unknown}" in refusal(evalgate.analyze, "out")


def test_source_that_changes_during_a_run_gives_no_verdict(box):
    code = """
        def detect(case):
            with open(__file__, "a") as source:
                source.write("# edited\\n")
            return case["say"]
    """
    message = box.project(yes_no(hits=1), {"determinism": {"runs": 2}}, code).refusal(output="out")
    assert "rules.py changed during the run" in message
    assert not (box / "out/report.json").exists()


def test_a_run_that_another_release_began_is_not_resumed(box):
    box.project([said("bad", True, None), *yes_no(hits=3)]).refusal(fail_fast=True, output="out")
    original = (box / "out/run.json").read_bytes()
    box.put("out/run.json", manifest_with(box / "out", evalgate="0.0.1"))
    assert "evalgate, which was 0.0.1" in box.refusal(resume="out")
    box.put("out/run.json", original)
    assert box.report(resume="out").counts.cases == 4


@pytest.mark.slow
def test_an_upgraded_package_is_not_answered_from_the_cache(box, monkeypatch):
    def install(version, answer):
        packages = box / f"../{version}/site-packages"
        box.put(packages / "wordlist.py", f"ANSWER = {answer}\n")
        box.put(packages / f"wordlist-{version}.dist-info/METADATA", f"Name: wordlist\nVersion: {version}\n")
        (box / "../site-packages").unlink(missing_ok=True)
        (box / "../site-packages").symlink_to(packages)

    def found_and_cached():
        report = box.report(cache=True)
        return report.counts.findings.tp, report.provenance.cached_answers

    monkeypatch.syspath_prepend(box.folder.parent / "site-packages")
    monkeypatch.setenv("PYTHONPATH", str(box.folder.parent / "site-packages"))
    box.project(yes_no(hits=2), code="import wordlist\ndef detect(case):\n    return wordlist.ANSWER\n")
    install("1.0", True)
    assert [found_and_cached(), found_and_cached()] == [(2, 0), (2, 2)]
    install("2.0", False)
    assert found_and_cached() == (0, 0)
