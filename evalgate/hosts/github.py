"""Finds the pull request of a GitHub Actions job, on a `pull_request` or a `workflow_run` event."""

import os
from pathlib import Path

import msgspec

from evalgate.hosts.api import Api, CannotComment, variable
from evalgate.hosts.pull_request import PullRequest, commit_or_blank
from evalgate.support.errors import EvalgateError

_JOB_USER = "github-actions[bot]"


class _User(msgspec.Struct):
    login: str


class _Comment(msgspec.Struct):
    id: int
    body: str | None = None
    user: _User | None = None


class _Head(msgspec.Struct):
    sha: str


class _Pull(msgspec.Struct):
    number: int
    head: _Head
    state: str = "open"


class _Repository(msgspec.Struct):
    owner: _User


class _WorkflowRun(msgspec.Struct):
    event: str
    head_sha: str
    head_branch: str | None = None
    head_repository: _Repository | None = None
    id: int = 0
    run_attempt: int = 1


class _Event(msgspec.Struct):
    pull_request: _Pull | None = None
    workflow_run: _WorkflowRun | None = None


def github_pull_request() -> PullRequest:
    """Returns the open pull request whose head this job judged, or raises CannotComment."""
    event = _read_event()
    api = Api("GITHUB_API_URL", "GITHUB_TOKEN", "Authorization", "Bearer ")
    repository = "/repos/" + variable("GITHUB_REPOSITORY", r"[\w.-]+/[\w.-]+")
    if judged := event.pull_request:
        head, checkout = judged.head.sha, commit_or_blank(os.environ.get("GITHUB_SHA"))
        pipeline = ".".join(variable(name, r"\d*") for name in ("GITHUB_RUN_ID", "GITHUB_RUN_ATTEMPT")).strip(".")
        # A slow job must not write over the verdict of a later push. If the token cannot look, the event stands.
        reply = api.call("GET", f"{repository}/pulls/{judged.number}")
        pulls = [judged if reply.status in (403, 404) else api.read(reply, _Pull)]
    elif (run := event.workflow_run) and run.event == "pull_request" and run.head_repository:
        head, checkout, pipeline = run.head_sha, "", f"{run.id}.{run.run_attempt}" if run.id else ""
        # The event lists no pull request from a fork, and the saved run cannot be trusted to name one.
        branch = f"{run.head_repository.owner.login}:{run.head_branch}"
        pulls = list(api.pages(f"{repository}/pulls", list[_Pull], state="open", head=branch))
    else:
        raise CannotComment("this job was not started by a pull request.")
    pull = next((each for each in pulls if each.state == "open" and each.head.sha == head), None)
    if not pull:
        raise CannotComment(f"no open pull request has the head {head[:7]}.")
    comments = f"{repository}/issues/{pull.number}/comments"

    def own_comments() -> dict[int, str]:
        reply = api.call("GET", "/user")
        user = _User(_JOB_USER) if reply.is_forbidden else api.read(reply, _User)
        return {each.id: each.body or "" for each in api.pages(comments, list[_Comment]) if each.user == user}

    return PullRequest(
        commit_or_blank(head),
        checkout,
        pipeline,
        own_comments,
        post=lambda body: api.write("POST", comments, body),
        update=lambda number, body: api.write("PATCH", f"{repository}/issues/comments/{number}", body),
    )


def _read_event() -> _Event:
    path = variable("GITHUB_EVENT_PATH", ".+")
    try:
        return msgspec.json.decode(Path(path).read_bytes(), type=_Event)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise EvalgateError(
            f"this is not an event of GitHub Actions ({error}).",
            code="comment-setup",
            place=path,
            fix="Leave GITHUB_EVENT_PATH as the runner sets it.",
        ) from None
