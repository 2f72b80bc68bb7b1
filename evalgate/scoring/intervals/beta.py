"""Computes quantiles of the beta distribution.

Importing SciPy for them would take longer than the rest of a small run.
"""

import math
from functools import lru_cache


def _continued_fraction(a: float, b: float, x: float) -> float:
    """Evaluates the continued fraction of the incomplete beta function, by Lentz's method."""
    c, d = 1.0, 1 / ((1 - (a + b) * x / (a + 1)) or 1e-300)
    total = d
    for m in range(1, 1_000_000):
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        for term in (even, odd):
            d, c = 1 / ((1 + term * d) or 1e-300), (1 + term / c) or 1e-300
            total *= d * c
        if abs(d * c - 1) < 1e-14:
            break
    return total


def _log_kernel(a: float, b: float, x: float) -> float:
    return math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) + a * math.log(x) + b * math.log1p(-x)


def beta_cdf(a: float, b: float, x: float) -> float:
    """Returns the probability that a beta(a, b) variable is at most x."""
    if not 0 < x < 1:
        return float(x >= 1)
    kernel = math.exp(_log_kernel(a, b, x))
    if x < (a + 1) / (a + b + 2):
        return kernel * _continued_fraction(a, b, x) / a
    return 1 - kernel * _continued_fraction(b, a, 1 - x) / b


@lru_cache(maxsize=4096)
def beta_quantile(a: float, b: float, probability: float) -> float:
    """Inverts `beta_cdf` by Newton's method, and halves a bracket where a step would leave it."""
    if b == 1:
        return float(probability ** (1 / a))
    low, high, mean = 0.0, 1.0, a / (a + b)
    spread = math.sqrt(mean * (1 - mean) / (a + b + 1))
    x = mean + 4.91 * (probability**0.14 - (1 - probability) ** 0.14) * spread
    for _ in range(200):
        if not low < x < high:
            x = (low + high) / 2
            if not low < x < high:
                break
        excess = beta_cdf(a, b, x) - probability
        low, high = (low, x) if excess > 0 else (x, high)
        density = math.exp(_log_kernel(a, b, x)) / (x * (1 - x))
        step = excess / density if density else math.inf
        x -= step
        if abs(step) < 1e-7 * min(spread, x, 1 - x):
            break
    return min(max(x, low), high)


def exact_bounds(rate: float, size: float, tail: float) -> tuple[float, float]:
    """Returns Clopper-Pearson bounds that each leave `tail` outside. The size need not be whole."""
    hits, misses = rate * size, (1 - rate) * size
    low = beta_quantile(hits, misses + 1, tail) if hits > 0 else 0.0
    return low, 1 - beta_quantile(misses, hits + 1, tail) if misses > 0 else 1.0


def t_quantile(degrees: float, tail: float) -> float:
    """Returns the point of Student's t distribution that has `tail` above it."""
    x = beta_quantile(degrees / 2, 0.5, 2 * tail) if tail < 0.5 else 1.0
    return math.sqrt(degrees * (1 - x) / x)
