"""Calls a function that takes a list of inputs, and reads its replies from whatever container holds them."""

import sys
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import islice
from typing import Any

from evalgate.detectors.contract import CaseError, Detector
from evalgate.support import limits
from evalgate.support.errors import brief, plural
from evalgate.support.values import is_array

_FLOATS = ("float32", "float64")


class InputBatch(list[object]):
    """The inputs of several cases, as against one input that is a list."""


def taking_lists(detector: Detector) -> Detector:
    """Wraps a detector so that an InputBatch gets a reply for each input, and any other value its one reply.

    The replies come as a list, or as the detector's own matrix of floats.
    """

    def call(value: Any, _: object, __: object) -> object:
        if type(value) is not InputBatch:
            return _one_for_each(detector([value], None, None), 1)[0]
        given: Any = detector(list(value), None, None)
        return given if _is_float_matrix(given) and len(given) == len(value) else _one_for_each(given, len(value))

    return call


def _is_float_matrix(value: Any) -> bool:
    # A worker imports numpy only if the detector does.
    ndarray = getattr(sys.modules.get("numpy"), "ndarray", None)
    return type(value) is ndarray and value.ndim == 2 and value.dtype.name in _FLOATS


def drained(reply: Iterator[object]) -> list[object]:
    """Returns the items of a generator, up to the limit."""
    items = list(map(_as_it_is_now, islice(reply, limits.YIELDED_FINDINGS + 1)))
    if len(items) > limits.YIELDED_FINDINGS:
        raise CaseError(f"it yielded more than the limit of {limits.YIELDED_FINDINGS:,} findings")
    return items


def _as_it_is_now(item: object) -> object:
    """Copies a mutable item, since a generator may fill the same list, mapping or array anew for each one."""
    return copy(item) if isinstance(item, list | dict | set) or hasattr(item, "__array_interface__") else item


def _one_for_each(given: Any, count: int) -> list[object]:
    replies = _as_sequence(given, count)
    if not isinstance(replies, Sequence) or isinstance(replies, str | bytes | bytearray):
        raise CaseError("with 'batch' it must give a list, with an answer for each input", f"it gave {brief(given)}")
    if len(replies) != count:
        many = f"more than {count:,}" if len(replies) > count and isinstance(given, Iterator) else None
        raise CaseError(
            f"it gave {many or plural(len(replies), 'answer')} for {plural(count, 'input')}. Give one for each"
        )
    if any(issubclass(kind, Iterator) for kind in set(map(type, replies))):
        return [drained(reply) if isinstance(reply, Iterator) else reply for reply in replies]
    return list(replies)


def _as_sequence(given: Any, count: int) -> object:
    if isinstance(given, Iterator):
        # groupby and its like spoil an item once the next is taken.
        return [
            drained(each) if isinstance(each, Iterator) else _as_it_is_now(each) for each in islice(given, count + 1)
        ]
    if hasattr(given, "iloc"):
        return _from_pandas(given)
    if is_array(given):
        return given.tolist()
    for method in ("to_list", "to_dicts"):
        if hasattr(given, method):
            return getattr(given, method)()
    return given


def _from_pandas(given: Any) -> object:
    index, positions = given.index.tolist(), list(range(len(given)))
    if index != positions and set(index) == set(positions):
        raise CaseError("its rows are not in the order of their index. Give them in the order of the inputs")
    if given.ndim == 1:
        return given.tolist()
    is_unnamed = given.columns.tolist() == list(range(given.shape[1]))
    return given.to_numpy().tolist() if is_unnamed else given.to_dict("records")
