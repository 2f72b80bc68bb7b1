"""The codes of the errors, warnings and notes about commands, baselines and the state of the repository."""

from evalgate.messages.message import Message

MESSAGES: dict[str, Message] = {
    "earlier-warning": Message(
        "warning", "An earlier release saved this warning with the run, before warnings had codes."
    ),
    "earlier-caveat": Message(
        "warning", "An earlier release saved this beside the verdict, before warnings had codes.", is_caveat=True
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
        "its command opens stayed the same. List them in `sources`.",
        is_caveat=True,
    ),
    "unredacted-paths": Message(
        "warning",
        "A redacted run was stopped, and still names the files that the detector opened. Do not publish its "
        "folder until it is finished.",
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
        "note", "`report --spec` judged the run by other gates than those that it ran with.", is_caveat=True
    ),
}
