"""Finds maximum matchings between spans that overlap."""

import heapq
from collections.abc import Hashable
from fractions import Fraction

import numpy as np

Span = tuple[Hashable, int, int]
"""A label, a start and an exclusive end."""
Matched = tuple[set[Span], set[Span]]

_FEW_PAIRS = 64


def overlaps(one: Span, other: Span, least: Fraction | None) -> bool:
    """Says whether two spans have one label and overlap, by at least the share `least` of their union if any."""
    shared = min(one[2], other[2]) - max(one[1], other[1])
    union = max(one[2], other[2]) - min(one[1], other[1])
    return one[0] == other[0] and shared > 0 and (not least or shared * least.denominator >= least.numerator * union)


def match_overlapping(found: list[Span], wanted: list[Span], least: Fraction | None) -> Matched:
    """Pairs as many overlapping spans as possible, and returns the found and the wanted ones that have a partner."""
    by_label: dict[Hashable, tuple[list[Span], list[Span]]] = {}
    for side, spans in enumerate((found, wanted)):
        for span in spans:
            if span[2] > span[1]:
                by_label.setdefault(span[0], ([], []))[side].append(span)
    matched: Matched = (set(), set())
    for ours, theirs in by_label.values():
        if ours and theirs:
            for one, other in _by_share(ours, theirs, least) if least else _by_any_overlap(ours, theirs):
                matched[0].add(one)
                matched[1].add(other)
    return matched


def _by_any_overlap(found: list[Span], wanted: list[Span]) -> list[tuple[Span, Span]]:
    """Pairs spans that overlap at all.

    The span that ends first takes the partner that ends first, since any other can serve all that this one can.
    """
    spans = [(span, side) for side, group in enumerate((found, wanted)) for span in group]
    waiting = sorted(spans, key=lambda item: item[0][1], reverse=True)
    begun: tuple[list[tuple[int, int, Span]], ...] = ([], [])
    taken, pairs = set(), []
    for span, side in sorted(spans, key=lambda item: item[0][2]):
        if (span, side) in taken:
            continue
        taken.add((span, side))
        while waiting and waiting[-1][0][1] < span[2]:
            opened, its_side = waiting.pop()
            heapq.heappush(begun[its_side], (opened[2], opened[1], opened))
        while begun[1 - side]:
            partner = heapq.heappop(begun[1 - side])[2]
            if (partner, 1 - side) not in taken:
                taken.add((partner, 1 - side))
                pairs.append((partner, span) if side else (span, partner))
                break
    return pairs


def _by_share(found: list[Span], wanted: list[Span], least: Fraction) -> list[tuple[Span, Span]]:
    """Pairs spans whose overlap is at least the share `least` of their union."""
    if len(found) * len(wanted) <= _FEW_PAIRS:
        pairs = [(one, other) for one in found for other in wanted if overlaps(one, other, least)]
        if len(pairs) == len({one for one, _ in pairs}) == len({other for _, other in pairs}):
            return pairs
    found, wanted = (sorted(spans, key=lambda span: span[1:]) for spans in (found, wanted))
    # Whole numbers keep the comparison exact; Python's own take over where 64 bits could overflow.
    exact = np.int64 if least.denominator * max(span[2] for span in found + wanted) < 2**62 else object
    starts, ends = (np.array([span[at] for span in wanted], exact) for at in (1, 2))
    partners = []
    for _, start, end in found:
        # A partner that starts further back would make the union too long.
        reach = (end - start) * least.denominator // least.numerator
        low, high = np.searchsorted(starts, [max(0, end - reach), end])
        shared = np.minimum(ends[low:high], end) - np.maximum(starts[low:high], start)
        union = np.maximum(ends[low:high], end) - np.minimum(starts[low:high], start)
        partners.append((low + np.flatnonzero(shared * least.denominator >= union * least.numerator)).astype(np.int32))
    owners = _maximum_matching(partners, len(wanted))
    return [(found[row], wanted[column]) for column, row in enumerate(owners) if row >= 0]


def _maximum_matching(partners: list[np.ndarray], columns: int) -> list[int]:
    """Returns the row that has each column, or -1. Each row in turn looks for a path that frees a column for it."""
    owner, reached_from = np.full(columns, -1), np.full(columns, -1)
    column_of = [-1] * len(partners)
    for start in range(len(partners)):
        rows, reached, free = [start], [], -1
        for row in rows:
            fresh = partners[row][reached_from[partners[row]] < 0]
            reached_from[fresh] = row
            reached.append(fresh)
            if len(unowned := fresh[owner[fresh] < 0]):
                free = int(unowned[0])
                break
            rows += owner[fresh].tolist()
        if free < 0:
            # No later path can get out of these columns either, so they stay marked.
            continue
        while free >= 0:
            row = owner[free] = int(reached_from[free])
            column_of[row], free = free, column_of[row]
        reached_from[np.concatenate(reached)] = -1
    owners: list[int] = owner.tolist()
    return owners
