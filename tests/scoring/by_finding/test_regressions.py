"""The mistakes that a run has and its baseline has not."""

from judged import case, journal, lines_of, scored

from evalgate.model.decisions.known_failures import Mistake
from evalgate.scoring.by_finding.regressions import regressions


def test_only_mistakes_that_the_baseline_did_not_make_are_regressions():
    answers = [
        (["a", "b", "c"], ["a", "b", "x"], ["x", "y"]),
        (["a"], ["a"], ["x"]),
        (["a"], [], ["a"]),
        (["a"], ["x"], ["x"]),
        (False, [], ["x", "y"]),
    ]
    before, now = ([case(each[0], each[side]) for each in answers] for side in (1, 2))
    evidence = scored(now, before=before)
    found = regressions(evidence.table, lines_of(journal(now)), evidence.baseline, lines_of(journal(before)))
    assert [found[kind].counts.tolist() for kind in ("missed", "false_finding")] == [[2, 1, 0, 0, 0], [1, 1, 0, 0, 1]]
    assert found["missed"].mistakes == {
        0: [Mistake("missed", "a"), Mistake("missed", "b")],
        1: [Mistake("missed", "a")],
    }
