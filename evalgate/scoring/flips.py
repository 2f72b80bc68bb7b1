"""Finds the cases that were answered differently once their text was changed."""

from collections import Counter
from functools import lru_cache

import numpy as np

from evalgate.model.answers import ANSWERS, RECORDS
from evalgate.model.cases import EXPECTED
from evalgate.scoring.scopes import Scope
from evalgate.scoring.score_table import Table
from evalgate.scoring.tasks import CaseContext
from evalgate.support.lines import Indices, Lines


def flipped_cases(table: Table, scored: Lines, changed: Lines) -> Indices:
    """Returns the cases in `changed` whose number of findings with some label differs from the scored pass.

    An error on either side is a flip, since nothing was shown to hold.
    """
    task = table.task.without_ranks()

    @lru_cache(maxsize=1024)
    def labels_of(expected: bytes, answer: bytes, scope: Scope) -> Counter[str | None] | None:
        """As scoring sees them, so a classifier has one, and a flag without a label counts. None for an error."""
        case = task.score_case(EXPECTED.decode(expected), ANSWERS.decode(answer), CaseContext(None, scope))
        if case.error is not None:
            return None
        return Counter(found.label for found in task.matcher.kept(case.answer.findings))

    flipped, altered = [], np.flatnonzero(changed.lengths)
    for (index, first), (_, second) in zip(scored.each(altered), changed.each(altered), strict=True):
        expected, scope = table.cases.expected[index], task.scope_of(index)
        before, after = (labels_of(expected, bytes(RECORDS.decode(line).answer), scope) for line in (first, second))
        if before is None or before != after:
            flipped.append(index)
    return np.array(flipped, np.int64)
