"""Judges a run from its spec, cases and answers. Every verdict comes from here."""

import copy
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from evalgate.gates import validate
from evalgate.gates.dummy_detectors import try_dummy_detectors
from evalgate.gates.spec_warnings import assumed_false_positives, spec_warnings
from evalgate.judging import notices
from evalgate.judging.answer_warnings import doubtful_hits, idle_threshold_keys
from evalgate.judging.failures import CaseListing
from evalgate.judging.report_sections import ReportSections
from evalgate.judging.unused_aliases import unused_aliases
from evalgate.messages.catalogue import is_caveat, level_of
from evalgate.metrics.applicable import task_for
from evalgate.model.cases import Cases
from evalgate.model.notices import Notice
from evalgate.model.reported.listed_cases import CaseRow
from evalgate.model.reported.report import GateResult, Report
from evalgate.model.run_records import BASELINE_PASS, SCORED_PASS, Decision, RunFacts
from evalgate.model.settings import DeterminismGate, Spec
from evalgate.scoring.by_finding.known_failures import Failures, KnownFailures
from evalgate.scoring.composition import compose, corpus_warnings
from evalgate.scoring.evidence import Evidence, compared_cases
from evalgate.scoring.sample import CaseSample
from evalgate.scoring.score_table import Scores, score
from evalgate.support.errors import EvalgateError
from evalgate.support.lines import Lines
from evalgate.support.memo import Memo

if TYPE_CHECKING:
    from evalgate.judging.baseline_scores import CreditedBaseline
    from evalgate.judging.page_cases import ChangedInputs
    from evalgate.model.decisions.known_failures import Kind
    from evalgate.scoring.by_finding.regressions import Regressions
    from evalgate.scoring.repeats import Repeated

_QUEUED_IN_PAGE = 2000


