"""Which changes of an answer flip a case, and that runs from before the rule still verify."""

import pytest
from harness import ROOT
from judged import case, journal, lines_of, scored

from evalgate.judging.old_runs import gates_open_to_correction
from evalgate.model.settings import InvarianceGate
from evalgate.runs.result import judge_saved
from evalgate.scoring.flips import flipped_cases
from evalgate.store.saved_run import open_run

ANN, BOB = [0, 3, "PER"], [8, 11, "PER"]


@pytest.mark.parametrize(
    ("changed", "flips"), [([BOB], True), ([ANN, BOB, [12, 14, "PER"]], True), ([[9, 12, "PER"], ANN], False)]
)
def test_a_case_flips_if_its_number_of_findings_with_a_label_changes(changed, flips):
    before, after = ([case([ANN, BOB], answer)] for answer in ([ANN, BOB], changed))
    assert len(flipped_cases(scored(before).table, lines_of(journal(before)), lines_of(journal(after)))) == flips


def test_an_earlier_release_may_have_judged_invariance_otherwise():
    run = judge_saved(open_run(ROOT / "tests/saved/format-2"))
    (invariance,) = run.spec.gates_of(InvarianceGate)
    assert invariance.name in gates_open_to_correction(run)


@pytest.mark.parametrize(("changed", "flips"), [(["a", "b"], False), ([], True), (["a", {"score": 0.5}], True)])
def test_a_change_in_an_unknown_label_is_no_flip(changed, flips):
    before, after = ([case(["a"], answer)] for answer in (["a"], changed))
    table = scored(before, task="multilabel", corpus={"classes": ("a", "b"), "unknown_labels": {0: ("b",)}}).table
    assert len(flipped_cases(table, lines_of(journal(before)), lines_of(journal(after)))) == flips


def test_an_answer_that_cannot_be_matched_is_a_flip_though_it_stays_the_same():
    rows = [case([ANN], ["PER"])]
    assert flipped_cases(scored(rows).table, lines_of(journal(rows)), lines_of(journal(rows))).tolist() == [0]
