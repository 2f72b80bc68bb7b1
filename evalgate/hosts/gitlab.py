"""Finds the merge request of a GitLab CI job."""

import os

import msgspec

from evalgate.hosts.api import Api, CannotComment, variable
from evalgate.hosts.pull_request import PullRequest, commit_or_blank


class _User(msgspec.Struct):
    id: int


class _Note(msgspec.Struct):
    id: int
    body: str | None = None
    author: _User | None = None
    system: bool = False


class _MergeRequest(msgspec.Struct):
    sha: str | None = None
    state: str = "opened"


def gitlab_merge_request() -> PullRequest:
    """Returns the open merge request whose head this job judged, or raises CannotComment."""
    if not os.environ.get("CI_MERGE_REQUEST_IID"):
        raise CannotComment("this is not a merge request's pipeline.")
    api = Api("CI_API_V4_URL", "GITLAB_TOKEN", "PRIVATE-TOKEN")
    project, iid = (variable(f"CI_MERGE_REQUEST_{name}", r"\d+") for name in ("PROJECT_ID", "IID"))
    path = f"/projects/{project}/merge_requests/{iid}"
    checkout = commit_or_blank(os.environ.get("CI_COMMIT_SHA"))
    # Only a pipeline on a merged result sets this, and its own commit is then the merge.
    head = commit_or_blank(os.environ.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA")) or checkout
    if head and (reply := api.call("GET", path)).status not in (403, 404):
        now = api.read(reply, _MergeRequest)
        if now.state != "opened" or now.sha != head:
            raise CannotComment(f"no open merge request has the head {head[:7]}.")

    def own_comments() -> dict[int, str]:
        user = api.read(api.call("GET", "/user"), _User)
        # Oldest first, so that a note written meanwhile does not shift the pages.
        notes = api.pages(f"{path}/notes", list[_Note], sort="asc")
        return {each.id: each.body or "" for each in notes if each.author == user and not each.system}

    return PullRequest(
        head,
        checkout,
        variable("CI_PIPELINE_ID", r"\d*"),
        own_comments,
        post=lambda body: api.write("POST", f"{path}/notes", body),
        update=lambda number, body: api.write("PUT", f"{path}/notes/{number}", body),
    )
