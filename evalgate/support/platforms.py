"""Rejects the platforms that evalgate cannot run on. This module must load everywhere."""

import os
import sys

from evalgate.support.errors import EvalgateError


def require_posix() -> None:
    """Stops with an error on Windows."""
    if os.name == "nt" or sys.platform == "win32":
        raise EvalgateError(
            "on Windows it needs WSL.",
            code="unsupported-platform",
            fix="Run 'wsl --install', and install evalgate there.",
        )
