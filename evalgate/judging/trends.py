"""Follows each gate through past runs: which way it moved, and since when it fails."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

from msgspec.structs import replace

from evalgate.model.reported.history import Direction, History, PastGate, PastRun, Trend

_NOT_COMPARABLE = frozenset({"partial", "replay", "other corpus"})


def with_trends(history: History, *, start: int = 0, last: int | None = None) -> History:
    """Returns the runs from position `start` on, at most the `last` of each spec, with the trend of each gate.

    The runs that are left out still count towards a streak of failures.
    """
    runs = list(history.runs)
    series: dict[tuple[str, bool] | None, list[int]] = {}
    for position, run in enumerate(runs):
        is_comparable = run.gates and _NOT_COMPARABLE.isdisjoint(run.marks)
        series.setdefault((run.name, "reserved" in run.marks) if is_comparable else None, []).append(position)
    others = series.pop(None, [])
    for positions in series.values():
        for before, after in pairwise(positions):
            if runs[before].corpus_sha256 != runs[after].corpus_sha256:
                runs[after] = replace(runs[after], corpus_changed=True)

    def period(positions: list[int], first: int) -> list[int]:
        return [position for position in positions if position >= first][-last if last else 0 :]

    shown = [position for positions in series.values() for position in period(positions, start)]
    shown += period(others, min(shown) if shown and last else start)
    places = {position: place for place, position in enumerate(sorted(shown))}
    trends = [trend for positions in series.values() for trend in _trends(runs, positions, places)]
    return replace(history, runs=[runs[position] for position in places], trends=trends)


def _trends(runs: list[PastRun], positions: list[int], places: dict[int, int]) -> Iterator[Trend]:
    """Yields the trends of one spec. `places` gives each run that is shown its position among those."""
    shown, newest = [position for position in positions if position in places], runs[positions[-1]]
    having: dict[str, list[int]] = {}
    for position in reversed(shown):
        for name in runs[position].gates:
            having.setdefault(name, []).append(position)
    for name, newest_first in having.items():
        last = runs[newest_first[0]].gates[name]
        # A name that was given to another metric starts a new trend.
        alike = [each for each in reversed(newest_first) if _measures_same(runs[each].gates[name], last)]
        first, failing = runs[alike[0]].gates[name], _first_of_streak(runs, positions, name)
        yield Trend(
            spec=newest.name,
            gate=name,
            first=first.value,
            last=last.value,
            direction=direction(first, last),
            failing_since=failing.commit if failing and "dirty" not in failing.marks else None,
            reserved="reserved" in newest.marks,
            runs=[places[position] for position in alike],
            failing_run=failing,
        )


def _measures_same(one: PastGate, other: PastGate) -> bool:
    return (one.metric, one.scale) == (other.metric, other.scale) or one.value is None


def _first_of_streak(runs: list[PastRun], positions: list[int], name: str) -> PastRun | None:
    newest_first = (runs[position] for position in reversed(positions))
    streak = list(takewhile(lambda run: name in run.gates and run.gates[name].status == "fail", newest_first))
    return streak[-1] if streak else None


def direction(first: PastGate, last: PastGate) -> Direction:
    """Says whether a gate's figure got better or worse. An undefined figure is worse than any other."""

    def badness(gate: PastGate) -> tuple[bool, float]:
        if last.higher_is_worse is not None:
            return gate.value is None, (gate.value or 0) * (1 if last.higher_is_worse else -1)
        if last.min is None or last.max is None or gate.value is None:
            return gate.status != "pass", 0
        return False, max(last.min - gate.value, gate.value - last.max, 0)

    before, after = badness(first), badness(last)
    return "level" if before == after else "worse" if after > before else "better"
