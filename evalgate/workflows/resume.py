"""Checks that what would finish a run is what began it."""

from pathlib import Path

import msgspec

from evalgate.detectors.fingerprint import changed_sources, differences
from evalgate.detectors.project_files import Project
from evalgate.model.corpus_changes import align
from evalgate.model.saved import Choices, Git, Manifest
from evalgate.model.settings import Spec
from evalgate.store.frozen import corpus_sha256, freeze, thaw
from evalgate.store.writer import saved_sources
from evalgate.support.errors import EvalgateError, some
from evalgate.support.hashing import sha256
from evalgate.version import __version__
from evalgate.workflows.plan import Plan


def resumed_choices(manifest: Manifest, given: Choices, folder: Path) -> Choices:
    for name, value in msgspec.structs.asdict(given).items():
        if value and value != getattr(manifest.choices, name):
            raise EvalgateError(
                f"{folder}: it began with another --{name.replace('_', '-')}. Leave the flag out; a run keeps its own."
            )
    return manifest.choices


def check_resumable(plan: Plan, manifest: Manifest, folder: Path) -> None:
    changed = differences(manifest.fingerprint | manifest.borrowed, plan.fingerprint | plan.borrowed)
    changed += changed_sources(saved_sources(folder), Project(str(plan.spec_path.parent), plan.own_files))
    if corpus_sha256(freeze(plan.cases, manifest, None)) != manifest.corpus_sha256:
        cases = align(plan.cases, thaw(folder, manifest)).problems()
        changed.append(f"the corpus {some(plan.spec.corpus.path)} ({cases or 'its order, tags or notes'})")
    if sha256(plan.spec.text.encode()) != manifest.spec_sha256:
        changed.append(plan.spec.source)
    if manifest.evalgate != __version__:
        changed.append(f"evalgate, which was {manifest.evalgate}")
    if changed:
        raise EvalgateError(
            f"{folder} cannot be resumed, as this changed since it began: {some(changed, 10)}. Undo that, or run anew."
        )


def joining_caveats(spec: Spec, git: Git | None) -> list[str]:
    """For answers given at different times. A clean commit vouches for the files that a command does not name."""
    members = [member for stage in (spec.detector, spec.validator) if stage for member in stage.members]
    if (git and git.commit and not git.dirty) or not any(each.argv and not each.sources for each in members):
        return []
    return [
        "The run was made in parts, outside a clean commit, and evalgate cannot tell whether the files that its "
        "command opens stayed the same. List them in 'sources'."
    ]
