"""Another commit of the user's repository, checked out apart, with guards against today's code standing in for it.

Fills in the submodules of another commit from the clones that are already here. Nothing is fetched.
Finds today's spec in a commit that has it under another path.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from evalgate.corpus.labels.classes import read_class_names
from evalgate.detectors.fingerprint import fingerprint
from evalgate.detectors.registry import KINDS
from evalgate.model.detector_settings import Role, Stage
from evalgate.model.notices import Notice
from evalgate.model.reading.reader import Reading
from evalgate.model.settings import Spec
from evalgate.running.command_gates import run_setup
from evalgate.running.passes import Step
from evalgate.runs.baseline.isolation import BaselineIsolation, variables_for
from evalgate.runs.select_cases import own_files_of
from evalgate.spec.load import load_spec
from evalgate.support import git
from evalgate.support.errors import EvalgateError, join_first
from evalgate.support.supervisor import Supervisor


def check_out_submodules(top: Path, current: Path, store: Path) -> Iterator[str]:
    """Yields the paths of those that are left empty, since they are empty in the current checkout too."""
    for entry in (entry for entry in git.index_of(top) if entry.is_submodule):
        today, destination = current / entry.path, top / entry.path
        stores = [git.store_of(today)] if (today / ".git").exists() else []
        stores += [store / "modules" / name for name in _names_of(top, entry.path)]
        clone = next((each for each in stores if _has(each, entry.object, top)), None)
        if clone:
            git.check_out(clone, entry.object, destination)
            yield from (f"{entry.path}/{path}" for path in check_out_submodules(destination, today, clone))
        elif today.is_dir() and not any(today.iterdir()):
            yield entry.path
        else:
            raise EvalgateError(
                f"its submodule {entry.path} is at {entry.object[:7]}, which no clone here has. Fetch that commit in "
                "the submodule; with actions/checkout, set submodules: recursive and fetch-depth: 0."
            )


def _names_of(top: Path, path: str) -> list[str]:
    settings = (line.partition("\n") for line in git.names(top, "config", "--file", ".gitmodules", "--list"))
    keys = [key for key, _, value in settings if key.endswith(".path") and value == path]
    return [key.removeprefix("submodule.").removesuffix(".path") for key in keys]


def _has(store: Path, commit: str, folder: Path) -> bool:
    # The clone of a removed submodule names a work tree that is gone.
    return git.run_or_none(folder, f"--git-dir={store}", f"--work-tree={folder}", "cat-file", "-e", commit) is not None


_ALIKE = 0.5


def earlier_path(relative: Path, commit: str, current_top: Path, top: Path) -> Path | None:
    """`top` is the checkout of `commit`. None if the spec is new."""
    fields = git.names(current_top, "diff", "--name-status", "--find-renames", "--diff-filter=R", commit, "--")
    if old := dict(zip(fields[2::3], fields[1::3], strict=True)).get(str(relative)):
        return Path(old)
    # Git sees no rename to an untracked file, nor one with many edits, nor a copy.
    patterns = {f"*{suffix}" for suffix in (".yaml", ".yml", ".json", relative.suffix) if suffix}
    names = git.names(
        top, "grep", "-lIw", "--all-match", "-e", "gates", "-e", "detector", "-e", "corpus", "--", *patterns
    )
    today = load_spec(current_top / relative)
    likeness = {name: _likeness(today, relative, Path(name), current_top, top) for name in names}
    best = [name for name, value in likeness.items() if value == max(likeness.values()) and value >= _ALIKE]
    if len(best) > 1:
        raise EvalgateError(
            f"it has no {relative}, which could be any of {join_first(best)} there. Rename the spec with git mv, "
            "in a change of its own."
        )
    return Path(best[0]) if best else None


def _likeness(today: Spec, relative: Path, other: Path, current_top: Path, top: Path) -> float:
    # A saved run holds a copy of its spec.
    if (top / other).with_name("statement.json").exists():
        return 0
    is_gone, text = not (current_top / other).exists(), (top / other).read_text("utf-8", "replace")
    ratio = SequenceMatcher(None, text.split(), today.text.split()).ratio()
    try:
        earlier = load_spec(top / other)
    except EvalgateError:
        return ratio if is_gone else 0
    has_same_corpus = _corpus(earlier, other) == _corpus(today, relative)
    has_same_detector = _detector(earlier) == _detector(today)
    if is_gone:
        return ratio + has_same_corpus + has_same_detector
    # One that is still there is another spec, unless it runs the same thing on the same cases.
    is_copy = has_same_corpus and earlier.detector.variants == today.detector.variants
    return _ALIKE + ratio / 2 if is_copy else 0


def _corpus(spec: Spec, path: Path) -> list[str]:
    return [os.path.normpath(path.parent / name) for name in spec.corpus.path]


def _detector(spec: Spec) -> list[tuple[str, tuple[str, ...]]]:
    return [(member.target, member.argv) for member in spec.detector.members]


_SERVICE_MANAGER = re.compile(r"\b(docker|podman|nerdctl|kubectl|helm|systemctl|systemd-run|launchctl|supervisorctl)\b")


@dataclass
class Checkout:
    ref: str
    commit: str
    current_top: Path
    top: Path
    spec_path: Path
    spec: Spec | None
    """None where that commit has no such spec yet."""
    supervisor: Supervisor
    caveats: list[Notice] = field(default_factory=list)
    """Each goes on from "In the baseline NAME, "."""
    has_displaced_processes: bool = False
    """Whether something that today's setup left running was ended to make way."""

    @property
    def name(self) -> str:
        return self.commit[:7] if self.commit.startswith(self.ref) else f"{self.ref} @ {self.commit[:7]}"

    @cached_property
    def borrowing(self) -> BaselineIsolation:
        return BaselineIsolation(self.current_top, self.spec_path.parent, self.supervisor)

    @cached_property
    def variables(self) -> dict[str, str]:
        """What this commit's processes get in place of values that name the current checkout."""
        found = variables_for(self.borrowing, self.top)
        self._refuse("code", found.borrowed)
        self.caveats += found.caveats
        return found.repointed

    def set_up(self) -> None:
        assert self.spec
        named = self.borrowing.named_by(word for argv in self.spec.setup for word in argv)
        self._refuse("setup", [path for path in named if self.borrowing.holds_tracked_files(path)])
        if named:
            self.caveats.append(
                Notice("baseline-not-isolated", f"'setup' names {named[0]}, which is in the current checkout.")
            )
        # Today's server would keep its port, and answer in place of this commit's.
        self.has_displaced_processes |= self.supervisor.end_all()
        with self.supervisor.overriding(self.variables):
            run_setup(self.spec, self.spec_path.parent, self.supervisor)

    def merge_base(self, spec_path: Path) -> "Checkout | None":
        """Where today's history left this commit's. None if that is this commit, or a shallow clone cannot tell."""
        base = git.run_or_none(self.current_top, "merge-base", self.commit, "HEAD")
        return check_out(base, "the merge base", spec_path, self.supervisor) if base and base != self.commit else None

    def note_services(self, today: Spec) -> None:
        if found := _SERVICE_MANAGER.search(" ".join(word for argv in today.setup for word in argv)):
            self.caveats.append(
                Notice(
                    "baseline-not-isolated",
                    f"what today's 'setup' started through {found[0]} may still have been answering.",
                )
            )

    def _own_files(self) -> frozenset[str]:
        """A ref's corpus need not be readable, since it answers today's cases."""
        with suppress(EvalgateError):
            return own_files_of(self.spec, self.spec_path) if self.spec else frozenset()
        return frozenset([self.spec_path.name])

    def step(self, role: Role, stage: Stage, today: Reading) -> Step:
        reading = replace(today, classes=self._classes or today.classes)
        folder, search_path = self.spec_path.parent, self.supervisor.environment()["PATH"]
        for settings in stage.members:
            self._refuse(role, self.borrowing.by_settings(settings))
        try:
            parts = fingerprint(stage, role, folder, search_path, reading, self._own_files())
        except EvalgateError as error:
            raise EvalgateError(
                f"in {self.name}: {error} A checkout holds only what is committed or made by 'setup'."
            ) from None
        self._refuse(role, self.borrowing.by_fingerprint(parts))
        links = [entry.path for entry in git.index_of(self.top) if entry.is_link]
        if leading_back := [link for link in links if self.borrowing.is_current(self.top / link)]:
            self.caveats.append(
                Notice(
                    "baseline-not-isolated",
                    f"today's files may have been read through the link {join_first(leading_back)}.",
                )
            )
        return Step(
            role, stage, folder, parts, reading, guard=Guard(self, role), may_use_cache=self._is_cacheable(stage)
        )

    def _is_cacheable(self, stage: Stage) -> bool:
        """Code must really be loaded, for its guard to see it. A server that `setup` starts has today's address."""
        assert self.spec
        may_have_own_server = bool(self.spec.setup) or self.has_displaced_processes
        return stage.kind == "gguf" or (KINDS[stage.kind].is_model and not may_have_own_server)

    @cached_property
    def _classes(self) -> tuple[str, ...]:
        """That commit's model numbers its classes as that commit does."""
        assert self.spec
        if isinstance(file := self.spec.corpus.classes, str):
            self._refuse("list of classes", self.borrowing.named_by([file]))
        try:
            return read_class_names(self.spec, self.spec_path.parent)
        except EvalgateError as error:
            raise EvalgateError(f"in {self.name}: {error}") from None

    def check_loaded(self, role: Role, loaded: dict[str, str]) -> None:
        self._refuse(role, self.borrowing.by_loading(loaded))

    def _refuse(self, user: str, borrowed: Iterable[Path | str]) -> None:
        if first := next(iter(borrowed), None):
            raise EvalgateError(
                f"the {user} of {self.name} would use {first}, which comes from the current checkout, "
                "so today's files would stand in for its own. Name it by a path relative to the spec, "
                "or build it there in 'setup', and get that into the ref."
            )


