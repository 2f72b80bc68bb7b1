"""Records which cases, gates and known failures have been edited since the baseline."""

from pathlib import Path

import msgspec

from evalgate.gates.loosened import edited_gates, loosened_gates
from evalgate.model.cases import Cases
from evalgate.model.corpus_changes import edited_since
from evalgate.model.notices import Notice
from evalgate.model.run_records import BaselineRecord, Manifest
from evalgate.model.settings import Spec
from evalgate.runs.baseline.checkout import Checkout
from evalgate.runs.select_cases import select
from evalgate.store.known_failures import newly_accepted, newly_known
from evalgate.support.errors import EvalgateError


def with_edits(
    record: BaselineRecord, checkout: Checkout, before: Cases | None, spec: Spec, cases: Cases, spec_path: Path
) -> BaselineRecord:
    """Returns the record with the edits since the merge base. `before` is the base commit's corpus, if it is readable.

    What the base branch gained after this branch left it is not this branch's doing.
    """
    earlier = checkout.spec
    assert earlier
    if base := checkout.merge_base(spec_path):
        if not base.spec:
            return msgspec.structs.replace(record, edited_cases=[], edited_gates=[], loosened_gates=[])
        try:
            earlier, before = base.spec, corpus_of(base, base.spec, reserved=cases.reserved)
        except EvalgateError:
            text = "the merge base's corpus cannot be read, so edits are counted from the base commit itself."
            checkout.caveats.append(Notice("merge-base-unreadable", text))
    if before is None:
        classes_changed = earlier.corpus.classes != spec.corpus.classes
    else:
        classes_changed = before.classes != cases.classes
        record = with_edited_cases(record, before, cases, spec_path)
    loosened = loosened_gates(earlier, spec, classes_changed=classes_changed)
    return msgspec.structs.replace(record, edited_gates=edited_gates(earlier, spec), loosened_gates=loosened)


def with_edited_cases(record: BaselineRecord, earlier: Cases, now: Cases, spec_path: Path) -> BaselineRecord:
    """Returns the record with the earlier cases that are gone or changed. Reserved ones are only counted."""
    edited = edited_since(earlier, now)
    return msgspec.structs.replace(record, edited_cases=[""] * len(edited) if now.reserved else edited)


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
