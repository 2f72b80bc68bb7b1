"""The ways in which we end without a verdict, and help for wording them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager


class EvalgateError(Exception):
    """No verdict can be given. The message says where the cause is and how to fix it."""

    def __init__(self, message: str = "", *, fix: str = "") -> None:
        """A `fix` quotes no data, so `redact` leaves it readable."""
        super().__init__(f"{message} {fix}" if fix else message)
        self.fix = fix


class DataFreeError(EvalgateError):
    """Its message quotes nothing that `redact` would withhold."""


class UntrustedAnswers(EvalgateError):
    """It turned out at the end of a job that none of its answers can be trusted."""


class Interrupted(BaseException):
    """A signal asked us to stop."""

    def __init__(self, signal_number: int) -> None:
        super().__init__()
        self.signal_number = signal_number


@contextmanager
def redacting_errors(files: Iterable[str], redact: bool) -> Iterator[None]:
    """Under `redact`, an error in reading these files keeps only its place and its fix."""
    try:
        yield
    except EvalgateError as error:
        if not redact or isinstance(error, DataFreeError):
            raise
        message = str(error)
        name = max(filter(message.startswith, files), key=len, default="")
        line = re.match(r":\d+|, row \d+", message[len(name) :]) if name else None
        place = name + line[0] if line else name or "the data"
        fix = error.fix or "To see why, run it without 'redact' where the data may be shown."
        raise DataFreeError(f"{place}: this cannot be read, and 'redact' withholds the particulars. {fix}") from None


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence with the nearest valid name, or else the valid ones."""
    import difflib

    names = list(dict.fromkeys(valid))
    folded = {known.casefold(): known for known in names}
    nearest = difflib.get_close_matches(name.casefold(), list(folded)[:5000], n=1, cutoff=0.55)
    if nearest:
        return f"Did you mean '{folded[nearest[0]]}'?"
    return f"Choose from: {join_first(names, 20)}." if names else "There are none."


def join_first(names: Sequence[str], shown: int = 5) -> str:
    rest = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + rest


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def brief(value: object, length: int = 120) -> str:
    text = repr(value)
    return text if len(text) <= length else text[: length - 3] + "..."


def missing_extra(extra: str, need: str) -> EvalgateError:
    return EvalgateError(
        f"{need} needs the '{extra}' extra. In a checkout of evalgate, run: pip install '.[{extra}]'. "
        f"From git, run: pip install 'evalgate-detectors[{extra}] @ git+URL'."
    )
