"""The list of a finished run's files and their hashes, in the format of `sha256sum`."""

import re
from pathlib import Path

from evalgate.store import files
from evalgate.support.hashing import file_sha256

_LINE = re.compile(r"([0-9a-f]{64})  ((?:\w+/)?[\w%~-][\w%~.-]*)\n", re.ASCII)
_ALWAYS = (files.MANIFEST, files.SPEC, files.CASES, files.INPUTS, files.RESULTS)


def write_seal(folder: Path, hashes: dict[str, str]) -> None:
    """Writes the list of hashes."""
    files.write_whole(folder / files.SEAL, _text(hashes).encode())


def read_seal(folder: Path) -> dict[str, str]:
    """Returns the listed hash of each file."""
    return {name: digest for digest, name in _LINE.findall((folder / files.SEAL).read_text(errors="replace"))}


def damage(folder: Path) -> list[str]:
    """Describes each file that is altered, missing or not listed."""
    if not (folder / files.SEAL).is_file():
        return [f"{files.SEAL} is missing"]
    hashes = read_seal(folder)
    found = [] if _text(hashes).encode() == (folder / files.SEAL).read_bytes() else [f"{files.SEAL} is altered"]
    ours = [
        *_ALWAYS,
        *(
            f"{part}/{path.name}"
            for part in (files.ANSWERS, files.DECISIONS)
            for path in (folder / part).glob("[!.]*")
            if path.suffix in (".json", ".jsonl", files.GZIPPED)
        ),
    ]
    ours += [name for name in (files.TEXT_REPORT, files.JSON_REPORT, files.STATEMENT) if (folder / name).exists()]
    found += [f"{name} is not in {files.SEAL}" for name in ours if name not in hashes]
    for name, digest in hashes.items():
        if not (folder / name).is_file():
            found.append(f"{name} is missing")
        elif file_sha256(folder / name) != digest:
            found.append(f"{name} is altered")
    return found


def _text(hashes: dict[str, str]) -> str:
    return "".join(f"{digest}  {name}\n" for name, digest in sorted(hashes.items()))
