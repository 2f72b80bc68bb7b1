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
from evalgate.support.masking import masked, secret_spellings

# A shorter value is no secret, and would be found inside other words.
_SHORTEST = 6
_SCORED = ("label", "steps", "level", "cwe")


class Mask:
    """Hides one job's secrets."""

    def __init__(self, job: Job, environment: Mapping[str, str]) -> None:
        taken = {name: value for each in job.members for name, value in referenced(each, environment).items()}
        secrets = {name: value for name, value in taken.items() if len(value) >= _SHORTEST and value.isprintable()}
        self.spellings = secret_spellings(secrets)

    def text(self, text: str) -> str:
        """Returns the text with `${NAME}` in place of each secret."""
        return masked(text, self.spellings)

    @contextmanager
    def over_errors(self) -> Iterator[None]:
        """Masks each part of an error that is raised in the block."""
        try:
            yield
        except EvalgateError as error:
            parts = {name: self.text(part) for name, part in error.parts().items()} | {"code": error.code}
            if parts == error.parts():
                raise
            raise error.replace(**parts) from None

    def batch(self, batch: AnsweredChunk) -> AnsweredChunk:
        """Returns the records with secrets masked, except in the fields that are scored."""
        if not any(_in_json(value).encode() in batch.records for value in self.spellings):
            return batch
        records = msgspec.json.Decoder().decode_lines(batch.records)
        return AnsweredChunk(batch.cases, ENCODER.encode_lines(map(self._in_record, records)))

    def _in_record(self, record: dict[str, Any]) -> Any:
        # A row is binary scores, in which a secret's letters are chance.
        return self._within(record) | ({"answer": record["answer"]} if "row" in record["answer"] else {})

    def _within(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: part if key in _SCORED else self._within(part) for key, part in value.items()}
        if isinstance(value, list):
            return list(map(self._within, value))
        return self.text(value) if isinstance(value, str) else value


def _in_json(text: str) -> str:
    return ENCODER.encode(text).decode()[1:-1]
