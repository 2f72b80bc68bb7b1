"""The order in which a run that may stop early asks its cases."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from evalgate.metrics.applicable import task_for
from evalgate.model.saved import SCORED_PASS, Manifest
from evalgate.scoring.table import score
from evalgate.spec.load import parse_spec
from evalgate.store.files import journal_name
from evalgate.store.frozen import thaw
from evalgate.store.journal import read_journal
from evalgate.store.saved import is_run, read_manifest, read_spec_text
from evalgate.support.errors import EvalgateError
from evalgate.support.lines import Indices
from evalgate.workflows.plan import Plan

_RECENT_RUNS = 20


def failures_first(plan: Plan, folder: Path) -> Indices:
    """Last time's failures, then the rest shuffled, since a corpus may keep its hard cases for the end."""
    failed = _last_failures(plan, folder)
    cases = np.random.default_rng(plan.spec.statistics.seed).permutation(len(plan.cases))
    passed = np.array([name not in failed for name in plan.cases.ids])
    return cases[np.argsort(passed[cases], kind="stable")]


def _last_failures(plan: Plan, folder: Path) -> set[str]:
    """Only the order depends on that run, so it need be neither finished nor intact."""
    newest_first = sorted(set(_other_runs(plan, folder)), reverse=True)
    for _, run in newest_first[:_RECENT_RUNS]:
        with suppress(EvalgateError, OSError, ValueError):
            manifest = read_manifest(run)
            is_alike = manifest.choices.reserved == plan.choices.reserved
            if is_alike and (run / manifest.spec_path).resolve() == plan.spec_path.resolve():
                return _failures_in(run, manifest)
    return set()


def _other_runs(plan: Plan, folder: Path) -> Iterator[tuple[float, Path]]:
    for parent in (folder.resolve().parent, plan.spec_path.parent / "reports"):
        for run in parent.glob("*/"):
            with suppress(OSError):
                if run != folder.resolve() and is_run(run):
                    yield run.stat().st_mtime, run


def _failures_in(run: Path, manifest: Manifest) -> set[str]:
    spec, cases = parse_spec(read_spec_text(run), manifest.spec_name, is_new=False), thaw(run, manifest)
    last_stage = "constraints" if spec.scoring.constraints else "validator" if spec.validator else "detector"
    answers = read_journal(run / journal_name(SCORED_PASS, last_stage), len(cases))
    scores = score(cases, answers.blocks(), task_for(spec, cases))
    return {cases.ids[index] for index in scores.cases_with(scores.task.severity(scores.columns)).tolist()}
