"""Shortens the start of a run, which is most of a small one: our imports, and those of its first worker."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evalgate.support.supervisor import Supervisor

_THREADS = "OPENBLAS_NUM_THREADS"


@contextmanager
def head_start(folder: Path) -> Iterator["Supervisor"]:
    """Starts a worker on another core while this process imports the rest."""
    from evalgate.running.pool.spawn import start_spare
    from evalgate.support.supervisor import Supervisor

    with Supervisor() as supervisor:
        start_spare(supervisor, folder)
        _import_numpy_without_threads()
        yield supervisor


def _import_numpy_without_threads() -> None:
    """Imports numpy with one BLAS thread.

    Starting more is a third of its import, and they then spin on the cores that workers need.
    """
    if _THREADS not in os.environ:
        os.environ[_THREADS] = "1"
        import_module("numpy")
        del os.environ[_THREADS]
