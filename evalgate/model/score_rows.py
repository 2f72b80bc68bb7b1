"""Saves a score for each class as one row of binary floats, and reads it back exactly.

A row does not repeat the names of its classes. It has a hash of them, and `classes_named` must have been given the same
names in this process before the row is read.
"""

import hashlib
import math
import struct
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import compress, repeat
from operator import attrgetter
from typing import TYPE_CHECKING

import msgspec

from evalgate.model.findings import Finding

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

FEWEST_CLASSES = 3
_SCORE = attrgetter("score")
_encode = msgspec.json.Encoder().encode


class Row(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """An answer whose candidates are all the classes, each with a score and nothing else, best first."""

    row: bytes
    """Little-endian floats in the order of the classes: of 4 bytes if that loses nothing, and otherwise of 8."""
    of: str
    """The key of the classes."""
    kept: tuple[int, ...] | None = None
    """The positions of the classes that passed the threshold, rising. None stands for all."""


ROWS = msgspec.json.Decoder(Row)
_START = b'{"row":'


def is_row(answer: bytes | msgspec.Raw) -> bool:
    """Says whether an encoded answer is a Row."""
    return memoryview(answer)[: len(_START)] == _START


class RowClasses:
    """Writes and reads the rows of one list of classes."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.names, self.key = names, hashlib.sha256(_encode(names)).hexdigest()[:12]
        self.position = {name: at for at, name in enumerate(names)}
        self.single, self.double = struct.Struct(f"<{len(names)}f"), struct.Struct(f"<{len(names)}d")

    def packed(self, scores: Sequence[float], kept: Sequence[int] | None = None) -> msgspec.Raw:
        """Returns the encoded row of these finite scores."""
        keeps_all = kept is None or len(kept) == len(scores)
        return msgspec.Raw(_encode(Row(self._binary(scores), self.key, None if keeps_all else tuple(kept or ()))))

    def packed_matrix(self, matrix: "NDArray[np.floating]", floors: Sequence[float] | None) -> list[msgspec.Raw]:
        """Returns what `packed` gives for each row of a matrix. A score is kept if it reaches its class's floor."""
        singles, doubles = matrix.astype("<f4", order="C"), matrix.astype("<f8", order="C")
        is_single = (singles == doubles).all(axis=1).tolist()
        binary = [(singles if fits else doubles)[at].tobytes() for at, fits in enumerate(is_single)]
        kept: Iterable[tuple[int, ...] | None] = repeat(None)
        if floors is not None:
            positions = range(len(floors))
            kept = [None if all(row) else tuple(compress(positions, row)) for row in (doubles >= floors).tolist()]
        return list(map(msgspec.Raw, map(_encode, map(Row, binary, repeat(self.key), kept))))

    def packed_findings(self, findings: list[Finding], candidates: list[Finding] | None) -> msgspec.Raw | None:
        """Returns the encoded row that reads back as just these findings and candidates, or None if there is none."""
        every = findings if candidates is None else candidates
        if len(every) != len(self.names):
            return None
        given = {found.label: found.score for found in every}
        scores = [score for name in self.names if type(score := given.get(name)) is float and math.isfinite(score)]
        if len(scores) < len(self.names):
            return None
        kept = sorted(self.position[found.label] for found in findings if found.label in self.position)
        data = self.packed(scores, kept)
        return data if self.findings(ROWS.decode(data)) == (findings, candidates) else None

    def findings(self, row: Row) -> tuple[list[Finding], list[Finding] | None]:
        """Returns a row's findings, and its candidates if the threshold left any out."""
        scores = (self.single if len(row.row) == self.single.size else self.double).unpack(row.row)
        nowhere = repeat(None)
        every = list(map(Finding, self.names, nowhere, nowhere, nowhere, scores))
        ranked = sorted(every, key=_SCORE, reverse=True)
        if row.kept is None:
            return ranked, None
        return sorted(map(every.__getitem__, row.kept), key=_SCORE, reverse=True), ranked

    def _binary(self, scores: Sequence[float]) -> bytes:
        try:
            # One score settles it for nearly every row of doubles.
            if _ONE.unpack(_ONE.pack(scores[0]))[0] == scores[0]:
                short = self.single.pack(*scores)
                if self.single.unpack(short) == tuple(scores):
                    return short
        except OverflowError:
            pass
        return self.double.pack(*scores)


_ONE = struct.Struct("<f")
_BY_KEY: dict[str, RowClasses] = {}


@cache
def classes_named(names: tuple[str, ...]) -> RowClasses:
    """Returns the writer of rows for these classes, and makes such rows readable in this process."""
    classes = RowClasses(names)
    return _BY_KEY.setdefault(classes.key, classes)


def classes_of(row: Row) -> RowClasses:
    """Returns the classes that a row scores."""
    if row.of not in _BY_KEY:
        raise msgspec.ValidationError("a row of scores is for other classes than those of its run")
    return _BY_KEY[row.of]
