"""What each metric declares about itself. A wrong direction would turn `max_drop` round."""

import pytest
from judged import ERROR, case, measured, on, scored, verdict
from msgspec.structs import replace

from evalgate.metrics.registry import METRICS, metric_named, why_not_by_label
from evalgate.model.settings import Scoring


def names_with(trait):
    return {name for name, metric in METRICS.items() if trait(metric)}


def test_which_metrics_are_worse_when_higher():
    rates = {"false_positive_rate", "false_discovery_rate", "hamming_loss"}
    mistakes = {"errors", "false_positives", "false_negatives", "duplicate_findings", "new_failures"}
    of_spec = {"ignored_expected", "trivial_passes", "warnings", "unjudged_findings", "untested_rules"}
    changes = {"broken_cases", "lost_findings", "new_false_findings", "added_findings", "removed_findings"}
    edits = {"edited_cases", "edited_gates", "loosened_gates", "unreviewed_changes"}
    times = {"mean_latency", "p95_latency"}
    assert names_with(lambda metric: metric.higher_is_worse) == rates | mistakes | of_spec | changes | edits | times


@pytest.mark.parametrize(
    ("subject", "names"),
    [
        ("CORPUS", {"corpus_size", "unique_inputs", "positives", "negatives"}),
        ("RUN", {"errors", "mean_latency", "p95_latency"}),
        ("SPEC", {"ignored_expected", "trivial_passes", "warnings", "unjudged_findings", "untested_rules"}),
        ("EDITS", {"edited_cases", "edited_gates", "loosened_gates"}),
    ],
)
def test_which_metrics_say_nothing_about_the_answers(subject, names):
    assert names_with(lambda metric: metric.subject.name == subject and not metric.judges_answers) == names


def test_which_metrics_have_no_value_for_a_slice():
    of_spec = {"trivial_passes", "warnings", "untested_rules", "edited_cases", "edited_gates", "loosened_gates"}
    assert names_with(lambda metric: not metric.by_stratum) == of_spec | {"sampled_precision"}


def test_which_metrics_need_neither_labels_nor_a_baseline():
    of_run = {"completion_rate", "errors", "mean_latency", "p95_latency"}
    others = {"corpus_size", "trivial_passes", "warnings", "sampled_precision"}
    assert names_with(lambda metric: not metric.needs) == of_run | others


def test_hamming_loss_has_a_value_for_each_label_and_can_stop_a_run_early():
    metric = metric_named("hamming_loss")
    assert why_not_by_label(metric) is None and metric.is_best_when_perfect


def test_which_metrics_can_be_negative():
    assert names_with(lambda metric: metric.scale.lowest == -1) == {"mcc", "youden"}


def test_a_declared_rule_is_untested_unless_a_case_expects_it_or_scoring_ignores_it():
    evidence = scored([case(["a"], []), case([], ["b"])], scoring=Scoring(ignore=("c",)))
    assert measured(evidence, "untested_rules").value is None
    untested = measured(replace(evidence, declared_rules={rule: [] for rule in "dcba"}), "untested_rules")
    assert untested.value == 2 and "b, d" in untested.aside


def test_a_mean_that_is_lost_to_errors_fails_its_slice_and_is_not_passed_over():
    rows = [case(False, [], set="x", part="p"), case(False, ERROR, set="y", part="p")]
    result = verdict(rows, on("false_positive_rate", max=0, each="set", average="part"))
    assert (result.status, result.cases) == ("fail", ["c1"]) and "cases errored in part=p" in result.detail


def test_which_metrics_are_taken_for_a_weighted_mean_over_labels():
    assert names_with(lambda metric: metric.pools_labels) == {"precision", "recall"}


def test_which_figures_of_the_answers_cannot_stop_a_run_early():
    late = names_with(lambda metric: metric.judges_answers and not metric.is_best_when_perfect)
    assert late == {"mcc", "roc_auc", "average_precision", "broken_cases"}


def test_which_metrics_need_a_base_commit_or_scores():
    def needing(name):
        return names_with(lambda metric: name in [need.name for need in metric.needs])

    assert needing("GIT_BASELINE") == {"edited_gates", "loosened_gates"}
    assert needing("SCORES") == {"roc_auc", "average_precision"}
