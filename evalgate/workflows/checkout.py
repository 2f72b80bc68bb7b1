"""Another commit of the user's repository, checked out apart, with guards against today's code standing in for it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from evalgate.corpus.class_names import read_class_names
from evalgate.detectors.fingerprint import fingerprint
from evalgate.detectors.registry import KINDS
from evalgate.model.detector_settings import Role, Stage
from evalgate.model.reading import Reading
from evalgate.model.settings import Spec
from evalgate.running.steps import Step
from evalgate.running.user_commands import run_setup
from evalgate.spec.load import load_spec
from evalgate.support import git
from evalgate.support.errors import EvalgateError, some
from evalgate.support.supervisor import Supervisor
from evalgate.workflows.borrowing import Borrowing
from evalgate.workflows.moved_spec import earlier_path
from evalgate.workflows.ref_variables import variables_for
from evalgate.workflows.selection import own_files_of
from evalgate.workflows.submodules import check_out_submodules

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
    caveats: list[str] = field(default_factory=list)
    """Each goes on from "In the baseline NAME, "."""
    has_displaced_processes: bool = False
    """Whether something that today's setup left running was ended to make way."""

    @property
    def name(self) -> str:
        return self.commit[:7] if self.commit.startswith(self.ref) else f"{self.ref} @ {self.commit[:7]}"

    @cached_property
    def borrowing(self) -> Borrowing:
        return Borrowing(self.current_top, self.spec_path.parent, self.supervisor)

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
            self.caveats.append(f"'setup' names {named[0]}, which is in the current checkout.")
        # Today's server would keep its port, and answer in place of this commit's.
        self.has_displaced_processes |= self.supervisor.end_all()
        with self.supervisor.overriding(self.variables):
            run_setup(self.spec, self.spec_path.parent, self.supervisor)

    def merge_base(self, spec_path: Path) -> "Checkout | None":
        """Where today's history left this commit's. None if that is this commit, or a shallow clone cannot tell."""
        base = git.ask(self.current_top, "merge-base", self.commit, "HEAD")
        return check_out(base, "the merge base", spec_path, self.supervisor) if base and base != self.commit else None

    def note_services(self, today: Spec) -> None:
        if found := _SERVICE_MANAGER.search(" ".join(word for argv in today.setup for word in argv)):
            self.caveats.append(f"what today's 'setup' started through {found[0]} may still have been answering.")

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
            self.caveats.append(f"today's files may have been read through the link {some(leading_back)}.")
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
    commit = git.ask(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if not commit:
        raise EvalgateError(
            f"{flag} '{ref}' is not a commit here. Fetch it; with actions/checkout, set fetch-depth: 0."
        )
    top, store, relative = supervisor.new_folder(), git.store_of(current_top), spec_path.relative_to(current_top)
    git.check_out(store, commit, top)
    caveats = []
    try:
        if empty := list(check_out_submodules(top, current_top, store)):
            caveats.append(f"the submodule {some(empty)} was empty, as it is in the current checkout.")
        if not (top / relative).exists() and (earlier := earlier_path(relative, commit, current_top, top)):
            caveats.append(f"the spec is {earlier}, which was taken for today's {relative}.")
            relative = earlier
    except EvalgateError as error:
        raise EvalgateError(f"{flag} '{ref}': {error}") from None
    spec = load_spec(top / relative, f"{ref}:{relative}") if (top / relative).exists() else None
    return Checkout(ref, commit, current_top, top, top / relative, spec, supervisor, caveats)
