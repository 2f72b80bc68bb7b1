"""Tells what both sides of a comparison have in common: the whole detector, or files outside the repository."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from evalgate.detectors.fingerprint import FILE, FOLDER, UNSETTLED, Fingerprint, content, is_installed
from evalgate.model.notices import Notice
from evalgate.running.passes import Step
from evalgate.running.runner import Runner
from evalgate.runs.baseline.checkout import Checkout
from evalgate.support import git
from evalgate.support.errors import join_first
from evalgate.support.file_stamps import stamp

_SYSTEM = ("/etc", "/usr", "/bin", "/sbin", "/lib", "/lib64", "/proc", "/sys", "/dev", "/run", "/nix/store")
_MACOS = ("/System", "/Library", "/private/etc", "/opt/homebrew")
_OURS = Path(__file__).resolve().parents[2]
_HASH = re.compile(r"(?<![0-9a-f])([0-9a-f]{40}|[0-9a-f]{64})(?![0-9a-f])")
_JSON_TEXT = re.compile(rb'"([^"]*)"')


def is_same_detector(checkout: Checkout, steps: list[Step], runner: Runner, folder: Path) -> bool:
    """Says whether the base commit's steps have the fingerprint of the current ones, whose spec is in `folder`."""
    ours = _comparable(runner.writer.manifest.fingerprint | runner.writer.sources, folder, checkout.current_top)
    parts = {name: part for step in steps for name, part in (step.fingerprint | step.loaded).items()}
    theirs = _comparable(parts, checkout.spec_path.parent, checkout.top)
    settings = {name for name in ours if name.startswith(("detector", "validator"))}
    if not (theirs.items() <= ours.items() and settings <= theirs.keys()) or UNSETTLED in theirs.values():
        return False
    # What the baseline reads in its own checkout is not recorded, so those files are looked up.
    files = {name.removeprefix(FILE): part for name, part in ours.items() if name.startswith(FILE)}
    if any(content(checkout.top / name) != part for name, part in files.items()):
        return False
    may_use_more = runner.has_unseen_reads or any(name.startswith(FOLDER) for name in ours)
    if not may_use_more and all(step.kind.runs_python for step in steps):
        return True
    # A program or a server may use any file unseen, so only the spec, the corpus and prose may differ.
    changed = git.names(checkout.current_top, "diff", "--name-only", checkout.commit, "--")
    changed += git.names(checkout.current_top, "ls-files", "--others", "--exclude-standard", "--", ":!reports")
    names = {os.path.relpath(checkout.current_top / name, folder) for name in changed if not name.endswith(".md")}
    return names <= runner.own_files


def _comparable(parts: Fingerprint, folder: Path, top: Path) -> Fingerprint:
    """Returns the parts with each file named from the top of its checkout, or in full if it lies outside."""

    def renamed(name: str) -> str:
        path = Path(os.path.normpath(folder / name.removeprefix(FILE)))
        return FILE + str(path.relative_to(top) if path.is_relative_to(top) else path)

    return {renamed(name) if name.startswith(FILE) else name: part for name, part in parts.items()}


def _files_in(parts: Fingerprint, folder: Path) -> Iterator[Path]:
    return (Path(os.path.normpath(folder / name.removeprefix(FILE))) for name in parts if name.startswith(FILE))


class OutsideFiles:
    """The files outside the repository that the current detector has read. Make it before the baseline's `setup`."""

    def __init__(self, checkout: Checkout, runner: Runner, folder: Path) -> None:
        self.checkout, self.runner = checkout, runner
        named = _files_in(runner.writer.manifest.fingerprint | runner.writer.sources, folder)
        self.stamps = {path.resolve(): stamp(path) for path in self._outside([*named, *(runner.files_read or ())])}

    def _outside(self, paths: Iterable[Path]) -> Iterator[Path]:
        checkout = self.checkout
        exempt = [*map(str, (checkout.current_top, checkout.supervisor.scratch, _OURS)), sys.prefix, sys.base_prefix]
        roots = tuple(f"{os.path.realpath(root)}/" for root in (*exempt, *_SYSTEM, *_MACOS))
        for path in paths:
            real = os.path.realpath(path)
            is_package = is_installed(real) or "/node_modules/" in real
            if not real.startswith(roots) and not is_package and os.path.isfile(real):  # noqa: PTH113
                yield path

    def warnings(self, steps: list[Step], *, hides_names: bool) -> Iterator[Notice]:
        """Yields a warning if the base commit's steps have read one of the files too, in the same state."""
        checkout = self.checkout
        named = [path for step in steps for path in _files_in(step.fingerprint | step.loaded, step.folder)]
        # What the cache or an earlier attempt answered was not seen reading, so it may have read the same.
        unwatched = checkout.read if self.runner.files_read is None else set()
        shared = {
            path
            for path in self._outside({*named, *checkout.read})
            if self.stamps.get(path.resolve()) == stamp(path)
            or (path in unwatched and path.resolve() not in self.stamps)
        }
        if shared:
            # A case may be the path of a picture, which both sides must read.
            texts = (text for _, line in self.runner.writer.cases.inputs.each() for text in _JSON_TEXT.findall(line))
            inputs = {text.rpartition(b"/")[2] for text in texts if len(text) < 4096}
            shared = {path for path in shared if os.fsencode(path.name) not in inputs}
        if names := sorted(map(str, self._unpinned(shared))):
            yield Notice(
                "shared-outside-file",
                f"The baseline {checkout.name} and the current detector both read "
                f"{'one or more files' if hides_names else join_first(names)} outside the repository, so the "
                "comparison cannot show a change there. Commit the file's SHA-256, or give each version its own path.",
            )

    def _unpinned(self, paths: set[Path]) -> list[Path]:
        """Returns the files whose path holds no hash, and whose SHA-256 the base commit does not record."""
        digests = {path: content(path) for path in paths if not _HASH.search(str(path))}
        search = ("grep", "-ohIE", "[0-9a-f]{64}")
        recorded = set((git.run_or_none(self.checkout.top, *search) or "").split()) if digests else set()
        return [path for path, digest in digests.items() if digest not in recorded]
