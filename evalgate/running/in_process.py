"""Asks a callable in the caller's own process, where no timeout or crash can be contained."""

import math
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from evalgate.detectors.python.function import as_detector
from evalgate.model.answers import Record
from evalgate.model.cases import Cases
from evalgate.model.detector_settings import DetectorSettings, Job, ScoreFloor
from evalgate.model.offsets import Unit
from evalgate.model.reading.reader import Reading
from evalgate.running.pool import protocol
from evalgate.running.pool.chunks import AnsweredChunk, batched
from evalgate.running.worker.batch import Batcher
from evalgate.running.worker.call_detector import Answerer
from evalgate.support import limits
from evalgate.support.errors import Interrupted

_STOPS = (KeyboardInterrupt, Interrupted)


def answer_here(
    function: Callable[..., object],
    options: Mapping[str, Any] | None,
    threshold: ScoreFloor | None,
    batch: int | None,
    cases: Cases,
    reading: Reading,
    input_of: Callable[[int], object] | None = None,
    fields: dict[str, str] | None = None,
    offsets: Unit = "characters",
    *,
    choices: dict[str, Any] | None = None,
    error_labels: tuple[str, ...] = (),
    note_failure: Callable[[str], object] = lambda _: None,
) -> Iterator[AnsweredChunk]:
    """Answers every case, in order. With `batch`, the function gets lists of up to that many inputs.

    `note_failure` is told why a batch failed, before its cases are asked one by one.
    """
    if batch is not None and batch < 1:
        raise ValueError(f"a batch of {batch} holds no case")
    input_of = input_of or cases.input
    detector = as_detector(function, options or {}, gets_lists=batch is not None, reading=reading)
    settings = DetectorSettings(
        kind="python",
        threshold=threshold,
        fields=fields or {},
        offsets=offsets,
        timeout=math.inf,
        batch=batch,
        choices=choices or {},
        error_labels=error_labels,
    )
    spares: dict[int, object] = {}

    def value_in_batch(case: int) -> object:
        """Gives the caller's own object first, and for a retry a copy from before the batch could change it."""
        if case in spares:
            return spares.pop(case)
        value = input_of(case)
        spares[case] = _copied(value)
        return value

    answerer = Answerer(
        Job("detector", (settings,), str(Path.cwd()), reading=reading),
        None,
        memoryview(bytearray(protocol.SLOT_BYTES)).cast("q"),
        build=lambda *_: detector,
        value_of=input_of if batch is None else value_in_batch,
        input_of=lambda case: cases.input(case),
        stops=_STOPS,
    )
    everything = range(len(cases))
    if batch is None:
        return batched(answerer.detect(case, case, b"", None) for case in everything)
    batcher = Batcher(answerer, note_failure)

    def records() -> Iterator[Record]:
        for start in everything[::batch]:
            group = everything[start : start + batch]
            yield from batcher.records(group, group)
            spares.clear()

    return batched(records())


def _copied(value: Any, depth: int = 0) -> object:
    """Copies built-in containers and numpy arrays. Other objects may be huge or hold resources, and are shared."""
    kind = type(value)
    if kind is str or depth > limits.NESTING:
        return value
    if kind is dict:
        return {key: _copied(item, depth + 1) for key, item in value.items()}
    if kind in (list, tuple):
        return kind([_copied(item, depth + 1) for item in value])
    return value.copy() if kind in (set, bytearray, np.ndarray) else value
