"""Draws a seeded sample of cases, in the corpus's proportions."""

from collections.abc import Sequence

import numpy as np

from evalgate.model.cases import Cases, Expected
from evalgate.support.lines import Indices


def sample_of(cases: Cases, size: int, seed: int) -> Indices:
    """Returns the positions of `size` cases.

    They are evenly spaced in an order by kind, labels and tags, so that each has its share to within a case or so.
    """
    if size >= len(cases):
        return cases.everything()
    kinds = _ranks([_kind(expected) for _, expected in cases.distinct_expected()])[cases.expected_codes[1]]
    draw = np.random.default_rng(seed)
    order = np.lexsort((draw.permutation(len(cases)), _ranks(cases.tags), kinds))
    return np.sort(order[(np.arange(size) * len(cases) + draw.integers(len(cases))) // size])


def _kind(expected: Expected) -> bytes:
    if not expected:
        return b"unlabelled" if expected is None else b"clean"
    labels = [] if expected is True else sorted({found.label or "" for found in expected})
    return f"positive {labels}".encode()


def _ranks(keys: Sequence[bytes]) -> Indices:
    rank = {key: at for at, key in enumerate(sorted(set(keys)))}
    return np.fromiter(map(rank.__getitem__, keys), np.int64, len(keys))
