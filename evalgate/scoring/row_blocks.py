"""Reads many rows of scores as one matrix, and finds the few among them that have to be scored."""

from collections.abc import Hashable, Iterable
from itertools import repeat
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from evalgate.model.answers import Answer
from evalgate.model.cases import EXPECTED
from evalgate.model.findings import Finding
from evalgate.model.score_rows import ROWS, RowClasses, classes_of
from evalgate.scoring.scopes import Scope
from evalgate.scoring.tasks import Task
from evalgate.support.lines import Indices
from evalgate.support.memo import Memo

Mask = NDArray[np.bool_]


def _matrix(rows: list[bytes], width: int) -> NDArray[np.floating]:
    """Returns binary rows as one matrix. Its floats have 4 bytes only if those of every row do."""
    if len(set(map(len, rows))) > 1:
        rows = [row if len(row) == 8 * width else np.frombuffer(row, "<f4").astype("<f8").tobytes() for row in rows]
    kind = "<f4" if len(rows[0]) == 4 * width else "<f8"
    return np.frombuffer(b"".join(rows), kind).reshape(len(rows), width)


class RowBlock:
    """Rows of the same classes: their scores, and which of those passed the threshold."""

    def __init__(self, answers: list[bytes]) -> None:
        self.rows = rows = list(map(ROWS.decode, answers))
        self.classes: RowClasses = classes_of(rows[0])
        width, data = len(self.classes.names), list(map(attrgetter("row"), rows))
        self.scores = _matrix(data, width)
        self.kept_positions: list[tuple[int, ...] | None] = list(map(attrgetter("kept"), rows))
        self.kept: Mask = np.zeros(self.scores.shape, bool)
        self.kept[[kept is None for kept in self.kept_positions]] = True
        listed = [kept or () for kept in self.kept_positions]
        row_of = np.repeat(np.arange(len(rows)), list(map(len, listed)))
        self.kept[row_of, np.array([at for kept in listed for at in kept], np.int64)] = True

    def answer(self, at: int) -> Answer:
        """Returns one row as findings, without the candidates, which change no outcome."""
        row, names = self.rows[at], self.classes.names
        if row.kept is None:
            return Answer(self.classes.findings(row)[0])
        scores = self.scores[at].tolist()
        best_first = sorted(row.kept, key=scores.__getitem__, reverse=True)
        return Answer([Finding(names[each], score=scores[each]) for each in best_first])

    def has_tied_row(self) -> bool:
        """Says whether some row has several findings, all with one score."""
        highest = self.scores.max(axis=1, where=self.kept, initial=-np.inf)
        lowest = self.scores.min(axis=1, where=self.kept, initial=np.inf)
        return bool((self.kept[highest == lowest].sum(axis=1) > 1).any())


class RowView:
    """What a task makes of the columns of rows."""

    def __init__(self, task: Task, classes: RowClasses) -> None:
        self.task, self.given = task, [Finding(name) for name in classes.names]
        self.labels = [found.label if found else None for found in map(task.matcher.scored, self.given)]
        """For each column, the corpus's name for it, or None if it is not scored."""
        self.is_scored: Mask = np.array([label is not None for label in self.labels])
        self.wanted = Memo[bytes, Mask](self._wanted)
        self.in_scope = Memo[Scope, Mask](self._in_scope)

    def keys(self, block: RowBlock, expected: list[bytes], scopes: list[Scope] | None) -> Iterable[Hashable]:
        """Returns a key for each row, such that rows with equal keys have equal outcomes. None equals no other key."""
        top, layout = self.task.matcher.top, self.task.layout
        if not (top or layout or self.task.has_classes):
            return zip(expected, block.kept_positions, scopes or repeat(None), strict=False)
        if top != 1 or scopes or (layout and not self.task.traits.has_one_class):
            return repeat(None, len(expected))
        kept = np.where(block.kept, block.scores, -np.inf)
        best = np.where(block.kept.any(axis=1), kept.argmax(axis=1), -1).tolist()
        ranks = self._first_match(kept, expected).tolist() if layout else repeat(0)
        return zip(expected, best, ranks, strict=False)

    def top_scores(self, block: RowBlock, scopes: list[Scope] | None) -> NDArray[np.floating]:
        """Returns each row's highest score among the candidates that are scored, or -inf if there is none."""
        scores = block.scores
        if scopes:
            scores = np.where(list(map(self.in_scope.__getitem__, scopes)), scores, -np.inf)
        if self.task.matcher.top and not self.is_scored.all():
            # The best are picked before any is left out.
            rest = np.argsort(-scores, axis=1, kind="stable")[:, self.task.matcher.top :]
            scores = scores.copy()
            np.put_along_axis(scores, rest, -np.inf, axis=1)
        highest: NDArray[np.floating] = scores.max(axis=1, where=self.is_scored, initial=-np.inf)
        return highest

    def _first_match(self, kept: NDArray[np.floating], expected: list[bytes]) -> Indices:
        """Returns the position of each row's best expected class, or 0. Ties are in the order of the classes."""
        matching = np.where(list(map(self.wanted.__getitem__, expected)), kept, -np.inf)
        column, score = matching.argmax(axis=1)[:, None], matching.max(axis=1)[:, None]
        ahead = (kept > score) | ((kept == score) & (np.arange(kept.shape[1]) < column))
        return np.where(np.isfinite(score[:, 0]), ahead.sum(axis=1) + 1, 0)

    def _wanted(self, expected: bytes) -> Mask:
        wanted = {found.label for found in self.task.matcher.wanted(EXPECTED.decode(expected))}
        is_wanted: Mask = self.is_scored & np.array([label in wanted or None in wanted for label in self.labels])
        return is_wanted

    def _in_scope(self, scope: Scope) -> Mask:
        if self.task.traits.has_label_sets:
            unknown = () if scope is None else set(self.task.labels).difference(scope)
            return np.array([label not in unknown for label in self.labels])
        return np.array([not scope or self.task.matcher.in_scope(found, scope) is not None for found in self.given])
