"""Checks another commit out apart, and guards against the working tree's code standing in for it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from evalgate.corpus.labels.classes import read_class_names
from evalgate.detectors.fingerprint import FILE, fingerprint
from evalgate.detectors.registry import KINDS
from evalgate.model.detector_settings import Role, Stage
from evalgate.model.notices import Notice
from evalgate.model.reading.reader import Reading
from evalgate.model.settings import Spec
from evalgate.running.cache.files_used import STARTED
from evalgate.running.command_gates import run_setup
from evalgate.running.passes import Step
from evalgate.runs.baseline.isolation import BaselineIsolation, variables_for
from evalgate.runs.baseline.moved_spec import earlier_path
from evalgate.runs.select_cases import own_files_of
from evalgate.spec.load import load_spec
from evalgate.support import git
from evalgate.support.errors import EvalgateError, join_first
from evalgate.support.supervisor import Supervisor

_SERVICE_MANAGER = re.compile(r"\b(docker|podman|nerdctl|kubectl|helm|systemctl|systemd-run|launchctl|supervisorctl)\b")


@dataclass
class Checkout:
    """Another commit of the user's repository, in a temporary folder."""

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
    """Whether something that the working tree's setup left running was ended to make way."""
    read: set[Path] = field(default_factory=set)
    """The files that this commit's Python code has read."""
    started: set[Path] = field(default_factory=set)
    """The programs that it has started."""

    @property
    def name(self) -> str:
        return self.commit[:7] if self.commit.startswith(self.ref) else f"{self.ref} @ {self.commit[:7]}"

    @cached_property
    def isolation(self) -> BaselineIsolation:
        return BaselineIsolation(self.current_top, self.spec_path.parent, self.supervisor)

    @cached_property
    def variables(self) -> dict[str, str]:
        """The variables that this commit's processes get in place of those that name the working tree."""
        found = variables_for(self.isolation, self.top)
        self._refuse("code", found.borrowed)
        self.caveats += found.caveats
        return found.repointed

    def set_up(self) -> None:
        """Runs this commit's `setup`, after ending what the working tree's left running."""
        assert self.spec
        named = self.isolation.named_by(word for argv in self.spec.setup for word in argv)
        self._refuse("setup", [path for path in named if self.isolation.holds_tracked_files(path)])
        if named:
            self.caveats.append(
                Notice("baseline-not-isolated", f"'setup' names {named[0]}, which is in the working tree.")
            )
        # The working tree's server would keep its port, and answer in place of this commit's.
        self.has_displaced_processes |= self.supervisor.end_all()
        with self.supervisor.overriding(self.variables):
            run_setup(self.spec, self.spec_path.parent, self.supervisor, f"setup of {self.name}")

    def discard(self) -> None:
        """Starts to remove the folder, unless its `setup` may have installed something that still points there."""
        if not (self.spec and self.spec.setup):
            self.supervisor.start_removing(self.top)

    def merge_base(self, spec_path: Path) -> "Checkout | None":
        """Checks out the merge base with HEAD. Returns None if that is this commit, or a shallow clone cannot tell."""
        base = git.run_or_none(self.current_top, "merge-base", self.commit, "HEAD")
        return check_out(base, "the merge base", spec_path, self.supervisor) if base and base != self.commit else None

    def note_services(self, today: Spec) -> None:
        """Warns if the working tree's `setup` may have started a service that evalgate cannot end."""
        if found := _SERVICE_MANAGER.search(" ".join(word for argv in today.setup for word in argv)):
            self.caveats.append(
                Notice(
                    "baseline-not-isolated",
                    f"what the working tree's 'setup' started through {found[0]} may still have been answering.",
                )
            )

    def _own_files(self) -> frozenset[str]:
        """Returns this commit's spec and corpus files.

        Its corpus need not be readable, since it answers the current cases.
        """
        with suppress(EvalgateError):
            return own_files_of(self.spec, self.spec_path) if self.spec else frozenset()
        return frozenset([self.spec_path.name])

    def step(self, role: Role, stage: Stage, today: Reading) -> Step:
        """Returns a step that runs this commit's stage, unless the stage would use the working tree."""
        reading = replace(today, classes=self._classes or today.classes)
        folder, search_path = self.spec_path.parent, self.supervisor.environment()["PATH"]
        for settings in stage.members:
            self._refuse(role, self.isolation.by_settings(settings))
        try:
            parts = fingerprint(stage, role, folder, search_path, reading, self._own_files())
        except EvalgateError as error:
            fix = f"{error.fix} A checkout holds only what is committed or made by 'setup'.".lstrip()
            raise error.within(f"in {self.name}").replace(fix=fix) from None
        self._refuse(role, self.isolation.by_fingerprint(parts))
        links = [entry.path for entry in git.index_of(self.top) if entry.is_link]
        if leading_back := [link for link in links if self.isolation.is_current(self.top / link)]:
            self.caveats.append(
                Notice(
                    "baseline-not-isolated",
                    f"the working tree's files may have been read through the link {join_first(leading_back)}.",
                )
            )
        return Step(
            role, stage, folder, parts, reading, guard=Guard(self, role), may_use_cache=self._is_cacheable(stage)
        )

    def _is_cacheable(self, stage: Stage) -> bool:
        """Says whether a stage of this commit may be answered from the cache.

        Code must really be loaded, for its guard to see it. A server from `setup` has one address in both trees.
        """
        assert self.spec
        may_have_own_server = bool(self.spec.setup) or self.has_displaced_processes
        kind = KINDS[stage.kind]
        return kind.is_local_model or (kind.is_model and not may_have_own_server)

    @cached_property
    def _classes(self) -> tuple[str, ...]:
        """This commit's class names, since its model numbers the classes in their order."""
        assert self.spec
        if isinstance(file := self.spec.corpus.classes, str):
            self._refuse("list of classes", self.isolation.named_by([file]))
        try:
            return read_class_names(self.spec, self.spec_path.parent)
        except EvalgateError as error:
            raise error.within(f"in {self.name}") from None

    def check_loaded(self, role: Role, loaded: dict[str, str]) -> None:
        """Rejects a worker that loaded anything from the working tree."""
        self._refuse(role, self.isolation.by_loading(loaded))
        self.read |= {Path(file) for name, file in loaded.items() if name.startswith(FILE)}
        self.started |= {Path(file) for name, file in loaded.items() if name.startswith(STARTED)}

    def _refuse(self, user: str, borrowed: Iterable[Path | str]) -> None:
        if first := next(iter(borrowed), None):
            raise EvalgateError(
                f"the {user} of {self.name} would use {first}, which comes from the working tree, so "
                "the working tree's files would stand in for its own.",
                code="baseline-uses-working-tree",
                fix="Name it by a path relative to the spec. If pip installed it from this repository, let each side "
                'build its own, with setup: ["rm -rf .tools", "pip install --quiet --target .tools ."], give the '
                "detector 'env: {PYTHONPATH: .tools}', and name its program as .tools/bin/NAME. "
                "The baseline runs its own spec, so merge that first.",
            )


