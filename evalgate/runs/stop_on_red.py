"""`--stop-on-red`: asks the likeliest failures first, and ends a run as soon as it is certain to fail."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from evalgate.gates.best_case import BestCase
from evalgate.gates.judge import judge_gate, settled_part
from evalgate.judging.judge import JudgedRun
from evalgate.metrics.applicable import task_for
from evalgate.model.answers import RECORDS, Record
from evalgate.model.notices import Notice
from evalgate.model.reported.report import GateResult
from evalgate.model.run_records import SCORED_PASS, Manifest, Results
from evalgate.running.passes import Pass, Step
from evalgate.runs.plan import Plan
from evalgate.runs.result import Run, StoppedOnRed
from evalgate.scoring.score_table import score
from evalgate.spec.load import parse_spec
from evalgate.store.files import journal_name
from evalgate.store.journal import read_journal
from evalgate.store.saved_cases import thaw
from evalgate.store.saved_run import SavedRun, is_run, read_manifest, read_spec_text
from evalgate.store.writer import RunWriter
from evalgate.support.errors import EvalgateError, join_first, plural
from evalgate.support.lines import Indices

_RECENT_RUNS = 20
_LOOKING_SHARE = 0.1
"""The share of the time that may go into looking for a lost gate. It decides when a run stops, not its verdict."""
_ROUNDS = 6


class RedWatch:
    """Watches the answers, and raises StoppedOnRed once a gate cannot pass.

    The folder of a run that it stops stays unfinished, so nothing can be signed off or compared with it.
    """

    def __init__(self, plan: Plan, writer: RunWriter, results_so_far: Callable[[], Results]) -> None:
        self.plan, self.writer, self.results_so_far = plan, writer, results_so_far
        self.best: BestCase | None = None
        self.unseen: list[Record] = []
        self.remaining, self.next_look = len(plan.own_cases), 0.0

    def rounds(self, scored: Pass) -> Iterator[Pass]:
        """Yields the scored pass, in parts if it has stages, since each takes all its cases before the next."""
        scans_all = isinstance(first := scored.steps[0], Step) and first.kind.mode == "corpus"
        if scans_all and len(scored.steps) == 1:
            yield scored
            return
        self.best = BestCase(self.plan.spec, self.plan.cases, self.plan.accepted)
        before_resuming = self.writer.journal(journal_name(SCORED_PASS, scored.steps[-1].role)).lines
        for block, records in before_resuming.blocks():
            self.best.take(RECORDS.decode_lines(records))
            self.remaining -= len(block)
        order = failures_first(self.plan, self.writer.folder)
        position = np.argsort(order)

        def in_order(cases: Indices, _: int) -> Indices:
            return cases[np.argsort(position[cases])]

        has_stages = len(scored.steps) > 1 and not scans_all and not self.plan.choices.validator_ref
        count = _ROUNDS if has_stages and self.best.gates else 1
        for number in range(1, count + 1):
            yield scored._replace(order=in_order, sample=order[: len(order) * number // count])
            self._look()
        self.best = None

    def see(self, records: list[Record], is_final: bool) -> None:
        """Takes new records, and now and then looks whether a gate is lost."""
        if is_final and self.best and self.best.gates:
            self.unseen += records
            if time.monotonic() >= self.next_look:
                self._look()

    def before_next_step(self) -> None:
        """Judges what the finished passes and commands have settled. A shard has too few cases for that."""
        results = self.results_so_far()
        if self.plan.choices.shard or self.plan.choices.validator_ref or not (results.journals or results.commands):
            return
        judged = self._judge_answered()
        parts = (settled_part(gate, results.journals, results.commands) for gate in self.plan.spec.gates)
        verdicts = [judge_gate(gate, judged.evidence) for gate in parts if gate]
        if failed := [each for each in verdicts if each.status == "fail"]:
            self._stop(judged, failed)

    def _look(self) -> None:
        if not (self.best and self.unseen):
            return
        started = time.monotonic()
        self.best.take(self.unseen)
        self.remaining, self.unseen = self.remaining - len(self.unseen), []
        if self.remaining and (gates := self.best.hopeless_gates()):
            self._stop(self._judge_answered(), gates)
        self.next_look = started + (time.monotonic() - started) / _LOOKING_SHARE

    def _saved(self) -> SavedRun:
        return SavedRun(self.writer.folder, self.writer.manifest, self.results_so_far())

    def _judge_answered(self) -> JudgedRun:
        saved, spec = self._saved(), self.plan.spec
        passes = {name: self.writer.journal(stages[-1]).lines for name, stages in saved.results.journals.items()}
        cases = saved.cases if spec.redact else self.plan.cases
        if passes:
            answered = np.flatnonzero(passes[SCORED_PASS].lengths)
            cases, passes = cases.subset(answered), {name: lines.subset(answered) for name, lines in passes.items()}
        return JudgedRun(spec, cases, passes, saved.facts)

    def _stop(self, judged: JudgedRun, failed: list[GateResult]) -> None:
        names = {gate.name for gate in failed}
        caveat = "Stopped on red."
        if len(judged.cases) < len(self.plan.cases):
            caveat = (
                f"Stopped on red after {len(judged.cases):,} of {plural(len(self.plan.cases), 'case')}. 'At best' "
                "counts all the others as right. The figures below are of the cases that ran, which are no fair sample."
            )
        if others := [gate.name for gate in self.plan.spec.gates if gate.name not in names]:
            caveat += f" Not judged: {join_first(others, 10)}."
        stopped = judged.stopped(failed, [Notice("stopped-on-red", caveat)])
        raise StoppedOnRed(Run(self.writer.folder, self._saved(), stopped, is_stopped=True))


def failures_first(plan: Plan, folder: Path) -> Indices:
    """Returns the order to ask the cases in: last time's failures, then the rest.

    The rest are shuffled, since a corpus may keep its hard cases for the end.
    """
    failed = _last_failures(plan, folder)
    cases = np.random.default_rng(plan.spec.statistics.seed).permutation(len(plan.cases))
    passed = np.array([name not in failed for name in plan.cases.ids])
    return cases[np.argsort(passed[cases], kind="stable")]


def _last_failures(plan: Plan, folder: Path) -> set[str]:
    """Returns the ids that failed in this spec's latest run.

    Only the order depends on that run, so it need be neither finished nor intact.
    """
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
