"""Takes a baseline's answers from a saved run, whose cases may differ from the current ones."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from evalgate.detectors.fingerprint import FILE, UNSETTLED
from evalgate.gates.corpus_shrink import groups_of
from evalgate.judging.baseline_scores import errors_of_baseline
from evalgate.metrics.applicable import task_for
from evalgate.model.answers import ENCODER, Answer, Record, packed
from evalgate.model.case_failure import CaseFailure
from evalgate.model.cases import Cases
from evalgate.model.notices import Notice
from evalgate.model.run_records import SCORED_PASS, BaselineRecord, RunFlags
from evalgate.model.settings import Spec
from evalgate.running.passes import Replay, Step
from evalgate.running.runner import Runner
from evalgate.runs.baseline.baseline_pass import run_baseline_pass
from evalgate.runs.baseline.edits import with_edited_cases, with_edited_verdicts
from evalgate.runs.case_matching import CaseMatch, are_same_cases, match_cases
from evalgate.scoring.evidence import compared_cases
from evalgate.scoring.score_table import score
from evalgate.store.saved_run import SavedRun
from evalgate.support.errors import EvalgateError, join_first, plural
from evalgate.support.lines import Indices
from evalgate.support.replaced_lines import with_lines

_NO_ANSWER = Answer([], CaseFailure("the baseline does not have this case", None).encode())


@dataclass
class SavedBaseline:
    """A baseline whose answers come from a saved run."""

    saved: SavedRun
    replay: Replay
    record: BaselineRecord
    is_python: bool
    """Whether the current detector and validator are Python functions, whose files are all seen."""
    spec_path: Path
    checkout: None = None

    @property
    def borrowed(self) -> dict[str, str]:
        """The digest of the saved run. `--resume` and `merge` need it to match."""
        return {"baseline": self.saved.identity}

    def run(self, runner: Runner, scoring_steps: tuple[Step, ...]) -> BaselineRecord:
        """Copies the saved answers into the run's baseline pass."""
        run_baseline_pass(runner, [self.replay, *scoring_steps], self.record.name)
        if self._is_same_detector(runner):
            text = f"The baseline {self.record.name} ran the very same detector, so the comparison cannot fail."
            runner.writer.add_notice(Notice("same-detector", text))
        return with_edited_verdicts(self.record, self.saved.manifest, runner.writer.manifest, self.spec_path)

    def _is_same_detector(self, runner: Runner) -> bool:
        ours, theirs = runner.writer.manifest, self.saved.manifest
        parts = ours.fingerprint | runner.writer.sources
        if ours.choices.is_replay or parts != self.record.fingerprint or UNSETTLED in parts.values():
            return False
        if self.is_python and not runner.has_unseen_reads:
            # A callable in memory has no file, and nothing is known of it but its name.
            return any(name.startswith(FILE) for name in parts)
        return bool(ours.git and not ours.git.dirty and ours.git == theirs.git and not self.saved.results.dirty)


def saved_baseline(
    saved: SavedRun, spec: Spec, spec_path: Path, choices: RunFlags, selected: Cases, cases: Cases
) -> SavedBaseline:
    """Lines a saved run up with this run's `cases`, which flags may have chosen from `selected`."""
    earlier = saved.cases
    match = match_cases(selected, earlier, follow_moves=True)
    chosen = np.array([selected.index_of[name] for name in cases.ids]) if cases is not selected else cases.everything()
    positions = match.positions[chosen]
    if not any(gate.metric == "edited_cases" for gate in spec.metric_gates):
        _refuse_edits(saved, selected, match, choices.where)
    _check_overlap(saved, positions, choices)
    record = BaselineRecord(
        str(saved.folder),
        fingerprint=saved.fingerprint,
        corpus=groups_of(earlier.subset(earlier.where(choices.where))),
        added_cases=np.flatnonzero(positions < 0).tolist(),
    )
    if _is_unedited(earlier, selected):
        record = replace(record, edited_cases=[])
    else:
        record = with_edited_cases(record, earlier, selected, spec_path)
    records = saved.answers(SCORED_PASS).subset(np.maximum(positions, 0))
    if record.added_cases:
        line = ENCODER.encode(Record(0, packed(_NO_ANSWER)))
        records = with_lines(records, dict.fromkeys(record.added_cases, line))
    # Judging checks this again, after the current constraints. Here it saves an hour's run.
    scores = score(cases, records.blocks(), task_for(spec, cases).without_ranks())
    errors_of_baseline(scores, records, compared_cases(record, cases), record.name)
    members = [member for stage in (spec.detector, spec.validator) if stage for member in stage.members]
    is_python = all(member.kind == "python" for member in members)
    return SavedBaseline(saved, Replay(records, lambda each: replace(each, trace=None)), record, is_python, spec_path)


def _refusal(saved: SavedRun, cause: str, fix: str) -> EvalgateError:
    return EvalgateError(cause, code="runs-differ", place=f"the baseline {saved.folder}", fix=fix)


def _refuse_edits(saved: SavedRun, now: Cases, match: CaseMatch, where: dict[str, str]) -> None:
    """Rejects removed, changed and relabelled cases, since a change could pass by dropping what it broke."""
    earlier = saved.cases
    kept = np.delete(match.positions, match.renamed)
    gone = [earlier.ids[at] for at in np.setdiff1d(earlier.where(where), kept).tolist()]
    # A row number that now belongs to a matched case says nothing about the case that had it.
    unmatched = {now.ids[at] for at in (*np.flatnonzero(match.positions < 0).tolist(), *match.renamed.tolist())}
    kinds = {
        "missing": [name for name in gone if name not in unmatched],
        "with another input": [name for name in gone if name in unmatched],
        "with another label": [now.ids[at] for at in np.intersect1d(match.relabelled, now.where(where)).tolist()],
    }
    problems = [
        f"{len(ids):,} {kind}" + ("" if now.reserved or earlier.reserved else f" ({join_first(ids)})")
        for kind, ids in kinds.items()
        if ids
    ]
    if problems:
        raise _refusal(
            saved,
            f"cases were edited since that run: {'; '.join(problems)}.",
            "Run it again on the current cases, or add the gate 'edited_cases: {max: 0}' to judge the edits.",
        )


def _check_overlap(saved: SavedRun, positions: Indices, choices: RunFlags) -> None:
    """Rejects a baseline that has none of the cases, or that lacks some only because its flags left them out."""
    lacking, its = int(np.count_nonzero(positions < 0)), saved.manifest.choices
    if lacking == len(positions):
        raise _refusal(saved, "it has no case in common with this run.", "Run it again on the current cases.")
    if lacking and (its.sample or not its.where.items() <= choices.where.items()):
        flag = "--sample" if its.sample else "--where"
        cause = f"it ran with {flag}, and lacks {plural(lacking, 'case')} of this run."
        raise _refusal(saved, cause, f"Run it again without {flag}.")


def _is_unedited(earlier: Cases, now: Cases) -> bool:
    """Says quickly whether nothing at all differs, which is the usual case."""
    then, current = ((cases.tags, cases.named_rules, cases.known_findings) for cases in (earlier, now))
    return then == current and are_same_cases(now, earlier)
