"""Dictionaries that fill themselves, so that `map(table.__getitem__, column)` runs at C speed."""

from collections.abc import Callable, Hashable
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Memo(dict[Key, Value]):
    """Computes the value of a key when it is first asked for, and keeps it."""

    def __init__(self, compute: Callable[[Key], Value]) -> None:
        super().__init__()
        self.compute = compute

    def __missing__(self, key: Key) -> Value:
        value = self[key] = self.compute(key)
        return value


class Codes(dict[Key, int]):
    """Numbers distinct keys from 0, in the order of first sight."""

    def __missing__(self, key: Key) -> int:
        code = self[key] = len(self)
        return code
