"""Asks a callable in the caller's own process, where no timeout or crash can be contained."""

import math
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from evalgate.detectors.python.function import as_detector
from evalgate.model.cases import Cases
from evalgate.model.detector_settings import DetectorSettings, Job, ScoreFloor
from evalgate.model.offsets import Unit
from evalgate.model.reading.reader import Reading
from evalgate.running.pool import protocol
from evalgate.running.pool.chunks import AnsweredChunk, batched
from evalgate.running.worker.batch import Batcher
from evalgate.running.worker.call_detector import Answerer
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
) -> Iterator[AnsweredChunk]:
    """Answers every case, in order. With `batch`, the function gets lists of up to that many inputs."""
    if batch is not None and batch < 1:
        raise ValueError(f"a batch of {batch} holds no case")
    input_of = input_of or cases.input
    detector = as_detector(function, options or {}, gets_lists=batch is not None)
    settings = DetectorSettings(
        kind="python", threshold=threshold, fields=fields or {}, offsets=offsets, timeout=math.inf, batch=batch
    )
    answerer = Answerer(
        Job("detector", (settings,), str(Path.cwd()), reading=reading),
        None,
        memoryview(bytearray(protocol.SLOT_BYTES)).cast("q"),
        build=lambda *_: detector,
        value_of=input_of,
        input_of=lambda case: cases.input(case),
        stops=_STOPS,
    )
    everything = range(len(cases))
    if batch is None:
        return batched(answerer.detect(case, case, b"", None) for case in everything)
    batcher, groups = Batcher(answerer), (everything[start : start + batch] for start in everything[::batch])
    return batched(record for group in groups for record in batcher.records(group, group))
