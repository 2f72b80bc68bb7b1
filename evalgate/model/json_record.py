"""The base class of the records that `--format json` prints."""

from typing import Any

import msgspec


class JsonRecord(msgspec.Struct, frozen=True, kw_only=True):
    """A frozen record that is part of the public JSON."""

    def to_dict(self) -> dict[str, Any]:
        """Returns the record as its JSON has it."""
        plain: dict[str, Any] = msgspec.to_builtins(self)
        return plain
