"""From a saved run to its Report. Every command that shows a verdict takes this one path, and runs no user code."""

from functools import cached_property

import msgspec
import numpy as np

from evalgate.gates import fit
from evalgate.gates.command import tests_by_module
from evalgate.gates.evidence import Evidence
from evalgate.gates.judge import judge_gate, repeats_of
from evalgate.model.report import REPORT_FORMAT, CaseRow, Comparison, Count, FindingCounts, Report, Runtime, Stratum
from evalgate.model.saved import BASELINE_PASS, SCORED_PASS
from evalgate.model.settings import DeterminismGate, Spec
from evalgate.scoring.bootstrap import quantiles
from evalgate.scoring.case_rows import case_row
from evalgate.scoring.composition import compose, corpus_warnings
from evalgate.scoring.outcomes import CAUSES, FIRST_MATCH, CaseScorer
from evalgate.scoring.repeats import differing_cases
from evalgate.scoring.sample import CaseSample, Columns
from evalgate.scoring.summary import metric_names, reported_strata, scorer_for, summarize
from evalgate.scoring.table import Scores, score
from evalgate.store.saved import SavedRun
from evalgate.support.lines import Indices
from evalgate.support.memo import Memo
from evalgate.workflows import remarks
from evalgate.workflows.changes import Side, compare_sides
from evalgate.workflows.replay import spec_of
from evalgate.workflows.thresholds import threshold_table

LISTED_FAILURES = 100
_WORST = 2**40


def score_pass(saved: SavedRun, run_pass: str, scorer: CaseScorer) -> Scores:
    return score(saved.cases, saved.answers(run_pass).blocks() if len(saved.cases) else (), scorer)


