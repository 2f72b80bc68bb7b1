"""Finds the files again whose paths an unfinished run has hashed for `redact`, by hashing the project's paths."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from evalgate.detectors.fingerprint import Fingerprint, Project, is_hidden
from evalgate.support.hashing import redacted_hash


def with_names(parts: Fingerprint, project: Project, known: Iterable[str]) -> Fingerprint:
    """Returns the parts with each hashed path readable, if it is in the project or among the `known` parts."""
    wanted = {name.partition(" ")[2] for name in parts if is_hidden(name)}
    paths: dict[str, str] = {}
    for path in chain((name.partition(" ")[2] for name in known), map(project.name, _below(project.top))):
        if len(paths) == len(wanted):
            break
        if (digest := redacted_hash(os.fsencode(path))) in wanted:
            paths[digest] = path

    def named(name: str) -> str:
        kind, _, path = name.partition(" ")
        return f"{kind} {paths[path]}" if path in paths else name

    return {named(name): part for name, part in parts.items()}


def _below(top: Path) -> Iterator[str]:
    """Yields a folder and all paths in it. It follows links, but enters no folder through two of them."""
    yield str(top)
    linked = {top.resolve()}
    for root, folders, names in os.walk(top, followlinks=True):
        yield from (f"{root}/{name}" for name in (*folders, *names))
        for name in [name for name in folders if Path(root, name).is_symlink()]:
            if (target := Path(root, name).resolve()) in linked:
                folders.remove(name)
            linked.add(target)
