"""`comment`: keeps the pull request's comment about a spec up to date."""

import os
from pathlib import Path, PurePath

from evalgate.hosts.api import CannotComment
from evalgate.hosts.github import github_pull_request
from evalgate.hosts.gitlab import gitlab_merge_request
from evalgate.hosts.pull_request import Comments, PullRequest
from evalgate.reports.comment import is_news, render_comment, render_no_verdict
from evalgate.store.newest_run import REPORTS, newest_run
from evalgate.store.untrusted_run import UntrustedRun, read_untrusted, unsafe_to_read
from evalgate.support.errors import EvalgateError
from evalgate.support.hashing import sha256
from evalgate.support.safetext import printable

_NAME_LENGTH = 200


def comment(folder: Path | None, spec: Path | None) -> list[str]:
    """Comments on this job's pull request about the run in `folder`, or the newest. Returns what to tell the user."""
    try:
        request = _pull_request()
        run = read_untrusted(folder) if folder else _newest(request)
        if spec and run.report and not _may_be_same(os.path.relpath(spec), run.spec):
            run = UntrustedRun(problem="The saved run is of another spec.")
        name = _name_in_repository(str(spec or run.spec)) if spec or run.spec or run.report else ""
        comments = Comments(request)
        if run.report:
            return [comments.put(name, render_comment(run.report, name, request.head), may_post=is_news(run.report))]
        names = [name] if name else comments.specs_in_doubt()
        done = [comments.put(each, render_no_verdict(run.problem, each, request.head)) for each in names]
        return [f"There is no verdict. {run.problem}", *done]
    except CannotComment as reason:
        return [f"No comment was written: {reason}"]


def _pull_request() -> PullRequest:
    if os.environ.get("GITLAB_CI") or os.environ.get("CI_API_V4_URL"):
        return gitlab_merge_request()
    if os.environ.get("GITHUB_ACTIONS") or os.environ.get("GITHUB_EVENT_PATH"):
        return github_pull_request()
    raise EvalgateError(
        "this is not a job of GitHub Actions or GitLab CI, so there is no pull request to comment on.",
        code="comment-setup",
        fix="To see a report here, run: evalgate report --format markdown",
    )


def _newest(request: PullRequest) -> UntrustedRun:
    """Reads the newest run, unless an earlier job left it here."""
    # Finding the newest reads every run, and those of another job may be a fork's.
    if not request.checkout and (problem := unsafe_to_read(REPORTS)):
        return UntrustedRun(problem=problem)
    try:
        run = read_untrusted(newest_run())
    except (EvalgateError, RecursionError):
        return UntrustedRun(problem="The job saved no run.")
    git = run.report.provenance.git if run.report else None
    if request.checkout and git and git.commit not in (None, request.checkout, request.head):
        return UntrustedRun(problem="The newest saved run is of another commit.")
    return run


def _may_be_same(one: str, other: str) -> bool:
    """Says whether two paths can name one spec, each from its own working directory."""
    ends = (reversed(PurePath(path).parts) for path in (one, other))
    return all(a == b or ".." in (a, b) for a, b in zip(*ends, strict=False))


def _name_in_repository(spec: str) -> str:
    """Returns the spec's path from the top of the checkout, since two folders may each have a gates.yaml."""
    top = os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or os.environ.get("CI_PROJECT_DIR") or ".")
    name = printable(os.path.relpath(printable(spec) or ".", top if Path.cwd().is_relative_to(top) else "."))
    return name if len(name) <= _NAME_LENGTH else f"{sha256(name.encode())[:12]}...{name[15 - _NAME_LENGTH :]}"
