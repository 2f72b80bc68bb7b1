"""The base of all that `--format json` prints."""

from typing import Any

import msgspec


class JsonRecord(msgspec.Struct, frozen=True, kw_only=True):
    def to_dict(self) -> dict[str, Any]:
        """The record as its JSON has it."""
        plain: dict[str, Any] = msgspec.to_builtins(self)
        return plain
