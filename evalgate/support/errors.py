"""The errors that end a command without a verdict, and helpers for wording messages."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

_RUN_UNREDACTED = "To see why, run it without 'redact' where the data may be shown."


class EvalgateError(Exception):
    """An error that leaves a command without a verdict.

    Its message is `place: cause detail fix`, followed by `output`. `code` is a stable name, which the package
    `messages` explains. Only `detail` and `output` may quote a case, an answer or a program's output, since `redact`
    drops those two and shows the rest.
    """

    def __init__(
        self,
        cause: str = "",
        *,
        code: str = "",
        place: str = "",
        detail: str = "",
        fix: str = "",
        output: str = "",
        message: str = "",
        cure: str = "",
    ) -> None:
        """`message` and `cure` are the released names of `cause` and `fix`."""
        self.code, self.place, self.detail, self.output = code, place, detail, output
        self.cause, self.fix = cause or message, fix or cure
        super().__init__(self.headline + output)

    @property
    def headline(self) -> str:
        """The message without the program's output."""
        sentences = " ".join(part for part in (self.cause, self.detail, self.fix) if part)
        return f"{self.place}: {sentences}" if self.place else sentences

    @property
    def cure(self) -> str:
        """The released name of `fix`."""
        return self.fix

    def parts(self) -> dict[str, str]:
        """Returns the arguments that build this error again, for example in another process."""
        return {name: getattr(self, name) for name in ("cause", "code", "place", "detail", "fix", "output")}

    def replace(self, **parts: str) -> "EvalgateError":
        """Returns this error with some of its parts changed."""
        return EvalgateError(**self.parts() | parts)

    def within(self, context: str, place: str = "") -> "EvalgateError":
        """Returns this error with `context` before its cause. Given a new `place`, its own follows the context."""
        own_place = self.place if place else ""
        cause = ": ".join(part for part in (context, own_place, self.cause) if part)
        return self.replace(cause=cause, place=place or self.place)

    def redacted(self) -> "EvalgateError":
        """Returns this error without the parts that may quote data."""
        if not self.detail and not self.output:
            return self
        return self.replace(
            cause=self.cause or "this cannot be read.",
            detail="",
            output="",
            fix=f"'redact' withholds the details. {self.fix or _RUN_UNREDACTED}",
        )


class UntrustedAnswers(EvalgateError):
    """It turned out at the end of a job that none of its answers can be trusted."""


class Interrupted(BaseException):
    """A signal asked us to stop."""

    def __init__(self, signal_number: int) -> None:
        super().__init__()
        self.signal_number = signal_number


@contextmanager
def redacting_errors(redact: bool) -> Iterator[None]:
    """Under `redact`, drops the parts that may quote data from an error that is raised inside."""
    try:
        yield
    except EvalgateError as error:
        if not redact:
            raise
        raise error.redacted() from None


def suggest(name: str, valid: Iterable[str]) -> str:
    """Returns a sentence that offers the nearest valid name, or else lists the valid ones."""
    import difflib

    names = list(dict.fromkeys(valid))
    folded = {known.casefold(): known for known in names}
    nearest = difflib.get_close_matches(name.casefold(), list(folded)[:5000], n=1, cutoff=0.55)
    if nearest:
        return f"Did you mean '{folded[nearest[0]]}'?"
    return f"Choose from: {join_first(names, 20)}." if names else "There are none."


def join_first(names: Sequence[str], shown: int = 5) -> str:
    """Joins the first names with commas, and counts the rest."""
    rest = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + rest


def plural(count: int, noun: str) -> str:
    """Returns a count with its noun, such as "2 cases"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def brief(value: object, length: int = 120) -> str:
    """Returns a value's repr, cut to fit in a message."""
    text = repr(value)
    return text if len(text) <= length else text[: length - 3] + "..."


def missing_extra(extra: str, need: str) -> EvalgateError:
    """Returns the error for a feature whose optional packages are not installed."""
    return EvalgateError(
        f"{need} needs the '{extra}' extra.",
        code="extra-missing",
        fix=f"In a checkout of evalgate, run: pip install '.[{extra}]'. "
        f"From git, run: pip install 'evalgate-detectors[{extra}] @ git+URL'.",
    )
