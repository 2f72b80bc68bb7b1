"""Findings joined with their verdicts, and the samples that are drawn from them."""

import numpy as np
import pytest
from judged import case, cases_of, journal, lines_of, spec_with

from evalgate.metrics.applicable import task_for
from evalgate.model.decisions.reviews import Verdict
from evalgate.scoring.by_finding import review as review_module
from evalgate.scoring.by_finding.draw import places_in_draw
from evalgate.scoring.by_finding.found import diff_of, found_in
from evalgate.scoring.by_finding.review import Review, Reviewed, as_numbers


def found(*answers, expected=None):
    """Each answer is a text whose letters are labels, and '-' is a finding without one."""
    rows = [
        case(
            expected, [{"line": line} | ({} if label == "-" else {"label": label}) for line, label in enumerate(own, 1)]
        )
        for own in answers
    ]
    cases = cases_of(rows)
    return found_in(cases, lines_of(journal(rows)), task_for(spec_with(), cases).matcher)


def verdicts(identities, truths):
    return {name: Verdict(name, "c", None, truth, "me") for name, truth in zip(identities, truths, strict=False)}


def test_a_finding_is_true_false_or_waiting():
    given = found("ab", "c")
    reviewed = Reviewed(given, verdicts([*given.identities[:2], "mistyped"], [True, False, True]))
    assert np.array([reviewed.is_true, reviewed.is_false, reviewed.is_waiting]).tolist() == np.eye(3).tolist()


@pytest.mark.parametrize("at_once", [1, 2, 3, 100])
def test_identities_are_the_same_however_many_are_read_at_once(at_once, monkeypatch):
    monkeypatch.setattr(review_module, "_AT_ONCE", at_once)
    given = found("", "abc", "", "a", "ab")
    assert Reviewed(given, {}).identities.tolist() == [int(each, 16) for each in given.identities]


def test_the_findings_of_some_cases():
    reviewed = Reviewed(found("ab", "", "abc", "a", ""), {})
    assert [reviewed.in_cases(np.array(cases)).tolist() for cases in ([0, 3], [1, 2, 4])] == [[0, 1, 5], [2, 3, 4]]


def test_findings_without_a_label_have_a_group_of_their_own():
    groups = Reviewed(found("ab-a-c"), {}).by_label(np.array([0, 2, 3, 4, 5]))
    assert {label: own.tolist() for label, own in groups.items()} == {"a": [0, 3], "(none)": [2, 4], "c": [5]}


def test_the_positions_of_a_label_keep_their_order():
    assert Reviewed(found("ab" * 100), {}).by_label(np.arange(200))["a"].tolist() == list(range(0, 200, 2))


@pytest.mark.parametrize(("size", "is_everything"), [(2, False), (3, False), (4, True), (5, True)])
def test_a_sample_is_the_start_of_the_draw_for_its_seed(size, is_everything):
    given, among = found("abc", "abc"), [1, 2, 4, 5]
    places = places_in_draw(as_numbers(given.identities), 7)
    drawn = Review(given, None, {}, 7).draw(np.array(among), size)
    assert (drawn.positions.tolist(), drawn.is_everything) == (sorted(among, key=places.item)[:size], is_everything)


def test_a_lost_true_finding_is_a_miss_and_an_added_false_one_a_false_positive():
    before, after = found("abc"), found("def")
    given = verdicts(before.identities[:2] + after.identities[:2], [True, False, True, False])
    review = Review(after, diff_of(before, after), given, 0)
    labels = [[list(side.by_label) for side in review.regressions(kind)] for kind in ("missed", "false_finding")]
    assert labels == [[["a"], ["c"]], [["e"], ["f"]]]


def test_nothing_is_added_or_removed_without_a_baseline():
    review = Review(found("ab"), None, {}, 0)
    assert [len(side.found) for side in (review.given, review.added, review.removed)] == [2, 0, 0]


def test_findings_on_labelled_cases_need_no_review():
    before, after = found("a", expected=False), found("b", expected=False)
    review = Review(after, diff_of(before, after), {}, 0)
    assert [len(side.found) for side in (review.given, review.added, review.removed)] == [0, 0, 0]
