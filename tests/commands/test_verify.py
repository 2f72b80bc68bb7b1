import hashlib
import json
import subprocess

import pytest
from harness import codes, gate, raised, refusal, said, tool, yes_no

import evalgate
from evalgate.commands.explain import explain
from evalgate.commands.report import judge_again
from evalgate.commands.verify import sign_off, verify
from evalgate.store.checksums import read_seal, write_seal
from evalgate.store.saved_run import DamagedRun

pytestmark = pytest.mark.slow

RECALL = {"recall": {"min": "75%"}}


def decide(folder, accept=True):
    return sign_off(folder, accept=accept, reason="because", by="release team")[0]


def test_any_altered_or_missing_file_is_noticed_in_a_moved_run(box):
    box.project(yes_no(hits=3, misses=1), RECALL | {"determinism": {"runs": 2}}).report(output="out")
    decide(box / "out")
    moved = (box / "out").rename(box / "../moved")
    box.put("rules.py", "raise SystemExit")
    assert verify(moved).decisions[0].decision == "accepted"
    for path in [path for path in moved.rglob("*") if path.is_file()]:
        original = path.read_bytes()
        for damage in (lambda p=path, data=original: p.write_bytes(data + b" "), path.unlink):
            damage()
            with pytest.raises(DamagedRun, match=path.name):
                verify(moved)
            assert raised(evalgate.analyze, moved).code == "damaged-run"
        path.write_bytes(original)


def test_a_verdict_that_does_not_follow_from_the_answers_is_noticed_despite_fresh_hashes(box):
    box.project(yes_no(hits=1, misses=1), RECALL).report(output="out")
    forged = box.put("out/report.json", (box / "out/report.json").read_text().replace('"fail"', '"pass"'))
    write_seal(box / "out", read_seal(box / "out") | {"report.json": hashlib.sha256(forged.read_bytes()).hexdigest()})
    done = box.cli("verify", "out")
    assert done.returncode == 1 and "report.json does not follow from the saved answers" in done.stdout


def test_only_a_whole_passing_run_that_is_no_replay_can_be_accepted(box):
    box.project(yes_no(hits=3, set="a") + yes_no(misses=1, set="b"), RECALL).report(output="whole")
    box.report(output="part", where={"set": "a"})
    box.report(output="replay", candidates_from="whole")
    box.project(gates={"recall": {"min": "90%"}}).report(output="failed")
    for name, obstacle in (("part", "is partial"), ("replay", "is a replay"), ("failed", "failed its gates")):
        assert obstacle in refusal(decide, box / name) and decide(box / name, accept=False).decision == "rejected"
    decide(box / "whole")
    decide(box / "whole", accept=False)
    assert [each.decision for each in verify(box / "whole").decisions] == ["accepted", "rejected"]


@pytest.mark.tool
def test_the_statement_names_every_file_and_a_signature_survives_a_sign_off(box):
    commit = box.project(yes_no(hits=1), RECALL | {"corpus_size": {"min": 9, "severity": "warn"}}).commit()
    box.report(output="out")
    statement = json.loads((box / "out/statement.json").read_text())
    subjects = {each["name"]: each["digest"] for each in statement["subject"]}
    assert subjects.pop("source") == {"gitCommit": commit} and statement["predicate"]["result"] == "WARNED"
    assert subjects == {
        name: {"sha256": digest} for name, digest in read_seal(box / "out").items() if name != "statement.json"
    }
    keygen = tool("ssh-keygen")
    subprocess.run([keygen, "-q", "-t", "ed25519", "-N", "", "-f", "../key"], check=True)
    subprocess.run([keygen, "-q", "-Y", "sign", "-f", "../key", "-n", "evalgate", "out/statement.json"], check=True)
    decide(box / "out")
    check = [keygen, "-Y", "check-novalidate", "-n", "evalgate", "-s", "out/statement.json.sig"]
    assert subprocess.run(check, input=(box / "out/statement.json").read_bytes()).returncode == 0
    assert verify(box / "out").report.passed


def test_a_dirty_tree_is_stated_but_saved_runs_do_not_make_one(box):
    box.project(yes_no(hits=1)).commit()
    assert [box.report().caveats, box.report(output="elsewhere/a").caveats, box.report().caveats] == [[], [], []]
    box.put("notes.txt", "untracked")
    assert codes(box.report(), "note") == ["uncommitted-changes"]


def test_history_has_one_trend_for_a_spec_from_wherever_it_ran(box):
    box.project(yes_no(hits=1)).cli("run")
    box.cli("run", box / "gates.yaml", cwd=box.folder.parent)
    assert [line for line in box.cli("history").stdout.splitlines() if "Trend" in line] == ["Trend of gates.yaml"]


def test_history_shows_decisions_and_the_trend(box):
    for misses in (0, 2):
        box.project(yes_no(hits=4 - misses, misses=misses), RECALL).report(output=f"reports/v{misses}/run")
    decide(box / "reports/v0/run")
    box.put("reports/stopped/UNFINISHED", "")
    lines = [line.split() for line in box.cli("history").stdout.splitlines()]
    assert ["recall", "100.0%", "50.0%!", "worse"] in lines
    assert [line[2:4] for line in lines if line[1:2] and line[1].startswith("reports/")][1] == ["PASS,", "accepted,"]
    assert ["#1", "reports/stopped:", "UNFINISHED"] in lines


