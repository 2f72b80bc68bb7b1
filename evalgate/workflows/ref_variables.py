"""Environment variables that name the current checkout, as the code of another commit must see them."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from evalgate.support import git
from evalgate.support.errors import some
from evalgate.workflows.borrowing import Borrowing

# Shells and CI services set these for every job, so they say nothing about the detector.
_SET_FOR_ANY_JOB = re.compile(
    r"_|PATH|(OLD)?PWD|INIT_CWD|WORKSPACE(_TMP)?|(GITHUB|RUNNER|CI|CIRCLE|BUILD|BUILDKITE|SYSTEM|BITBUCKET|TRAVIS"
    r"|CODEBUILD|DRONE|DIRENV|VSCODE|TOX|PYTEST|COV|COVERAGE|EVALGATE|GIT|npm)_.*"
)
# PYTHONPATH is judged by what is loaded through it. The others hold tools and downloads, and no code of the project.
_LEFT_ALONE = re.compile(r"PYTHONPATH|VIRTUAL_ENV|CONDA_.*|HOME|TMPDIR|TE?MP|(PIP|UV|XDG|PRE_COMMIT)_.*|.*CACHE.*")
_NOT_CODE = (":!.github", ":!.gitlab-ci.yml", ":!.circleci", ":!.envrc", ":!*.md")


class Variables(NamedTuple):
    repointed: dict[str, str]
    borrowed: list[str]
    """Those that the other commit reads by name."""
    caveats: list[str]


def variables_for(borrowing: Borrowing, top: Path) -> Variables:
    """`top` is that of the other commit's checkout."""
    repointed, borrowed, unknown = {"PWD": str(borrowing.folder)}, [], []
    for name, value in git.own_environment().items():
        if name == "PWD" or _LEFT_ALONE.fullmatch(name) or os.sep not in value:
            continue
        paths = [path for path in borrowing.named_by([value]) if os.path.exists(path)]  # noqa: PTH110
        is_usual = _SET_FOR_ANY_JOB.fullmatch(name)
        if paths and not is_usual and git.names(top, "grep", "-lIwF", "-e", name, "--", *_NOT_CODE):
            borrowed.append(f"{paths[0]} (by the variable {name})")
            continue
        twins = {str(path): top / path.resolve().relative_to(borrowing.current_top) for path in paths}
        # What neither commit holds, such as a download, has no twin.
        moved = {
            old: str(new) for old, new in twins.items() if new.exists() or borrowing.holds_tracked_files(Path(old))
        }
        if moved:
            repointed[name] = _replaced(value, moved)
        if not is_usual and (len(moved) < len(twins) or (moved and repointed[name] == value)):
            unknown.append(name)
    caveat = (
        f"it is not known whether today's files were read through {some(unknown)}, which points into this checkout."
    )
    return Variables(repointed, borrowed, [caveat] if unknown else [])


def _replaced(value: str, moved: dict[str, str]) -> str:
    paths = "|".join(map(re.escape, sorted(moved, key=len, reverse=True)))
    return re.sub(rf"({paths})(?=/?(?:$|[\s'\":,;]))", lambda found: moved[found[1]], value)
