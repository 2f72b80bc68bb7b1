"""Answers scored and gates judged in about a millisecond: no spec file, detector, folder or report."""

import tempfile
from fractions import Fraction

import msgspec
import numpy as np

from evalgate.gates.judge import judge_gate
from evalgate.metrics.applicable import task_for
from evalgate.metrics.registry import metric_named
from evalgate.model.answers import ENCODER, Answer, Record, packed
from evalgate.model.cases import Cases
from evalgate.model.findings import read_findings
from evalgate.model.settings import MetricGate, Threshold
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.sample import CaseSample
from evalgate.scoring.score_table import score
from evalgate.spec.load import parse_spec
from evalgate.support.lines import Lines, OpenFile

ERROR = Answer([], "it broke")
_SPEC = parse_spec("corpus: cases.jsonl\ndetector: {python: 'a:b'}\ngates: {errors: {max: 0}}\n", "gates.yaml")


def case(expected, answer, *, same_as=None, record=None, text="abcdefghijklmnopqrst", **tags):
    """`same_as` is the position of an earlier case with this input, and `record` has further keys of its Record."""
    if not (expected is None or isinstance(expected, bool)):
        expected = read_findings(expected)
    answer = answer if isinstance(answer, Answer) else Answer(read_findings(answer))
    return {
        "expected": expected,
        "answer": answer,
        "same_as": same_as,
        "record": record or {},
        "tags": tags,
        "text": text,
    }


def yes_no(hits=0, alarms=0, misses=0, quiet=0, **tags):
    kinds = [(hits, True, True), (misses, True, False), (alarms, False, True), (quiet, False, False)]
    return [each for count, *pair in kinds for each in [case(*pair, **tags)] * count]


def lines_of(lines):
    file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
    file.write(b"".join(line + b"\n" for line in lines))
    return Lines.in_order(OpenFile(file), np.array([len(line) + 1 for line in lines], np.int64))


def cases_of(rows, **keys):
    same = np.array([at if row["same_as"] is None else row["same_as"] for at, row in enumerate(rows)], np.int64)
    expected, tags, texts = ([ENCODER.encode(row[key]) for row in rows] for key in ("expected", "tags", "text"))
    return Cases([f"c{at}" for at in range(len(rows))], lines_of(texts), expected, tags, same, **keys)


def journal(rows):
    return [ENCODER.encode(Record(at, packed(row["answer"]), **row["record"])) for at, row in enumerate(rows)]


def blocks(rows):
    """Two of them, so that what must add up over blocks has to."""
    lines, halves = journal(rows), np.array_split(np.arange(len(rows)), 2)
    return [(half, b"".join(lines[at] + b"\n" for at in half)) for half in halves if len(half)]


def spec_with(*gates, **keys):
    return msgspec.structs.replace(_SPEC, gates=gates, **keys)


def on(metric, **keys):
    """A gate on a metric, with thresholds as a spec has them."""
    for key in keys.keys() & {"min", "max", "max_drop", "min_gain", "confidence"}:
        text = str(keys[key])
        keys[key] = Threshold(Fraction(text.rstrip("%")) / (100 if "%" in text else 1), text)
    return MetricGate(**{"name": metric, "metric": metric, **keys})


def scored(rows, *gates, before=None, corpus=None, **keys):
    spec, cases = spec_with(*gates, **keys), cases_of(rows, **corpus or {})
    assert not before or cases_of(before).expected == cases.expected
    task = task_for(spec, cases)
    return Evidence(spec, score(cases, blocks(rows), task), before and score(cases, blocks(before), task))


def whole(evidence):
    return CaseSample(evidence.table, evidence.table.cases.everything())


def measured(evidence, name, label=None):
    return metric_named(name).measure(whole(evidence).of_label(label) if label else whole(evidence), evidence)


def verdict(rows, gate, **keys):
    return judge_gate(gate, scored(rows, gate, **keys))
