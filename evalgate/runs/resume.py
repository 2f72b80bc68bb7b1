"""`--resume`: opens an unfinished run, and checks that what would finish it is what began it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from evalgate.detectors.fingerprint import OUTPUT, Fingerprint, Project, changed_sources, differences, is_hidden
from evalgate.model.cases import Cases
from evalgate.model.corpus_changes import align
from evalgate.model.notices import Notice
from evalgate.model.run_records import RUN_FORMAT, Git, Manifest, RunFlags
from evalgate.model.settings import Spec
from evalgate.running.cache.variables import WHOLE, Variables
from evalgate.runs.hidden_paths import with_names
from evalgate.runs.plan import Plan
from evalgate.store import files
from evalgate.store.saved_cases import corpus_sha256, freeze, thaw
from evalgate.store.saved_run import is_unfinished, read_manifest, require_run
from evalgate.store.writer import RunWriter, saved_sources
from evalgate.support.errors import EvalgateError, join_first
from evalgate.support.file_stamps import MISSING
from evalgate.support.hashing import file_sha256, sha256
from evalgate.version import __version__


def unfinished_manifest(folder: Path) -> Manifest:
    """Returns the manifest of a run that this release can resume."""
    require_run(folder)
    if not is_unfinished(folder):
        raise EvalgateError(
            "this run is not waiting to be resumed.",
            code="cannot-resume",
            place=str(folder),
            fix=f"Print it with: evalgate report {folder}",
        )
    if not (folder / files.MANIFEST).exists():
        raise EvalgateError(
            "this run was stopped before any case ran.",
            code="cannot-resume",
            place=str(folder),
            fix="Delete the folder, and run again.",
        )
    manifest = read_manifest(folder)
    if manifest.format != RUN_FORMAT:
        raise EvalgateError(
            f"an earlier release began this run (format {manifest.format}), and its answers may have been read by "
            "other rules.",
            code="cannot-resume",
            place=str(folder),
            fix="Finish it with the release that began it, or run anew.",
        )
    return manifest


@contextmanager
def resume_run(folder: Path, cases: Cases) -> Iterator[RunWriter]:
    """Locks an unfinished run, checks its saved spec and cases, and yields its writer."""
    with files.locked(folder):
        manifest = unfinished_manifest(folder)
        try:
            hashes = {name: file_sha256(folder / name) for name in (files.CASES, files.INPUTS)}
            is_intact = (
                corpus_sha256(hashes) == manifest.corpus_sha256
                and file_sha256(folder / files.SPEC) == manifest.spec_sha256
            )
        except FileNotFoundError:
            is_intact = False
        if not is_intact:
            raise EvalgateError(
                f"its {files.SPEC}, {files.CASES} or {files.INPUTS} is altered or missing.",
                code="damaged-run",
                place=str(folder),
                fix="Run again.",
            )
        (folder / files.ANSWERS).mkdir(exist_ok=True)
        yield RunWriter(folder, manifest, cases, hashes)


def resumed_choices(manifest: Manifest, given: RunFlags, folder: Path) -> RunFlags:
    """Returns the flags that the run began with, and rejects others."""
    for name, value in msgspec.structs.asdict(given).items():
        if value and value != getattr(manifest.choices, name):
            raise EvalgateError(
                f"it began with another --{name.replace('_', '-')}.",
                code="cannot-resume",
                place=str(folder),
                fix="Leave the flag out; a run keeps its own.",
            )
    return manifest.choices


def check_resumable(plan: Plan, manifest: Manifest, folder: Path) -> None:
    """Rejects a plan whose spec, corpus or detector differs from what the run began with."""
    changed = differences(manifest.fingerprint | manifest.borrowed, plan.fingerprint | plan.borrowed)
    changed += _changed_since(plan, _used_so_far(plan, folder))
    if corpus_sha256(freeze(plan.cases, manifest, None)) != manifest.corpus_sha256:
        cases = align(plan.cases, thaw(folder, manifest)).problems()
        changed.append(f"the corpus {join_first(plan.spec.corpus.path)} ({cases or 'its order, tags or notes'})")
    if sha256(plan.spec.text.encode()) != manifest.spec_sha256:
        changed.append(plan.spec.source)
    if manifest.evalgate != __version__:
        changed.append(f"evalgate, which was {manifest.evalgate}")
    if changed:
        raise EvalgateError(
            f"{folder} cannot be resumed, as this changed since it began: {join_first(changed, 10)}.",
            code="cannot-resume",
            fix="Undo that, or run anew.",
        )


def restore_sources(plan: Plan, writer: RunWriter) -> None:
    """Gives the writer what the run had used, and warns where its variables cannot be vouched for."""
    used, variables = _used_so_far(plan, writer.folder), Variables(plan.spec_path.parent)
    writer.restore(used)
    # Users resume after they set a missing token, so a changed variable only warns.
    if not variables.can_check(used):
        why = "the key in .evalgate is not the one that it began with, so the variables cannot be compared"
    elif WHOLE in (changed := variables.changed(used)):
        why = "its code goes through all environment variables, and some have changed"
    elif changed:
        why = f"its code reads {join_first(list(dict.fromkeys(map(variables.describe, changed))))}, which changed"
    else:
        return
    text = f"The run was resumed, and its two parts may not fit together: {why}. Run anew to be sure."
    writer.add_notice(Notice("made-in-parts", text))


def _project(plan: Plan) -> Project:
    return Project(str(plan.spec_path.parent), plan.own_files)


def _used_so_far(plan: Plan, folder: Path) -> Fingerprint:
    return with_names(saved_sources(folder), _project(plan), plan.fingerprint)


def _changed_since(plan: Plan, used: Fingerprint) -> list[str]:
    """Returns words for the files and folders that are no longer as the workers found them."""
    changed = changed_sources({name: part for name, part in used.items() if not is_hidden(name)}, _project(plan))
    if any(is_hidden(name) and not name.startswith(OUTPUT) and part != MISSING for name, part in used.items()):
        changed.append("a file or folder that is no longer found in the project ('redact' has hashed its path)")
    return changed


def joining_caveats(spec: Spec, git: Git | None) -> list[Notice]:
    """Warns where answers that were given at different times may come from different files.

    A clean commit vouches for the files that a command does not name.
    """
    members = [member for stage in (spec.detector, spec.validator) if stage for member in stage.members]
    if (git and git.commit and not git.dirty) or not any(each.argv and not each.sources for each in members):
        return []
    return [
        Notice(
            "made-in-parts",
            "The run was made in parts, outside a clean commit, and evalgate cannot tell whether the files that its "
            "command opens stayed the same. List them in 'sources'.",
        )
    ]
