import asyncio

import numpy as np
import pandas as pd
import polars as pl
import pytest

from evalgate.model.answers import ANSWERS, RECORDS
from evalgate.model.reading.reader import Reading
from evalgate.running.in_process import answer_here


def ask(function, inputs, batch=None, options=None, threshold=None):
    batches = answer_here(function, options, threshold, batch, inputs, Reading(True, ("a", "b")), inputs.__getitem__)
    records = [record for answered in batches for record in RECORDS.decode_lines(answered.records)]
    assert [record.case for record in records] == list(range(len(inputs)))
    answers = [ANSWERS.decode(record.answer) for record in records]
    return [answer.error or "".join(found.label for found in answer.findings) for answer in answers]


def test_a_function_gets_the_callers_objects_with_options_and_threshold():
    assert ask(lambda row, by: row / by, np.array([[1, 3], [2, 2]]), options={"by": 4}, threshold=0.5) == ["b", "ab"]


@pytest.mark.parametrize("batch", [None, 2])
def test_an_exception_is_an_error_of_its_case_but_an_interrupt_is_not(batch):
    def throw(given):
        raise given[0] if batch else given

    assert ask(throw, [ValueError("no"), SystemExit(0)], batch) == ["ValueError: no", "SystemExit: 0"]
    with pytest.raises(KeyboardInterrupt):
        ask(throw, [KeyboardInterrupt(), ValueError()], batch)


def test_a_batch_that_raises_or_miscounts_is_asked_again_case_by_case():
    asked = []

    def predict(numbers):
        asked.append(numbers)
        return np.array([1 // number for number in numbers if number < 9])

    answers = ask(predict, [1, 2, 0, 1, 9, 2, 1], batch=2)
    assert asked == [[1, 2], [0, 1], [0], [1], [9, 2], [9], [2], [1]]
    assert [answer[:11] for answer in answers] == ["b", "a", "ZeroDivisio", "b", "it gave 0 a", "a", "b"]


def test_text_as_long_as_the_batch_is_not_its_answers():
    assert all("must give a list" in answer for answer in ask(lambda _: "ab", [1, 2], batch=2))


def test_an_async_function_works_also_under_a_running_loop():
    async def detect(number):
        await asyncio.sleep(0)
        return number

    async def notebook():
        return ask(detect, [1, 0])

    assert ask(detect, [1, 0]) == asyncio.run(notebook()) == ["b", "a"]


@pytest.mark.parametrize(
    "predict",
    [
        lambda numbers: (number for number in numbers),
        lambda numbers: ((name for name in "ab"[number]) for number in numbers),
        lambda numbers: np.eye(2)[numbers].argmax(axis=1),
        pd.Series,
        pl.Series,
        lambda numbers: pd.Series(numbers).sort_values(),
        lambda numbers: pd.DataFrame(np.eye(2)[numbers]),
        lambda numbers: pd.DataFrame(np.eye(2)[numbers][:, ::-1], columns=["b", "a"]),
        lambda numbers: pl.DataFrame({"label": numbers, "score": [0.5] * len(numbers)}),
    ],
)
def test_the_answers_of_a_batch_may_come_in_any_container(predict):
    assert [answer[0] + answer[2:] for answer in ask(predict, [1, 0, 0, 1, 1], batch=3)] == list("baabb")


def test_a_function_may_use_up_its_list():
    assert ask(lambda numbers: [numbers.pop(0) for _ in range(len(numbers))], [1, 0], batch=2) == ["b", "a"]
