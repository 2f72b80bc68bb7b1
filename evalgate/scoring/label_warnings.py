"""Warns of figures that mislead where a case has several labels."""

from collections import Counter
from collections.abc import Iterator

from evalgate.model.cases import UNLABELLED, Cases
from evalgate.model.notices import Notice
from evalgate.model.reported.report import Composition
from evalgate.scoring.tasks import Task
from evalgate.support.errors import join_first


def labels_without_negatives(cases: Cases, composition: Composition, task: Task) -> Iterator[Notice]:
    """Warns of labels that are 1 or unknown in every case, so that no answer can be a false positive."""
    unknown = Counter[str]()
    sets = Counter(labels for case, labels in cases.unknown_labels.items() if cases.expected[case] != UNLABELLED)
    for labels, repeats in sets.items():
        unknown.update(dict.fromkeys(labels, repeats))
    labelled = composition.cases - composition.unlabelled
    if names := [name for name in task.labels if 0 < unknown[name] >= labelled - composition.labels.get(name, 0)]:
        yield Notice(
            "label-without-negatives",
            f"These labels have unknown cases and no known 0, so they have no precision: {join_first(names, 8)}. "
            "Flagging them in every case would cost nothing. If a blank means no, set 'blank: clean' in 'corpus'.",
        )


def accuracy_of_a_flag(cases: Cases, task: Task) -> Iterator[Notice]:
    """Warns of a gate on `accuracy` that takes any label for any other, although cases have several."""
    label_sets = (task.matcher.wanted(expected) for _, expected in cases.distinct_expected())
    if any(len({found.label for found in wanted}) > 1 for wanted in label_sets):
        yield Notice(
            "accuracy-of-a-flag",
            "Some cases have several labels, but the gate on accuracy only asks whether a case was flagged at all. "
            "To have every label right, set 'task: multilabel', or gate exact_match.",
        )
