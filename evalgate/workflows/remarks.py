"""What a report says about how its run was made."""

import msgspec

from evalgate.model.report import Provenance
from evalgate.model.saved import Git
from evalgate.model.settings import Spec
from evalgate.scoring.table import Scores
from evalgate.store.saved import SavedRun
from evalgate.support.errors import plural, some
from evalgate.support.hashing import sha256


def _git(saved: SavedRun) -> Git | None:
    git = saved.manifest.git
    return git and msgspec.structs.replace(git, dirty=git.dirty or saved.results.dirty)


def caveats(saved: SavedRun, scores: Scores) -> list[str]:
    choices, git = saved.manifest.choices, _git(saved)
    flags = [
        *(f"--only {gate}" for gate in choices.only),
        *(f"--where {tag}={value}" for tag, value in choices.where.items()),
    ]
    said = {
        f"Partial run ({', '.join(flags)}): not a verdict on the whole spec.": choices.is_partial,
        f"Replay: the detector did not run. Its answers come from {choices.candidates_from}.": choices.candidates_from,
        f"Replay: the validator is that of {choices.validator_ref}, not today's.": choices.validator_ref,
        f"Cached: {scores.cached:,} of {plural(len(scores.cases), 'answer')} came from the cache.": scores.cached,
        "Dirty tree: there were uncommitted changes, so no commit holds what ran.": git and git.dirty,
        "Reserved cases only. Each use makes them less unseen.": choices.reserved,
    }
    return [caveat for caveat, applies in said.items() if applies]


def warnings(saved: SavedRun, spec: Spec, scores: Scores, passing_known_failures: list[str]) -> list[str]:
    found = [*saved.manifest.warnings, *saved.results.warnings]
    if passing_known_failures:
        found.append(f"These known failures no longer fail; remove their entries: {some(passing_known_failures, 20)}.")
    if formerly := saved.manifest.formerly_reserved:
        found.append(f"Formerly reserved, and ordinary since they were revealed: {some(formerly, 20)}.")
    if scores.has_unscored and any(member.threshold is not None for member in spec.detector.members):
        found.append("Some findings have no score, so 'threshold' kept them.")
    completed = [outcome for outcome in scores.outcomes if outcome.labelled and not outcome.error]
    if all(each.tp or each.fp for each in completed) and any(not each.tp and not each.fn for each in completed):
        found.append("Every case was flagged. Any label is a finding: put one that means clean in scoring.ignore.")
    labels = scores.cases.vocabulary.labels
    if labels and (
        absent := [label for label in spec.scoring.labels or () if label not in labels and "*" not in label]
    ):
        found.append(f"scoring.labels names labels that no case expects: {some(absent)}.")
    if (
        spec.detector.kind == "scanner"
        and not scores.cases.file_names
        and not all(each.suffix for each in spec.detector.members)
    ):
        found.append("The scanned files had no suffix, and many scanners skip such files without a word. Set 'suffix'.")
    if (baseline := saved.results.baseline) and not baseline.has_spec:
        found.append(f"The baseline {baseline.name} has no spec yet, so nothing was compared with it.")
    return found


def provenance(saved: SavedRun, spec: Spec, scores: Scores) -> Provenance:
    manifest, choices, statistics = saved.manifest, saved.manifest.choices, spec.statistics
    resampling = f"{statistics.n_boot:,} resamples, seed {statistics.seed}"
    return Provenance(
        evalgate=manifest.evalgate,
        started=manifest.started,
        finished=saved.results.finished,
        platform=manifest.platform,
        git=_git(saved),
        spec=manifest.spec_name,
        spec_sha256=manifest.spec_sha256,
        corpus_sha256=manifest.corpus_sha256,
        detector_sha256=sha256(msgspec.json.encode(saved.fingerprint)),
        fingerprint=saved.fingerprint,
        method=f"match {scores.scorer.matcher.default_mode}, interval {statistics.interval}, {resampling}",
        partial=choices.is_partial,
        replay=choices.is_replay,
        reserved=choices.reserved,
        cached_answers=scores.cached,
        shards=saved.results.shards,
    )