@dataclass(frozen=True)
class Guard:
    """Sees what the workers of a checkout's step load."""

    checkout: Checkout
    role: Role

    def __call__(self, loaded: dict[str, str]) -> None:
        self.checkout.check_loaded(self.role, loaded)


def check_out(ref: str, flag: str, spec_path: Path, supervisor: Supervisor) -> Checkout:
    """Checks `ref` out with its submodules, and loads its spec. Errors call it by `flag`."""
    folder = spec_path.parent
    try:
        current_top = git.top_of(folder)
    except EvalgateError as error:
        raise error.within(f"{flag} '{ref}' cannot be read") from None
    if current_top is None:
        raise EvalgateError(
            f"{flag} '{ref}' needs the spec to be in a git repository, and {folder} is in none.", code="no-repository"
        )
    commit = git.run_or_none(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if not commit:
        raise EvalgateError(
            f"{flag} '{ref}' is not a commit here.",
            code="commit-not-fetched",
            fix="Fetch it; with actions/checkout, set fetch-depth: 0.",
        )
    top, store, relative = supervisor.new_folder(), git.store_of(current_top), spec_path.relative_to(current_top)
    git.check_out(store, commit, top)
    caveats = []
    try:
        if empty := list(check_out_submodules(top, current_top, store)):
            caveats.append(
                Notice(
                    "baseline-empty-submodule",
                    f"the submodule {join_first(empty)} was empty, as it is in the working tree.",
                )
            )
        if not (top / relative).exists() and (earlier := earlier_path(relative, commit, current_top, top)):
            caveats.append(Notice("spec-moved", f"the spec is {earlier}, which was taken for the current {relative}."))
            relative = earlier
    except EvalgateError as error:
        raise error.within(f"{flag} '{ref}'") from None
    spec = load_spec(top / relative, f"{ref}:{relative}") if (top / relative).exists() else None
    return Checkout(ref, commit, current_top, top, top / relative, spec, supervisor, caveats)


def check_out_submodules(top: Path, current: Path, store: Path) -> Iterator[str]:
    """Fills in the submodules from the clones that are already here, and fetches nothing.

    Yields the paths of those that are left empty, since they are empty in the working tree too.
    """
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
                f"its submodule {entry.path} is at {entry.object[:7]}, which no clone here has.",
                code="commit-not-fetched",
                fix="Fetch that commit in the submodule; with actions/checkout, set submodules: recursive and "
                "fetch-depth: 0.",
            )


def _names_of(top: Path, path: str) -> list[str]:
    settings = (line.partition("\n") for line in git.names(top, "config", "--file", ".gitmodules", "--list"))
    keys = [key for key, _, value in settings if key.endswith(".path") and value == path]
    return [key.removeprefix("submodule.").removesuffix(".path") for key in keys]


def _has(store: Path, commit: str, folder: Path) -> bool:
    # The clone of a removed submodule names a work tree that is gone.
    return git.run_or_none(folder, f"--git-dir={store}", f"--work-tree={folder}", "cat-file", "-e", commit) is not None
