"""Specs that are given as Python values."""

from pathlib import Path

import pytest
from harness import raised

from evalgate.model.settings import comparable
from evalgate.spec.load import parse_spec, spec_from_values

VALUES = {"corpus": Path("c.jsonl"), "detector": {"python": "a:b"}, "gates": {"recall": {"min": 1e-7, "max": 1.0}}}


def test_its_text_reads_as_the_same_spec():
    name = 'a "b"\n\x00\x7f\x85\u2028\ufeff\uffff \U0001f600'
    built = spec_from_values(VALUES | {"name": name, "notes": {1: True}, "statistics": {"ks": range(1, 3)}}, "here")
    read = parse_spec(built.text, "here")
    assert (built.name, built.notes, built.statistics.ks) == (name, {"1": "true"}, (1, 2))
    assert (read.name, read.notes, read.statistics) == (built.name, built.notes, built.statistics)
    assert list(map(comparable, read.gates)) == list(map(comparable, built.gates))


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"gatez": 1}, "unknown-key"),
        ({"scoring": {"top": 0}}, "invalid-setting"),
        ({"gates": {"recal": {"min": 0.5}}}, "unknown-metric"),
        ({"gates": {"recall": {"min": 90}}}, "invalid-threshold"),
        ({"gates": {"warnings": {"max_drop": 0}}}, "invalid-threshold"),
        ({"name": len}, "invalid-setting"),
        ({"notes": {"x" * 2000: "too long for YAML"}}, "invalid-setting"),
    ],
)
def test_an_error_names_no_line(keys, code):
    error = raised(spec_from_values, VALUES | keys, "here")
    assert (error.code, error.place) == (code, "here")


def test_values_that_hold_themselves_are_rejected():
    loop = []
    loop.append(loop)
    assert "nested deeper" in str(raised(spec_from_values, VALUES | {"open_items": loop}, "here"))
