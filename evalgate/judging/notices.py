"""What a report says about how its run was made."""

import msgspec
import numpy as np

from evalgate.detectors.registry import KINDS
from evalgate.judging.answer_warnings import offsets_in_other_units, unscored_verdicts
from evalgate.judging.failures import CaseListing
from evalgate.model.notices import Notice
from evalgate.model.report import Provenance
from evalgate.model.run_records import Git, RunFacts
from evalgate.model.settings import Spec
from evalgate.scoring.sample import CaseSample
from evalgate.scoring.score_table import Scores
from evalgate.support.errors import join_first, plural
from evalgate.support.hashing import sha256


def _git(facts: RunFacts) -> Git | None:
    git = facts.manifest.git
    return git and msgspec.structs.replace(git, dirty=git.dirty or facts.results.dirty)


def caveats(facts: RunFacts, scores: Scores) -> list[Notice]:
    choices, git = facts.manifest.choices, _git(facts)
    flags = [
        *(f"--only {gate}" for gate in choices.only),
        *(f"--where {tag}={value}" for tag, value in choices.where.items()),
        *([f"--sample {choices.sample}"] if choices.sample else []),
    ]
    said = {
        Notice(
            "partial-run", f"Partial run ({', '.join(flags)}): not a verdict on the whole spec."
        ): choices.is_partial,
        Notice(
            "replay", f"Replay: the detector did not run. Its answers come from {choices.candidates_from}."
        ): choices.candidates_from,
        Notice(
            "replay", f"Replay: the validator is that of {choices.validator_ref}, not today's."
        ): choices.validator_ref,
        Notice(
            "cached", f"Cached: {scores.cached:,} of {plural(len(scores.cases), 'answer')} came from the cache."
        ): scores.cached,
        Notice("uncommitted-changes", "Dirty tree: there were uncommitted changes, so no commit holds what ran."): git
        and git.dirty,
        Notice("reserved-cases", "Reserved cases only. Each use makes them less unseen."): choices.reserved,
    }
    return [caveat for caveat, applies in said.items() if applies]


def gates_without_cases(asked: Spec, judged: Spec) -> list[Notice]:
    kept = {gate.name for gate in judged.gates}
    dropped = [gate.name for gate in asked.gates if gate.name not in kept]
    return (
        [Notice("gates-not-judged", f"Not judged, as none of their cases ran: {join_first(dropped, 10)}.")]
        if dropped
        else []
    )


def renamed_since_baseline(baseline: Scores | None, whole: CaseSample) -> list[Notice]:
    """Today's names score the baseline too, so what it found under an old one counts as missed."""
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
            "If they were renamed, it looks worse than it was, which can hide a drop. Keep them in scoring.aliases.",
        )
    ]


def warnings(facts: RunFacts, spec: Spec, whole: CaseSample, listing: CaseListing) -> list[Notice]:
    scores = listing.scores
    found = []
    if passing_known_failures := listing.known_but_passing():
        found.append(
            Notice(
                "known-failure-fixed",
                f"These known failures no longer fail; remove their entries: {join_first(passing_known_failures, 20)}.",
            )
        )
    if fixed := listing.accepted_but_fixed():
        found.append(
            Notice(
                "known-failure-fixed",
                f"Accepted failures of these cases no longer fail: {join_first(fixed, 20)}. "
                "They could come back unseen until 'evalgate accept' removes their entries.",
            )
        )
    if formerly := facts.manifest.formerly_reserved:
        found.append(
            Notice(
                "formerly-reserved",
                f"Formerly reserved, and ordinary since they were revealed: {join_first(formerly, 20)}.",
            )
        )
    if scores.has_unscored and any(member.threshold is not None for member in spec.detector.members):
        found.append(Notice("unscored-findings", "Some findings have no score, so 'threshold' kept them."))
    found += unscored_verdicts(spec, listing.records)
    found += offsets_in_other_units(scores.cases, listing.records)
    scores.task.matcher.note_names(
        name for rule, tags in facts.results.declared_rules.items() for name in (rule, *tags)
    )
    if len(scores.cases) and not facts.manifest.choices.is_partial and (unused := scores.task.matcher.unused_aliases()):
        found.append(
            Notice(
                "unused-alias",
                f"These aliases fit no label, rule or CWE of the detector's: {join_first(unused, 10)}. Check their spelling.",
            )
        )
    if (unjudged := whole.total(whole.columns.unjudged)) and not whole.total(whole.columns.flagged):
        found.append(
            Notice(
                "all-outside-scope",
                f"All {plural(unjudged, 'finding')} lie outside scoring.scope. Check it, or name them in scoring.aliases.",
            )
        )
    if scores.has_tied_ranking:
        found.append(
            Notice(
                "tied-ranking",
                "In some answers all scores are equal, so their order alone decides, and may be arbitrary.",
            )
        )
    if scores.has_ranking_against_scores and scores.task.layout and scores.task.name != "classification":
        found.append(
            Notice(
                "unsorted-ranking",
                "In some answers a later finding has a higher score. Ranked metrics go by the order: sort them.",
            )
        )
    completed = [outcome for outcome in scores.outcomes if outcome.labelled and not outcome.error]
    if all(each.tp or each.fp for each in completed) and any(not each.tp and not each.fn for each in completed):
        found.append(
            Notice(
                "all-flagged",
                "Every case was flagged. Any label is a finding: put one that means clean in scoring.ignore.",
            )
        )
    labels = scores.cases.vocabulary.labels
    known = labels.union(scores.cases.classes)
    if scores.task.name == "classification" and (
        strange := [name for name in whole.by_label.label_counts if name not in known]
    ):
        found.append(
            Notice(
                "unknown-classes",
                f"The detector answered with classes that the corpus does not know: {join_first(strange)}. They count as wrong. "
                "If they are its own names for yours, set 'classes' or scoring.aliases.",
            )
        )
    if labels and (
        absent := [label for label in spec.scoring.labels or () if label not in labels and "*" not in label]
    ):
        found.append(
            Notice("unused-label-filter", f"scoring.labels names labels that no case expects: {join_first(absent)}.")
        )
    if (
        KINDS[spec.detector.kind].stages_files
        and not scores.cases.file_names
        and not all(each.suffix for each in spec.detector.members)
    ):
        found.append(
            Notice(
                "no-file-suffix",
                "The scanned files had no suffix, and many scanners skip such files without a word. Set 'suffix'.",
            )
        )
    if (baseline := facts.results.baseline) and not baseline.has_spec:
        found.append(
            Notice(
                "baseline-without-spec",
                f"The baseline {baseline.name} has no spec yet, so nothing was compared with it.",
            )
        )
    return found


def provenance(facts: RunFacts, spec: Spec, scores: Scores) -> Provenance:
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
