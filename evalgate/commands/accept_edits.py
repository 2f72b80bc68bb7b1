"""`accept --edits`: records a run's edited cases as intended."""

import os
from pathlib import Path
from typing import NamedTuple

from evalgate.commands.beside_spec import check_reason, spec_beside
from evalgate.model.decisions.edits import AcceptedEdit
from evalgate.store.edits import edits_file, update_edits
from evalgate.store.saved_run import open_run
from evalgate.support.errors import EvalgateError, join_first, plural

_NAMED_CASES = 10


class AcceptedEdits(NamedTuple):
    """What `accept --edits` added to the file of intended edits."""

    file: str
    entries: list[AcceptedEdit]

    def lines(self) -> list[str]:
        """Returns what the command prints."""
        if not self.entries:
            return [f"No edited case counts in this run, so {self.file} was not written."]
        names = [entry.case for entry in self.entries if entry.case]
        named = f" ({join_first(names, _NAMED_CASES)})" if names else ""
        return [
            f"Accepted {plural(len(self.entries), 'edit')}{named} in {self.file}.",
            "Next: commit that file together with the edits, and run again.",
        ]


def accept_edits(folder: Path, reason: str, spec_path: Path | None) -> AcceptedEdits:
    """Records the edits that count in a run's `edited_cases`, and drops the entries that they supersede."""
    check_reason(reason)
    saved = open_run(folder)
    record = saved.results.baseline
    # An earlier release's run has only the names of its edited cases.
    if not record or record.edited_cases is None or (record.edited_cases and not record.edits):
        raise EvalgateError(
            "this run did not record how its cases differ from a baseline's.",
            code="cannot-accept-edits",
            place=str(folder),
            fix="Run again with --baseline-ref or --baseline, and accept that run.",
        )
    if saved.manifest.choices.corpus:
        raise EvalgateError(
            "this run used --corpus, and intended edits belong to the spec's own corpus.",
            code="cannot-accept-edits",
            place=str(folder),
            fix="Accept a run without --corpus.",
        )
    spec_path = spec_beside(saved, spec_path)
    run = saved.manifest.started
    added = [AcceptedEdit(edit.case, edit.before, edit.after, run, reason.strip()) for edit in record.edits]
    in_use, left = {entry.identity for entry in record.accepted_edits}, {entry.before for entry in added}

    def change(entries: list[AcceptedEdit]) -> list[AcceptedEdit]:
        # An entry that starts or ends at a state which the case has now left could only excuse a later edit.
        kept = [each for each in entries if each.identity in in_use or left.isdisjoint((each.before, each.after))]
        return kept + added

    if added:
        update_edits(spec_path, change)
    return AcceptedEdits(os.path.relpath(edits_file(spec_path)), added)
