"""Which few cases of a large corpus stand for the others."""

import pytest
from judged import case, cases_of

from evalgate.scoring import representative_cases
from evalgate.scoring.representative_cases import stand_ins


@pytest.fixture(autouse=True)
def few_stand_ins(monkeypatch):
    monkeypatch.setattr(representative_cases, "MOST_STAND_INS", 4)


def test_cases_that_differ_only_in_their_places_stand_for_each_other():
    cases = cases_of(
        [case([{"label": "ab"[at % 2], "start": at, "end": at + 1, "line": at + 1}], []) for at in range(8)]
    )
    chosen, slots = stand_ins(cases, None, keep_labels=True)
    assert chosen[slots].tolist() == [0, 1, 0, 1, 4, 5, 4, 5]


@pytest.mark.parametrize(("keep_labels", "count"), [(True, 8), (False, 4)])
def test_very_many_labels_are_taken_as_alike_unless_they_must_be_kept(keep_labels, count):
    cases = cases_of([case([label], []) for label in "abcdefgh"])
    assert len(stand_ins(cases, None, keep_labels=keep_labels)[0]) == count
