"""The codes of the errors, warnings and notes about workers, the cache and the cluster."""

from evalgate.messages.message import Message

MESSAGES: dict[str, Message] = {
    "unsupported-platform": Message("error", "evalgate runs on Linux and macOS. On Windows, install it in WSL."),
    "leftover-process": Message(
        "error",
        "A process that `setup` started is still running after evalgate killed it, and may hold a port or a lock that the next step needs. Stop it, and run again.",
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
