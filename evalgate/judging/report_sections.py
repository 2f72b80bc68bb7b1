"""Builds the Report of a judged run, one section at a time."""

from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import replace

from evalgate.gates.judge import judge_gate, repeats_of
from evalgate.judging import notices
from evalgate.judging.figures import class_rows, confusions, runtime_of, shown_metrics, summarize_run
from evalgate.messages.catalogue import is_caveat, level_of
from evalgate.model.notices import ReportedNotice
from evalgate.model.reported.comparisons import Comparison
from evalgate.model.reported.finding_changes import FindingChanges
from evalgate.model.reported.report import REPORT_FORMAT, GateResult, LabelRow, ModuleTests, Report
from evalgate.model.run_records import SCORED_PASS
from evalgate.scoring.outcomes import CAUSES
from evalgate.scoring.sample import exactness_change
from evalgate.scoring.score_table import Scores

if TYPE_CHECKING:
    from evalgate.judging.judge import JudgedRun

LISTED_FAILURES = 100
_Section = dict[str, Any]


class ReportSections:
    """The sections of a run's report. Each gives some of the report's fields."""

    def __init__(self, run: "JudgedRun") -> None:
        self.run, self.spec, self.evidence, self.scores, self.whole = run, run.spec, run.evidence, run.scores, run.whole

    def report(self) -> Report:
        """Judges the gates, and returns the verdict with all its figures."""
        gates = [judge_gate(gate, self.evidence) for gate in self.spec.gates]
        return Report(
            format=REPORT_FORMAT,
            **self._verdict_section(gates),
            **self._figures_section(),
            **self._labels_section(),
            **self._findings_section(),
            **self.review_section(0),
            **self._notices_section(),
            **self._cases_section(),
            **self._thresholds_section(gates),
            **self._run_section(),
        )

    def _verdict_section(self, gates: list[GateResult]) -> _Section:
        spec, evidence = self.spec, self.evidence
        return {
            "verdict": "fail" if any(gate.status == "fail" for gate in gates) else "pass",
            "gates": gates,
            "trivial": evidence.trivial,
            "repeats": [repeat for gate in spec.gates for repeat in repeats_of(gate, evidence)],
            "tests": self.tests(with_names=False),
        }

    def _figures_section(self) -> _Section:
        whole = self.whole
        metrics, by_stratum = summarize_run(self.evidence, self.scores, whole, self.run.workers)
        causes = np.bincount(whole.columns.cause, whole.weights, len(CAUSES) + 1).astype(int).tolist()
        return {
            "counts": whole.counts(),
            "metrics": metrics,
            "shown_metrics": shown_metrics(self.spec, self.run.task, metrics),
            "by_stratum": by_stratum,
            "span_errors": whole.span_errors() if self.run.cases.vocabulary.has_spans else None,
            "stages": dict(zip(CAUSES, causes[1:], strict=True)),
            "baseline": self._baseline_change(),
        }

    def _labels_section(self) -> _Section:
        labels = self.whole.by_label
        return {
            "by_label": labels.label_counts,
            "by_signal": {name: {"tp": each.tp, "fp": each.fp} for name, each in labels.signal_counts.items()},
            "labels": self._label_rows(),
            "classes": class_rows(labels),
            "confusions": confusions(labels),
        }

    def _label_rows(self) -> list[LabelRow]:
        if not self.run.task.labels:
            return []
        from evalgate.judging.label_rows import label_rows

        return label_rows(self.whole, self.scores, self.evidence)

    def _findings_section(self) -> _Section:
        if self.run.baseline:
            return {"finding_changes": self.finding_changes()}
        if not self.run.composition.unlabelled or (found := self.evidence.found) is None:
            return {}
        return {"findings_by_label": found.unlabelled().counts_by_label()}

    def finding_changes(self, *, everything: bool = False, with_context: bool = False) -> FindingChanges | None:
        """Returns the findings that the change added and removed, or None without a baseline."""
        if not (diff := self.evidence.finding_diff):
            return None
        from evalgate.judging.changed_findings import finding_changes

        cases = len(self.run.cases) if self.run.compared is None else int(self.run.compared.sum())
        return finding_changes(diff, cases, self.evidence.verdicts, everything=everything, with_context=with_context)

    def review_section(self, most_listed: int) -> _Section:
        """Returns the state of the review, with up to `most_listed` findings in its queue."""
        if not self.run.composition.unlabelled:
            return {}
        from evalgate.judging.review_queue import review_status

        return {"review": review_status(self.evidence, most_listed=most_listed)}

    def _notices_section(self) -> _Section:
        allowed = self.spec.allow_warnings
        return {
            "notices": [ReportedNotice(code, level_of(code, allowed), text) for code, text in self.run.notices],
            "caveats": [text for code, text in self.run.notices if is_caveat(code)],
            "warnings": [text for code, text in self.run.notices if not is_caveat(code)],
        }

    def _cases_section(self) -> _Section:
        listing = self.run.listing
        return {
            "composition": self.run.composition,
            "cases": list(listing.rows(listing.in_order(with_correct=False)[:LISTED_FAILURES])),
            "failed_cases": int(np.count_nonzero(listing.severities)),
            "known_failures": listing.known_and_failing(),
        }

    def _thresholds_section(self, gates: list[GateResult]) -> _Section:
        always_has_a_class = self.run.task.traits.has_one_class and not self.run.composition.clean
        if not self.scores.has_scores or always_has_a_class:
            return {"thresholds": [], "precision_recall_curve": []}
        from evalgate.judging.threshold_advice import study_thresholds

        thresholds = study_thresholds(self.evidence, self.whole, self.run.passes[SCORED_PASS], gates)
        return {
            "thresholds": thresholds.rows,
            "threshold_advice": thresholds.advice,
            "precision_recall_curve": self.whole.curve.points(),
        }

    def _run_section(self) -> _Section:
        return {
            "name": self.spec.name,
            "task": self.run.task.name,
            "ranked": self.run.task.traits.is_ranked,
            "digest": self.scores.digest,
            "runtime": runtime_of(self.whole, self.scores, self.run.facts.results),
            "provenance": notices.provenance(self.run.facts, self.spec, self.scores),
            "notes": self.spec.notes,
            "open_items": list(self.spec.open_items),
        }

    def tests(self, *, with_names: bool) -> list[ModuleTests]:
        """Returns the tests of the command gates, by module."""
        if not self.spec.command_gates:
            return []
        from evalgate.gates.command import tests_by_module

        gates = self.spec.command_gates
        return [module for gate in gates for module in tests_by_module(gate, self.evidence, with_names=with_names)]

    def _baseline_change(self) -> Comparison | None:
        record = self.run.facts.results.baseline
        if not record or not self.run.baseline:
            return None
        from evalgate.judging.compare import Side, compare_sides

        def side(name: str, scores: Scores, fingerprint: dict[str, str]) -> Side:
            # The current constraints score both sides, so they are no difference between them.
            return Side(
                name, scores, {key: part for key, part in fingerprint.items() if not key.startswith("constraints")}
            )

        before = side(record.name, self.run.baseline, record.fingerprint)
        change = compare_sides(
            before, side("this run", self.scores, self.run.facts.fingerprint), self.spec, self.run.compared
        )
        failures = self.evidence.failures
        is_broken = exactness_change(self.run.baseline, self.scores, self.whole.indices) < 0
        return replace(
            change,
            edited_cases=record.edited_cases,
            edited_gates=record.edited_gates,
            loosened_gates=record.loosened_gates,
            newly_accepted=record.newly_accepted,
            accepted_edits=record.accepted_edits,
            broken_known=int(np.count_nonzero(is_broken[failures.wholly_known()])) if failures else 0,
        )
