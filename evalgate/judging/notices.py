"""Finds the warnings and notes about a judged run, and records where the run came from."""

from collections.abc import Iterator

import msgspec
import numpy as np

from evalgate.detectors.registry import KINDS
from evalgate.gates.scope import LABEL
from evalgate.gates.validate import with_every_gate
from evalgate.judging.answer_warnings import offsets_in_other_units, unscored_verdicts
from evalgate.judging.failures import CaseListing, counted_cases
from evalgate.judging.score_warnings import score_warnings
from evalgate.judging.unknown_words import unknown_words
from evalgate.metrics.applicable import gated_metrics
from evalgate.metrics.metric import Subject
from evalgate.model.decisions.known_failures import gone_warnings
from evalgate.model.notices import Notice
from evalgate.model.reported.report import Provenance
from evalgate.model.run_records import Git, RunFacts
from evalgate.model.settings import Spec
from evalgate.scoring.sample import CaseSample
from evalgate.scoring.score_table import Scores
from evalgate.support.errors import join_first, plural
from evalgate.support.hashing import sha256


def caveats(facts: RunFacts, scores: Scores) -> Iterator[Notice]:
    """Yields the notes on how the run was made: in part, as a replay, from the cache, or with uncommitted changes."""
    choices, git = facts.manifest.choices, _git(facts)
    if choices.is_partial:
        flags = [f"--only {gate}" for gate in choices.only]
        flags += [f"--where {tag}={value}" for tag, value in choices.where.items()]
        if choices.sample:
            flags.append(f"--sample {choices.sample}")
        yield Notice("partial-run", f"Partial run ({', '.join(flags)}): this is not a verdict on the whole spec.")
    if choices.candidates_from:
        yield Notice("replay", f"Replay: the detector did not run. Its answers come from {choices.candidates_from}.")
    if choices.validator_ref:
        yield Notice("replay", f"Replay: the validator comes from {choices.validator_ref}, not the working tree.")
    if scores.cached:
        answers = plural(len(scores.cases), "answer")
        yield Notice("cached", f"Cached: {scores.cached:,} of {answers} came from the cache.")
    if git and git.dirty:
        yield Notice("uncommitted-changes", "The working tree had uncommitted changes, so no commit holds what ran.")
    if choices.reserved:
        yield Notice("reserved-cases", "Reserved cases only. Each use makes them a weaker test of unseen data.")


def _git(facts: RunFacts) -> Git | None:
    git = facts.manifest.git
    return git and msgspec.structs.replace(git, dirty=git.dirty or facts.results.dirty)


def gates_without_cases(asked: Spec, judged: Spec) -> Iterator[Notice]:
    """Yields a note if a partial run dropped gates because none of their cases ran."""
    kept = {gate.name for gate in judged.gates}
    if dropped := [gate.name for gate in asked.gates if gate.name not in kept]:
        yield Notice(
            "gates-not-judged", f"These gates were not judged, as none of their cases ran: {join_first(dropped, 10)}."
        )


def renamed_since_baseline(baseline: Scores | None, whole: CaseSample) -> list[Notice]:
    """Warns if the baseline seems to have used old names for labels.

    The current names score the baseline too, so what it found under an old one counts as missed.
    """
    if baseline is None or not len(baseline.cases):
        return []
    before = CaseSample(baseline, whole.indices).by_label
    entries, known = before.entries, baseline.cases.vocabulary.labels.union(baseline.cases.classes)
    beside_a_miss = np.isin(entries.tally, entries.tally[entries.fn > 0])
    given = {before.names[code] for code in entries.name[beside_a_miss].tolist()}
    if not (old := sorted(given - known - whole.by_label.label_counts.keys())):
        return []
    return [
        Notice(
            "labels-renamed",
            f"Where the baseline missed, it gave labels that neither the corpus nor this run has: {join_first(old)}. "
            "If they were renamed, it looks worse than it was, which can hide a drop. "
            "Add the old names to scoring.aliases.",
        )
    ]


def about_scoring(facts: RunFacts, spec: Spec, whole: CaseSample, listing: CaseListing) -> list[Notice]:
    """Returns the warnings and notes that scoring the answers brings to light."""
    scores = listing.scores
    return [
        *_fixed_known_failures(listing),
        *gone_warnings(facts.manifest.gone_cases),
        *_formerly_reserved(facts),
        *unknown_words(spec, scores),
        *score_warnings(spec, scores, whole),
        *unscored_verdicts(spec, listing.records),
        *offsets_in_other_units(scores.cases, listing.records),
        *_lost_spans(scores),
        *_averages_beside_a_tag(spec, scores),
        *_all_outside_scope(whole),
        *_doubtful_rankings(scores),
        *(() if _gates_only_scores(spec, scores) else _all_flagged(scores)),
        *_unknown_classes(scores, whole),
        *_unused_label_filters(spec, scores),
        *_files_without_suffix(spec, scores),
        *_baseline_without_spec(facts),
    ]


def _fixed_known_failures(listing: CaseListing) -> Iterator[Notice]:
    if passing := listing.known_but_passing():
        yield Notice(
            "known-failure-fixed",
            f"These known failures no longer fail; remove their entries: {join_first(passing, 20)}.",
        )
    if fixed := listing.accepted_but_fixed():
        yield Notice(
            "known-failure-fixed",
            f"Accepted failures of these cases no longer fail: {join_first(fixed, 20)}. "
            "They could come back unseen until 'evalgate accept' removes their entries.",
        )


