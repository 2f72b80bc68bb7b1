"""Finds the run that a command means when RUN is left out."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from evalgate.store import files
from evalgate.store.saved_run import find_runs, read_file
from evalgate.support.errors import EvalgateError

REPORTS = Path("reports")


def newest_run() -> Path:
    """Returns the newest run under reports/, even an unfinished or damaged one.

    Opening that one then fails, which is right: an older run's verdict must never stand in for it.
    """
    if not (runs := list(find_runs(REPORTS))):
        raise EvalgateError(
            f"no RUN is named, and there is no saved run under {REPORTS}/.",
            code="not-a-run",
            fix="Make one with 'evalgate run', or name the folder of a run that is saved elsewhere.",
        )
    return max(runs, key=lambda run: (_made_at(run), run))


def _made_at(folder: Path) -> float:
    """Returns when a run began or was merged. If its files do not say, returns when its folder last changed."""
    with suppress(EvalgateError, LookupError, TypeError, ValueError):
        time = read_file(folder, files.MANIFEST, dict[str, Any])["started"]
        if (folder / files.RESULTS).exists():
            results = read_file(folder, files.RESULTS, dict[str, Any])
            time = results["finished"] if results.get("shards", 1) > 1 else time
        return datetime.fromisoformat(time).timestamp()
    return folder.stat().st_mtime
