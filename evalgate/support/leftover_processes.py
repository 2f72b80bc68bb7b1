"""Ends the processes that commands left running, and waits until their ports and locks are free."""

import os
import signal
import time
from collections.abc import Collection
from contextlib import suppress

import psutil

from evalgate.support.errors import EvalgateError

# TERM first, so that a client such as `docker run` can stop what it stands for.
_SIGNALS_AND_SECONDS = ((signal.SIGTERM, 3), (signal.SIGKILL, 30))


def end_leftovers(groups: Collection[int], variable: str) -> bool:
    """Ends the processes of these sessions, and those that carry the variable. Says whether there were any."""
    living = _living(groups, variable, set())
    had_any = bool(living)
    for number, seconds in _SIGNALS_AND_SECONDS:
        deadline, told = time.monotonic() + seconds, set[psutil.Process]()
        while living and time.monotonic() < deadline:
            for process in living - told:
                with suppress(psutil.Error):
                    process.send_signal(number)
            told |= living
            time.sleep(0.01)
            living = _living(groups, variable, living)
    if living:
        raise EvalgateError(
            f"the process {min(each.pid for each in living)}, which 'setup' started, cannot be ended.",
            code="leftover-process",
            fix="Stop it.",
        )
    return had_any


def _living(groups: Collection[int], variable: str, known: set[psutil.Process]) -> set[psutil.Process]:
    """Returns the run's living processes and their descendants.

    A dying process loses its environment before its sockets, so the `known` ones are followed until they are gone.
    """
    ours, parents = set(), {}
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            # A zombie's other threads may still hold its sockets.
            if process.status() in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD) and process.num_threads() <= 1:
                continue
            parents[process] = process.ppid()
            if process in known or os.getsid(pid) in groups or variable in process.environ():
                ours.add(process)
    while True:
        pids = {process.pid for process in ours}
        children = {process for process, parent in parents.items() if parent in pids} - ours
        if not children:
            return ours
        ours |= children
