"""How figures are written. Rounding never carries a figure onto or across a threshold."""

from collections.abc import Iterable
from fractions import Fraction

from evalgate.model.metrics import Kind

UNDEFINED = "n/a"


def _decimal(value: Fraction, marks: Iterable[Fraction], places: int) -> str:
    def side(number: Fraction, mark: Fraction) -> int:
        return (number > mark) - (number < mark)

    marks = list(marks)
    while places < 40 and any(side(round(value, places), mark) != side(value, mark) for mark in marks):
        places += 1
    whole, rest = divmod(int(abs(round(value, places)) * 10**places), 10**places)
    return f"{'-' * (value < 0)}{whole:,}.{rest:0{places}}"


def percent(value: Fraction | float | None, marks: Iterable[Fraction] = ()) -> str:
    if value is None:
        return UNDEFINED
    return _decimal(Fraction(value) * 100, [100 * mark for mark in (*marks, Fraction(0), Fraction(1))], 1) + "%"


def figure(value: Fraction | float | None, kind: Kind, marks: Iterable[Fraction] = ()) -> str:
    if value is None or kind.is_proportion:
        return percent(value, marks)
    if kind.family == "latency":
        return _decimal(Fraction(value), [*marks, Fraction(0)], 3) + " s"
    return f"{int(value):,}"


def change(value: Fraction | float | None, kind: Kind, marks: Iterable[Fraction] = ()) -> str:
    """A signed difference; of a rate, in percentage points."""
    if value is None:
        return UNDEFINED
    return "+" * (value > 0) + figure(value, kind, marks).removesuffix("%")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNDEFINED
    if seconds >= 120:
        return f"{int(seconds // 60):,} min {int(seconds % 60)} s"
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3f}".rstrip("0").rstrip(".") + " ms"
