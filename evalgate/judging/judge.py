"""The one path to a verdict: rules, cases, answers and facts in, a Report out."""

from collections.abc import Iterator, Mapping
from functools import cache, cached_property, partial

import msgspec
import numpy as np

from evalgate.gates import validate
from evalgate.gates.command import tests_by_module
from evalgate.gates.dummy_detectors import try_dummy_detectors
from evalgate.gates.judge import judge_gate, repeats_of
from evalgate.judging import notices
from evalgate.judging.answer_warnings import doubtful_hits, idle_threshold_keys
from evalgate.judging.compare import Side, compare_sides
from evalgate.judging.failures import CaseListing, page_cases
from evalgate.judging.figures import class_rows, confusions, runtime_of, shown_metrics, summarize_run
from evalgate.judging.threshold_advice import Thresholds, study_thresholds
from evalgate.messages.catalogue import is_caveat, level_of
from evalgate.metrics.applicable import task_for
from evalgate.model.cases import Cases
from evalgate.model.comparisons import Comparison
from evalgate.model.listed_cases import CaseRow
from evalgate.model.notices import Notice, ReportedNotice
from evalgate.model.report import REPORT_FORMAT, Report
from evalgate.model.run_records import BASELINE_PASS, SCORED_PASS, RunFacts
from evalgate.model.settings import DeterminismGate, Spec
from evalgate.scoring.composition import compose, corpus_warnings
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.known_failures import Failures, KnownFailures
from evalgate.scoring.outcomes import CAUSES
from evalgate.scoring.regressions import regressions
from evalgate.scoring.repeats import Repeated, compare_repeat
from evalgate.scoring.sample import CaseSample
from evalgate.scoring.score_table import Scores, score
from evalgate.support.errors import EvalgateError
from evalgate.support.lines import Lines
from evalgate.support.memo import Memo

LISTED_FAILURES = 100


