"""Writes figures as text. Rounding never carries a figure onto or across a threshold."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

UNDEFINED = "n/a"
_WIDE, _HAIR = 0.01, 0.0001


class Scale(NamedTuple):
    """The range of a figure, and how it is written."""

    name: str
    has_interval: bool = False
    """Such a figure ends at 1."""
    lowest: int = 0
    is_percent: bool = False


RATE = Scale("rate", has_interval=True, is_percent=True)
SIGNED_RATE = Scale("signed rate", has_interval=True, lowest=-1, is_percent=True)
CORRELATION = Scale("correlation", has_interval=True, lowest=-1)
COUNT = Scale("count")
SECONDS = Scale("seconds")


def _decimal(value: Fraction, marks: Iterable[Fraction], places: int) -> str:
    def side(number: Fraction, mark: Fraction) -> int:
        difference = number.numerator * mark.denominator - mark.numerator * number.denominator
        return (difference > 0) - (difference < 0)

    sides, rounded = [(mark, side(value, mark)) for mark in marks], round(value, places)
    while places < 40 and any(side(rounded, mark) != true_side for mark, true_side in sides):
        places += 1
        rounded = round(value, places)
    whole, rest = divmod(abs(rounded.numerator) * 10**places // rounded.denominator, 10**places)
    return f"{'-' if value < 0 else ''}{whole:,}.{rest:0{places}}"


def percent(value: Fraction | float | None, marks: Iterable[Fraction] = ()) -> str:
    """Writes a share as a percentage, with as many decimals as keep it on its side of each mark."""
    if value is None:
        return UNDEFINED
    return _decimal(Fraction(value) * 100, [100 * mark for mark in (*marks, Fraction(0), Fraction(1))], 1) + "%"


def figure(value: Fraction | float | None, scale: Scale, marks: Iterable[Fraction] = ()) -> str:
    """Writes a value as its scale asks, with as many decimals as keep it on its side of each mark."""
    if value is None or scale.is_percent:
        return percent(value, marks)
    if scale is SECONDS:
        return _decimal(Fraction(value), [*marks, Fraction(0)], 3) + " s"
    if scale is CORRELATION:
        return _decimal(Fraction(value), [*marks, Fraction(0), Fraction(1)], 3)
    # The mean of some counts need not be whole.
    return _decimal(Fraction(value), marks, 1) if value % 1 else f"{int(value):,}"


def interval(low: float, high: float, scale: Scale) -> str:
    """Writes an interval. If a wide one almost touches 0 or 1, that end is rounded outwards."""
    if high - low > _WIDE:
        low = 0 if 0 < low < _HAIR else low
        high = 1 if high > 1 - _HAIR else high
    return f"{figure(low, scale)} to {figure(high, scale)}"


def change(value: Fraction | float | None, scale: Scale, marks: Iterable[Fraction] = ()) -> str:
    """Writes a signed difference, in percentage points if it is of a rate."""
    if value is None:
        return UNDEFINED
    return ("+" if value > 0 else "") + figure(value, scale, marks).removesuffix("%")


def duration(seconds: float | None) -> str:
    """Writes a time in milliseconds, seconds or minutes."""
    if seconds is None:
        return UNDEFINED
    if seconds >= 120:
        return f"{int(seconds // 60):,} min {int(seconds % 60)} s"
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3f}".rstrip("0").rstrip(".") + " ms"
