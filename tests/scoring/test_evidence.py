"""Which findings the evidence of a run holds, and which cases it compares."""

from types import SimpleNamespace

import numpy as np
import pytest
from judged import case, cases_of, journal, lines_of, on, scored
from msgspec.structs import replace

from evalgate.model.run_records import BASELINE_PASS, SCORED_PASS
from evalgate.scoring.by_finding.known_failures import Failures, KnownFailures
from evalgate.scoring.evidence import compared_cases

BEFORE, NOW = [case(None, [])] * 2, [case(None, [{"label": "a", "score": score}]) for score in (0.9, 0.4)]


def evidence(**changes):
    plain, passes = scored(NOW, before=BEFORE), {SCORED_PASS: NOW, BASELINE_PASS: BEFORE}
    passes = {name: lines_of(journal(rows)) for name, rows in passes.items()}
    failures = Failures(KnownFailures(plain.spec, plain.table.cases), plain.table, passes[SCORED_PASS])
    return replace(plain, **{"passes": passes, "failures": failures, **changes})


@pytest.mark.parametrize(
    ("changes", "added"), [({}, [0, 1]), ({"supposed_threshold": 0.5}, [0]), ({"compared": np.arange(2) > 0}, [1])]
)
def test_findings_are_added_at_the_supposed_threshold_and_in_the_compared_cases(changes, added):
    assert evidence(**changes).finding_diff.added.case.tolist() == added


@pytest.mark.parametrize("changes", [{"failures": None}, {"passes": {}}])
def test_a_table_without_answers_has_no_findings(changes):
    bare = evidence(**changes)
    assert (bare.found, bare.finding_diff, bare.review) == (None, None, None)


def test_a_diff_needs_the_baseline_and_its_answers():
    only_scored = {SCORED_PASS: lines_of(journal(NOW))}
    assert evidence(baseline=None).finding_diff is evidence(passes=only_scored).finding_diff is None


def test_no_case_errored_in_a_baseline_unless_it_is_named():
    assert scored(NOW).baseline_errors.tolist() == []


def test_added_cases_are_not_compared():
    cases = cases_of(NOW * 2)
    assert cases.everything()[compared_cases(SimpleNamespace(added_cases=[1, 2]), cases)].tolist() == [0, 3]
    assert compared_cases(SimpleNamespace(added_cases=[]), cases) is compared_cases(None, cases) is None


def test_a_gate_that_cannot_be_judged_has_its_code_and_its_fix():
    error = scored(NOW).cannot_answer(on("recall"), "no case.", fix="Add one.")
    assert (error.code, error.fix) == ("gate-cannot-be-judged", "Add one.")
