"""Picks a few cases to stand for the many that are labelled alike, where scoring each would cost too much."""

import re
from collections.abc import Sequence

import numpy as np

from evalgate.model.answers import field_marker
from evalgate.model.cases import Cases
from evalgate.model.findings import Finding
from evalgate.scoring.scopes import Scope
from evalgate.support.lines import Indices
from evalgate.support.memo import Codes

MOST_STAND_INS = 1000
_PLACE = re.compile(rb"(?:%b)\d+" % b"|".join(field_marker(Finding, name) for name in ("start", "end", "line")))
_LABEL = re.compile(rb'%b"(?:[^"\\]|\\.)*"|%b.*' % (field_marker(Finding, "label"), field_marker(Finding, "steps")))


def stand_ins(cases: Cases, scopes: Sequence[Scope] | None, *, keep_labels: bool) -> tuple[Indices, Indices]:
    """Returns the cases to score, and for each case the position of the one that stands for it.

    Nothing is lost where the corpus has few cases, or few distinct labels and no places.
    """
    distinct, codes = cases.expected_codes
    is_exact = not (cases.vocabulary.has_spans or cases.vocabulary.has_lines)
    shapes = distinct if is_exact else _without(_PLACE, distinct)
    if not keep_labels and len(set(shapes)) > MOST_STAND_INS:
        shapes, is_exact = _without(_LABEL, shapes), False
    groups: Codes[bytes] = Codes()
    group_of_case = np.fromiter(map(groups.__getitem__, shapes), np.int64, len(shapes))[codes]
    if scopes:
        scoped: Codes[tuple[int, Scope]] = Codes()
        group_of_case = np.array(list(map(scoped.__getitem__, zip(group_of_case.tolist(), scopes, strict=True))))
    sizes = np.bincount(group_of_case)
    shares = np.ones_like(sizes) if is_exact else np.minimum(sizes, -(-sizes * MOST_STAND_INS // len(cases)))
    order = np.argsort(group_of_case, kind="stable")
    group = group_of_case[order]
    within = np.arange(len(cases)) - (np.cumsum(sizes) - sizes)[group]
    slots = (np.cumsum(shares) - shares)[group] + within * shares[group] // sizes[group]
    slot_of_case = np.empty_like(slots)
    slot_of_case[order] = slots
    return order[np.flatnonzero(np.diff(slots, prepend=-1))], slot_of_case


def _without(pattern: re.Pattern[bytes], lines: list[bytes]) -> list[bytes]:
    return pattern.sub(b"", b"\n".join(lines)).split(b"\n")
