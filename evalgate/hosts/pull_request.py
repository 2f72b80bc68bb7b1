"""A pull request as both hosts have it, and the one comment that it keeps for each spec."""

import re
from collections.abc import Callable
from typing import NamedTuple

# The spec's name is in hex, so that no name can end the marker. It is empty where the spec is not known.
_MARKER = re.compile(r"<!-- evalgate spec=((?:[0-9a-f]{2})*) pipeline=([\w.]*) -->")


class PullRequest(NamedTuple):
    """The pull or merge request that this job is about."""

    head: str
    """The commit that was pushed, or "" if the job does not say."""
    checkout: str
    """The commit that this job checks out, often a merge of the head. It is "" if another job made the run."""
    pipeline: str
    """What the jobs that one push started have in common, or "" if the job does not say."""
    own_comments: Callable[[], dict[int, str]]
    """Fetches the body of each comment that the token's user wrote, by id."""
    post: Callable[[str], None]
    update: Callable[[int, str], None]


class _Comment(NamedTuple):
    id: int
    spec: str
    pipeline: str


class Comments:
    """evalgate's comments on a pull request: those that start with the marker, and that the token's user wrote."""

    def __init__(self, request: PullRequest) -> None:
        self._request = request
        self._earlier = [
            _Comment(number, bytes.fromhex(found[1]).decode(errors="replace"), found[2])
            for number, body in request.own_comments().items()
            if (found := _MARKER.match(body))
        ]

    def specs_in_doubt(self) -> list[str]:
        """Returns the specs that a job may concern if it cannot name its own: those not yet judged in this pipeline."""
        pipeline = self._request.pipeline
        specs = [each.spec for each in self._earlier if not pipeline or each.pipeline != pipeline]
        return list(dict.fromkeys(specs)) or [""]

    def put(self, spec: str, text: str, *, may_post: bool = True) -> str:
        """Updates the spec's comment, or else posts one. Returns a sentence that says what it did."""
        body = f"<!-- evalgate spec={spec.encode().hex()} pipeline={self._request.pipeline} -->\n{text}"
        # Two jobs that ran at once may each have posted, and neither comment may go stale.
        own = [each for each in self._earlier if each.spec == spec]
        # A comment that names no spec would otherwise say "no verdict" for ever.
        unnamed = [each for each in self._earlier if not each.spec and self._is_from_before(each)]
        about = f" about {spec}" if spec else ""
        for comment in own or unnamed:
            self._request.update(comment.id, body)
        for comment in unnamed if own and spec else ():
            self._request.update(comment.id, "A later run of evalgate has replaced this comment.")
        if own or unnamed:
            return f"Updated the comment{about}."
        if not may_post:
            return "No comment was posted, since the run passed and changed nothing."
        self._request.post(body)
        return f"Posted a comment{about}."

    def _is_from_before(self, comment: _Comment) -> bool:
        return not comment.pipeline or comment.pipeline != self._request.pipeline


def commit_or_blank(text: str | None) -> str:
    """Returns the text if it is a commit's hash."""
    return text if text and re.fullmatch(r"[0-9a-f]{7,64}", text) else ""
