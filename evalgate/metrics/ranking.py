"""Defines the metrics of ranked answers, whose names carry their parameters: top_5, prefix_2_top_1, mrr@CONSTRAINT."""

import re
from typing import Any

import numpy as np

from evalgate.metrics.metric import Metric, Need, Ranked, Subject, ratio
from evalgate.scoring.outcomes import FIRST_MATCH, FIRST_PREFIX, FIRST_VALID, Columns

EXAMPLES = ("valid_rate", "valid_mrr", "mrr", "top_1", "top_5", "top_10", "prefix_1_top_1")
_NAME = re.compile(
    r"(?P<base>valid_rate|valid_mrr|mrr|(?:prefix_(?P<depth>[1-9]\d{0,5})_)?top_(?P<k>[1-9]\d{0,8}))"
    r"(?:@(?P<constraint>.+))?"
)


def ranked_metric(name: str) -> Metric | None:
    """Returns the ranked metric of this name, or None if the name is not one."""
    written = _NAME.fullmatch(name)
    if not written:
        return None
    k, depth = (int(written[key]) if written[key] else None for key in ("k", "depth"))
    of_validity, constraint = written["base"] in ("valid_rate", "valid_mrr"), written["constraint"]
    is_reciprocal = written["base"] in ("mrr", "valid_mrr")

    def parts(c: Columns) -> tuple[Any, Any]:
        assert c.layout
        offset = FIRST_VALID if of_validity else FIRST_MATCH
        if depth:
            offset = FIRST_PREFIX + c.layout.depths.index(depth)
        rank = c.ranks[c.layout.column(constraint, offset)]
        credit = 1 / np.maximum(rank, 1) if is_reciprocal else rank <= (k or np.inf)
        return (rank > 0) * credit, c.all if of_validity else c.positive

    needs: tuple[Need, ...] = () if of_validity else (Need.LABELLED,)
    if depth:
        needs += (Need.STEPS,)
    return ratio(
        name,
        parts,
        subject=Subject.RANKING,
        needs=needs,
        ranked=Ranked(depth, constraint),
        is_best_when_perfect=not of_validity,
    )
