"""Decides what `redact` leaves readable of an answer.

A field that is not named here is withheld, unless it is a number.
"""

import re
from typing import Any, TypeVar

import msgspec

from evalgate.model.case_failure import CaseFailure
from evalgate.model.findings import Finding
from evalgate.support.hashing import redacted_hash

Saved = TypeVar("Saved", bound=msgspec.Struct)

_SEVERITIES = frozenset(
    {"none", "note", "hint", "debug", "info", "informational", "notice", "warn", "warning", "error", "fatal"}
    | {"unknown", "negligible", "low", "minor", "medium", "moderate", "major", "high", "severe", "critical", "blocker"}
)
_HASH = re.compile(r"sha256:[0-9a-f]{64}")
_WEAKNESS = re.compile(r"CWE-\d{1,4}", re.IGNORECASE)


def only_readable(saved: Saved, **readable: Any) -> Saved:
    """Returns a copy with the `readable` fields as given.

    Of the other fields, numbers stay, text is hashed, and all else goes back to its default.
    """
    for name in saved.__struct_fields__:
        if name not in readable:
            value = getattr(saved, name)
            if isinstance(value, str):
                readable[name] = _hashed(value)
            elif isinstance(value, int | float | None):
                readable[name] = value
    return type(saved)(**readable)


def redacted_finding(found: Finding) -> Finding:
    """Returns a finding without text that could quote the input. Labels and steps stay, since they are scored."""
    return only_readable(
        found,
        label=found.label,
        steps=found.steps,
        level=found.level and redacted_level(found.level),
        cwe=found.cwe and [name if _WEAKNESS.fullmatch(name) else _hashed(name) for name in found.cwe],
    )


def redacted_level(level: str) -> str:
    """Returns a known severity as it is, and any other level as a hash.

    The hash is the same in any letter case and in a replay, so that `ignore_levels` can still name it.
    """
    folded = level.casefold()
    return level if folded in _SEVERITIES or _HASH.fullmatch(level) else _hashed(folded)


def redacted_error(error: str) -> str:
    """Returns a case's saved error with a hash in place of its detail."""
    cause, detail = CaseFailure.decode(error)
    return CaseFailure(cause, None if detail is None else _hashed(detail)).encode()


def _hashed(text: str) -> str:
    return redacted_hash(text.encode())
