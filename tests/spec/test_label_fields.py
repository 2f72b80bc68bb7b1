"""The label must not be part of the input."""

import pytest

BOTH = {"precision": {"min": "90%"}, "recall": {"min": "90%"}}


@pytest.mark.parametrize("fields", [{"input": 2, "expected": "label"}, {"input": ["text", "label"], "expected": 2}])
def test_the_label_is_no_input_under_its_number_either(box, fields):
    box.put("cases.csv", "text,label\nx,a\ny,b\n")
    box.project(None, BOTH, "def detect(case):\n    return 'a'\n", corpus={"path": "cases.csv", "fields": fields})
    error = box.raised()
    assert error.code == "label-reaches-detector" and "would see the label" in str(error)
