"""Why a case has no answer, and the one text that this is saved as.

The text is `cause: detail`, or the cause alone. It is part of a run's digest, so it must not change.
"""

from typing import NamedTuple

_SEPARATOR = ": "


class CaseFailure(NamedTuple):
    """A case's error. Only `detail` may quote the case, its answer or a program's output."""

    cause: str
    detail: str | None = None

    def encode(self) -> str:
        """Returns the text that is saved. A detail always follows a separator, so `decode` never takes it for cause."""
        return self.cause if self.detail is None else self.cause + _SEPARATOR + self.detail

    @classmethod
    def decode(cls, text: str) -> "CaseFailure":
        """Reads saved text. If the cause itself held a separator, its rest counts as detail, and is withheld too."""
        cause, separator, detail = text.partition(_SEPARATOR)
        return cls(cause, detail if separator else None)
