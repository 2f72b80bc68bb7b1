"""Sums up a diff of findings for a report, and notes where errors took part in it."""

from collections.abc import Iterator, Mapping
from typing import Literal

import numpy as np
from msgspec.structs import replace

from evalgate.gates.scope import split_where
from evalgate.judging.failures import counted_cases
from evalgate.metrics.registry import metric_named
from evalgate.model.decisions.reviews import Verdict
from evalgate.model.notices import Notice
from evalgate.model.reported.finding_changes import FindingChanges, LabelChange, ListedFinding
from evalgate.scoring.by_finding.found import FindingDiff, Found
from evalgate.scoring.evidence import Evidence
from evalgate.support.lines import Indices

LISTED_FINDINGS = 100


def finding_changes(
    diff: FindingDiff,
    compared_cases: int,
    verdicts: Mapping[str, Verdict] | None = None,
    *,
    everything: bool = False,
    with_context: bool = False,
) -> FindingChanges:
    """Returns the counts of a diff, with the labels that changed most first, and lists its findings."""
    columns = [found.counts_by_label() for found in diff]
    rows = {label: LabelChange(*(each.get(label, 0) for each in columns)) for label in columns[0] | columns[1]}
    is_true = {name: each.is_true for name, each in (verdicts or {}).items()}

    def listed(found: Found, change: Literal["added", "removed"]) -> list[ListedFinding]:
        chosen = found if everything else spread_over_labels(found, LISTED_FINDINGS)
        return [
            replace(each, change=change, verdict=is_true.get(each.finding))
            for each in chosen.listed(with_context=with_context)
        ]

    return FindingChanges(
        compared_cases,
        len(diff.before),
        len(diff.after),
        len(diff.added),
        len(diff.removed),
        dict(sorted(rows.items(), key=lambda row: (-row[1].added - row[1].removed, -row[1].after, row[0]))),
        listed(diff.added, "added"),
        listed(diff.removed, "removed"),
    )


def spread_over_labels(found: Found, most: int) -> Found:
    """Returns up to `most` findings, taken from each label in turn, so that a noisy one cannot crowd out the rest."""
    if len(found) <= most:
        return found
    groups = [own[:most] for own in sorted(found.by_label.values(), key=lambda own: (-len(own), own[0]))]
    turns = np.concatenate([np.arange(len(own)) for own in groups])
    return found.take(np.sort(np.concatenate(groups)[np.argsort(turns, kind="stable")[:most]]))


def errors_in_diff(diff: FindingDiff, names: tuple[str, str], errored: tuple[Indices, Indices]) -> Iterator[Notice]:
    """Yields a note for each side that errored where the other has findings. The earlier side comes first."""
    changed = {"added": diff.added, "removed": diff.removed}
    for (change, found), name, cases in zip(changed.items(), names, errored, strict=True):
        if len(affected := found.in_cases(cases)):
            where = counted_cases(found.cases, np.unique(affected.case))
            yield Notice(
                "errors-in-diff",
                f"The {change} findings include {len(affected):,} in {where} on which "
                f"{name} had an error. They may come from the error, and not from a change in what is detected.",
            )


def labels_never_found(diff: FindingDiff, evidence: Evidence) -> Iterator[Notice]:
    """Yields a notice for each gate that counts the findings of a label that nothing knows.

    A rule that never fires is sound, so that is only a note, unless a known label is the same word written otherwise.
    """
    cases = evidence.table.cases
    known = cases.vocabulary.labels.union(diff.before.names, diff.after.names, evidence.declared_rules)
    for gate in evidence.spec.metric_gates:
        label = split_where(gate, cases)[1]
        if not (label and metric_named(gate.metric).findings) or label in known:
            continue
        unseen = f"The gate '{gate.name}' counts the label '{label}', which neither run gave."
        if meant := sorted(each for each in known if each and _letters(each) == _letters(label)):
            yield Notice("misspelt-label", f"{unseen} Did you mean '{meant[0]}'?")
        else:
            yield Notice("label-never-found", f"{unseen} Check its spelling.")


def _letters(label: str) -> str:
    return "".join(filter(str.isalnum, label.casefold()))