@dataclass(frozen=True)
class Guard:
    """Sees what the workers of a checkout's step load."""

    checkout: Checkout
    role: Role

    def __call__(self, loaded: dict[str, str]) -> None:
        self.checkout.check_loaded(self.role, loaded)


def check_out(ref: str, flag: str, spec_path: Path, supervisor: Supervisor) -> Checkout:
    folder = spec_path.parent
    try:
        current_top = git.top_of(folder)
    except EvalgateError as error:
        raise EvalgateError(f"{flag} '{ref}' cannot be read: {error}") from None
    if current_top is None:
        raise EvalgateError(f"{flag} '{ref}' needs the spec to be in a git repository, and {folder} is in none.")
    commit = git.run_or_none(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if not commit:
        raise EvalgateError(
            f"{flag} '{ref}' is not a commit here. Fetch it; with actions/checkout, set fetch-depth: 0."
        )
    top, store, relative = supervisor.new_folder(), git.store_of(current_top), spec_path.relative_to(current_top)
    git.check_out(store, commit, top)
    caveats = []
    try:
        if empty := list(check_out_submodules(top, current_top, store)):
            caveats.append(
                Notice(
                    "baseline-empty-submodule",
                    f"the submodule {join_first(empty)} was empty, as it is in the current checkout.",
                )
            )
        if not (top / relative).exists() and (earlier := earlier_path(relative, commit, current_top, top)):
            caveats.append(Notice("spec-moved", f"the spec is {earlier}, which was taken for today's {relative}."))
            relative = earlier
    except EvalgateError as error:
        raise EvalgateError(f"{flag} '{ref}': {error}") from None
    spec = load_spec(top / relative, f"{ref}:{relative}") if (top / relative).exists() else None
    return Checkout(ref, commit, current_top, top, top / relative, spec, supervisor, caveats)
