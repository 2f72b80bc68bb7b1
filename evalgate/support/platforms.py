"""Where evalgate cannot run. This module must load everywhere."""

import os
import sys

from evalgate.support.errors import EvalgateError


def require_posix() -> None:
    if os.name == "nt" or sys.platform == "win32":
        raise EvalgateError("on Windows it needs WSL. Run 'wsl --install', and install evalgate there.")
