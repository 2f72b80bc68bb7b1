"""Ends the processes that commands left running, and waits until their ports and locks are free."""

import os
import signal
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from evalgate.support.errors import EvalgateError
from evalgate.support.reaper import marked

# TERM first, so that a client such as `docker run` can stop what it stands for.
_SIGNALS_AND_SECONDS = ((signal.SIGTERM, 3), (signal.SIGKILL, 30))
_PROC = Path("/proc")


def end_leftovers(groups: Collection[int], variable: str) -> bool:
    """Says whether there were any."""
    living = _living(groups, variable, set())
    had_any = bool(living)
    for number, seconds in _SIGNALS_AND_SECONDS:
        deadline, told = time.monotonic() + seconds, set[int]()
        while living and time.monotonic() < deadline:
            for target in living - told:
                with suppress(OSError):
                    os.kill(target, number)
            told |= living
            time.sleep(0.01)
            living = _living(groups, variable, living)
    if living:
        raise EvalgateError(f"the process {abs(min(living))}, which 'setup' started, cannot be ended. Stop it.")
    return had_any


def _living(groups: Collection[int], variable: str, known: set[int]) -> set[int]:
    """As targets of kill. A dying process loses its environment before its sockets, so `known` ones are followed."""
    if not (_PROC / "self/stat").exists():
        return {-group for group in groups if _has_members(group)}
    ours, parents = known | set(marked(f"{variable}=".encode())), {}
    for folder in _PROC.glob("[0-9]*"):
        with suppress(OSError, ValueError):
            state, parent, _, session, *rest = (folder / "stat").read_bytes().rpartition(b")")[2].split()
            has_other_threads = int(rest[13]) > 1
            if state not in (b"Z", b"X") or has_other_threads:
                parents[int(folder.name)] = int(parent)
                if int(session) in groups:
                    ours.add(int(folder.name))
    ours &= parents.keys()
    while children := {child for child, parent in parents.items() if parent in ours} - ours:
        ours |= children
    return ours


def _has_members(group: int) -> bool:
    try:
        os.killpg(group, 0)
    except OSError:
        return False
    return True
