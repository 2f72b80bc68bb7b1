"""A cached run notices a change in what its detector depends on."""

import pytest
from harness import Sandbox
from word_project import ALL_FOUND, ASKS_WORDS, CASES, READS

pytestmark = pytest.mark.slow


def test_the_cache_notices_code_outside_the_specs_folder(box):
    box.put("src/words.py", "WORDS = 'ab'")
    box.put("src/cli.py", ASKS_WORDS)
    box.put("cases.jsonl", CASES)
    command = {"command": "python -B ../src/cli.py"}
    Sandbox(box / "evals").project(gates=ALL_FOUND, corpus="../cases.jsonl", detector=command)
    box.commit()
    assert box.report(spec="evals/gates.yaml", cache=True).passed
    box.put("cases.jsonl", CASES[:2])
    assert box.report(spec="evals/gates.yaml", cache=True).provenance.cached_answers == 2
    box.put("src/words.py", "WORDS = 'a'")
    assert not box.report(spec="evals/gates.yaml", cache=True).passed


REBUILDS = """
import logging.handlers, os, shutil
logging.handlers.RotatingFileHandler("log", maxBytes=999).emit(logging.makeLogRecord({"msg": "loaded"}))
if not os.path.exists("built") or os.path.getmtime("words") > os.path.getmtime("built"):
    shutil.copy("words", "built")
"""


def test_the_cache_notices_a_file_of_which_only_the_time_was_asked(box):
    box.put("words", "a b")
    box.project(CASES, ALL_FOUND, REBUILDS + READS.format("built")).report()
    assert [box.report(cache=True).provenance.cached_answers for _ in range(2)] == [0, 3]
    box.put("words", "a")
    assert not box.report(cache=True).passed