class JudgedRun:
    """A run's answers under a spec. `passes` holds the final answers of each pass over the cases."""

    def __init__(
        self, rules: Spec, cases: Cases, passes: Mapping[str, Lines], facts: RunFacts, workers: int = 1
    ) -> None:
        self.rules, self.cases, self.passes, self.facts, self.workers = rules, cases, passes, facts, workers
        self.spec = validate.within(rules, cases, facts.manifest.choices)
        self.extra_notices: list[Notice] = []
        self.task = task_for(self.spec, cases)
        self.scores = self._score(SCORED_PASS)
        self.baseline = self._score(BASELINE_PASS) if BASELINE_PASS in passes else None
        self.whole = CaseSample(self.scores, cases.everything())
        self.composition = compose(cases, self.task.matcher)
        known = KnownFailures(self.spec, cases, facts.manifest.accepted)
        self.evidence = Evidence(
            self.spec,
            self.scores,
            self.baseline,
            facts.results.baseline,
            facts.results.commands,
            Memo(self._repeated).__getitem__,
            detector_was_replayed=facts.manifest.choices.candidates_from is not None,
            declared_rules=facts.results.declared_rules,
            passes=passes,
            trivial=try_dummy_detectors(self.spec, cases, self.composition, known),
            known=known,
            failures=Failures(known, self.scores, passes[SCORED_PASS]) if len(cases) else None,
        )
        if self.baseline:
            sides = self.scores, passes[SCORED_PASS], self.baseline, passes[BASELINE_PASS]
            self.evidence.regressions = cache(partial(regressions, *sides))
            self.evidence.baseline_failures = Failures(known, self.baseline, passes[BASELINE_PASS])
        self.listing = CaseListing(self.evidence, self.scores, passes.get(SCORED_PASS))

    def _score(self, name: str) -> Scores:
        scores = score(self.cases, self.passes[name].blocks() if len(self.cases) else (), self.task)
        if len(scores.cases_with(1 - scores.columns.answered)):
            raise EvalgateError("some cases have no answer, so there is no verdict. Run again.")
        return scores

    def _repeated(self, gate: DeterminismGate) -> list[Repeated]:
        repeats = [self.passes[name] for name in map(str, range(2, gate.runs + 1)) if name in self.passes]
        return [compare_repeat(self.passes[SCORED_PASS], repeat, gate) for repeat in repeats]

    def every_case(self) -> Iterator[CaseRow]:
        """In the corpus's order, with whole inputs."""
        return self.listing.rows(self.cases.everything(), whole_inputs=True)

    def report_with_cases(self, most: int | None) -> Report:
        listed = self.listing.in_order(with_correct=True)[:most]
        return msgspec.structs.replace(self.report, cases=list(self.listing.rows(listed)))

    def report_for(self, format: str, *, verbose: bool = False) -> Report:
        """With as many cases and tests as that format shows."""
        if format == "csv":
            listed = self.listing.rows(self.listing.in_order(with_correct=True), whole_inputs=True)
            return msgspec.structs.replace(self.report, cases=list(listed))
        if format == "html":
            report = msgspec.structs.replace(self.report, cases=page_cases(self.listing, everything=verbose))
        else:
            report = self.report_with_cases(None) if verbose else self.report
        if verbose:
            gates = self.spec.command_gates
            tests = [module for gate in gates for module in tests_by_module(gate, self.evidence, with_names=True)]
            return msgspec.structs.replace(report, tests=tests)
        return report

    @cached_property
    def notices(self) -> list[Notice]:
        """Every warning and note about this run."""
        spec, records = self.spec, self.listing.records
        return [
            *self.extra_notices,
            *notices.caveats(self.facts, self.scores),
            *corpus_warnings(self.cases, self.composition, self.task),
            *self.facts.manifest.notices,
            *self.facts.results.notices,
            *notices.gates_without_cases(self.rules, spec),
            *doubtful_hits(spec, self.scores, records),
            *notices.renamed_since_baseline(self.baseline, self.whole),
            *notices.warnings(self.facts, spec, self.whole, self.listing),
            *idle_threshold_keys(spec, self.scores, records),
            *validate.spec_warnings(spec),
        ]

    def add_notices(self, notices: list[Notice]) -> None:
        """Adds notices about how the run is being read. The report is built anew, since a gate may count them."""
        self.extra_notices += notices
        for name in ("notices", "report"):
            vars(self).pop(name, None)

    @cached_property
    def report(self) -> Report:
        spec, evidence, whole, listing = self.spec, self.evidence, self.whole, self.listing
        gates = [judge_gate(gate, evidence) for gate in spec.gates]
        metrics, by_stratum = summarize_run(evidence, self.scores, whole, self.workers)
        composition = self.composition
        causes = np.bincount(whole.columns.cause, whole.weights, len(CAUSES) + 1).astype(int).tolist()
        has_curve = self.scores.has_scores and (self.task.name != "classification" or bool(composition.clean))
        thresholds = study_thresholds(evidence, whole, self.passes[SCORED_PASS]) if has_curve else Thresholds([], None)
        return Report(
            format=REPORT_FORMAT,
            verdict="fail" if any(gate.status == "fail" for gate in gates) else "pass",
            name=spec.name,
            task=self.task.name,
            caveats=[each.text for each in self.notices if is_caveat(each.code)],
            gates=gates,
            trivial=evidence.trivial,
            counts=whole.counts(),
            metrics=metrics,
            shown_metrics=shown_metrics(spec, self.task, metrics),
            by_stratum=by_stratum,
            by_label=whole.by_label.label_counts,
            by_signal={name: {"tp": each.tp, "fp": each.fp} for name, each in whole.by_label.signal_counts.items()},
            classes=class_rows(whole.by_label),
            confusions=confusions(whole.by_label),
            span_errors=whole.span_errors() if self.cases.vocabulary.has_spans else None,
            stages=dict(zip(CAUSES, causes[1:], strict=True)),
            runtime=runtime_of(whole, self.scores, self.facts.results),
            warnings=[each.text for each in self.notices if not is_caveat(each.code)],
            notices=[ReportedNotice(code, level_of(code), text) for code, text in self.notices],
            digest=self.scores.digest,
            composition=composition,
            cases=list(listing.rows(listing.in_order(with_correct=False)[:LISTED_FAILURES])),
            failed_cases=int(np.count_nonzero(listing.severities)),
            ranked=self.task.name == "ranking",
            known_failures=listing.known_and_failing(),
            repeats=[repeat for gate in spec.gates for repeat in repeats_of(gate, evidence)],
            tests=[module for gate in spec.command_gates for module in tests_by_module(gate, evidence)],
            thresholds=thresholds.rows,
            threshold_advice=thresholds.advice,
            precision_recall_curve=whole.curve.points() if has_curve else [],
            baseline=self._baseline_change(),
            provenance=notices.provenance(self.facts, spec, self.scores),
            notes=spec.notes,
            open_items=list(spec.open_items),
        )

    def _baseline_change(self) -> Comparison | None:
        record = self.facts.results.baseline
        if not record or not self.baseline:
            return None

        def side(name: str, scores: Scores, fingerprint: dict[str, str]) -> Side:
            """Today's constraints score both sides, so they are no difference between them."""
            return Side(
                name, scores, {key: part for key, part in fingerprint.items() if not key.startswith("constraints")}
            )

        before = side(record.name, self.baseline, record.fingerprint)
        change = compare_sides(before, side("this run", self.scores, self.facts.fingerprint), self.spec)
        return msgspec.structs.replace(
            change,
            edited_cases=record.edited_cases,
            edited_gates=record.edited_gates,
            loosened_gates=record.loosened_gates,
            newly_accepted=record.newly_accepted,
        )
