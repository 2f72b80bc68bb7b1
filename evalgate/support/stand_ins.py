"""Stand-ins for two libraries that tabulate imports at once and hardly uses. They are a tenth of a small run."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType


class _StandIn(ModuleType):
    """Takes a module's place, and imports it when anything is asked for that the subclass does not have."""

    def __getattr__(self, name: str) -> object:
        return getattr(self.real(), name)

    def real(self) -> ModuleType:
        self.step_aside()
        return import_module(self.__name__)

    def step_aside(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


class _Wcwidth(_StandIn):
    def wcswidth(self, text: str) -> int:
        """Returns how many terminal columns the text takes."""
        return len(text) if text.isascii() and text.isprintable() else int(self.real().wcswidth(text))


class _Metadata(_StandIn):
    """tabulate asks `importlib.metadata` only for its own version, which is also in the name of a folder."""

    __path__: list[str] = []  # `from ... import` asks for it.
    PackageNotFoundError = ModuleNotFoundError

    def version(self, name: str) -> str:
        found = find_spec(name)
        beside = Path(found.origin).parents[1].glob(f"{name}-*.dist-info") if found and found.origin else ()
        return next((folder.stem.partition("-")[2] for folder in beside), None) or str(self.real().version(name))


@contextmanager
def with_stand_ins() -> Iterator[None]:
    """Stands in for those of the two that are not imported yet, until the block ends."""
    stand_ins = _Wcwidth("wcwidth"), _Metadata("importlib.metadata")
    for each in stand_ins:
        sys.modules.setdefault(each.__name__, each)
    try:
        yield
    finally:
        for each in stand_ins:
            each.step_aside()
