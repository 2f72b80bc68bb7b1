"""The tasks that a spec can name, and the traits in which they differ.

Code reads a trait and never compares a task's name. How each task scores a case is in `scoring/task_kinds.py`. A `Task`
has these traits as `task.traits`. Code that has only a name, such as `spec.task`, calls `traits_of`.
"""

from typing import TYPE_CHECKING, Literal

import msgspec


class TaskTraits(msgspec.Struct, frozen=True):
    """What a task decides about reading cases, judging answers and showing a report. The defaults are detection's."""

    label_form: Literal["findings", "one_class", "label_set"] = "findings"
    """How labels and answers are read. Two runs can be compared only if their forms are the same."""
    allows_tag_lists: bool = True
    """Whether a list in `expected` may hold one tag for each token, such as B-PER."""
    has_fixed_labels: bool = False
    """Whether the corpus's `classes` are all the labels that there are.

    Then an answer with another label gets a warning, and `each: label` also judges a class that has no case.
    """
    is_ranked: bool = False
    """Whether a case is right if its first valid finding is, whatever follows it.

    Such an answer is meant to hold poor candidates, and its labels only name answers. So it gets no threshold advice,
    no warning about doubtful hits, no mean over labels, and no sections on weak or confused labels.
    """
    ranks_by_score: bool = False
    """Whether ranked metrics sort findings by score. Otherwise their order decides, and an unsorted answer warns."""
    shows_finding_counts: bool = True
    """Whether a report shows TP, FP, FN and TN, in total, by slice and as a matrix, and where cases went wrong."""
    dummy_stoppers: tuple[str, ...] = ("recall", "precision")
    """The metrics to suggest a gate on, where a dummy detector passes every gate."""
    slice_metrics: tuple[str, ...] = ("exact_match", "valid_rate")
    """A comparison shows its slices by the first of these that it has."""

    @property
    def has_one_class(self) -> bool:
        """Says whether each case has exactly one class, and only the best finding of an answer counts.

        Then reports speak of classes, and not of labels or of positive and negative cases. The corpus cannot use
        `positive` or a layout, and a threshold curve needs a negative case.
        """
        return self.label_form == "one_class"

    @property
    def has_label_sets(self) -> bool:
        """Says whether each case says yes, no or unknown for each of a fixed list of labels."""
        return self.label_form == "label_set"


DEFAULT_TASK = "detection"
TASK_TRAITS = {
    "detection": TaskTraits(),
    "ranking": TaskTraits(is_ranked=True, shows_finding_counts=False, dummy_stoppers=("top_1",)),
    "classification": TaskTraits(
        label_form="one_class",
        allows_tag_lists=False,
        has_fixed_labels=True,
        ranks_by_score=True,
        shows_finding_counts=False,
        dummy_stoppers=("balanced_accuracy",),
        slice_metrics=("accuracy",),
    ),
    "multilabel": TaskTraits(
        label_form="label_set",
        allows_tag_lists=False,
        has_fixed_labels=True,
        ranks_by_score=True,
        shows_finding_counts=False,
        slice_metrics=("f1", "accuracy"),
    ),
}

if TYPE_CHECKING:
    TaskName = str
else:
    # As a Literal, so that decoding a saved run rejects a task that this release does not have.
    TaskName = Literal[tuple(TASK_TRAITS)]


def traits_of(name: str | None) -> TaskTraits:
    """Returns the traits of the task with this name. A spec that declares no task (None) has detection's."""
    return TASK_TRAITS[name or DEFAULT_TASK]
