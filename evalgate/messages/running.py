"""The codes of the errors, warnings and notes about workers, the cache and the cluster."""

from evalgate.messages.message import Message

MESSAGES: dict[str, Message] = {
    "unsupported-platform": Message("error", "evalgate runs on Linux and macOS. On Windows, install it in WSL."),
    "no-variant": Message(
        "error",
        "The stage picks a variant `by` a tag, and some cases have a value of that tag for which `variants` has no "
        "entry. Add the variant, or correct the tag's name.",
    ),
    "setup-failed": Message(
        "error",
        "A command of `setup` exited with an error or timed out. The end of its output follows the message. Run the "
        "command by hand in the spec's folder to see why.",
    ),
    "same-version-on-both-sides": Message(
        "error",
        "The change pins another version of a package that the detector uses, but the baseline did not get the "
        "version that its own commit pins. Install the package in `setup`, and merge that before you change the pin.",
    ),
    "pin-not-compared": Message(
        "warning",
        "The change asks for another version of a package that the detector uses, but both sides ran the same one. "
        "Install the package in `setup`, so that each side has its own.",
        is_caveat=True,
    ),
    "pins-unreadable": Message(
        "warning",
        "A requirement file or lock file could not be read, so a new version of the detector's packages may have gone "
        "unnoticed. Correct the file.",
        is_caveat=True,
    ),
    "shared-outside-file": Message(
        "warning",
        "Both sides of the comparison read the same file outside the repository, such as a model's weights. If that "
        "file got worse, both sides did. Commit its SHA-256, or give each version a path of its own.",
        is_caveat=True,
    ),
    "stage-cannot-run": Message(
        "error",
        "The detector, the validator or a constraint could not be loaded, for example because importing it raised an "
        "exception. The message gives the reason, and the end of what it printed.",
    ),
    "worker-load-timeout": Message(
        "error",
        "The detector was still loading when `load_timeout` ran out. Raise that limit if the detector is just slow to"
        " load.",
    ),
    "worker-failed": Message(
        "error",
        "A worker process died while loading, kept dying between cases, or answered a case twice. Look at the output "
        "that follows the message. Code that forks must make the child exit.",
    ),
    "change-failed": Message(
        "error",
        "A function that an invariance gate names in `under` raised an exception or returned something other than "
        "text. Make it return text for every text.",
    ),
    "code-changed-during-run": Message(
        "error",
        "A Python file of the detector changed during the run, so the answers would come from two versions of it. Run"
        " again.",
    ),
    "cluster-unavailable": Message(
        "error",
        "The Dask scheduler could not be reached, was lost, or has no worker. Start it and its workers, or correct "
        "`--scheduler`. A run that had begun can be resumed with `--resume`.",
    ),
    "cluster-mismatch": Message(
        "error",
        "A Dask worker has another version of evalgate, of the project or of its tools than the machine that started "
        "the run. Give every worker the same checkout, at the same path.",
    ),
    "cluster-failed": Message(
        "error",
        "Dask could not run a chunk of cases or end the job. Look at the workers' logs, and resume the run with "
        "`--resume`.",
    ),
    "leftover-process": Message(
        "error",
        "A process that `setup` started is still running after evalgate killed it, and may hold a port or a lock that"
        " the next step needs. Stop it, and run again.",
    ),
    "batch-retried": Message(
        "note",
        "A call with a batch of cases failed, so its cases were asked one by one. The figures are right, but the "
        "run was slower.",
    ),
    "cache-blind-spot": Message(
        "warning",
        "The cache answered, but evalgate cannot see all that the detector depends on, so an answer may be out of "
        "date. List what it reads in `sources`.",
        is_caveat=True,
    ),
    "source-changed": Message(
        "warning",
        "A file that the detector reads changed while it ran, so its answers may be out of date. Run again.",
        is_caveat=True,
    ),
    "not-cached": Message(
        "note",
        "A file changed while the detector ran, so some answers were not cached. If it is the detector's own "
        "output, write it elsewhere, or list what the detector reads in `sources`.",
    ),
}
