import gzip

import pytest
from harness import raised

import evalgate
from evalgate.commands.verify import verify
from evalgate.store.journal import read_journal

JOURNAL = "out/answers/1.detector.jsonl"


@pytest.fixture
def run(box, monkeypatch):
    monkeypatch.setattr("evalgate.store.writer._LARGE_JOURNAL_BYTES", 1)
    cases = [{"input": at, "expected": "abc"[at % 3]} for at in range(30)]
    keys = {"classes": list("abc"), "task": "classification", "output": "out"}
    return evalgate.evaluate(lambda at: [1 / (at + 1), 0.3, at / 31], cases, {"accuracy": {"min": "1%"}}, **keys)


def test_a_large_journal_is_kept_only_gzipped_and_reads_back(box, run):
    assert not (box / JOURNAL).exists() and gzip.decompress((box / f"{JOURNAL}.gz").read_bytes()).count(b"\n") == 30
    assert verify(box / "out").report.digest == run.report.digest


def test_a_plain_journal_put_beside_it_is_damage(box, run):
    box.put(JOURNAL, "not a journal")
    assert raised(verify, box / "out").damage == ["answers/1.detector.jsonl is not in SHA256SUMS"]


@pytest.mark.parametrize("content", [b"no gzip", gzip.compress(b"\n" * 10**6)], ids=["damaged", "bomb"])
def test_another_file_is_rejected(box, content):
    box.put("a.jsonl.gz", content)
    assert raised(read_journal, box / "a.jsonl", 1).code == "damaged-run"
