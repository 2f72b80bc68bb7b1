"""Says what each pass over the corpus is for, and makes the name that it is saved under and its title."""

from typing import Literal, NamedTuple

_UNDER = "under "


class Purpose(NamedTuple):
    """What a pass is for. Make one with `SCORED`, `BASELINE`, `repeat` or `under`."""

    kind: Literal["scored", "repeat", "baseline", "change", "other"]
    name: str
    """The key of its journals in a saved run. It is part of the saved format."""

    @property
    def is_scored(self) -> bool:
        return self.kind == "scored"

    @property
    def title(self) -> str:
        """The words for it in progress bars, timings and `explain`."""
        return f"run {self.name}" if self.kind in ("scored", "repeat") else self.name


SCORED = Purpose("scored", "1")
"""The first run of the working tree's detector, which the metrics are computed from."""
BASELINE = Purpose("baseline", "baseline")


def repeat(run: int) -> Purpose:
    """Returns the pass of a determinism gate's run. The scored pass is run 1."""
    return SCORED if run == 1 else Purpose("repeat", str(run))


def repeats(runs: int) -> list[Purpose]:
    """Returns the passes that follow the scored one, for a determinism gate with this many runs."""
    return [repeat(run) for run in range(2, runs + 1)]


def under(change: str) -> Purpose:
    """Returns the pass that asks about the inputs as this change leaves them."""
    return Purpose("change", _UNDER + change)


def purpose_of(name: str) -> Purpose:
    """Returns the pass that is saved under this name."""
    for fixed in (SCORED, BASELINE):
        if name == fixed.name:
            return fixed
    if name.isdecimal():
        return Purpose("repeat", name)
    return Purpose("change" if name.startswith(_UNDER) else "other", name)
