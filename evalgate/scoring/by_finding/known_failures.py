"""Tells new failures from known ones, which come from the spec, `todo` comments or the file that `accept` writes."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evalgate.model.answers import Answer, above
from evalgate.model.cases import Cases
from evalgate.model.decisions.known_failures import Accepted, Mistake, positions_of
from evalgate.model.findings import Finding
from evalgate.model.settings import Spec
from evalgate.scoring.by_finding.mistakes import AnsweredCase, Mistakes, answered, in_common, mistakes_of
from evalgate.scoring.by_threshold.threshold_sweep import Sweep
from evalgate.scoring.score_table import Floats, Table
from evalgate.support.lines import Indices, Lines


class KnownFailures:
    """The declared known failures, by the position of their case."""

    def __init__(self, spec: Spec, cases: Cases, accepted: Sequence[Accepted] = ()) -> None:
        self.cases, named = cases, spec.known_failures
        self.whole_cases = {cases.index_of[name]: why for name, why in named.items() if name in cases.index_of}
        by_name: dict[str, list[Accepted]] = {}
        for entry in accepted:
            by_name.setdefault(entry.case, []).append(entry)
        self.listed = {case: by_name[name] for name, own in positions_of(by_name, cases).items() for case in own}
        """The entries of each case, with repeats and those whose text is lost."""
        self.entries: dict[int, dict[Mistake, Accepted]] = {case: {} for case in self.listed}
        for case, own in self.listed.items():
            for entry in own:
                if not entry.is_lost:
                    self.entries[case].setdefault(entry.mistake, entry)
        self.with_findings = np.array(sorted(self.entries.keys() | cases.known_findings.keys()), np.int64)
        """The cases of which single findings are known."""

    def unless_single_findings(self, table: Table) -> Indices:
        """Counts each case's new failures as if only the spec's `known_failures` were known."""
        columns = table.columns
        if not table.task.traits.is_ranked:
            wrong = columns.fp + columns.fn
        elif table.task.layout:
            wrong = np.sign(table.task.severity(columns))
        else:
            # Without ranks, a match is surely first only where nothing else was given.
            wrong = columns.positive * np.sign(columns.fp + (columns.tp == 0))
        counts: Indices = wrong[table.outcome_of_case]
        counts[list(self.whole_cases)] = 0
        counts[table.cases_with(columns.error)] = 1
        return counts

    def fewest_new(self, table: Table) -> Indices:
        """Counts each case's new failures in a table without answers, as if each known finding were among them."""
        counts, columns = self.unless_single_findings(table), table.columns
        for case in self.with_findings.tolist():
            kinds: list[str] = [each.kind for each in self.entries.get(case, ())]
            kinds += [kind for kind, _, _ in self.cases.known_findings.get(case, ())]
            misses, outcome = kinds.count("missed"), table.outcome_of_case[case]
            covered = min(misses, columns.fn[outcome]) + min(len(kinds) - misses, columns.fp[outcome])
            counts[case] = max(counts[case] - covered, columns.error[outcome])
        return counts


class CaseFailures(NamedTuple):
    """The failures of one case that did not error."""

    new: list[Mistake]
    new_count: int
    reasons: list[str]
    in_use: dict[Mistake, Accepted]
    """The entry that covers each of those that are accepted."""
    findings: dict[Mistake, list[Finding]]
    """The findings that each failure stands for."""


