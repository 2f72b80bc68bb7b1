"""The versions of installed distributions, from the names of their folders."""

import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from evalgate.support.stamps import in_packages, is_installed

PACKAGE = "package "
_DEEPER = re.compile(r"^(.*/(?:site|dist)-packages/[^/]+/[^/]+/).*")


def installed_packages() -> list[str]:
    roots = [Path(root) for root in sys.path if root and is_installed(Path(root))]
    return sorted(entry.name for root in roots for entry in root.glob("*.dist-info"))


class Distributions:
    """Tells whose a module is. importlib.metadata takes ten times as long over it."""

    def __init__(self) -> None:
        self.records: dict[Path, dict[str, bytes]] = {}
        self.asked: set[tuple[Path, str]] = set()

    def new_among(self, files: Iterable[str]) -> dict[str, str]:
        parts: dict[str, str] = {}
        for path in map(Path, _one_a_subpackage(filter(in_packages, files))):
            root = next(parent for parent in path.parents if parent.name in ("site-packages", "dist-packages"))
            top, *below = path.relative_to(root).parts
            # Several distributions may share a namespace package.
            is_shared = below and not (root / top / "__init__.py").exists()
            start = f"{top}/{below[0]}" if is_shared else top + ("/" if below else ",")
            if (root, start) not in self.asked:
                self.asked.add((root, start))
                line = f"\n{start}".encode()
                owners = (name.partition("-") for name, record in self._records(root).items() if line in record)
                parts |= {PACKAGE + name.lower(): version for name, _, version in owners}
        return parts

    def _records(self, root: Path) -> dict[str, bytes]:
        if root not in self.records:
            self.records[root] = {}
            for folder in sorted(root.glob("*.dist-info")):
                with suppress(OSError):
                    self.records[root][folder.stem] = b"\n" + (folder / "RECORD").read_bytes()
        return self.records[root]


def _one_a_subpackage(files: Iterable[str]) -> Iterable[str]:
    """What lies deeper than two names below the packages' folder does not tell whose a file is."""
    return {_DEEPER.sub(r"\1", file): file for file in files}.values()
