"""Asks a callable in the caller's own process, where no timeout or crash can be contained."""

import math
import tempfile
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from time import perf_counter
from typing import Any

from evalgate.detectors.base import CaseError, Detector
from evalgate.detectors.function import as_detector
from evalgate.model.answers import Record
from evalgate.model.cases import Cases
from evalgate.model.contents import KEY
from evalgate.model.detector_settings import DetectorSettings, Job, ScoreFloor
from evalgate.model.offsets import Unit
from evalgate.model.reading import Reading
from evalgate.running import wire
from evalgate.running.answering import Answerer
from evalgate.running.feed import Answered, batched
from evalgate.support.errors import Interrupted, brief, plural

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
) -> Iterator[Answered]:
    """Answers every case, in order. With `batch`, the function gets lists of up to that many inputs."""
    if batch is not None and batch < 1:
        raise ValueError(f"a batch of {batch} holds no case")
    input_of = input_of or cases.input
    detector = as_detector(function, options or {}, gets_lists=batch is not None)
    settings = DetectorSettings(
        kind="python", threshold=threshold, fields=fields or {}, offsets=offsets, timeout=math.inf
    )
    answerer = Answerer(
        Job("detector", (settings,), str(Path.cwd()), reading=reading),
        Path(tempfile.gettempdir()),
        memoryview(bytearray(wire.SLOT_BYTES)).cast("q"),
        build=lambda *_: detector if batch is None else _with_lists_of_one(detector),
        value_of=input_of,
        input_of=lambda case: cases.input(case),
        stops=_STOPS,
    )

    def alone(case: int) -> Record:
        return answerer.detect(case, case, b"", None)

    def together(group: range) -> list[Record]:
        try:
            inputs = list(map(input_of, group))
            if any(type(value) is dict and KEY in value for value in inputs):
                return list(map(alone, group))
            started = perf_counter()
            replies = _replies(detector(inputs, None, None), len(group))
        except _STOPS:
            raise
        except BaseException:
            return list(map(alone, group))
        seconds = (perf_counter() - started) / len(group)
        return [answerer.record(case, case, reply, seconds) for case, reply in zip(group, replies, strict=True)]

    everything = range(len(cases))
    if batch is None or batch == 1:
        return batched(map(alone, everything))
    return batched(record for start in everything[::batch] for record in together(everything[start : start + batch]))


def _with_lists_of_one(detector: Detector) -> Detector:
    return lambda value, *_: _replies(detector([value], None, None), 1)[0]


def _replies(reply: Any, count: int) -> list[object]:
    if isinstance(reply, Iterator):
        reply = list(islice(reply, count + 1))
    elif hasattr(reply, "tolist"):
        reply = reply.tolist()
    if not isinstance(reply, list | tuple):
        raise CaseError(f"with 'batch' it must give a list, with an answer for each input: it gave {brief(reply)}")
    if len(reply) != count:
        raise CaseError(f"it gave {plural(len(reply), 'answer')} for {plural(count, 'input')}. Give one for each")
    return list(reply)
