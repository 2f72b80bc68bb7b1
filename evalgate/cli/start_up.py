"""Imports that a small run would otherwise spend most of its time on."""

import os
from importlib import import_module

_THREADS = "OPENBLAS_NUM_THREADS"


def import_numpy_without_threads() -> None:
    """Starting BLAS's threads is a third of numpy's import, and they then spin on the cores that workers need."""
    if _THREADS not in os.environ:
        os.environ[_THREADS] = "1"
        import_module("numpy")
        del os.environ[_THREADS]
