"""Keeps the values that `env` takes from the environment out of what is saved or shown."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import msgspec

from evalgate.detectors.programs.launch import referenced
from evalgate.model.answers import ENCODER
from evalgate.model.detector_settings import Job
from evalgate.running.pool.chunks import AnsweredChunk
from evalgate.support.errors import EvalgateError

# A shorter value is no secret, and would be found inside other words.
_SHORTEST = 6
_SCORED = ("label", "steps", "level", "cwe")


class Mask:
    def __init__(self, job: Job, environment: Mapping[str, str]) -> None:
        taken = {name: value for each in job.members for name, value in referenced(each, environment).items()}
        longest_first = sorted(taken.items(), key=lambda item: -len(item[1]))
        self.names = {
            form: f"${{{name}}}"
            for name, value in longest_first
            if len(value) >= _SHORTEST and value.isprintable()
            # A raw reply has it as JSON.
            for form in (value, _in_json(value))
        }

    def text(self, text: str) -> str:
        for value, name in self.names.items():
            text = text.replace(value, name)
        return text

    @contextmanager
    def over_errors(self) -> Iterator[None]:
        try:
            yield
        except EvalgateError as error:
            error.args = (self.text(str(error)),)
            raise

    def batch(self, batch: AnsweredChunk) -> AnsweredChunk:
        if not any(_in_json(value).encode() in batch.records for value in self.names):
            return batch
        records = msgspec.json.Decoder().decode_lines(batch.records)
        return AnsweredChunk(batch.cases, ENCODER.encode_lines(map(self._within, records)))

    def _within(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: part if key in _SCORED else self._within(part) for key, part in value.items()}
        if isinstance(value, list):
            return list(map(self._within, value))
        return self.text(value) if isinstance(value, str) else value


def _in_json(text: str) -> str:
    return ENCODER.encode(text).decode()[1:-1]
