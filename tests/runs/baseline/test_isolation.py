import socket

import pytest
from harness import Sandbox, gate, said, yes_no

import evalgate
from evalgate.commands.verify import verify

pytestmark = pytest.mark.slow

CASES = [{"id": word, "input": word, "expected": True} for word in ("a", "b")]
NO_DROP = {"recall": {"max_drop": "0%"}}
READS = "import os\ndef detect(text, path='words'):\n    return text in open({}).read().split()\n"
SERVER = """
    import os, socket, sys
    words = open("words", "rb").read()
    try:
        server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
    except OSError:
        sys.exit()
    if os.fork() == 0:
        os.setsid()
        while True:
            with server.accept()[0] as client:
                client.sendall(words)
"""
ASKS = """
    import socket
    def detect(text, finding=None):
        with socket.create_connection(("127.0.0.1", PORT)) as server:
            return text in server.recv(99).decode().split()
"""


def worsen(box, code=None, **keys):
    box.put("words", "a b")
    box.project(CASES, NO_DROP, code or READS.format("path"), **keys).commit()
    box.put("words", "a")


def serving(box):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    return {"code": ASKS.replace("PORT", port), "setup": [[*box.program("server.py", SERVER), port]]}


def test_todays_daemon_has_left_its_port_before_the_baseline_starts(box):
    worsen(box, **serving(box))
    assert box.report(baseline_ref="main").baseline.broken == ["b"]


@pytest.mark.parametrize(("today", "stage"), [("a", "missed_by_detector"), ("a b", "dropped_by_validator")])
def test_a_refs_validator_and_todays_detector_each_ask_their_own_server(box, today, stage):
    box.put("words", "a b" if today == "a" else "a")
    box.project(CASES, validator={"python": "rules:detect"}, **serving(box)).commit()
    box.put("words", today)
    assert box.report(validator_ref="main").stages[stage] == 1


@pytest.mark.parametrize("way", ["options", "link", "sources", "setup", "variable"])
def test_settings_that_point_into_the_current_checkout_are_refused(box, monkeypatch, way):
    words, detector = str(box / "words"), {"python": "rules:detect"}
    (box / "link").symlink_to(words)
    monkeypatch.setenv("WORD_LIST", words)
    keys = {
        "options": {"detector": detector | {"options": {"path": words}}},
        "link": {"detector": detector | {"options": {"path": "link"}}},
        "sources": {"detector": detector | {"sources": [words]}},
        "setup": {"setup": [["cp", words, "copy"]]},
        "variable": {"code": READS.format("os.environ['WORD_LIST']")},
    }
    worsen(box, **keys[way])
    assert "comes from the working tree" in box.refusal(baseline_ref="main")


def test_the_workspace_of_a_ci_job_is_the_refs_own_and_an_unknown_variable_is_a_caveat(box, monkeypatch):
    worsen(box, READS.format("os.environ['GITHUB_WORKSPACE'] + '/words'"))
    monkeypatch.setenv("GITHUB_WORKSPACE", str(box.folder))
    report = box.report(baseline_ref="main")
    assert report.baseline.broken == ["b"] and len(report.caveats) == 1
    monkeypatch.setenv("DOWNLOAD", str(box.put("download", "")))
    assert "DOWNLOAD" in box.report(baseline_ref="main").caveats[-1]


def test_a_submodule_is_checked_out_at_the_refs_commit_or_refused(box):
    inner = Sandbox(box / "inner")
    inner.put("words", "a b")
    inner.commit()
    box.project(CASES, NO_DROP, READS.format("'inner/words'")).commit()
    inner.put("words", "a")
    inner.commit()
    assert box.report(baseline_ref="main").baseline.broken == ["b"]
    (inner / ".git").rename(box / "../elsewhere")
    assert "submodule inner" in box.refusal(baseline_ref="main")


@pytest.mark.parametrize("way", ["committed", "untracked", "copied"])
def test_a_renamed_spec_is_followed(box, way):
    worsen(box)
    box.git("checkout", "-qb", "work")
    box.put("quality.yaml", (box / "gates.yaml").read_text())
    if way != "copied":
        (box / "gates.yaml").unlink()
    if way == "committed":
        box.commit()
    assert box.report(spec="quality.yaml", baseline_ref="main").baseline.broken == ["b"]


def test_a_baseline_that_can_show_nothing_gets_a_caveat(box):
    box.project(yes_no(misses=2), NO_DROP).commit()
    same, empty = box.report(baseline_ref="main").caveats
    assert "very commit" in same and "no true positive" in empty


def test_counts_of_the_corpus_are_compared_with_the_refs_own(box):
    kept = [said("k", ["KEY"], ["KEY"], set="a"), said("q", [], [], set="a")]
    gates = {
        "corpus_size": {"max_drop": 0, "min": 1},
        "unique_inputs": {"max_drop": 1},
        "negatives": {"max_drop": 0},
        "sets": {"metric": "corpus_size", "max_drop": 0, "each": "set"},
        "labels": {"metric": "positives", "max_drop": 1, "each": "label"},
        "keys": {"metric": "positives", "max_drop": 0, "where": {"label": "KEY"}},
    }
    gone = said("t", ["TOKEN"], ["TOKEN"], set="b")
    box.project([*kept, gone, gone | {"id": "again"}], gates, redact=True).commit()
    box.put("cases.jsonl", kept)
    shards = [evalgate.run(baseline_ref="main", shard=(n, 2), workers=1) for n in (1, 2)]
    report = evalgate.merge(*shards, output="../out").report
    assert [each.name for each in report.gates if each.status == "fail"] == ["corpus_size", "sets", "labels"]
    assert gate(report, "sets").detail.startswith("set=b: no cases, down 2 from 2 on main")
    assert verify(box / "../out").report.gates == report.gates
    assert {each.status for each in box.report(baseline_ref="main", where={"set": "a"}).gates} == {"pass"}


def test_a_corpus_that_the_ref_lacks_cannot_be_compared_with(box):
    box.project().commit()
    box.project(yes_no(hits=1)).report(baseline_ref="main", output="../out")
    box.project(None, {"corpus_size": {"max_drop": 0}})
    assert "needs the corpus of main" in box.refusal(baseline_ref="main")
    done = box.cli("report", "../out", "--spec", "gates.yaml")
    assert done.returncode == 2 and "could not be read" in done.stderr
