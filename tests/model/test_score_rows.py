"""A score for each class is saved as one binary row, and read back exactly."""

import json

import msgspec
import numpy as np
import pytest

from evalgate import evaluate
from evalgate.model.answers import ANSWERS, RECORDS, Answer, above, chosen, packed, repacked, row_classes
from evalgate.model.findings import Finding
from evalgate.model.score_rows import ROWS, is_row

NAMES = ("a", "b", "c")
JOURNAL = "answers/1.detector.jsonl"


def ranked(*scores):
    return sorted(map(lambda name, score: Finding(name, score=score), NAMES, scores), key=lambda found: -found.score)


@pytest.mark.parametrize(
    ("scores", "size"), [((0.5, 0.25, 0.25), 12), ((0.5, 0.1, 5e-324), 24), ((0.5, -1e308, 1e308), 24)]
)
@pytest.mark.parametrize("threshold", [-1e308, 0.3, 2])
def test_a_row_reads_back_exactly_from_the_shortest_floats_that_hold_it(scores, size, threshold):
    answer = chosen(above(threshold, ranked(*scores)), ranked(*scores))
    saved = packed(answer, row_classes(NAMES))
    assert len(ROWS.decode(saved).row) == size
    assert ANSWERS.decode(saved) == answer


@pytest.mark.parametrize(
    "answer",
    [
        Answer(ranked(0.1, 0.2, 0.7)[::-1]),
        Answer([*ranked(0.7, 0.2), Finding("c", score=0.1, message="why")]),
        Answer([*ranked(0.7, 0.2), Finding("other", score=0.1)]),
        Answer(ranked(0.1, 0.2, 0.7), meets={"short": [True] * 3}),
        Answer([], "it broke", ranked(0.1, 0.2, 0.7)),
    ],
)
def test_an_answer_that_says_more_than_a_row_is_saved_in_full(answer):
    saved = packed(answer, row_classes(NAMES))
    assert not is_row(saved)
    assert ANSWERS.decode(saved) == answer


def test_a_row_of_a_run_with_other_classes_is_saved_under_this_runs():
    answer, reordered = Answer(ranked(0.1, 0.2, 0.7)), row_classes(NAMES[::-1])
    theirs = packed(answer, row_classes(NAMES))
    assert repacked(theirs, reordered) == packed(answer, reordered) != theirs
    assert repacked(theirs, None) == packed(answer)


def test_a_row_of_unknown_classes_is_not_read():
    with pytest.raises(msgspec.ValidationError):
        ANSWERS.decode(b'{"row":"AAAA","of":"0"}')


@pytest.mark.slow
@pytest.mark.parametrize("keys", [{}, {"redact": True}, {"scoring": {"constraints": {"any": "checks:allow"}}}])
def test_a_run_with_rows_is_cached_verified_and_explained_by_new_processes(box, keys):
    cases = [{"id": name, "input": at, "expected": name} for at, name in enumerate(NAMES)]
    code = "def detect(at):\n    return [0.7 if each == at else 0.1 + each / 1e9 for each in range(3)]\n"
    box.put("checks.py", "def allow(value, finding):\n    return True\n")
    corpus = {"path": "cases.jsonl", "classes": list(NAMES)}
    box.project(cases, {"accuracy": {"min": "100%"}}, code, task="classification", corpus=corpus, **keys)
    assert box.cli("run", "--cache", "--output", "first").returncode == 0
    assert box.cli("run", "--cache", "--baseline", "first", "--output", "second").returncode == 0
    assert b'"row":' in (box / "second" / JOURNAL).read_bytes()
    assert box.cli("verify", "second").returncode == 0
    explained = json.loads(box.cli("explain", "second", "a", "--format", "json").stdout)
    assert [found["score"] for found in explained["stages"][0]["answer"]["findings"]] == [0.7, 0.1 + 2e-9, 0.1 + 1e-9]


@pytest.mark.parametrize("threshold", [None, 0.3, {"a": 0.1, "default": 0.5}])
@pytest.mark.parametrize(
    "form",
    [
        lambda rows: rows,
        np.asfortranarray,
        lambda rows: rows.astype("f4"),
        lambda rows: rows.astype(">f8"),
        lambda rows: np.where(rows == 0.25, np.nan, rows),
        lambda rows: np.where(rows == 0.25, -1e308, rows),
        lambda rows: rows[:, :2],
    ],
)
def test_a_matrix_gives_the_answers_that_its_rows_give_as_lists(tmp_path, form, threshold):
    matrix = form(np.array([[0.5, 0.25, 0.25], [0.1, 0.3, 0.6], [0.5, 0.5, 0.5], [0.0, -0.0, 5e-324]]))
    cases = [{"input": at, "expected": NAMES[at % 3]} for at in range(len(matrix))]

    def saved(name, detector):
        keys = {"batch": 4, "classes": NAMES, "threshold": threshold, "output": tmp_path / name}
        run = evaluate(detector, cases, {"accuracy": {"min": "1%"}}, task="classification", **keys)
        return [record.answer for record in RECORDS.decode_lines((run.folder / JOURNAL).read_bytes())]

    assert saved("matrix", lambda rows: matrix[rows]) == saved("lists", lambda rows: matrix[rows].tolist())
