"""Records which cases, verdicts, gates and known failures have been edited since the baseline."""

from pathlib import Path

import msgspec

from evalgate.gates.loosened import edited_gates, loosened_gates
from evalgate.model.cases import Cases
from evalgate.model.corpus_changes import edits_since
from evalgate.model.decisions.edits import AcceptedEdit, Edit, split_by_acceptance
from evalgate.model.decisions.reviews import Verdict, verdict_edits
from evalgate.model.notices import Notice
from evalgate.model.run_records import BaselineRecord, Manifest
from evalgate.model.settings import Spec
from evalgate.runs.baseline.checkout import Checkout
from evalgate.runs.select_cases import select
from evalgate.store.edits import entries_since, read_edits
from evalgate.store.known_failures import newly_accepted, newly_known
from evalgate.store.reviews import read_verdicts
from evalgate.support.errors import EvalgateError


def with_edits(
    record: BaselineRecord,
    checkout: Checkout,
    before: Cases | None,
    spec: Spec,
    cases: Cases,
    spec_path: Path,
    verdicts: list[Verdict],
) -> BaselineRecord:
    """Returns the record with the edits since the merge base. `before` is the base commit's corpus, if it is readable.

    What the base branch gained after this branch left it is not this branch's doing.
    """
    earlier, earlier_path = checkout.spec, checkout.spec_path
    assert earlier
    if base := checkout.merge_base(spec_path):
        if not base.spec:
            return msgspec.structs.replace(record, edited_cases=[], edited_gates=[], loosened_gates=[])
        try:
            earlier, before = base.spec, corpus_of(base, base.spec, reserved=cases.reserved)
            earlier_path = base.spec_path
        except EvalgateError:
            text = "the merge base's corpus cannot be read, so edits are counted from the base commit itself."
            checkout.caveats.append(Notice("merge-base-unreadable", text))
    if before is None:
        classes_changed = earlier.corpus.classes != spec.corpus.classes
    else:
        classes_changed = before.classes != cases.classes
        edits = edits_since(before, cases, may_rename=_hides_names(earlier) and _hides_names(spec))
        edits += verdict_edits(_verdicts_beside(earlier_path, checkout), verdicts)
        record = _recorded(record, edits, entries_since(earlier_path, spec_path), reserved=cases.reserved)
    loosened = loosened_gates(earlier, spec, classes_changed=classes_changed)
    return msgspec.structs.replace(record, edited_gates=edited_gates(earlier, spec), loosened_gates=loosened)


def _verdicts_beside(earlier_path: Path, checkout: Checkout) -> list[Verdict]:
    """Returns the base commit's verdicts. A damaged file only warns, so that the change which repairs it can pass."""
    try:
        return read_verdicts(earlier_path)
    except EvalgateError:
        text = "the file of verdicts cannot be read, so changes to it are not counted as edits. Check them by hand."
        checkout.caveats.append(Notice("base-verdicts-unreadable", text))
        return []


def _hides_names(spec: Spec) -> bool:
    """Whether a file's name is no part of its case, since a Python function gets only the content."""
    members = [member for stage in (spec.detector, spec.validator) if stage for member in stage.members]
    return not spec.corpus.keep_paths and all(member.kind == "python" for member in members)


def with_edited_cases(record: BaselineRecord, earlier: Cases, now: Cases, spec_path: Path) -> BaselineRecord:
    """Returns the record with the cases of a saved run that are gone or changed.

    A text that grew counts too, since the saved run has no answer for it, and so it is no longer compared.
    """
    return _recorded(record, edits_since(earlier, now, may_grow=False), read_edits(spec_path), reserved=now.reserved)


def with_edited_verdicts(record: BaselineRecord, earlier: Manifest, now: Manifest, spec_path: Path) -> BaselineRecord:
    """Returns the record with the verdicts of a saved run that are gone or reversed, added to its edited cases."""
    if not (edits := verdict_edits(earlier.verdicts, now.verdicts)):
        return record
    of_cases = [*record.edits, *record.accepted_edits]
    return _recorded(record, of_cases + edits, read_edits(spec_path), reserved=now.choices.reserved)


def _recorded(
    record: BaselineRecord, edits: list[Edit], entries: list[AcceptedEdit], *, reserved: bool
) -> BaselineRecord:
    """Returns the record with these edits, of whatever kind. Reserved cases are only counted."""
    if reserved:
        edits = [msgspec.structs.replace(edit, case="") for edit in edits]
    counted, accepted = split_by_acceptance(edits, entries)
    names = [edit.case for edit in counted]
    return msgspec.structs.replace(record, edited_cases=names, edits=counted, accepted_edits=accepted)


def with_newly_accepted(record: BaselineRecord, checkout: Checkout, spec: Spec, manifest: Manifest) -> BaselineRecord:
    """Returns the record with the known failures that the base commit lacks."""
    accepted = newly_accepted(checkout.spec_path, manifest.accepted) + newly_known(checkout.spec, spec)
    return msgspec.structs.replace(record, newly_accepted=accepted)


def corpus_of(checkout: Checkout, earlier: Spec, *, reserved: bool) -> Cases:
    """Returns the cases of another commit."""
    if todays := checkout.isolation.named_by(earlier.corpus.path):
        raise EvalgateError(
            f"{todays[0]} is in the working tree, and not in the base commit's copy.",
            code="baseline-uses-working-tree",
            fix="Name it relative to the spec.",
        )
    return select(earlier, checkout.spec_path, reserved=reserved, may_be_empty=True).cases
