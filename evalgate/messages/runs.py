"""The codes of the errors, warnings and notes about commands, baselines and the state of the repository."""

from evalgate.messages.message import Message

MESSAGES: dict[str, Message] = {
    "earlier-warning": Message(
        "warning", "An earlier release saved this warning with the run, before warnings had codes."
    ),
    "earlier-caveat": Message(
        "warning", "An earlier release saved this beside the verdict, before warnings had codes.", is_caveat=True
    ),
    "assumed-false-positive": Message(
        "warning",
        "A gate with `prevalence` saw no false positive, so it assumed one. Its figure then shows how many negative "
        "cases there are, more than how good the detector is. Add negative cases.",
    ),
    "own-metric-failed": Message(
        "error",
        "A metric of your own could not be loaded, raised an exception or gave no finite number, so there is no "
        "verdict. Fix the function, and finish the run with `--resume` or merge its shards again.",
    ),
    "stale-install": Message(
        "warning",
        "A command gate may have tested an installed copy of the project that differs from the working tree. "
        "Install it again in `setup`, or with `pip install -e`.",
        is_caveat=True,
    ),
    "ignored-files": Message(
        "note", "The run used files that git ignores, so the commit does not hold all that ran.", is_caveat=True
    ),
    "baseline-lacks-files": Message(
        "warning",
        "The working tree's run used files that git ignores, and the base commit's checkout does not have them. "
        "If the baseline needs them, make them in `setup`.",
        is_caveat=True,
    ),
    "made-in-parts": Message(
        "warning",
        "The run was resumed or sharded outside a clean commit, and evalgate cannot tell whether the files that "
        "its command opens stayed the same. List them in `sources`. A resumed run also gets this warning if "
        "an environment variable that its Python code reads has changed, or may have. Run it "
        "anew to be sure.",
        is_caveat=True,
    ),
    "stopped-on-red": Message(
        "note",
        "`--stop-on-red` ended the run as soon as a gate could not pass. Finish it with `--resume`.",
        is_caveat=True,
    ),
    "baseline-not-isolated": Message(
        "warning",
        "The base commit's detector may have used files, packages or services of the working tree, which can hide "
        "a drop. Give each side its own in `setup`.",
        is_caveat=True,
    ),
    "baseline-empty-submodule": Message(
        "warning",
        "A submodule was empty in the base commit's checkout, as it is in the working tree. Run `git submodule "
        "update --init`.",
        is_caveat=True,
    ),
    "spec-moved": Message(
        "note", "The spec has another path in the base commit, and that file was used for the baseline.", is_caveat=True
    ),
    "same-detector": Message(
        "note",
        "Both sides of the comparison ran the very same detector, so the comparison cannot fail.",
        is_caveat=True,
    ),
    "merge-base-unreadable": Message(
        "note",
        "The merge base's corpus could not be read, so edits were counted from the baseline's commit.",
        is_caveat=True,
    ),
    "baseline-found-nothing": Message(
        "warning",
        "The baseline has no true positive, so any detector looks good beside it. Check that it really ran.",
        is_caveat=True,
    ),
    "baseline-errors": Message(
        "note",
        "The baseline had an error on some cases. They count as right for the baseline, so its errors never make the "
        "change look better. An unlabelled case has no right answer, so this run's findings on it count as added.",
        is_caveat=True,
    ),
    "cases-not-compared": Message(
        "note",
        "Some cases were added, or their input changed, after the saved baseline ran. They are left out of the "
        "comparison on both sides, and `min` and `max` still judge them. Save a new baseline to compare them too.",
        is_caveat=True,
    ),
    "baseline-mostly-errors": Message(
        "error",
        "The baseline had an error on more than half of the labelled cases, or of all cases, so there is too little "
        "to compare with. Make it run, for example in `setup`, or name another baseline. If it cannot read much of "
        "your unlabelled material, allow that number of errors with `errors: {max: N}`.",
    ),
    "tree-changed": Message(
        "warning",
        "Tracked files or the commit changed during the run, so no commit holds what ran. Run again on a tree "
        "that stays as it is.",
        is_caveat=True,
    ),
    "mixed-machines": Message(
        "note",
        "The shards of a local model ran on different CPUs or builds of llama.cpp, whose scores differ a little.",
        is_caveat=True,
    ),
    "flag-not-used": Message(
        "note", "`--cache` or `--scheduler` does not apply to this spec, so the run went on without it."
    ),
    "corrected": Message(
        "note",
        "An earlier release saved this run with a figure that was wrong, and the report shows the corrected one.",
        is_caveat=True,
    ),
    "other-spec": Message(
        "note", "`report --spec` judged the run by other gates or verdicts than those that it ran with.", is_caveat=True
    ),
    "invalid-flag": Message(
        "error",
        "A flag, or the Python argument of the same name, has a value that it cannot take or conflicts with another. "
        "The message says what to give.",
    ),
    "evaluate-argument": Message(
        "error",
        "`evaluate` was given an argument that it cannot use. Determinism gates, git baselines and `case_timeout` "
        "need a spec file and `evalgate.run`.",
    ),
    "no-cases-selected": Message(
        "error",
        "`--where`, `--sample` or `--reserved` leaves no case for the run or for a gate that was asked for. Select "
        "more cases.",
    ),
    "no-cases-in-run": Message(
        "error", "The saved run judged only command gates, so it has no cases. Name a run with a gate on a metric."
    ),
    "model-needs-text": Message(
        "error",
        "The corpus has a binary file or a folder, and a language model reads only text. Leave the case out, or set "
        "the corpus's `encoding` if it is text.",
    ),
    "fail-fast": Message(
        "error",
        "A case had an error, and `--fail-fast` stopped the run there. Fix the detector and run again, or go on with "
        "`--resume`.",
    ),
    "cannot-resume": Message(
        "error",
        "The run is finished, or its spec, corpus, detector, flags or release of evalgate differ from what it began "
        "with. Undo the change, or start a new run.",
    ),
    "source-changed-midway": Message(
        "error",
        "A file that the detector uses changed between two of its answers. Run again, and leave the file alone "
        "meanwhile.",
    ),
    "cannot-replay": Message(
        "error",
        "`--candidates-from` or `--validator-ref` cannot give what this spec needs. Run the detector itself, or "
        "choose other gates with `--only`.",
    ),
    "runs-differ": Message(
        "error",
        "Two runs have no case in common or have different tasks, or cases were removed, changed or relabelled since a "
        "saved run. Run both on one corpus. With a saved baseline, an `edited_cases` gate can judge the edits instead.",
    ),
    "constraint-not-run": Message(
        "error",
        "A metric needs a constraint that the saved run did not check. Add it to `scoring.constraints`, and run again.",
    ),
    "run-is-shard": Message("error", "A shard has no verdict alone. Join all the shards with `evalgate merge`."),
    "shards-incomplete": Message(
        "error",
        "`merge` needs every shard of one run exactly once. Name each folder that `--shard K/N` made, and no other.",
    ),
    "shards-differ": Message(
        "error",
        "The shards did not all run the same spec, corpus, detector and flags with one release of evalgate. Run them "
        "all from one commit.",
    ),
    "baseline-needed": Message(
        "error",
        "A gate compares with a baseline, and none is named. Add `baseline: {ref: origin/main}`, or pass "
        "`--baseline-ref`.",
    ),
    "baseline-uses-working-tree": Message(
        "error",
        "The base commit would use a file, program or package of the working tree, which could hide a drop. Name it "
        "relative to the spec, or build it in `setup`.",
    ),
    "spec-ambiguous": Message(
        "error",
        "The base commit has no spec at this path, and several that could be it. Rename the spec with `git mv`, in a "
        "change of its own.",
    ),
    "detector-install-stale": Message(
        "error",
        "The detector runs from an installed copy of the project that differs from the working tree. Install it again "
        "in `setup`, or with `pip install -e`.",
    ),
    "unknown-case": Message("error", "The run has no case with this id. Copy the id from the run's report."),
    "case-is-reserved": Message(
        "error",
        "The run's cases are reserved, so none is shown. `explain --reveal` shows one, and makes it an ordinary case "
        "for good.",
    ),
    "spec-not-beside-run": Message(
        "error",
        "The command writes a file beside the spec, which is no longer where the run found it. Name it with `--spec`.",
    ),
    "other-corpus": Message(
        "note",
        "`--corpus` replaced the spec's corpus, so the verdict is about the cases at that path only. The failures of "
        "such a run cannot be accepted, and its statement does not attest the commit.",
        is_caveat=True,
    ),
    "cannot-accept": Message(
        "error",
        "`accept` takes only misses and false positives of an ordinary run. Errors, reserved cases, replays and "
        "runs with `--corpus` are never accepted.",
    ),
    "cannot-sign-off": Message(
        "error",
        "`signoff --accept` needs a whole, passing run. Run all the gates.",
    ),
}
