"""Asks a detector about several cases in one call. A batch that fails is asked again case by case."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, pairwise, repeat
from typing import Any

from msgspec import Raw

from evalgate.detectors.contract import CaseError
from evalgate.model.answers import Record
from evalgate.model.contents import KEY
from evalgate.running.pool.protocol import IS_IN_BATCH, RUNNING_CASE
from evalgate.running.worker.call_detector import Answerer
from evalgate.running.worker.list_replies import InputBatch


class _PackedRows(list[Raw]):
    """The finished answers of a batch whose reply was a matrix of scores."""


class Batcher:
    """Answers cases in batches. `note_failure` is told why a batch failed, in words that quote no case."""

    def __init__(self, answerer: Answerer, note_failure: Callable[[str], object] = lambda _: None) -> None:
        self.answerer, self.note_failure, self.slot = answerer, note_failure, answerer.slot
        self.sizes = {member: each.batch for member, each in enumerate(answerer.job.members) if each.batch}

    def records(self, cases: Sequence[int], sources: Sequence[Any]) -> Iterator[Record]:
        """Yields the records for the cases of one batch, in order."""
        count = len(cases)
        # Other neighbours, and none, show a determinism gate whether an answer depends on them.
        cuts = {0, 1, (count + 2) // 3, count} if self.answerer.job.is_repeat else {0, count}
        for start, end in pairwise(sorted(cuts)):
            yield from self._together(cases[start:end], sources[start:end])

    def _together(self, cases: Sequence[int], sources: Sequence[Any]) -> Iterator[Record]:
        answerer, slot = self.answerer, self.slot
        slot[RUNNING_CASE] = cases[0]
        replies = self._replies(sources) if len(cases) > 1 else {}
        share = answerer.seconds / len(cases) if replies else 0.0
        if isinstance(rows := replies.get(0), _PackedRows):
            yield from map(Record, cases, rows, repeat(round(share, 7)))
            return
        for at, case in enumerate(cases):
            slot[RUNNING_CASE] = case
            own = {member: each[at] for member, each in replies.items()}
            yield answerer.completed(case, sources[at], None, own, share)

    def _replies(self, sources: Sequence[Any]) -> dict[int, list[Any]]:
        """Returns the replies of each member that takes lists, or none at all if a call failed."""
        self.answerer.seconds, self.slot[IS_IN_BATCH] = 0.0, 1
        try:
            return {member: self._replies_of(member, sources) for member in self.sizes}
        except self.answerer.stops:
            raise
        except BaseException as error:
            self.note_failure(error.cause if isinstance(error, CaseError) else type(error).__name__)
            return {}
        finally:
            self.slot[IS_IN_BATCH] = 0

    def _replies_of(self, member: int, sources: Sequence[Any]) -> list[Any]:
        size = self.sizes[member]
        parts = [self._call(member, sources[start : start + size]) for start in range(0, len(sources), size)]
        return parts[0] if len(parts) == 1 else list(chain.from_iterable(parts))

    def _call(self, member: int, sources: Sequence[Any]) -> list[Any]:
        answerer = self.answerer
        with ExitStack() as copies:
            inputs = InputBatch(
                copies.enter_context(answerer.copies.of(value)) if type(value) is dict and KEY in value else value
                for value in map(answerer.value_of, sources)
            )
            replies: Any = answerer.timed(member, inputs, None, None)
        if isinstance(replies, list):
            return replies
        # It is a matrix. With several members, its rows must still be joined with the others' answers.
        if len(answerer.detectors) == 1 and (rows := answerer.interpreters[0].packed_rows(replies)):
            return _PackedRows(rows)
        return list(replies.tolist())
