"""The ways in which we end without a verdict, and help for wording them."""

from collections.abc import Iterable, Sequence


class EvalgateError(Exception):
    """No verdict can be given. The message says where the cause is and how to cure it."""


class SpoiltAnswers(EvalgateError):
    """It turned out at the end of a job that none of its answers can be trusted."""


class Interrupted(BaseException):
    """A signal asked us to stop."""

    def __init__(self, signal_number: int) -> None:
        super().__init__()
        self.signal_number = signal_number


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence with the nearest valid name, or else the valid ones."""
    import difflib

    names = list(dict.fromkeys(valid))
    folded = {known.casefold(): known for known in names}
    nearest = difflib.get_close_matches(name.casefold(), list(folded)[:5000], n=1, cutoff=0.55)
    if nearest:
        return f"Did you mean '{folded[nearest[0]]}'?"
    return f"Choose from: {some(names, 20)}." if names else "There are none."


def some(names: Sequence[str], shown: int = 5) -> str:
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
