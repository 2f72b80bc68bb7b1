"""The real transformers pipeline of the example."""

from importlib.util import find_spec

import pytest
from harness import ROOT, codes, tp_fp_fn

import evalgate


@pytest.mark.model
@pytest.mark.skipif(not find_spec("transformers"), reason="needs transformers and torch")
def test_a_pipelines_output_is_gated_as_it_is(box):
    report = evalgate.run(ROOT / "examples/named-entities/gates.yaml", output="out", workers=1).report
    assert report.passed and report.warnings == [] and codes(report) == []
    assert tp_fp_fn(report) == (50, 1, 3)
