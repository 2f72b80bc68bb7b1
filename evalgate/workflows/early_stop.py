"""`--stop-on-red`: ends a run as soon as its verdict is certain to be a failure."""

import time
from collections.abc import Callable, Iterator

import numpy as np
from msgspec.structs import replace

from evalgate.gates.dispatch import judge_gate
from evalgate.gates.hopeless import BestCase
from evalgate.gates.settled import settled_part
from evalgate.judging.judge import JudgedRun
from evalgate.model.answers import RECORDS, Record
from evalgate.model.report import GateResult
from evalgate.model.saved import SCORED_PASS, Results
from evalgate.running.passes import Pass
from evalgate.running.steps import Step
from evalgate.store.files import SOURCES, journal_name
from evalgate.store.saved import SavedRun
from evalgate.store.writer import RunWriter
from evalgate.support.errors import plural, some
from evalgate.support.lines import Indices
from evalgate.workflows.failures_first import failures_first
from evalgate.workflows.finish import Run
from evalgate.workflows.plan import Plan

_LOOKING_SHARE = 0.1
_ROUNDS = 6


class StoppedOnRed(Exception):
    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run


class Unwatched:
    """A run that goes to its end."""

    def rounds(self, scored: Pass) -> Iterator[Pass]:
        yield scored

    def see(self, records: list[Record], is_final: bool) -> None: ...

    def before_next_step(self) -> None: ...


class RedWatch(Unwatched):
    """The folder of a run that it stops stays unfinished, so nothing can be signed off or compared with it."""

    def __init__(self, plan: Plan, writer: RunWriter, results_so_far: Callable[[], Results]) -> None:
        self.plan, self.writer, self.results_so_far = plan, writer, results_so_far
        self.best: BestCase | None = None
        self.unseen: list[Record] = []
        self.remaining, self.next_look = len(plan.own_cases), 0.0

    def rounds(self, scored: Pass) -> Iterator[Pass]:
        """The scored pass, in parts if it has stages, since one stage takes all its cases before the next starts."""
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

    def _readable_names(self) -> list[str]:
        opened = [name for name in self.writer.sources if name not in self.plan.fingerprint]
        if not self.plan.spec.redact or all(name.endswith(".py") for name in opened):
            return []
        return [
            f"In spite of 'redact', {SOURCES} names the files that the detector opened, which --resume needs. "
            "Do not publish the folder until the run is finished."
        ]

    def _stop(self, judged: JudgedRun, failed: list[GateResult]) -> None:
        judged.rules = judged.spec = judged.evidence.spec = replace(judged.spec, gates=())
        report, names = judged.report, {gate.name for gate in failed}
        caveat = "Stopped on red."
        if len(judged.cases) < len(self.plan.cases):
            caveat = (
                f"Stopped on red after {len(judged.cases):,} of {plural(len(self.plan.cases), 'case')}. 'At best' "
                "counts all the others as right. The figures below are of the cases that ran, which are no fair sample."
            )
        if others := [gate.name for gate in self.plan.spec.gates if gate.name not in names]:
            caveat += f" Not judged: {some(others, 10)}."
        judged.report = replace(
            report,
            verdict="fail",
            gates=failed,
            caveats=[caveat, *self._readable_names(), *report.caveats],
            metrics={name: figure for name, figure in report.metrics.items() if name != "trivial_passes"},
            trivial=[],
            thresholds=[],
            threshold_advice=None,
            warnings=[*self.writer.manifest.warnings, *judged.facts.results.warnings],
            provenance=replace(report.provenance, partial=True),
        )
        raise StoppedOnRed(Run(self.writer.folder, self._saved(), judged, is_stopped=True))
