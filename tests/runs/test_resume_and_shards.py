import json
import resource

import pytest
from forks import start_command
from harness import COMMAND, PARROT, eventually, raised, refusal, said, yes_no
from word_project import ALL_FOUND, ASKS_WORDS, CASES

import evalgate
from evalgate.commands.verify import verify
from evalgate.store.checksums import read_seal, write_seal
from evalgate.support.hashing import file_sha256

pytestmark = pytest.mark.slow

PAUSES = """
    import os, time
    def detect(case):
        print(case["n"], file=open("calls", "a"))
        while case["n"] == "hit20" and not os.path.exists("go"):
            time.sleep(0.02)
        return [{"message": case["n"]}] if case["say"] else []
    def confirm(case, found):
        return found["message"] == case["n"]
"""


def paused(box, **keys):
    """A run that has saved 20 quick answers and is stuck in the next case."""
    box.project(yes_no(hits=30, quiet=10), code=PAUSES, **keys)
    run = start_command([*COMMAND, "run", "--output", "out", "--workers", "1"])
    journal = box / "out/answers/1.detector.jsonl"
    eventually(lambda: journal.exists() and journal.read_bytes().count(b"\n") == 20)
    return run, journal


def killed(box, **keys):
    run, journal = paused(box, **keys)
    run.kill()
    run.wait()
    box.put("go", "")
    return journal


@pytest.mark.parametrize(
    "tear", [lambda data: data, lambda data: data[:-1], lambda data: data[:-9] + bytes(99) + b"\n"]
)
def test_a_killed_run_resumes_to_the_same_digest_without_repeating_work(box, tear):
    journal = killed(box)
    journal.write_bytes(tear(journal.read_bytes()))
    assert "unfinished" in refusal(evalgate.analyze, "out") and raised(verify, box / "out").code == "unfinished-run"
    resumed = box.report(resume="out")
    assert box.words("calls").count("hit18") == 1
    assert resumed.digest == box.report().digest and verify(box / "out").report.passed
    assert "not waiting to be resumed" in box.refusal(resume="out")


def test_a_redacted_run_resumes_with_whole_messages_for_its_validator(box):
    killed(box, redact=True, validator={"python": "rules:confirm"})
    assert box.report(resume="out").counts.findings.tp == 30


def test_two_runs_cannot_write_one_folder(box):
    run, _ = paused(box)
    try:
        assert "not empty" in box.refusal(output="out") and "another evalgate" in box.refusal(resume="out")
    finally:
        box.put("go", "")
    assert run.wait(60) == 0


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("rules.py", "0.02", "0.03", "file rules.py"),
        ("cases.jsonl", '"hit7", "say": true', '"hit7", "say": false', "cases.jsonl (1 with another input (hit7))"),
        ("gates.yaml", '"min": 1', '"min": 2', "gates.yaml"),
        ("gates.yaml", '"rules:detect"', '"rules:detect", "timeout": 5', "detector.timeout"),
        ("out/inputs.jsonl", "hit7", "hit8", "altered or missing"),
    ],
)
def test_what_changed_is_refused_by_name(box, name, old, new, message):
    killed(box)
    box.put(name, (box / name).read_text().replace(old, new))
    error = box.raised(resume="out")
    assert message in str(error) and error.code == ("damaged-run" if name.startswith("out/") else "cannot-resume")


@pytest.mark.parametrize("most_bytes", [100, 20_000, 200_000])
def test_a_full_disk_gives_no_verdict_and_loses_no_saved_answer(box, monkeypatch, most_bytes):
    # The limit would tear coverage's data files too.
    monkeypatch.delenv("EVALGATE_COVERAGE_ROOT", raising=False)
    box.project(yes_no(hits=300), code="def detect(case):\n    return [{'message': 'x' * 1000}]\n")
    limit = resource.RLIMIT_FSIZE, (most_bytes, most_bytes)
    done = box.cli("run", "--output", "out", preexec_fn=lambda: resource.setrlimit(*limit))
    assert done.returncode == 2 and "File too large" in done.stderr and box.cli("report", "out").returncode == 2
    assert (box / "out").exists() or most_bytes < 200_000
    assert box.report(**{"resume" if (box / "out").exists() else "output": "out"}).digest == box.report().digest


