"""Files that a run used although git ignores them, so that no commit and no baseline holds them."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from evalgate.detectors.fingerprint import FILE, is_installed
from evalgate.model.notices import Notice
from evalgate.runs.baseline.baseline import RefBaseline
from evalgate.runs.plan import Plan
from evalgate.store.writer import RunWriter
from evalgate.support import git
from evalgate.support.errors import join_first

# File systems take the time from a coarser clock than ours.
_CLOCK_SLACK = 0.02


def say_ignored_files(plan: Plan, writer: RunWriter) -> None:
    folder, began = plan.spec_path.parent, writer.manifest.git
    if not began or not began.commit:
        return
    parts = [name.removeprefix(FILE) for name in plan.fingerprint | writer.sources if name.startswith(FILE)]
    started = datetime.fromisoformat(writer.manifest.started).timestamp() - _CLOCK_SLACK
    ignored = _ignored(folder, [*parts, *plan.own_files])
    # What was made during the run comes from the commit's own `setup` or code.
    older = [name for name in ignored if (folder / name).stat().st_ctime < started]

    def listed(names: list[str]) -> str:
        return "one or more files" if plan.spec.redact else join_first(names)

    if older and not began.dirty:
        writer.add_notice(
            Notice(
                "ignored-files",
                f"The run used {listed(older)}, which git ignores, so the commit does not hold all that ran.",
            )
        )
    if isinstance(plan.baseline, RefBaseline) and (checkout := plan.baseline.checkout).spec:
        theirs = checkout.spec_path.parent
        if lacking := [name for name in older if name not in plan.own_files and not (theirs / name).exists()]:
            writer.add_notice(
                Notice(
                    "baseline-lacks-files",
                    f"In the baseline {checkout.name}, the checkout lacks {listed(lacking)}, which git ignores and "
                    "today's run used. If the baseline needs that, make it in 'setup'.",
                )
            )


def _ignored(folder: Path, names: Iterable[str]) -> list[str]:
    top = git.run_or_none(folder, "rev-parse", "--show-toplevel")
    paths = {name: (folder / name).resolve() for name in sorted(set(names))}
    inside = [name for name, path in paths.items() if top and path.is_relative_to(top) and not is_installed(path)]
    files = [name for name in inside if paths[name].is_file()]
    if not top or not files:
        return []
    listed = git.names(Path(top), "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    ignored = {Path(top, name) for name in listed}
    return [name for name in files if not ignored.isdisjoint([paths[name], *paths[name].parents])]