def test_a_saved_run_is_judged_again_only_by_gates_that_it_can_answer(box):
    box.project(yes_no(hits=3, misses=1), {"lint": {"command": "true"}, "determinism": {"runs": 2}}).report(
        output="out"
    )

    def judged_by(gates):
        return judge_again(box / "out", box.project(gates=gates, code="1 / 0") / "gates.yaml").report

    assert judged_by({"top_1": {"min": "75%"}, "style": {"command": "true"}}).passed
    assert not judged_by({"recall": {"min": "76%"}}).passed
    for gates in ({"determinism": {"runs": 3}}, {"lint": {"command": "false"}}, {"recall": {"max_drop": "1%"}}):
        assert "Run again" in refusal(judged_by, gates)


RESERVED = [
    *yes_no(hits=2),
    {**said("kept-back", True, False), "split": "Holdout"},
    {**said("too", True, None), "split": "reserved"},
]


def test_reserved_cases_are_never_named_until_revealed(box):
    box.project(RESERVED, RECALL, known_failures={"kept-back": "why"}).commit()
    assert box.report(output="plain").counts.cases == 2
    assert not any(b"kept-back" in path.read_bytes() for path in (box / "plain").rglob("*.json*"))
    shown = [
        box.cli("run", "--reserved", "--output", "reports/r"),
        box.cli("check"),
        box.cli("explain", "reports/r", "kept"),
    ]
    assert [bool(each.stdout) for each in shown] == [True, True, False]
    assert not any("kept-back" in each.stdout + each.stderr for each in shown)
    judged = judge_again(box / "reports/r", None)
    for kind in ("json", "markdown", "junit", "html"):
        text = evalgate.render(judged.report_for(kind, verbose=True), kind, verbose=True)
        assert "recall" in text and "kept-back" not in text
    assert "used 1 time" in box.cli("history").stdout

    def explained(name, may_reveal=False):
        return explain(box / "reports/r", name, may_reveal=may_reveal, spec_path=None).case.id

    assert raised(explained, "kept-back").code == "case-is-reserved"
    assert box.cli("explain", "reports/r", "kept-back", "--reveal").returncode == 0
    assert explained("kept-back") == "kept-back" and raised(explained, "too").code == "case-is-reserved"
    report = box.report()
    assert report.counts.cases == 3 and "no longer reserved" in " ".join(report.warnings)
    assert box.report(reserved=True).counts.cases == 1


def test_redact_keeps_inputs_messages_and_output_out_of_every_file(box):
    code = """
        def detect(text):
            print(text)
            if text.endswith("raise"):
                raise ValueError(text)
            if text.endswith("junk"):
                return {"junk": text}
            return [{"start": 0, "end": 7, "message": text, "matched": text}]
        def confirm(text, found):
            return found["message"] == text
    """
    expected = [{"start": 0, "end": 6, "text": "hunter2"}]
    cases = [{"id": kind, "input": f"hunter2 {kind}", "expected": expected} for kind in ("found", "raise", "junk")]
    gates = {"lint": {"command": "cat cases.jsonl missing"}}
    report = box.project(cases, gates, code, redact=True, validator={"python": "rules:confirm"}).report(
        output="out", cache=True
    )
    assert (report.counts.findings.fp, gate(report, "errors").value) == (1, 2)
    assert verify(box / "out").report.digest == report.digest
    written = [
        path.read_bytes() for folder in ("out", ".evalgate") for path in (box / folder).rglob("*") if path.is_file()
    ]
    assert not any(b"hunter2" in data for data in written)
    for shown in (box.cli("report", "out", "--format", "html").stdout, box.cli("explain", "out", "raise").stdout):
        assert "ValueError" in shown and "hunter2" not in shown


def test_a_refusal_names_no_reserved_case(box):
    box.project(RESERVED, RECALL).report(output="plain")
    message = box.refusal(reserved=True, baseline="plain")
    assert "2 missing" in message and "kept-back" not in message


def test_revealing_a_numbered_case_follows_its_input_and_not_its_row(box):
    seen, unseen = (
        {"input": {"say": True, "n": name}, "expected": False, "split": "reserved"} for name in ("seen", "unseen")
    )
    box.project([*yes_no(hits=1), seen]).report(reserved=True, output="out")
    assert box.cli("explain", "out", "cases.jsonl:2", "--reveal").returncode == 0
    box.put("cases.jsonl", [*yes_no(hits=1), unseen, seen])
    assert [row.id for row in box.report().cases] == ["cases.jsonl:3"]


def test_a_validator_is_not_replayed_on_redacted_findings(box):
    box.project(yes_no(hits=1), redact=True).report(output="out")
    assert "it is redacted" in box.project(validator={"python": "rules:detect"}).refusal(candidates_from="out")


def test_a_partial_run_cannot_answer_a_gate_on_a_stratum_that_it_left_out(box):
    box.project(yes_no(hits=1, set="a") + yes_no(misses=1, set="b")).report(where={"set": "a"}, output="out")
    box.project(gates={"recall": {"min": "1%", "where": {"set": "b"}}})
    assert "no case has set=b" in refusal(judge_again, box / "out", box / "gates.yaml")