class Judging:
    def __init__(self, saved: SavedRun, spec: Spec, workers: int = 1) -> None:
        self.saved, self.cases, self.workers = saved, saved.cases, workers
        self.spec = fit.within(spec, self.cases) if saved.manifest.choices.where else spec
        self.scorer = scorer_for(self.spec, self.cases)
        self.scores = score_pass(saved, SCORED_PASS, self.scorer)
        self.whole = CaseSample(self.scores, self.cases.everything())
        self.differing: Memo[DeterminismGate, list[list[int]]] = Memo(self._differing)

    @classmethod
    def as_saved(cls, saved: SavedRun, spec: Spec | None = None) -> "Judging":
        return cls(saved, fit.only(spec or spec_of(saved), saved.manifest.choices.only))

    @cached_property
    def baseline(self) -> Scores | None:
        return (
            score_pass(self.saved, BASELINE_PASS, self.scorer) if BASELINE_PASS in self.saved.results.journals else None
        )

    @cached_property
    def known_failures(self) -> dict[int, str]:
        named = self.spec.known_failures
        positions = self.cases.index_of if named else {}
        return self.cases.known_failures | {
            positions[name]: reason for name, reason in named.items() if name in positions
        }

    @cached_property
    def severities(self) -> Indices:
        """0 for a case that is right; the higher, the sooner it is listed."""

        def severity(c: Columns) -> Indices:
            if not self.scorer.by_rank:
                return np.where(c.error, _WORST, c.cause > 0)
            position = c.ranks[FIRST_MATCH]
            return np.where(c.error, _WORST, c.positive * np.where(position, position - 1, _WORST - 1))

        return self.whole.per_case(severity)

    def _differing(self, gate: DeterminismGate) -> list[list[int]]:
        passes = [str(number) for number in range(2, gate.runs + 1) if str(number) in self.saved.results.journals]
        first = self.saved.answers(SCORED_PASS)
        return [differing_cases(first.each(), self.saved.answers(name).each(), gate) for name in passes]

    def case_rows(self, most: int | None, *, with_correct: bool) -> list[CaseRow]:
        """Errors, then new failures, then known ones, then the rest."""
        if self.cases.reserved or not len(self.cases):
            return []
        group = np.where(self.severities, 0, 2)
        group[[index for index in self.known_failures if self.severities[index]]] = 1
        listed = np.flatnonzero(group < (3 if with_correct else 2))
        listed = listed[np.lexsort((-self.severities[listed], group[listed]))][:most]
        return [
            case_row(self.cases, index, line, self.scorer, self.known_failures.get(index))
            for index, line in self.saved.answers(SCORED_PASS).each(listed)
        ]

    def report_with_cases(self, most: int | None) -> Report:
        return msgspec.structs.replace(self.report, cases=self.case_rows(most, with_correct=True))

    @cached_property
    def report(self) -> Report:
        spec, results, whole = self.spec, self.saved.results, self.whole
        detector_was_replayed = self.saved.manifest.choices.candidates_from is not None
        evidence = Evidence(
            spec,
            self.scores,
            self.baseline,
            results.baseline,
            results.commands,
            self.differing.__getitem__,
            detector_was_replayed,
        )
        gates = [judge_gate(gate, evidence) for gate in spec.gates]
        strata = {key: CaseSample(self.scores, members) for key, members in reported_strata(spec, self.cases).items()}
        metrics, *by_stratum = summarize(spec, [whole, *strata.values()], metric_names(spec, self.scores), self.workers)
        baseline = self._baseline_change()
        if baseline:
            metrics["broken_cases"] = Count(baseline.broken_count)
            edits = {"edited_cases": baseline.edited_cases, "edited_gates": baseline.edited_gates}
            metrics |= {name: Count(len(edited)) for name, edited in edits.items() if edited is not None}
        tallies = {
            key: FindingCounts(
                *(sum(getattr(outcome, part) * weight for outcome, weight in cells) for part in ("tp", "fp", "fn"))
            )
            for key, cells in whole.tallies.items()
        }
        composition = compose(self.cases, self.scorer.matcher)
        still_failing = (
            [] if self.cases.reserved else [index for index in self.known_failures if self.severities[index]]
        )
        passing_now = np.array([index for index in self.known_failures if not self.severities[index]], np.int64)
        return Report(
            format=REPORT_FORMAT,
            verdict="fail" if any(gate.status == "fail" for gate in gates) else "pass",
            name=spec.name,
            caveats=remarks.caveats(self.saved, self.scores),
            gates=gates,
            counts=whole.counts(),
            metrics=metrics,
            by_stratum={
                key: Stratum(sample.counts(), its)
                for (key, sample), its in zip(strata.items(), by_stratum, strict=True)
            },
            by_label={name: counts for (is_signal, name), counts in tallies.items() if not is_signal},
            by_signal={
                name: {"tp": counts.tp, "fp": counts.fp} for (is_signal, name), counts in tallies.items() if is_signal
            },
            stages=dict(
                zip(
                    CAUSES,
                    np.bincount(self.scores.column("cause"), minlength=len(CAUSES) + 1)[1:].tolist(),
                    strict=True,
                )
            ),
            runtime=self._runtime(),
            warnings=corpus_warnings(self.cases, composition, is_ranked=self.scorer.by_rank)
            + remarks.warnings(self.saved, spec, self.scores, self.cases.names(passing_now))
            + fit.backwards_gates(spec),
            digest=self.scores.digest,
            composition=composition,
            cases=self.case_rows(LISTED_FAILURES, with_correct=False),
            failed_cases=int(np.count_nonzero(self.severities)),
            ranked=self.scorer.by_rank,
            known_failures={self.cases.ids[index]: self.known_failures[index] for index in still_failing},
            repeats=[repeat for gate in spec.gates for repeat in repeats_of(gate, evidence)],
            tests=[module for gate in spec.command_gates for module in tests_by_module(gate, evidence)],
            thresholds=threshold_table(evidence, whole, self.saved.answers(SCORED_PASS))
            if self.scores.has_scores
            else [],
            precision_recall_curve=whole.curve.points() if self.scores.has_scores else [],
            baseline=baseline,
            provenance=remarks.provenance(self.saved, spec, self.scores),
            notes=spec.notes,
            open_items=list(spec.open_items),
        )

    def _baseline_change(self) -> Comparison | None:
        record = self.saved.results.baseline
        if not record or not self.baseline:
            return None

        def side(name: str, scores: Scores, fingerprint: dict[str, str]) -> Side:
            """Today's constraints score both sides, so they are no difference between them."""
            return Side(
                name, scores, {key: part for key, part in fingerprint.items() if not key.startswith("constraints")}
            )

        before = side(record.name, self.baseline, record.fingerprint)
        change = compare_sides(before, side("this run", self.scores, self.saved.fingerprint), self.spec)
        return msgspec.structs.replace(change, edited_cases=record.edited_cases, edited_gates=record.edited_gates)

    def _runtime(self) -> Runtime:
        seconds, results = self.whole.seconds, self.saved.results
        median, p95, longest = quantiles(seconds, 0.5, 0.95, 1) or (None, None, None)
        return Runtime(
            results.wall_s,
            float(seconds.mean()) if len(seconds) else None,
            median,
            p95,
            longest,
            results.stage_s,
            self.scores.tokens,
        )