def _formerly_reserved(facts: RunFacts) -> Iterator[Notice]:
    if names := join_first(facts.manifest.formerly_reserved, 20):
        yield Notice("formerly-reserved", f"These cases were revealed, and so are no longer reserved: {names}.")


def _lost_spans(scores: Scores) -> Iterator[Notice]:
    if lost := scores.lost_spans:
        cases = counted_cases(scores.cases, np.array(sorted(lost)))
        yield Notice(
            "spans-inside-tokens",
            f"Scoring leaves out {plural(sum(lost.values()), 'found span')} in {cases}. Such a span starts no token "
            "and touches nothing expected. To count it as a false positive, set 'scoring: {match: span}'.",
        )


def _averages_beside_a_tag(spec: Spec, scores: Scores) -> Iterator[Notice]:
    for gate in spec.metric_gates:
        if gate.average == LABEL and LABEL in scores.cases.tag_values:
            yield Notice(
                "tag-named-label",
                f"The gate '{gate.name}' averages over the findings' labels, and not over the tag named 'label'. "
                "Give the tag another name.",
            )


def _all_outside_scope(whole: CaseSample) -> Iterator[Notice]:
    unjudged = whole.total(whole.columns.unjudged)
    if unjudged and not (whole.total(whole.columns.flagged) or whole.table.task.traits.has_label_sets):
        yield Notice(
            "all-outside-scope",
            f"All {plural(unjudged, 'finding')} lie outside scoring.scope. Check it, or name them in scoring.aliases.",
        )


def _doubtful_rankings(scores: Scores) -> Iterator[Notice]:
    if scores.has_tied_ranking:
        yield Notice(
            "tied-ranking", "In some answers all scores are equal, so their order alone decides, and may be arbitrary."
        )
    if scores.has_ranking_against_scores and scores.task.layout and not scores.task.traits.ranks_by_score:
        yield Notice(
            "unsorted-ranking",
            "In some answers a later finding has a higher score. Ranked metrics go by the order, "
            "so sort the findings by score.",
        )


def _gates_only_scores(spec: Spec, scores: Scores) -> bool:
    """Says whether the gates judge the answers by their scores alone, so that it is no matter which are flagged."""
    subjects = {metric.subject for metric in gated_metrics(with_every_gate(spec))}
    on_answers = subjects & {Subject.ANSWERS, Subject.RANKING, Subject.REGRESSIONS, Subject.SCORES}
    return scores.has_scores and on_answers == {Subject.SCORES}


def _all_flagged(scores: Scores) -> Iterator[Notice]:
    if scores.task.traits.has_label_sets:
        return
    completed = [outcome for outcome in scores.outcomes if outcome.labelled and not outcome.error]
    has_negatives = any(not each.tp and not each.fn for each in completed)
    if has_negatives and all(each.tp or each.fp for each in completed):
        yield Notice(
            "all-flagged",
            'Every case was flagged. Any label counts as a finding, so if one of them means "nothing found", '
            "add it to scoring.ignore.",
        )


def _unknown_classes(scores: Scores, whole: CaseSample) -> Iterator[Notice]:
    if not scores.task.traits.has_fixed_labels:
        return
    known = scores.cases.vocabulary.labels.union(scores.cases.classes)
    if unknown := [name for name in whole.by_label.label_counts if name not in known]:
        yield Notice(
            "unknown-classes",
            f"The detector answered with classes that the corpus does not know: {join_first(unknown)}. "
            "They count as wrong. If they are its own names for yours, set 'classes' or scoring.aliases.",
        )


def _unused_label_filters(spec: Spec, scores: Scores) -> Iterator[Notice]:
    labels = scores.cases.vocabulary.labels.union(scores.task.labels)
    absent = [label for label in spec.scoring.labels or () if label not in labels and "*" not in label]
    if labels and absent:
        yield Notice("unused-label-filter", f"scoring.labels names labels that no case expects: {join_first(absent)}.")


def _files_without_suffix(spec: Spec, scores: Scores) -> Iterator[Notice]:
    if not KINDS[spec.detector.kind].stages_files or scores.cases.file_names:
        return
    if not all(each.suffix for each in spec.detector.members):
        yield Notice(
            "no-file-suffix",
            "The scanned files had no suffix, and many scanners skip such files silently. "
            "Set one on the detector, such as 'suffix: .py'.",
        )


def _baseline_without_spec(facts: RunFacts) -> Iterator[Notice]:
    baseline = facts.results.baseline
    if baseline and not baseline.has_spec:
        yield Notice(
            "baseline-without-spec", f"The baseline {baseline.name} has no spec yet, so nothing was compared with it."
        )


def provenance(facts: RunFacts, spec: Spec, scores: Scores) -> Provenance:
    """Returns the report's record of what ran, where and when."""
    manifest, choices, statistics = facts.manifest, facts.manifest.choices, spec.statistics
    resampling = f"{statistics.n_boot:,} resamples, seed {statistics.seed}"
    return Provenance(
        evalgate=manifest.evalgate,
        started=manifest.started,
        finished=facts.results.finished,
        platform=manifest.platform,
        git=_git(facts),
        spec=manifest.spec_name,
        spec_sha256=manifest.spec_sha256,
        corpus_sha256=manifest.corpus_sha256,
        detector_sha256=sha256(msgspec.json.encode(facts.fingerprint)),
        fingerprint=facts.fingerprint,
        method=f"match {scores.task.matcher.default_mode}, interval {statistics.interval}, {resampling}",
        partial=choices.is_partial,
        replay=choices.is_replay,
        reserved=choices.reserved,
        cached_answers=scores.cached,
        shards=facts.results.shards,
    )
