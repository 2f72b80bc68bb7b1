"""Notes which environment variables the user's own Python code reads in a worker. It never notes a value."""

import os
import sys
from collections.abc import Callable, Container, Iterator
from pathlib import Path
from types import FrameType
from typing import Any

from evalgate.running.pool.protocol import FileAccess
from evalgate.support.file_stamps import is_installed

# These read a variable for their caller, so it is the caller that counts.
_GO_BETWEENS = {
    *("os", "collections", "_collections_abc", "posixpath", "string", "configparser", "copy"),
    *("pydantic", "pydantic_settings", "decouple", "environs", "environ", "dynaconf", "starlette.config"),
}
_NOT_THE_USERS = (f"{Path(__file__).parents[2]}/", "<frozen ")


class VariableWatch:
    """Reports each variable once, and says once if the code goes through all of them."""

    def __init__(self, report: Callable[[FileAccess], None], own_packages: Container[str]) -> None:
        """`own_packages` are the user's even if they are installed."""
        self.report, self.own_packages = report, own_packages
        self.noted: set[str | bytes] = set()
        self.listed: dict[str | bytes, str | bytes] = {}
        """The very objects that iteration gave. Looking one of them up is part of copying, and names no variable."""

    def install(self) -> None:
        """Wraps the two methods on which every read of `os.environ` and `os.environb` rests."""
        environ: Any = type(os.environ)
        look_up = environ.__getitem__
        iterate: Callable[[object], Iterator[Any]] = environ.__iter__

        def getitem(mapping: object, name: Any) -> Any:
            is_new = isinstance(name, str | bytes) and name not in self.noted and self.listed.get(name) is not name
            if is_new and self._is_users(sys._getframe().f_back):
                self.noted.add(name)
                self.report(FileAccess("variable", os.fsencode(name)))
            return look_up(mapping, name)

        def names(mapping: object) -> Iterator[Any]:
            if not self._is_users(sys._getframe().f_back):
                return iterate(mapping)
            if not self.listed:
                self.report(FileAccess("environment", b""))
            found = list(iterate(mapping))
            self.listed.update(zip(found, found, strict=True))
            return iter(found)

        environ.__getitem__, environ.__iter__ = getitem, names

    def _is_users(self, frame: FrameType | None) -> bool:
        while frame:
            module, file = str(frame.f_globals.get("__name__")), frame.f_code.co_filename
            package = module.partition(".")[0]
            if not file.startswith(_NOT_THE_USERS) and not is_installed(file):
                # Code that a library has generated has no file, and is told by the module that it runs in.
                return not is_installed(frame.f_globals.get("__file__") or file)
            if package not in _GO_BETWEENS and module not in _GO_BETWEENS:
                return package in self.own_packages
            frame = frame.f_back
        return False
