"""`history`: lists the runs under a folder, oldest first."""

import os
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from evalgate.metrics.registry import metric_named
from evalgate.model.reported.figures import figure
from evalgate.model.reported.history import History, PastRun
from evalgate.model.run_records import Manifest
from evalgate.store.saved_run import find_runs, is_unfinished, open_run, read_manifest
from evalgate.store.signoffs import read_decisions
from evalgate.support.errors import EvalgateError


def history(root: Path) -> History:
    """Returns every run under `root`, also the unfinished and damaged ones."""
    if not root.is_dir():
        raise EvalgateError(
            "there is no such folder.", code="not-a-run", place=str(root), fix="Name one that holds saved runs."
        )
    runs = sorted(map(_past_run, find_runs(root)), key=lambda run: run.started)
    # The shards of a merged run are one use; so is a run that was stopped, since it may have been looked at.
    uses = Counter(run.name for run in runs if "reserved" in run.marks and run.state != "shard")
    return History(runs, dict(uses))


def _past_run(folder: Path) -> PastRun:
    past = PastRun(folder=str(folder), state="unfinished" if is_unfinished(folder) else "damaged")
    with suppress(EvalgateError):
        manifest = read_manifest(folder)
        choices, git = manifest.choices, manifest.git
        marks = {
            "partial": choices.is_partial,
            "replay": choices.is_replay,
            "reserved": choices.reserved,
            "other corpus": choices.corpus,
            "dirty": git and git.dirty,
        }
        past = replace(
            past,
            started=manifest.started,
            name=_spec_name(folder, manifest),
            commit=git.commit if git else None,
            corpus_sha256=manifest.corpus_sha256,
            marks=[mark for mark, applies in marks.items() if applies],
        )
        saved = open_run(folder, allow_shard=True)
        if choices.shard:
            return replace(past, state="shard")
        report = saved.saved_report()
        gates = [gate for gate in report["gates"] if gate["metric"]]
        past = replace(
            past,
            state=report["verdict"],
            marks=[*past.marks, "cached"] if report["provenance"]["cached_answers"] else past.marks,
            figures={gate["name"]: gate["value"] for gate in gates},
            texts={gate["name"]: _text(gate) for gate in gates},
            decisions=read_decisions(folder),
        )
    return past


def _spec_name(folder: Path, manifest: Manifest) -> str:
    """Returns one name for a spec, from whichever folder it was run."""
    spec = folder.resolve() / manifest.spec_path
    return os.path.relpath(spec) if spec.is_file() else manifest.spec_name


def _text(gate: dict[str, Any]) -> str:
    missed: bool = gate["status"] != "pass"
    marks = [Fraction(str(mark)) for mark in (gate["min"], gate["max"]) if mark is not None and missed]
    return figure(gate["value"], metric_named(gate["metric"]).scale, marks) + ("!" if missed else "")