class JudgedRun:
    """A run's answers, scored under a spec. `passes` holds the final answers of each pass over the cases."""

    def __init__(
        self, rules: Spec, cases: Cases, passes: Mapping[str, Lines], facts: RunFacts, workers: int = 1
    ) -> None:
        self.rules, self.cases, self.passes, self.facts, self.workers = rules, cases, passes, facts, workers
        self.spec = validate.within(rules, cases, facts.manifest.choices)
        self.extra_notices: list[Notice] = []
        self.decisions: list[Decision] = []
        self.changed_inputs: ChangedInputs | None = None
        self.task = task_for(self.spec, cases)
        self.scores = self._score(SCORED_PASS)
        self.compared = compared_cases(facts.results.baseline, cases)
        self.credited = self._credit_baseline() if BASELINE_PASS in passes else None
        self.baseline = self.credited.scores if self.credited else None
        self.whole = CaseSample(self.scores, cases.everything())
        self.composition = compose(cases, self.task.matcher)
        self.evidence = self._gather_evidence()
        self.listing = CaseListing(self.evidence, self.scores, passes.get(SCORED_PASS))

    def _score(self, name: str) -> Scores:
        scores = score(self.cases, self.passes[name].blocks() if len(self.cases) else (), self.task)
        if len(scores.cases_with(1 - scores.columns.answered)):
            cause = "some cases have no answer, so there is no verdict."
            raise EvalgateError(cause, code="cases-without-answer", fix="Run again.")
        return scores

    @property
    def _baseline_name(self) -> str:
        record = self.facts.results.baseline
        return record.name if record else ""

    def _credit_baseline(self) -> "CreditedBaseline":
        from evalgate.judging.baseline_scores import credit_baseline

        theirs, ours = self.passes[BASELINE_PASS], self.passes[SCORED_PASS]
        allowed = validate.allowed_errors(self.spec)
        return credit_baseline(self._score(BASELINE_PASS), theirs, ours, self.compared, self._baseline_name, allowed)

    def _gather_evidence(self) -> Evidence:
        passes, results, credited = self.passes, self.facts.results, self.credited
        known = KnownFailures(self.spec, self.cases, self.facts.manifest.accepted)
        return Evidence(
            self.spec,
            self.scores,
            self.baseline,
            results.baseline,
            results.commands,
            Memo(self._repeated).__getitem__,
            detector_was_replayed=self.facts.manifest.choices.candidates_from is not None,
            declared_rules=results.declared_rules,
            passes=passes,
            trivial=try_dummy_detectors(self.spec, self.cases, self.composition, known),
            known=known,
            warnings=lambda: [each for each in self.notices if level_of(each.code) == "warning"],
            verdicts={each.finding: each for each in self.facts.manifest.verdicts},
            failures=Failures(known, self.scores, passes[SCORED_PASS]) if len(self.cases) else None,
            regressions=cache(self._regressions) if self.baseline else None,
            baseline_failures=Failures(known, credited.scores, credited.records) if credited else None,
            baseline_errors=credited.errored if credited else self.cases.everything()[:0],
            compared=self.compared,
        )

    def _regressions(self) -> "dict[Kind, Regressions]":
        from evalgate.scoring.by_finding.regressions import regressions

        assert self.credited
        return regressions(self.scores, self.passes[SCORED_PASS], self.credited.scores, self.credited.records)

    def _repeated(self, gate: DeterminismGate) -> "list[Repeated]":
        from evalgate.scoring.repeats import compare_repeat

        repeats = [self.passes[each.name] for each in gate.passes if not each.is_scored and each.name in self.passes]
        return [compare_repeat(self.passes[SCORED_PASS], repeat, gate) for repeat in repeats]

    def every_case(self) -> Iterator[CaseRow]:
        """Yields every case in the corpus's order, with its whole input."""
        return self.listing.rows(self.cases.everything(), whole_inputs=True)

    def report_with_cases(self, most: int | None) -> Report:
        """Returns the report with up to `most` cases listed, correct ones included."""
        listed = self.listing.in_order(with_correct=True)[:most]
        return replace(self.report, cases=list(self.listing.rows(listed)))

    def report_for(self, format: str, *, verbose: bool = False) -> Report:
        """Returns the report with as many cases and tests as that format shows."""
        sections = ReportSections(self)
        if format == "csv":
            listed = self.listing.rows(self.listing.in_order(with_correct=True), whole_inputs=True)
            return replace(self.report, cases=list(listed))
        if format == "html":
            from evalgate.judging.page_cases import page_cases

            gates, inputs = self.report.gates, self.changed_inputs
            cases = page_cases(self.listing, everything=verbose, gates=gates, changed_inputs=inputs)
            report = replace(self.report, cases=cases, decisions=self.decisions)
            if report.review:
                report = replace(report, **sections.review_section(_QUEUED_IN_PAGE))
        else:
            report = self.report_with_cases(None) if verbose else self.report
        if report.finding_changes and (verbose or format == "html"):
            changes = sections.finding_changes(everything=verbose, with_context=format == "html")
            report = replace(report, finding_changes=changes)
        return replace(report, tests=sections.tests(with_names=True)) if verbose else report

    @cached_property
    def notices(self) -> list[Notice]:
        """Every warning and note about this run."""
        spec, records = self.spec, self.listing.records
        counted = self.whole.per_case(lambda c: c.tp + c.fn + c.ignored)
        return [
            *self.extra_notices,
            *notices.caveats(self.facts, self.scores),
            *corpus_warnings(self.cases, self.composition, self.task, counted),
            *self.facts.manifest.notices,
            *self.facts.results.notices,
            *notices.gates_without_cases(self.rules, spec),
            *doubtful_hits(spec, self.scores, records),
            *(self.credited.notes(self._baseline_name) if self.credited else ()),
            *self._diff_notices(),
            *self._review_notices(),
            *notices.renamed_since_baseline(self.baseline, self.whole),
            *notices.about_scoring(self.facts, spec, self.whole, self.listing),
            *unused_aliases(self.facts, spec, self.scores, self.passes),
            *idle_threshold_keys(spec, self.scores, records),
            *spec_warnings(spec),
            *assumed_false_positives(self.evidence),
        ]

    def _diff_notices(self) -> list[Notice]:
        if not (diff := self.evidence.finding_diff):
            return []
        from evalgate.judging.changed_findings import errors_in_diff, labels_never_found

        errored = self.evidence.baseline_errors, self.scores.cases_with(self.scores.columns.error)
        names = f"the baseline {self._baseline_name}", "this run"
        return [*errors_in_diff(diff, names, errored), *labels_never_found(diff, self.evidence)]

    def _review_notices(self) -> list[Notice]:
        if not self.composition.unlabelled:
            return []
        from evalgate.judging.review_queue import review_notices

        return review_notices(self.evidence)

    def add_notices(self, notices: list[Notice]) -> None:
        """Adds notices about how the run is being read. The report is built anew, since a gate may count them."""
        self.extra_notices = [*self.extra_notices, *notices]
        for name in ("notices", "report"):
            vars(self).pop(name, None)

    def warnings(self) -> list[Notice]:
        """Returns the notices that the `warnings` gate counts: all but the notes and those in `allow_warnings`."""
        return [each for each in self.notices if level_of(each.code, self.spec.allow_warnings) == "warning"]

    def stopped(self, failed: list[GateResult], notices: list[Notice]) -> "JudgedRun":
        """Returns a copy of this run that stopped early, because the gates in `failed` were certain to fail."""
        run = copy.copy(self)
        run.rules = run.spec = replace(self.spec, gates=())
        run.evidence = replace(self.evidence, spec=run.spec)
        run.add_notices(notices)
        # What judging says of the few cases that ran would mislead.
        kept = {*notices, *self.facts.manifest.notices, *self.facts.results.notices}
        run.notices = [each for each in run.notices if each in kept or is_caveat(each.code)]
        run.report = replace(
            run.report,
            verdict="fail",
            gates=failed,
            metrics={name: figure for name, figure in run.report.metrics.items() if name != "trivial_passes"},
            trivial=[],
            thresholds=[],
            threshold_advice=None,
            findings_by_label={},
            review=None,
            provenance=replace(run.report.provenance, partial=True),
        )
        return run

    @cached_property
    def report(self) -> Report:
        """The verdict with all its figures."""
        return ReportSections(self).report()
