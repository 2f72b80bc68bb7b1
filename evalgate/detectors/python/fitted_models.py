"""Holds a scikit-learn model's `classes_` against the corpus, and reads the scores of a model with several outputs."""

from collections.abc import Callable, Sequence
from typing import Any

from evalgate.detectors.contract import CannotStart
from evalgate.model.reading.classes import number_as_name
from evalgate.support.errors import join_first

_METHODS_THAT_GIVE_ROWS = ("predict_proba", "predict_log_proba", "decision_function")


def _fitted_classes(method: Callable[..., object]) -> list[Any]:
    if getattr(method, "__name__", "") not in _METHODS_THAT_GIVE_ROWS:
        return []
    classes: Any = getattr(getattr(method, "__self__", None), "classes_", None)
    return list(classes) if isinstance(classes, list | tuple) or getattr(classes, "ndim", 0) == 1 else []


def check_class_order(method: Callable[..., object], classes: Sequence[str]) -> None:
    """Stops the run if a model's rows have the corpus's classes in another order."""
    own = [number_as_name(str(name)) or str(name).strip() for name in _fitted_classes(method)]
    if own != list(classes) and sorted(own) == sorted(classes):
        raise CannotStart(
            "the model's classes_ are in another order than the corpus's, so its scores would go to the wrong classes.",
            code="class-order",
            detail=f"The model has [{join_first(own, 200)}].",
            fix="Set 'corpus.classes' to the names in the model's order.",
        )


def with_a_row_for_each_input(function: Callable[..., object], labels: int | None) -> Callable[..., object]:
    """Wraps a function that takes a batch, so that an array of shape (inputs, 2) for each label becomes rows.

    `labels` is how many the corpus has, or None where only a model that declares its outputs is to be read so.
    """
    outputs = [list(each) for each in _fitted_classes(function) if getattr(each, "ndim", 0) == 1]
    is_declared = bool(outputs) and all(each == [0, 1] for each in outputs)
    if not is_declared and (outputs or labels is None):
        return function

    def call(inputs: list[Any], **options: Any) -> object:
        count, answer = len(inputs), function(inputs, **options)
        if type(answer) is not list or any(getattr(each, "shape", None) != (count, 2) for each in answer):
            return answer
        # With as many inputs as labels, the arrays could also be one for each input.
        if not is_declared and (len(answer) != labels or count == labels):
            return answer
        return list(map(list, zip(*(each[:, 1].tolist() for each in answer), strict=True)))

    return call
