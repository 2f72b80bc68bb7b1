"""Computes the SHA-256 hashes that identify data and files."""

import hashlib
from pathlib import Path


def sha256(data: bytes) -> str:
    """Returns the hash of some bytes, in hexadecimal."""
    return hashlib.sha256(data).hexdigest()


def file_sha256(path: Path) -> str:
    """Returns the hash of a file, without holding all of it in memory."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def redacted_hash(data: bytes) -> str:
    """Returns what stands for a text under `redact`."""
    return f"sha256:{sha256(data)}"