class Failures:
    """A run's failures, set against those that are known."""

    def __init__(self, known: KnownFailures, table: Table, records: Lines) -> None:
        self.known, self.table, self.records, self.cases, self.task = known, table, records, table.cases, table.task

    def standings(self, indices: Indices) -> Iterator[tuple[int, CaseFailures]]:
        """Yields the new and known failures of each of these cases that is labelled and did not error."""
        completed = self._completed(indices)
        fails = self.task.severity(self.table.columns)[self.table.outcome_of_case[completed]] > 0
        for case in completed[~fails].tolist():
            yield case, CaseFailures([], 0, [], {}, {})
        for each in answered(self.cases, self.task, self.records, completed[fails]):
            yield each.case, self._standing(each)

    @cached_property
    def of_known_findings(self) -> dict[int, CaseFailures]:
        """The failures of the cases of which single findings are known."""
        return dict(self.standings(self.known.with_findings))

    def fixed_entries(self) -> dict[Accepted, int]:
        """Returns the entries that no longer fail, each with a case that shows it.

        Cases without ids may share an entry, and then all must show it.
        """
        standings, listed = self.of_known_findings, self.known.listed
        needed = {(each.case, each.mistake) for standing in standings.values() for each in standing.in_use.values()}
        unjudged = {entry for case in listed.keys() - standings.keys() for entry in listed[case]}
        return {
            entry: case
            for case, own in listed.items()
            for entry in own
            if entry not in unjudged and (entry.is_lost or (entry.case, entry.mistake) not in needed)
        }

    @cached_property
    def new(self) -> Indices:
        """For each case, the number of its new failures."""
        counts = self.known.unless_single_findings(self.table)
        for case, standing in self.of_known_findings.items():
            counts[case] = standing.new_count
        return counts

    def wholly_known(self) -> Indices:
        """Returns the cases that have known failures declared, and no failure besides."""
        declared = np.union1d(np.array(list(self.known.whole_cases), np.int64), self.known.with_findings)
        known: Indices = declared[self.new[declared] == 0]
        return known

    def new_at(self, threshold: float, table: Table) -> Indices:
        """Counts each case's new failures in the table of another threshold. In a ranking, it may count too many."""
        counts = self.known.unless_single_findings(table)
        cases, scores, changes = self._steps
        counts[cases] = 0
        np.add.at(counts, cases[scores >= threshold], changes[scores >= threshold])
        counts[table.cases_with(table.columns.error)] = 1
        return counts

    def new_at_each_level(self, sweep: Sweep, indices: Indices) -> Floats:
        """Returns the new failures of these cases at each threshold of a sweep.

        It leaves errors out, and so never counts too many. It does not work for a ranking.
        """
        columns, levels = sweep.start.columns, len(sweep.thresholds)
        wrong, is_member = (columns.fp + columns.fn) * columns.completed, np.isin(self.cases.everything(), indices)
        is_plain = is_member.copy()
        is_plain[[*self.known.whole_cases, *self.known.with_findings]] = False
        steps = (wrong[sweep.after[:, 0]] - wrong[sweep.before[:, 0]]) * is_plain[sweep.case]
        cases, scores, changes = self._steps
        first_level = np.searchsorted(-sweep.thresholds, -scores)
        added = np.bincount(sweep.level, steps, levels + 1) + np.bincount(
            first_level, changes * is_member[cases], levels + 1
        )
        totals: Floats = wrong[sweep.start.outcome_of_case][is_plain].sum() + np.cumsum(added[:levels])
        return totals

    @cached_property
    def _steps(self) -> tuple[Indices, Floats, Indices]:
        """For the cases with known findings: what letting in each score adds to their new failures."""
        cases, scores, changes = [], [], []
        followed = self._completed(self.known.with_findings[:0] if self._by_rank else self.known.with_findings)
        for each in answered(self.cases, self.task, self.records, followed):
            candidates, count = each.answer.all_candidates(), 0
            for score in sorted({np.inf, *(found.score for found in candidates if found.score is not None)})[::-1]:
                supposed = each._replace(answer=Answer(above(score, candidates)))
                before, count = count, self._standing(supposed).new_count
                cases.append(each.case)
                scores.append(score)
                changes.append(count - before)
        return np.array(cases, np.int64), np.array(scores, np.float64), np.array(changes, np.int64)

    @property
    def _by_rank(self) -> bool:
        return self.task.traits.is_ranked

    def _completed(self, indices: Indices) -> Indices:
        kept: Indices = indices[self.table.columns.completed[self.table.outcome_of_case[indices]] > 0]
        return kept

    def _standing(self, each: AnsweredCase) -> CaseFailures:
        if self._by_rank:
            mistakes = Mistakes({Mistake("missed"): self.task.matcher.wanted(each.expected)}, True)
        else:
            mistakes = mistakes_of(self.task, each)
        entries = self.known.entries.get(each.case, {})
        accepted = {
            mistake: entries[listed]
            for mistake, listed in in_common(self.task, mistakes.findings, entries).items()
            if entries[listed].covers(mistakes.findings[mistake])
        }
        if each.case in self.known.whole_cases:
            return CaseFailures([], 0, [self.known.whole_cases[each.case]], accepted, mistakes.findings)
        todos = {
            mistake for mistake, behind in mistakes.findings.items() if self._has_todos(each.case, mistake, behind)
        }
        new = [mistake for mistake in mistakes.findings if mistake not in accepted and mistake not in todos]
        reasons = [self.cases.known_failures[each.case]] if todos else []
        reasons += dict.fromkeys(entry.reason for entry in accepted.values())
        return CaseFailures(new, mistakes.count(new), reasons, accepted, mistakes.findings)

    def _has_todos(self, case: int, mistake: Mistake, findings: list[Finding]) -> bool:
        word = "missed" if mistake.kind == "missed" else "false"
        todos = [(rule, line) for kind, rule, line in self.cases.known_findings.get(case, ()) if kind == word]
        return bool(todos and findings) and all(
            any(found.line == line and self.task.matcher.in_scope(found, (rule,)) for rule, line in todos)
            for found in findings
        )
