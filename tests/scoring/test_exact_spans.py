"""The key by which right answers are scored only once."""

import pytest

from evalgate.model.answers import Answer
from evalgate.model.findings import Finding
from evalgate.scoring.exact_spans import right_answer_key


def key(start, end, text):
    spans = [Finding("r", start, end)]
    return right_answer_key(spans, Answer(spans), text)


def test_right_answers_share_a_key_if_they_cover_as_many_characters():
    assert None is not key(0, 4, "ab c") == key(1, 4, "abcd") == key(2, 5, None) != key(0, 4, "abcd")


@pytest.mark.parametrize(
    "answer",
    [Answer([found]) for found in (Finding("r", 1, 4), Finding("r", 2, 5), Finding("s", 2, 4))] + [Answer([])],
)
def test_an_answer_that_differs_has_no_key(answer):
    assert right_answer_key([Finding("r", 2, 4)], answer, None) is None


def test_an_error_has_no_key_though_nothing_is_expected():
    assert right_answer_key([], Answer([], "it broke"), None) is None
