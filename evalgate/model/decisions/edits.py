"""Names a change to one case, so that accepting it excuses that change and no other."""

from collections import defaultdict
from collections.abc import Iterable

import msgspec

REMOVED = "removed"
STATE_DIGITS = 32


class Edit(msgspec.Struct, frozen=True):
    """A case of the baseline that is gone or changed."""

    case: str
    """Its id in the baseline, or "" if it is reserved. It is only for people to read, since row numbers shift."""
    before: str
    """A hash of the case as it was."""
    after: str
    """A hash of the case as it is, or `REMOVED`."""


class AcceptedEdit(Edit, frozen=True):
    """An entry of the file of intended edits."""

    run: str
    """When the accepted run began. It tells this entry from an old one for the same edit."""
    reason: str

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.before, self.after, self.run


def split_by_acceptance(
    edits: Iterable[Edit], entries: Iterable[AcceptedEdit]
) -> tuple[list[Edit], list[AcceptedEdit]]:
    """Returns the edits that no entry covers, and those that one does. An entry covers one edit."""
    unused: dict[tuple[str, str], list[AcceptedEdit]] = defaultdict(list)
    for entry in entries:
        unused[entry.before, entry.after].append(entry)
    counted, accepted = [], []
    for edit in edits:
        if fitting := unused.get((edit.before, edit.after)):
            # The name in the file is not checked, so reports take it from the corpus.
            accepted.append(msgspec.structs.replace(fitting.pop(), case=edit.case))
        else:
            counted.append(edit)
    return counted, accepted
