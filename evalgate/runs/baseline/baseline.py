"""Gets a baseline's answers on the current cases into the run, from a saved run or from another commit."""

import os
from dataclasses import dataclass
from pathlib import Path

from evalgate.gates.metric import needs_baseline
from evalgate.metrics.applicable import task_for
from evalgate.metrics.metric import Need
from evalgate.metrics.registry import metric_named
from evalgate.model.cases import Cases
from evalgate.model.notices import Notice
from evalgate.model.run_records import BASELINE_PASS, BaselineRecord, Results, RunFlags
from evalgate.model.settings import Spec
from evalgate.running.passes import Replay, Step
from evalgate.running.runner import Runner
from evalgate.runs.baseline.baseline_pass import check_no_errors, run_baseline_pass
from evalgate.runs.baseline.checkout import check_out
from evalgate.runs.baseline.git_ref import RefBaseline
from evalgate.runs.replay import replay_baseline
from evalgate.scoring.score_table import score
from evalgate.store.saved_run import SavedRun, open_run
from evalgate.store.writer import RunWriter
from evalgate.support.errors import EvalgateError
from evalgate.support.supervisor import Supervisor


@dataclass
class SavedBaseline:
    """A baseline whose answers come from a saved run."""

    saved: SavedRun
    replay: Replay
    spec: Spec
    checkout: None = None

    @property
    def identity(self) -> str:
        return self.saved.identity

    def run(self, runner: Runner, scoring_steps: tuple[Step, ...]) -> BaselineRecord:
        """Copies the saved answers into the run's baseline pass."""
        name = str(self.saved.folder)
        run_baseline_pass(runner, [self.replay, *scoring_steps], self.spec, name)
        return BaselineRecord(name, fingerprint=self.saved.fingerprint)


def empty_baseline_caveats(writer: RunWriter, results: Results, spec: Spec) -> list[Notice]:
    """Warns if the baseline has no true positive. It is for a whole run, since one shard may well have none."""
    if not results.baseline or BASELINE_PASS not in results.journals:
        return []
    name, records = results.baseline.name, writer.journal(results.journals[BASELINE_PASS][-1]).lines
    scores = score(writer.cases, records.blocks(), task_for(spec, writer.cases).without_ranks())
    if len(scores.cases_with(scores.columns.tp)) or not len(scores.cases_with(scores.columns.positive)):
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
    saved = open_run(Path(run))
    replay = replay_baseline(saved, cases, is_partial=choices.is_partial)
    # Checked again after the current constraints; here, so that an hour's run is not spent first.
    check_no_errors(replay.records, spec, cases, run)
    return SavedBaseline(saved, replay, spec)
