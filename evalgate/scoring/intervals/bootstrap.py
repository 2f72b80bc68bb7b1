"""Resamples cases as one multinomial draw over their distinct values, so that order and count hardly matter."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from evalgate.model.settings import Statistics
from evalgate.scoring.score_table import Floats
from evalgate.support.lines import Indices

MOST_CELLS = 256
_BATCH_NUMBERS = 2**19


def collapse(values: Floats, weights: Indices) -> tuple[Floats, Indices]:
    """Returns the distinct rows in a fixed order, with their summed weights."""
    if not len(values):
        return values, weights
    order = np.lexsort(values.T)
    values = values[order]
    firsts = np.flatnonzero(np.append(True, (values[1:] != values[:-1]).any(axis=1)))
    return values[firsts], np.add.reduceat(weights[order], firsts)


def draws(weights: Indices, statistics: Statistics) -> Iterator[Floats]:
    """Yields how often each cell is drawn in each resample, in batches of bounded size."""
    if len(weights) * statistics.n_boot <= _BATCH_NUMBERS:
        return iter(_recent_draws(tuple(weights.tolist()), statistics.seed, statistics.n_boot))
    return _new_draws(weights, statistics.seed, statistics.n_boot)


@lru_cache(maxsize=4)
def _recent_draws(weights: tuple[int, ...], seed: int, resamples: int) -> list[Floats]:
    """Keeps the last few draws, since related metrics often split the cases alike."""
    return list(_new_draws(np.array(weights), seed, resamples))


def _new_draws(weights: Indices, seed: int, resamples: int) -> Iterator[Floats]:
    generator, cells, cases = np.random.default_rng(seed), len(weights), int(weights.sum())
    # With about one case a cell, drawing the cases themselves is quicker.
    cell_of_case = np.repeat(np.arange(cells), weights) if cases < 4 * cells else None
    batch = max(1, _BATCH_NUMBERS // (cells if cell_of_case is None else cases))
    for start in range(0, resamples, batch):
        size = min(batch, resamples - start)
        if cell_of_case is None:
            yield generator.multinomial(cases, weights / cases, size).astype(np.float64)
        else:
            drawn = cell_of_case[generator.integers(cases, size=(size, cases))] + cells * np.arange(size)[:, None]
            yield np.bincount(drawn.ravel(), minlength=size * cells).reshape(size, cells).astype(np.float64)


def resampled_sums(values: Floats, weights: Indices, statistics: Statistics, most_cells: int = MOST_CELLS) -> Floats:
    """Returns the column sums of each resample.

    Past `most_cells` distinct rows, only a quarter as many, the most extreme, are drawn one by one. The sum of the
    others is drawn from the normal distribution with their mean and covariance, which bounds the cost.
    """
    values, weights = collapse(values, weights)
    if len(values) <= most_cells:
        return np.concatenate([np.einsum("rc,cv->rv", counts, values) for counts in draws(weights, statistics)])
    centred = values - np.average(values, axis=0, weights=weights)
    spread = np.sqrt(np.average(centred**2, axis=0, weights=weights))
    order = np.argsort(-(np.abs(centred) / np.where(spread, spread, 1)).max(axis=1), kind="stable")
    extreme, bulk = np.split(order, [most_cells // 4])
    cells = np.vstack([values[extreme], np.average(values[bulk], axis=0, weights=weights[bulk])])
    counts = np.concatenate(
        [
            np.column_stack([part @ cells, part[:, -1]])
            for part in draws(np.append(weights[extreme], weights[bulk].sum()), statistics)
        ]
    )
    covariance = np.atleast_2d(np.cov(values[bulk].T, fweights=weights[bulk], ddof=0))
    generator = np.random.default_rng([statistics.seed, 1])
    noise = generator.multivariate_normal(np.zeros(values.shape[1]), covariance, len(counts), check_valid="ignore")
    sums: Floats = counts[:, :-1] + noise * np.sqrt(counts[:, -1:])
    return sums


def quotient(numerators: Floats, denominators: Floats) -> Floats:
    """Divides two arrays, and gives NaN where there is nothing to divide by."""
    result: Floats = np.divide(numerators, denominators, out=np.full(numerators.shape, np.nan), where=denominators > 0)
    return result


def quantiles(values: Floats, *shares: float) -> list[float] | None:
    """Returns quantiles by linear interpolation, leaving out NaN, or None if no value is left."""
    ordered = np.sort(values[~np.isnan(values)])
    if not len(ordered):
        return None
    found: list[float] = np.interp(np.array(shares) * (len(ordered) - 1), np.arange(len(ordered)), ordered).tolist()
    return found
