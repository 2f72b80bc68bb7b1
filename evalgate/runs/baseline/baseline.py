"""Gets a baseline's answers on the current cases into the run, from a saved run or from another commit."""

import os
from pathlib import Path

import numpy as np

from evalgate.gates.metric import needs_baseline
from evalgate.metrics.applicable import task_for
from evalgate.metrics.metric import Need
from evalgate.metrics.registry import metric_named
from evalgate.model.cases import UNLABELLED, Cases
from evalgate.model.notices import Notice
from evalgate.model.run_records import BASELINE_PASS, Results, RunFlags
from evalgate.model.settings import Spec
from evalgate.runs.baseline.checkout import check_out
from evalgate.runs.baseline.git_ref import RefBaseline
from evalgate.runs.baseline.saved_baseline import SavedBaseline, saved_baseline
from evalgate.scoring.score_table import score
from evalgate.store.saved_run import open_run
from evalgate.store.writer import RunWriter
from evalgate.support.errors import EvalgateError
from evalgate.support.supervisor import Supervisor


def empty_baseline_caveats(writer: RunWriter, results: Results, spec: Spec) -> list[Notice]:
    """Warns if the baseline has no true positive.

    It is for a whole run, since one shard may well have none. It reads the real answers, in which an error is no hit.
    """
    has_labels = writer.cases.expected_codes[0] != [UNLABELLED]
    if not (results.baseline and BASELINE_PASS in results.journals and has_labels):
        return []
    name, records = results.baseline.name, writer.journal(results.journals[BASELINE_PASS][-1]).lines
    scores = score(writer.cases, records.blocks(), task_for(spec, writer.cases).without_ranks())
    positives = np.setdiff1d(scores.cases_with(scores.columns.positive), results.baseline.added_cases)
    if len(scores.cases_with(scores.columns.tp)) or not len(positives):
        return []
    return [
        Notice(
            "baseline-found-nothing",
            f"The baseline {name} has no true positive, so anything looks good beside it. Check that it really ran.",
        )
    ]


def find_baseline(
    spec: Spec, judged: Spec, spec_path: Path, choices: RunFlags, selected: Cases, cases: Cases, supervisor: Supervisor
) -> SavedBaseline | RefBaseline | None:
    """Returns the baseline that the flags or the spec name, and rejects a gate that lacks the one it needs.

    `judged` has only the gates of this run, and `cases` only its cases.
    """
    needing = [gate for gate in judged.metric_gates if needs_baseline(gate)]
    ref, run = choices.baseline_ref, choices.baseline
    if not ref and not run and (needing or not choices.only):
        ref, run = (spec.baseline.ref, spec.baseline.run and os.path.relpath(spec_path.parent / spec.baseline.run))
    for gate in needing:
        needs_git = Need.GIT_BASELINE in metric_named(gate.metric).needs
        if not ref and (needs_git or not run):
            kind, flags = "a git baseline", "--baseline-ref"
            if not needs_git:
                kind, flags = "a baseline", "--baseline-ref or --baseline"
            raise EvalgateError(
                f"gate '{gate.name}' needs {kind}.",
                code="baseline-needed",
                place=spec.at(gate.line),
                fix=f"Add 'baseline: {{ref: origin/main}}', or pass {flags}.",
            )
    if not len(cases):
        return None
    if ref:
        return RefBaseline(check_out(ref, "the baseline", spec_path, supervisor), spec, judged, selected, spec_path)
    if not run:
        return None
    return saved_baseline(open_run(Path(run)), spec, spec_path, choices, selected, cases)
