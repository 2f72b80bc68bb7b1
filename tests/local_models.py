"""What the tests of GGUF models share."""

import contextlib
import json
from pathlib import Path

import msgspec

from evalgate.detectors.contract import RunContext
from evalgate.detectors.llm.gguf.kind import GgufSettings
from evalgate.model.findings import read_findings


def local_model(gguf, **keys):
    """The detector in the test's own process, where its calls of llama.cpp can be watched."""
    from evalgate.detectors.llm.gguf.model import build

    settings = msgspec.convert({"kind": "gguf", "target": str(gguf), "prompt": "{input}"} | keys, GgufSettings)
    return build(settings, RunContext("detector", Path(), Path(), contextlib.nullcontext, print, read_findings))


def saved(box, folder="out"):
    records = map(json.loads, (box / folder / "answers/1.detector.jsonl").read_text().splitlines())
    return sorted(records, key=lambda record: record["case"])
