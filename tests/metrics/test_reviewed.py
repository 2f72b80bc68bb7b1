"""What the metrics on reviewed findings need, and which findings and errors they count."""

import pytest
from judged import ERROR, case, journal, lines_of, measured, on, scored, whole
from msgspec.structs import replace

from evalgate.metrics.registry import metric_named
from evalgate.metrics.reviewed import has_unlabelled
from evalgate.model.run_records import SCORED_PASS
from evalgate.scoring.by_finding.known_failures import Failures, KnownFailures


def with_answers(rows, *gates):
    evidence, records = scored(rows, *gates), lines_of(journal(rows))
    failures = Failures(KnownFailures(evidence.spec, evidence.table.cases), evidence.table, records)
    return replace(evidence, passes={SCORED_PASS: records}, failures=failures)


def spans(*starts, label="x"):
    return [{"label": label, "start": start, "end": start + 2} for start in starts]


@pytest.mark.parametrize("expected", [None, True])
def test_only_an_unlabelled_case_can_be_reviewed(expected):
    assert has_unlabelled(scored([case(expected, [])])) == (expected is None)


def test_unreviewed_changes_need_a_baseline():
    assert metric_named("unreviewed_changes").needs_baseline


@pytest.mark.parametrize("expected", [None, True])
def test_only_an_unlabelled_error_is_lost_to_a_sample(expected):
    evidence = with_answers([case(None, []), case(expected, ERROR)])
    assert measured(evidence, "sampled_precision").is_lost_to_errors == (expected is None)


def test_the_listed_precision_has_the_sample_of_the_gate_on_the_whole_corpus():
    gates = on("sampled_precision", min="1%", sample=2, each="label"), on("sampled_precision", min="1%", sample=3)
    assert "3 of 3" in measured(with_answers([case(None, spans(*range(9)))], *gates), "sampled_precision").awaits


def test_a_span_keeps_its_offsets_wherever_it_starts():
    found = with_answers([case(None, spans(0, 1, 2))]).found
    assert [each.text for each in found.listed()] == ["ab", "bc", "cd"]


def test_findings_are_grouped_by_label():
    found = with_answers([case(None, spans(0) + spans(0, label="y") + spans(1))]).found
    assert {label: own.tolist() for label, own in found.by_label.items()} == {"x": [0, 2], "y": [1]}


def test_each_label_of_the_findings_has_its_own_sample():
    evidence = with_answers([case(None, spans(0, 1) + spans(0, label="y"))])
    by_label = metric_named("sampled_precision").measure_labels(whole(evidence), evidence)
    assert {label: each.awaits[:6] for label, each in by_label.items()} == {"x": "2 of 2", "y": "1 of 1"}
