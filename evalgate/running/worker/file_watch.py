"""Notes what the user's Python code reads, lists, looks for and writes in a worker, before it does so."""
# ruff: noqa: PTH100, PTH114, PTH118, PTH208

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, update_wrapper
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from evalgate.running.pool.protocol import FileAccess
from evalgate.support.file_stamps import MISSING, is_installed, presence, stamp

_UNSEEN = {
    **dict.fromkeys(("os.system", "os.posix_spawn", "os.fork", "os.forkpty"), "files"),
    "sqlite3.connect": "files",
    "socket.connect": "server",
}
_IMPORT_SYSTEM = ("importlib._bootstrap", "_frozen_importlib", "importlib.metadata", "importlib_metadata", "zipimport")
_OURS = f"{Path(__file__).parents[2]}/"
_NO_FILES = ("/proc/", "/sys/", "/dev/")


class Observer:
    """Notes each path once. The pool's side checks whether it stayed as it was."""

    def __init__(self, scratch: Path) -> None:
        self.touches: deque[FileAccess] = deque()
        self.ignored = (_OURS, f"{scratch}/", *_NO_FILES)
        self.noted: set[tuple[str, object]] = set()
        self.made: set[str] = set()
        self.aside = threading.local()

    def install(self) -> None:
        """Hooks into Python's audit events, its import system and `os.stat`, for the rest of the process."""
        handlers: dict[str, Callable[..., None]] = {
            "open": self._open,
            "os.listdir": self._list,
            "os.scandir": self._list,
            "os.mkdir": lambda path, *_: self._note("mkdir", path),
            "os.rename": lambda _, path, *__: self._note("replace", path),
            "subprocess.Popen": self._start,
            "os.chdir": lambda _: self.noted.clear(),
            "ctypes.dlopen": lambda name: self._unseen("files") if name else None,
        }

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                handlers[event](*arguments)
            elif event in _UNSEEN:
                self._unseen(_UNSEEN[event])

        sys.addaudithook(hook)
        sys.meta_path.insert(0, self)
        # These raise no audit event, and os.path.exists and pathlib rest on them.
        for name in ("stat", "lstat", "access"):
            original = getattr(os, name)
            setattr(os, name, probe := _Probe(original, self._note))
            for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks, os.supports_effective_ids):
                if original in able:
                    able.add(probe)

    def take(self) -> list[FileAccess]:
        """Returns what was noted since the last call."""
        return [self.touches.popleft() for _ in range(len(self.touches))]

    def real_paths(self, files: Iterable[str]) -> list[str]:
        """Resolves the paths of files for evalgate's own use, without noting them. A folder is resolved only once."""
        real_folder = cache(os.path.realpath)

        def real(file: str) -> str:
            folder, name = os.path.split(file)
            return os.path.realpath(file) if os.path.islink(file) else os.path.join(real_folder(folder), name)

        self.aside.is_on = True
        try:
            return list(map(real, files))
        finally:
            self.aside.is_on = False

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        """Notes where an import looks, and finds nothing. A missing module may appear later, or shadow another."""
        for root in sys.path if path is None else path:
            if isinstance(root, str) and self._counts(os.path.abspath(root) + "/"):
                for ending in (".py", "", "/__init__.py"):
                    self._note("probe", os.path.join(root, name.rpartition(".")[2] + ending))

    def _open(self, path: Any, _: object, flags: int) -> None:
        if flags & (os.O_TRUNC | os.O_EXCL):
            self._note("replace", path)
        elif flags & (os.O_WRONLY | os.O_APPEND):
            self._note("append", path)
        elif flags & os.O_CREAT:
            self._note("update", path)
        elif isinstance(path, str) and (source := _source_of(path)):
            # Bytecode goes by whole seconds, so it may be older than the source that is hashed.
            if self._counts(os.path.abspath(source)) and _caller()[1] == "get_data":
                raise FileNotFoundError(path)
        elif "rmtree" not in _caller()[1]:
            self._note("read", path)

    def _list(self, path: Any) -> None:
        module, function = _caller()
        if module.startswith((*_IMPORT_SYSTEM, __name__)) or "rmtree" in function:
            return
        if isinstance(path, int):
            self._unseen("files")
        self._note("list", "." if path is None else path)

    def _start(self, program: Any, _: object, folder: Any, variables: Any) -> None:
        self._unseen("files")
        name = os.fsdecode(program)
        if ("start", name) in self.noted:
            return
        self.noted.add(("start", name))
        roots = [os.fsdecode(folder or ".")] if os.sep in name else os.get_exec_path(variables)
        for root in roots:
            path = os.path.join(root, name)
            if presence(path) == "file":
                self.touches.append(FileAccess("start", os.fsencode(os.path.abspath(path))))
                return

    def _unseen(self, what: str) -> None:
        if ("unseen", what) not in self.noted:
            self.noted.add(("unseen", what))
            self.touches.append(FileAccess("unseen", b"", what))

    def _counts(self, path: str) -> bool:
        return not path.startswith(self.ignored) and not is_installed(path)

    def _note(self, act: str, given: Any) -> None:
        if not isinstance(given, str | bytes | os.PathLike) or getattr(self.aside, "is_on", False):
            return
        given = os.fspath(given)
        if (act, given) in self.noted:
            return
        self.noted.add((act, given))
        with suppress(OSError):  # The working directory may be gone.
            path = os.path.abspath(os.fsdecode(given))
            if path not in self.made and self._counts(path) and (touch := self._touch(act, path)):
                self.touches.append(touch)

    def _touch(self, act: str, path: str) -> FileAccess | None:
        found, name = presence(path), os.fsencode(path)
        if act == "probe" or (act == "list" and found != "folder"):
            return FileAccess("probe", name, found)
        if act == "list":
            return FileAccess("list", name, names=os.listdir(name))
        if found == "folder":
            return None
        if act == "read" or (act == "update" and found != MISSING):
            return FileAccess("read", name, stamp(path))
        if act != "append":
            # All that it can read there from now on is its own.
            self.made.add(path)
        return FileAccess("write", name)


class _Probe:
    """Wraps `os.stat` and its like. It is no function, which would become a method where a class keeps it."""

    def __init__(self, original: Callable[..., Any], note: Callable[[str, Any], None]) -> None:
        self.original, self.note = original, note
        update_wrapper(self, original)

    def __call__(self, path: Any, *arguments: Any, **options: Any) -> Any:
        if options.get("dir_fd") is None:
            self.note("probe", path)
        return self.original(path, *arguments, **options)


def _caller() -> tuple[str, str]:
    """Returns the module and function that raised the event which a handler is handling."""
    frame = sys._getframe(2).f_back
    return (str(frame.f_globals.get("__name__")), frame.f_code.co_name) if frame else ("", "")


def _source_of(path: str) -> str | None:
    if path.endswith(".pyc"):
        with suppress(ValueError):
            return source_from_cache(path)
    return None
