"""Owns the processes and scratch files of one run, so that none of them outlives it."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol, Self

from evalgate.support import git, process


class Spare(Protocol):
    """A process that was started ahead of need."""

    def discard(self) -> None: ...


class _Reaper:
    """The process that cleans up after a run, and the scratch folder that it will remove."""

    def __init__(self, variable: str) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="evalgate-")).resolve()
        self.process = subprocess.Popen(
            [sys.executable, "-I", "-S", Path(__file__).with_name("reaper.py"), variable, self.scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            bufsize=0,
        )

    def tell(self, line: str) -> None:
        assert self.process.stdin
        self.process.stdin.write(f"{line}\n".encode())


class Supervisor:
    """Starts and ends a run's processes. Until it is first used, it starts no process and makes no folder."""

    def __init__(self) -> None:
        self._variable = f"EVALGATE_OWNER_{os.urandom(8).hex()}"
        self._groups: set[int] = set()
        self._overrides: Mapping[str, str] = {}
        self.spare: Spare | None = None
        """A process that was started ahead of need. It goes before any program runs, which might install packages."""
        self._reaper: _Reaper | None = None
        self._removals: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.discard_spare()
        for removal in self._removals:
            removal.wait()
        if self._reaper:
            self._reaper.process.communicate()

    @property
    def scratch(self) -> Path:
        """The run's temporary folder, which is made on first use."""
        return self._started_reaper().scratch

    def _started_reaper(self) -> _Reaper:
        if self._reaper is None:
            self._reaper = _Reaper(self._variable)
        return self._reaper

    def discard_spare(self) -> None:
        """Ends the spare process, if there is one."""
        spare, self.spare = self.spare, None
        if spare:
            spare.discard()

    def environment(self, extra: Mapping[str, str] | None = None) -> dict[str, str]:
        """Returns the environment for a child, with the tools that were installed beside evalgate last on PATH."""
        own = {**git.own_environment(), **self._overrides}
        path = os.pathsep.join([own.get("PATH", os.defpath), str(Path(sys.executable).parent)])
        return {**own, "PATH": path, self._variable: "1", **(extra or {})}

    @contextmanager
    def overriding(self, variables: Mapping[str, str]) -> Iterator[None]:
        """Sets these variables for every process that is started meanwhile."""
        before, self._overrides = self._overrides, variables
        try:
            yield
        finally:
            self._overrides = before

    def end_all(self) -> bool:
        """Ends what was left running, and waits until it is gone. Says whether there was any."""
        from evalgate.support.leftover_processes import end_leftovers

        self.discard_spare()
        had_any = end_leftovers(self._groups, self._variable)
        for leader in list(self._groups):
            self.end(leader)
        return had_any

    def new_folder(self) -> Path:
        """Returns a new, empty folder that is removed when the run ends."""
        return Path(tempfile.mkdtemp(dir=self.scratch, prefix=""))

    def start_removing(self, folder: Path) -> None:
        """Removes one of those folders while the run goes on, since thousands of files take a disk a while."""
        # If this fails, the reaper removes it with the rest.
        with suppress(OSError):
            argv = ["/bin/rm", "-rf", "--", str(folder)]
            self._removals.append(subprocess.Popen(argv, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL))

    def adopt(self, leader: int) -> None:
        """Takes charge of a process group, so that it ends with the run even if evalgate is killed."""
        self._groups.add(leader)
        self._started_reaper().tell(f"+{leader}")

    def end(self, leader: int) -> None:
        """Kills a process group, and gives up its charge."""
        process.kill_group(leader)
        self._groups.discard(leader)
        self._started_reaper().tell(f"-{leader}")

    def run(
        self,
        argv: Sequence[str],
        folder: Path,
        *,
        timeout: float | None,
        stdout_limit: int | None = None,
        variables: Mapping[str, str] | None = None,
        keep_children: bool = False,
    ) -> process.Finished:
        """Runs a program in its own group. Without `stdout_limit`, stderr is merged into stdout."""
        self.discard_spare()
        # The reaper comes first, so that it finds the program by its variable if we are killed at once.
        self._started_reaper()
        try:
            child = process.start(
                argv, folder, environment=self.environment(variables), own_group=True, merge_stderr=stdout_limit is None
            )
        except OSError as error:
            return process.Finished(127, b"", b"", f"could not start '{argv[0]}': {error.strerror}")
        self.adopt(child.pid)
        try:
            return process.finish(child, timeout=timeout, stdout_limit=stdout_limit)
        finally:
            if not keep_children:
                self.end(child.pid)
