"""The codes of the errors, warnings and notes about gates, scores and the verdict."""

from evalgate.messages.message import Message

MESSAGES: dict[str, Message] = {
    "empty-slice": Message(
        "error",
        "A gate, `scoring.scope` or `--where` names a tag, a value or a label that no case has. Check its spelling, or "
        "add such cases.",
    ),
    "scope-of-label-sets": Message(
        "error",
        "`scoring.scope` does not work with `task: multilabel`. Remove it, and leave a label blank in the cases that "
        "cannot judge it.",
    ),
    "label-without-negatives": Message(
        "warning",
        "A label is 1 or unknown in every case, so no answer can be a false positive and the label has no precision. "
        "If a blank means no, set `blank: clean` in `corpus`. Otherwise add cases in which the label is 0.",
    ),
    "accuracy-of-a-flag": Message(
        "warning",
        "Some cases have several labels, but in this task `accuracy` only asks whether a case was flagged at all. Set "
        "`task: multilabel`, where every known label must be right, or gate `exact_match`.",
    ),
    "gate-does-not-fit": Message(
        "error",
        "A gate needs something that the corpus lacks, such as labels, spans or classes. Choose a metric that suits "
        "the cases.",
    ),
    "scoring-does-not-fit": Message(
        "error",
        "`scoring.match` or `scoring.scope` needs something that a case lacks, such as a span, a line or a tag. Add "
        "it to the case, or change the setting.",
    ),
    "unknown-gate": Message("error", "`--only` names a gate that the spec does not have. Check its spelling."),
    "cases-without-answer": Message("error", "The run has no answer for some cases, so it has no verdict. Run again."),
    "compared-run-has-errors": Message(
        "error",
        "A run has more errors than its spec allows, and they would look like a change in quality. Fix them, or allow "
        "a number of them with `errors: {max: N}`, and run it again.",
    ),
    "label-never-found": Message(
        "note",
        "A gate on added or removed findings names a label that neither run gave and no case expects, so its count is "
        "0. That is right for a rule that never fires. Otherwise, correct the spelling.",
    ),
    "misspelt-label": Message(
        "warning",
        "A gate on changed findings names a label that neither run gave, and that differs from a known label only in "
        "case or punctuation. Its count is therefore always 0. Write the label as the report does.",
    ),
    "errors-in-diff": Message(
        "note",
        "One of two runs had an error on a case in which the other has findings. Those findings count as added or "
        "removed, so that an error cannot hide a change. Look at the error before you trust them.",
    ),
    "known-failure-without-case": Message(
        "warning", "A known failure names a case that is not in the corpus. Remove the entry, or run `evalgate accept`."
    ),
    "doubtful-findings": Message(
        "warning",
        "A finding counted as a hit although it seems to say no, or to report an error. Leave it out, or name its "
        "yes-or-no key in `fields.flag`.",
        is_caveat=True,
    ),
    "answer-offsets": Message(
        "warning",
        "A finding's offsets do not mark the text that it quotes, but would in another unit. Set the detector's "
        "`offsets`.",
    ),
    "unused-threshold": Message(
        "warning", "A key of `threshold` is no label of the detector's, so it does nothing. Correct its spelling."
    ),
    "partial-run": Message(
        "note",
        "`--only`, `--where` or `--sample` left gates or cases out, so the verdict is not about the whole spec.",
        is_caveat=True,
    ),
    "replay": Message(
        "note",
        "Answers or the validator were taken from another run or commit, so the verdict is not about the working "
        "tree alone.",
        is_caveat=True,
    ),
    "cached": Message("note", "Some answers came from the cache, and were not computed in this run.", is_caveat=True),
    "uncommitted-changes": Message(
        "note", "The working tree had uncommitted changes, so no commit holds what ran.", is_caveat=True
    ),
    "reserved-cases": Message(
        "note", "The run used the reserved cases. Each use makes them a weaker test of unseen data.", is_caveat=True
    ),
    "gates-not-judged": Message(
        "note", "A partial run had none of a gate's cases, so that gate was left out.", is_caveat=True
    ),
    "labels-renamed": Message(
        "warning",
        "The baseline gave labels that the corpus no longer has. If they were renamed, the baseline looks worse "
        "than it was, which can hide a drop. Map the old names in `scoring.aliases`.",
        is_caveat=True,
    ),
    "known-failure-fixed": Message(
        "note",
        "A known failure no longer fails. Remove its entry, or run `evalgate accept`, so that it cannot come back "
        "unseen.",
    ),
    "formerly-reserved": Message("note", "Some reserved cases were revealed, and now count as ordinary ones."),
    "unscored-findings": Message(
        "warning",
        "Some findings have no score. They pass every `threshold`, and rank above every score in `roc_auc` and "
        "`average_precision`. Give every finding a score.",
    ),
    "unknown-words": Message(
        "warning",
        "On a yes-or-no corpus any word counts as a hit, even `NEGATIVE` or `Safe.`. The detector gave every case a "
        "word, and the corpus does not know some of them. Say what each means with `choices: {unsafe: true, safe: "
        "false}`. The values in the warning's line are a guess, so check them.",
    ),
    "reversed-scores": Message(
        "warning",
        "Positive cases score lower than negative ones, by more than chance explains. A higher score must mean yes. "
        "Return the positive class's score, or negate a distance.",
    ),
    "merged-expected": Message(
        "warning",
        "A case expects findings that the match cannot tell apart, such as two with one label on one line. They "
        "count as one, so finding either is enough. Give them spans, split the case, or remove the repeats. If only "
        "the labels matter, set `scoring: {match: label}`.",
    ),
    "spans-inside-tokens": Message(
        "warning",
        "Under `match: token`, a found span that covers no token's first character is left out. These spans touch "
        "nothing expected, so precision may look too high. Set `scoring: {match: span}` to count them.",
    ),
    "tag-named-label": Message(
        "warning",
        "`average: label` takes the mean over the findings' labels, even if the corpus has a tag named `label`. Give "
        "the tag another name.",
    ),
    "unused-alias": Message(
        "warning",
        "An entry of `scoring.aliases` applies to none of the detector's labels, rules or CWEs. Check its spelling, "
        "and that no other alias takes its labels first.",
    ),
    "all-outside-scope": Message(
        "warning",
        "Every finding lies outside `scoring.scope`, so none was judged. Check the scope, or map the names in "
        "`scoring.aliases`.",
    ),
    "tied-ranking": Message(
        "warning", "All scores of some answer are equal, so its order alone decides the rank, and may be arbitrary."
    ),
    "unsorted-ranking": Message(
        "warning",
        "A later finding has a higher score than an earlier one. Ranked metrics go by the order, so sort the findings.",
    ),
    "all-flagged": Message(
        "warning",
        'The detector flagged every case. Any label counts as a finding, so list a label that means "nothing '
        'found" in `scoring.ignore`.',
    ),
    "unknown-classes": Message(
        "warning",
        "The detector answered with classes that the corpus does not have, and they count as wrong. Map its names "
        "with `classes` or `scoring.aliases`.",
    ),
    "unused-label-filter": Message(
        "warning", "`scoring.labels` names a label that no case expects. Check its spelling."
    ),
    "no-file-suffix": Message(
        "warning",
        "The cases were scanned as files without a suffix, which many scanners skip silently. Set the detector's "
        "`suffix`.",
    ),
    "baseline-without-spec": Message(
        "note",
        "The base commit has no spec yet, so nothing was compared with it. This is usual in the change that adds "
        "evalgate.",
    ),
    "latency-of-batches": Message(
        "warning",
        "A latency gate judges each case's share of its batch's time, and a case that comes alone takes longer. "
        "Remove `batch` to measure single cases.",
    ),
    "tiny-minimum": Message("warning", "A gate's minimum is below 1%, as when `0.9%` was written for `90%`."),
    "backwards-gate": Message(
        "warning",
        "A gate has `min` where lower is better, or `max` where higher is better, so a worse detector passes it.",
    ),
    "pipe-without-pipefail": Message(
        "warning",
        "A shell script has a pipe without `pipefail`, so only its last program can fail it. Write `[bash, -o, "
        'pipefail, -ec, "a | b"]`.',
    ),
    "script-without-errexit": Message(
        "warning",
        'A shell script runs several commands without `-e`, so only the last can fail it. Write `[bash, -ec, "a; b"]`.',
    ),
}