def test_fail_fast_keeps_its_error_when_resumed(box):
    box.project([said("bad", True, None), *yes_no(hits=50)])
    assert "the case 'bad' failed: unreadable answer" in box.refusal(fail_fast=True, output="out")
    assert box.report(resume="out", fail_fast=True).counts.errors == 1


GATES = {
    "recall": {"min": "50%", "max_drop": "1%"},
    "determinism": {"runs": 2},
    "lint": {"command": "sh -c 'echo x >> linted'"},
}


def test_shards_merge_to_what_one_run_gives(box):
    box.project(yes_no(hits=3, misses=1, set="a") + yes_no(alarms=1, set="b"), GATES, baseline={"ref": "main"}).commit()
    shards = [evalgate.run(shard=(number, 6), output=f"../s{number}", workers=1) for number in range(1, 7)]
    assert (
        box.words("linted") == ["x"]
        and raised(lambda: shards[0].passed).code == raised(bool, shards[0]).code == "run-is-shard"
    )
    merged, whole = evalgate.merge(*reversed(shards), output="../all").report, box.report()
    assert [getattr(merged, part) for part in ("gates", "digest", "metrics", "by_stratum")] == [
        getattr(whole, part) for part in ("gates", "digest", "metrics", "by_stratum")
    ]
    assert verify(box / "../all").report.digest == whole.digest


def test_shards_that_do_not_add_up_are_refused_by_name(box):
    def shard(name, number, total=2):
        evalgate.run(shard=(number, total), output=name, workers=1)

    def merging(*names):
        return refusal(evalgate.merge, *names, output="all")

    box.project(yes_no(hits=4)).report(output="whole")
    shard("one", 1)
    shard("third", 2, total=3)
    box.project(code=PARROT + "# edited\n")
    shard("other-code", 2)
    box.project(yes_no(hits=5))
    shard("other-cases", 2)
    assert "shard 2/2 is missing" in merging("one") and "shard 1/2 is given twice" in merging("one", "one")
    assert "shard 2/3" in merging("one", "third") and "not a shard" in merging("one", "whole")
    assert "file rules.py" in merging("one", "other-code") and "1 added (hit4)" in merging("one", "other-cases")
    assert (
        not (box / "all").exists()
        and json.loads(box.cli("history", ".", "--format", "json").stdout)["runs"][1]["state"] == "shard"
    )


def test_answers_of_a_command_that_are_joined_outside_a_clean_commit_get_a_caveat(box):
    box.put("words.py", "WORDS = 'a'")
    box.put("cli.py", ASKS_WORDS)
    box.project(CASES, ALL_FOUND, detector={"command": "python -B cli.py"})
    first = evalgate.run(shard=(1, 2))
    box.put("words.py", "WORDS = 'b'")
    merged = evalgate.merge(first, evalgate.run(shard=(2, 2)), output="../mixed")
    assert "cannot tell whether" in " ".join(merged.report.caveats)
    box.commit()
    assert evalgate.merge(*(evalgate.run(shard=(k, 2)) for k in (1, 2)), output="../whole").report.caveats == []

    box.put("words.py", "WORDS = 'a' if __import__('sys').stdin.buffer.peek() != b'b' else 1 / 0")
    box.refusal(output="../stopped", fail_fast=True)
    box.put("words.py", "WORDS = 'z'")
    assert "cannot tell whether" in " ".join(box.report(resume="../stopped").caveats)


def as_format_2(folder):
    manifest = folder / "run.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 2}))
    if (folder / "SHA256SUMS").exists():
        write_seal(folder, read_seal(folder) | {"run.json": file_sha256(manifest)})


def test_parts_of_a_run_in_different_formats_are_not_joined(box):
    box.project([said("bad", True, None), *yes_no(hits=3)]).raised(fail_fast=True, output="out")
    shards = [evalgate.run(shard=(number, 2), workers=1) for number in (1, 2)]
    as_format_2(box / "out")
    as_format_2(shards[0].folder)
    resuming, merging = box.raised(resume="out"), raised(evalgate.merge, *shards, output="all")
    assert (resuming.code, merging.code) == ("cannot-resume", "shards-differ")
    assert "format 2" in resuming.cause and "format" in merging.cause
