"""Rows of scores give the same run however it is put together."""

import json
import shutil

import pytest
from harness import ROOT

import evalgate

pytestmark = pytest.mark.slow

ROWS = """def detect(at):
    assert at != 7
    return [1 / (at + 1), 0.3, at / 31]
"""


def test_shards_and_a_resumed_run_equal_the_whole(box):
    cases = [{"id": f"c{at}", "input": at, "expected": "abc"[at % 3]} for at in range(20)]
    corpus = {"path": "cases.jsonl", "classes": list("abc")}
    whole = box.project(cases, {"roc_auc": {"min": "1%"}}, ROWS, corpus=corpus, task="classification").report()
    merged = evalgate.merge(*(evalgate.run(shard=(part, 2), workers=1) for part in (1, 2)), output="merged").report
    box.refusal(fail_fast=True, output="out")
    for report in (merged, box.report(resume="out")):
        assert (report.digest, report.metrics) == (whole.digest, whole.metrics)
    assert b'"row":' in (box / "merged/answers/1.detector.jsonl").read_bytes()


def test_rows_are_compared_with_a_run_of_format_2(box):
    old = shutil.copytree(ROOT / "tests/saved/format-2-classifier", box / "old")
    rows = [json.loads(line) for line in (old / "cases.jsonl").read_text().splitlines()]
    texts = [json.loads(line) for line in (old / "inputs.jsonl").read_text().splitlines()]
    label = {text: row["expected"][0]["label"] for text, row in zip(texts, rows, strict=True)}
    cases = [{"id": row["id"], "input": text, "expected": label[text]} for text, row in zip(texts, rows, strict=True)]
    classes = sorted(set(label.values()))
    keys = {"classes": classes, "task": "classification", "baseline": {"run": "old"}}

    def perfect(text):
        return [0.9 if name == label[text] else 0.01 for name in classes]

    change = evalgate.evaluate(perfect, cases, {"accuracy": {"max_drop": "0%"}}, **keys).report.baseline
    saved = json.loads((old / "report.json").read_text())["metrics"]["accuracy"]["value"]
    assert (change.cases, change.metrics["accuracy"].before, change.metrics["accuracy"].after) == (len(cases), saved, 1)
