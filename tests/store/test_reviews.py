"""The file of verdicts: its format, its layout after each write, and its faults."""

import shutil
import subprocess
from pathlib import Path

import pytest

from evalgate.model.decisions.reviews import Verdict
from evalgate.store import reviews
from evalgate.store.reviews import ReviewFile, read_verdicts
from evalgate.support.errors import EvalgateError

SAMPLE = Path(__file__).parents[1] / "samples" / "format-1.reviews.yaml"


@pytest.fixture
def spec(tmp_path):
    return tmp_path / "gates.yaml"


def verdict(digit, is_true=True, case="a.py"):
    return Verdict(digit * 16, case, "eval", is_true, "model-labelled")


def line(digit, said="true"):
    return f"- {{finding: {digit * 16}, case: a.py, label: eval, verdict: {said}, by: model-labelled, format: 1}}\n"


def test_format_1_is_read_and_written(spec, tmp_path):
    shutil.copy(SAMPLE, tmp_path / "old.reviews.yaml")
    verdicts = read_verdicts(tmp_path / "old.yaml")
    assert verdicts == [
        Verdict("0123456789012345", "wild/a.py", "eval", True, "model-labelled"),
        Verdict("12345678901234e5", "wild/b.py", None, False, "model-labelled", "A constant, so safe"),
    ]
    ReviewFile(spec).record(verdicts[::-1])
    assert ReviewFile(spec).path.read_text() == SAMPLE.read_text()


@pytest.mark.parametrize("case", ["a.py", "null", "1e5", "a}, #b", "two\nlines", "é\u2028x"])
def test_one_at_a_time_gives_the_same_file_as_all_at_once(spec, tmp_path, case):
    verdicts = [verdict(digit, case=case) for digit in "c1fa0"]
    singly, together = ReviewFile(spec), ReviewFile(tmp_path / "other.yaml")
    for each in verdicts:
        singly.record([each])
    together.record(verdicts)
    assert singly.path.read_text() == together.path.read_text()
    assert len(singly.path.read_text().splitlines()) == 6
    assert read_verdicts(spec) == sorted(verdicts, key=lambda each: each.finding)


def test_a_new_verdict_is_saved_without_parsing_the_file_again(spec, monkeypatch):
    ReviewFile(spec).record([verdict("b"), verdict("d")])
    file = ReviewFile(spec)
    with monkeypatch.context() as patch:
        patch.delattr(reviews, "read_listing")
        patch.delattr(reviews, "write_listing")
        for digit in "ace":
            file.record([verdict(digit)])
    assert read_verdicts(spec) == list(map(verdict, "abcde"))


def test_comments_stay_with_their_entries(spec):
    file = ReviewFile(spec)
    file.path.write_text(f"# Ours\n\n# About b\n{line('b')}# About d\n{line('d')}")
    for each in (verdict("c"), verdict("a"), verdict("e"), verdict("d", False)):
        file.record([each])
    assert file.path.read_text() == (
        f"# Ours\n\n{line('a')}# About b\n{line('b')}{line('c')}# About d\n{line('d', 'false')}{line('e')}"
    )


def test_two_reviewers_at_once_lose_nothing(spec):
    one, other = ReviewFile(spec), ReviewFile(spec)
    for file, digit in zip([one, other] * 2, "abcd", strict=True):
        file.record([verdict(digit)])
    assert read_verdicts(spec) == list(map(verdict, "abcd"))


def test_a_union_merge_is_read_and_put_in_order(spec, tmp_path):
    for name, digits in (("gates", "adf"), ("base", "af"), ("theirs", "acdf")):
        ReviewFile(tmp_path / f"{name}.yaml").record(list(map(verdict, digits)))
    names = [f"{name}.reviews.yaml" for name in ("gates", "base", "theirs")]
    subprocess.run(["git", "merge-file", "--union", *names], cwd=tmp_path, check=True)
    file = ReviewFile(spec)
    file.path.write_text(file.path.read_text() + line("a"))
    file.record([verdict("b")])
    assert file.path.read_text().split("\n", 1)[1] == "".join(map(line, "abcdf"))


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (f"<<<<<<< HEAD\n{line('b')}=======\n{line('c')}>>>>>>> other\n", "merge conflict"),
        (line("a", "false"), "line 1"),
        (line("b", "maybe"), "'verdict'"),
        (line("b").replace("format: 1", "format: 2"), "Upgrade"),
        (line("b").replace("by: model-labelled, ", ""), "'by'"),
        (line("b").replace("label:", "lable:"), "'lable'"),
        (line("x"), "'finding'"),
        ("- text\n", "not a verdict"),
    ],
)
def test_a_damaged_file_is_an_error_and_is_left_alone(spec, damage, said):
    file = ReviewFile(spec)
    file.path.write_text(line("a") + damage)
    with pytest.raises(EvalgateError) as raised:
        file.record([verdict("f")])
    assert raised.value.code == "invalid-verdict"
    assert raised.value.place.endswith("gates.reviews.yaml:2")
    assert said in str(raised.value)
    assert file.path.read_text() == line("a") + damage
