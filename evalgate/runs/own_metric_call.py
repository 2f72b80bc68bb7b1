"""Calls one of the user's own metrics and checks its answer. `main` does so in a process of its own."""

import math
import pickle
import sys
from collections.abc import Callable
from decimal import Decimal
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import msgspec

from evalgate.detectors.python.function import find_function
from evalgate.support.errors import brief

_LARGEST_EXACT = 2**53


class Outcome(msgspec.Struct, frozen=True):
    """A metric's value, or else what went wrong. Only `detail` may quote a case."""

    value: int | float | None = None
    problem: str = ""
    detail: str = ""


def outcome_of(function: Callable[..., object], cases: list[dict[str, Any]]) -> Outcome:
    """Returns the finite number that the function gives for these cases, or why there is none."""
    try:
        value: Any = function(cases)
        number = float(value) if isinstance(value, Real | Decimal) and not isinstance(value, bool) else math.nan
    except (Exception, SystemExit) as error:
        return Outcome(problem=f"raised {type(error).__name__}", detail=brief(str(error), 2000))
    if not math.isfinite(number):
        return Outcome(problem="gave no finite number", detail=f"It returned {brief(value)}.")
    return Outcome(int(number) if isinstance(value, Integral) and abs(number) < _LARGEST_EXACT else number)


def main() -> None:
    """Takes the function's name, the file of cases and the file for the outcome from the command line."""
    target, given, answer = sys.argv[1:]
    del sys.argv[1:]
    try:
        function = find_function(target, Path.cwd())
    except Exception as error:
        outcome = Outcome(problem="could not be loaded", detail=brief(f"{type(error).__name__}: {error}", 2000))
    else:
        outcome = outcome_of(function, pickle.loads(Path(given).read_bytes()))
    Path(answer).write_bytes(msgspec.json.encode(outcome))
