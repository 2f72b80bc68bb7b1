"""`each` and `average` on a corpus that has a tag named `label`."""

import pytest
from harness import codes, echoed, gate, raised, said


def corpus(expected):
    return [
        said(f"c{at}", expected, expected if at >= 2 else [], label="hard" if at < 2 else "easy") for at in range(20)
    ]


@pytest.mark.parametrize("expected", [["pii"], True])
def test_each_judges_the_tags_slices(expected):
    result = gate(echoed(corpus(expected), {"recall": {"min": "85%", "each": "label"}}), "recall")
    assert (result.status, result.value, result.missed_in) == ("fail", 0, ["label=hard"])


def test_each_still_judges_every_label():
    cases = [*corpus(["pii"])[2:], said("rare", ["key"], [], label="easy")]
    assert gate(echoed(cases, {"recall": {"min": "85%", "each": "label"}}), "recall").missed_in == ["key"]


def test_a_metric_without_a_value_for_one_label_needs_the_tag():
    gates = {"corpus_size": {"min": 3, "each": "label"}}
    assert gate(echoed(corpus(["pii"]), gates), "corpus_size").value == 2
    assert raised(echoed, [said("a", ["pii"], [])], gates).code == "gate-does-not-fit"


def test_average_is_over_the_labels_and_warns():
    report = echoed(corpus(["pii"]), {"recall": {"min": "85%", "average": "label"}})
    assert gate(report, "recall").value == 0.9 and "tag-named-label" in codes(report)
