"""Which case and position a known failure has after the corpus was edited."""

import pytest
from judged import case, cases_of, lines_of
from msgspec.structs import replace

from evalgate.model.answers import ENCODER
from evalgate.model.contents import folder_input
from evalgate.model.decisions.known_failures import Accepted, Mistake, gone_warnings, input_hashes
from evalgate.model.finding_identity import InputText
from evalgate.model.findings import Finding
from evalgate.scoring.by_finding.following import Followed, follow, follow_in_saved_run

MISSED = Mistake("missed")


def corpus(inputs):
    cases = cases_of([case(True, [])] * len(inputs))
    return replace(cases, ids=list(inputs), inputs=lines_of(list(map(ENCODER.encode, inputs.values()))))


def entry(name, value, mistake=MISSED, at=(), **keys):
    """An entry that was accepted on this input, about the text that the findings in `at` point at."""
    cases, marks = corpus({name: value}), tuple(InputText(value).pointed_at(found).mark() for found in at)
    return Accepted(name, mistake, "why", next(input_hashes(cases, cases.everything())), marks, **keys)


def followed(entries, inputs):
    return follow(entries, corpus(inputs), corpus(inputs))


def test_an_entry_whose_case_is_unchanged_stays_as_it_is():
    entries = [entry("a", "one"), entry("b", "two"), Accepted("c", MISSED, "no input")]
    assert followed(entries, {"c": "three", "b": "two", "a": "one"}) == (entries, [])


def test_a_renamed_case_takes_its_entry_along():
    before = entry("a", "one")
    assert followed([before], {"z": "two", "b": "one"}) == ([replace(before, case="b", written=before)], [])


@pytest.mark.parametrize(
    ("old", "new", "names", "gone"),
    [
        (["p/a", "p/b"], ["r/a", "q/b"], ["r/a", "q/b"], []),
        (["b", "a"], ["y", "x"], ["y", "x"], []),
        (["p/a", "p/b"], ["q/a", "c"], ["q/a", "c"], []),
        (["p/a"], ["q/a", "q/b"], ["q/a"], []),
        (["p/a"], ["q/a", "r/a"], ["p/a"], ["p/a"]),
        (["p/a", "p/b"], ["q/a", "c", "d"], ["q/a", "p/b"], ["p/b"]),
        (["a", "b"], ["a", "c"], ["a", "c"], []),
        (["a", "b"], ["c"], ["a", "b"], ["a", "b"]),
    ],
)
def test_copies_of_an_input_are_paired_by_file_name_and_then_in_order(old, new, names, gone):
    result = followed([entry(name, "one", copies=len(old)) for name in old], dict.fromkeys(new, "one"))
    assert ([each.case for each in result.entries], result.gone) == (names, gone)


def test_each_input_has_its_own_moves():
    result = followed([entry("a", "one"), entry("b", "two")], {"x": "two", "y": "one"})
    assert [each.case for each in result.entries] == ["y", "x"]


def test_an_entry_about_an_older_input_moves_with_its_case():
    older = entry("a", "key", Mistake("missed", "r", 1), [Finding(line=1)])
    _, moved = followed([entry("a", "x\nkey"), older], {"b": "x\nkey"}).entries
    assert (moved.case, moved.mistake.line) == ("b", 2)


def test_a_copy_that_is_left_does_not_inherit_the_entry_of_a_deleted_one():
    before = entry("a", "one", copies=2)
    assert followed([before], {"b": "one"}) == ([before], ["a"])


def test_an_entry_stays_with_its_id_when_another_case_has_its_old_input():
    before = entry("a", "one")
    assert followed([before], {"a": "two", "b": "one"}).entries == [replace(before, written=before, is_lost=True)]


def test_no_case_moves_or_is_gone_without_the_whole_corpus():
    before = entry("a", "one")
    assert follow([before], corpus({"b": "one"}), None) == ([before], [])


@pytest.mark.parametrize(
    ("before", "after"), [({"line": 2}, {"line": 3}), ({"start": 2, "end": 5}, {"start": 4, "end": 7})]
)
def test_a_mistake_moves_with_its_text(before, after):
    written = entry("a", "x\nkey", Mistake("false_finding", "r", **before), [Finding(**before)])
    moved = replace(written, mistake=Mistake("false_finding", "r", **after), written=written)
    assert followed([written], {"a": "y\nx\nkey"}).entries == [moved]


def test_a_mistake_without_a_position_keeps_the_places_that_are_left():
    written = entry("a", "key\nold", Mistake("missed", "r"), [Finding(line=1), Finding(line=2)])
    assert followed([written], {"a": "new\nkey"}).entries == [
        replace(written, places=(Finding(line=2),), written=written)
    ]


def test_in_a_folder_a_moved_mistake_covers_only_its_own_file():
    before, after = (folder_input({"a.py": text, "b.py": b"x\ny"}) for text in (b"key", b"\nkey"))
    (moved,) = followed([entry("a", before, Mistake("missed", "r", 1), [Finding(line=1, file="a.py")])], {"a": after})[
        0
    ]
    assert (moved.mistake.line, moved.places) == (2, (Finding(line=2, file="a.py"),))


def test_a_saved_run_keeps_what_it_followed_and_takes_the_reasons_of_today():
    moved, same, deleted, removed = (entry(name, name * 2) for name in "abcd")
    inputs = {"x": "aa", "b": "bb", "e": "edited"}
    saved, added = followed([moved, same, deleted, removed], inputs), entry("e", "ee")
    moved, same = (replace(each, reason="today") for each in (moved, same))
    assert follow_in_saved_run([moved, same, deleted, added], corpus(inputs), saved) == Followed(
        [replace(moved, case="x", written=moved), same, deleted, replace(added, written=added, is_lost=True)], ["c"]
    )


def test_only_cases_that_are_gone_are_warned_of():
    (notice,) = gone_warnings(["left.py"])
    assert (notice.code, "left.py" in notice.text) == ("known-failure-without-case", True)
    assert not list(gone_warnings([]))
