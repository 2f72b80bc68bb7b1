"""The label must not reach the detector through the choice of its variant."""

import pytest
from corpora import refused
from harness import raised, yes_no

from evalgate.runs.select_cases import select
from evalgate.spec.load import load_spec

ROUTED = {"python": "rules:detect", "by": "kind", "variants": {"true": {}, "false": {}}}


def selected(box):
    return select(load_spec(box / "gates.yaml"), box / "gates.yaml", reserved=False)


@pytest.mark.parametrize(
    ("expected", "tags"),
    [("kind", "kind"), ("KIND", ["kind"]), ("kind", {"kind": " Kind"}), ("kind", {"kind": 2}), (2, {"kind": "kind"})],
)
def test_the_label_cannot_choose_the_variant(box, expected, tags):
    box.put("cases.csv", "input,kind\na,true\nb,false\n")
    box.project(corpus={"path": "cases.csv", "fields": {"expected": expected, "tags": tags}}, detector=ROUTED)
    assert "'by: kind' reads the column of the expected label" in refused("label-reaches-detector", selected, box)


def test_nor_can_a_label_that_is_among_the_tags(box):
    corpus = {"path": "cases.jsonl", "fields": {"expected": "tags.kind"}}
    box.project([{"input": "a", "tags": {"kind": True}}], corpus=corpus, detector=ROUTED)
    error = raised(selected, box)
    assert error.code == "label-reaches-detector" and "'by: kind'" in error.cause


@pytest.mark.parametrize(("each", "exceptions", "warnings"), [(5, 0, 1), (5, 1, 0), (2, 0, 0)])
def test_a_tag_that_copies_the_label_gets_a_warning(box, each, exceptions, warnings):
    cases = yes_no(hits=each, kind="true") + yes_no(quiet=each, misses=exceptions, kind="false")
    box.project(cases, detector=ROUTED)
    assert sum(warning.code == "tag-reveals-label" for warning in selected(box).warnings) == warnings
