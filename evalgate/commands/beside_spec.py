"""Helpers for the commands that record a decision in a file beside the spec, or in a run."""

import getpass
import os
from pathlib import Path

from evalgate.model.cases import Cases
from evalgate.model.decisions.known_failures import input_hashes
from evalgate.runs.select_cases import select
from evalgate.spec.load import load_spec
from evalgate.store.saved_run import SavedRun
from evalgate.support import git
from evalgate.support.errors import EvalgateError, redacting_errors


def spec_beside(saved: SavedRun, given: Path | None) -> Path:
    """Returns the path of the run's spec. Its name in the current folder may be another project's."""
    path = given or Path(os.path.normpath(saved.folder.resolve() / saved.manifest.spec_path))
    if not path.is_file():
        raise EvalgateError(
            f"decisions are kept beside the spec, and {os.path.relpath(path)} is not there.",
            code="spec-not-beside-run",
            fix="Name it with --spec.",
        )
    return path


def check_reason(reason: str) -> None:
    """Rejects a reason that is not one line of text."""
    if not reason.strip() or not reason.isprintable():
        raise EvalgateError(
            "--reason must be one line of text.", code="invalid-flag", fix="Say why, for those who read the file later."
        )


def current_user() -> str:
    """Returns who is deciding: the actor in GitHub Actions, else the git identity, else the login name."""
    if actor := os.environ.get("GITHUB_ACTOR"):
        return actor
    name, email = (git.run_or_none(Path(), "config", f"user.{key}") for key in ("name", "email"))
    if name:
        return f"{name} <{email}>" if email else name
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise EvalgateError("it is not known who you are.", code="unknown-user", fix="Pass --by NAME.") from None


def corpus_by_input(spec_path: Path) -> tuple[Cases, dict[str, int]]:
    """Returns the spec's cases and the position of each input's hash, for a redacted run, which has only the hashes."""
    with redacting_errors(True):
        corpus = select(load_spec(spec_path), spec_path, reserved=False, may_be_empty=True).cases
    return corpus, {digest: index for index, digest in enumerate(input_hashes(corpus, corpus.everything()))}
