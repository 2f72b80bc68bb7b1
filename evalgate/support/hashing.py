import hashlib
from pathlib import Path


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def redacted_hash(data: bytes) -> str:
    """What stands for a text under `redact`."""
    return f"sha256:{sha256(data)}"
