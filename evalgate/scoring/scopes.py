"""Works out `scoring.scope`: the labels that each case can judge. Its other findings are neither right nor wrong."""

import re
from collections.abc import Sequence

import msgspec

from evalgate.model.cases import Cases
from evalgate.support.memo import Memo

ANNOTATED = "annotated"
Scope = tuple[str, ...] | None
"""None judges every finding."""

_TAG = re.compile(r"\{([^{}]*)\}")


def tags_in(template: str) -> list[str]:
    """Returns the tags that a template such as `{cwe}` names."""
    return _TAG.findall(template)


def scopes_of(cases: Cases, scope: str) -> Sequence[Scope]:
    """Returns the scope of each case.

    A file whose comments name no rule is judged whole, or it could never be wrong.
    """
    if scope == ANNOTATED:
        return [cases.named_rules.get(index) or None for index in range(len(cases))]

    def filled(encoded: bytes) -> Scope:
        tags = msgspec.json.decode(encoded)
        return (_TAG.sub(lambda name: tags[name[1]], scope),) if tags.keys() >= set(tags_in(scope)) else None

    return list(map(Memo(filled).__getitem__, cases.tags))
