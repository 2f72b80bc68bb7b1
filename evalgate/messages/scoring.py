"""The codes of the messages about scoring answers and measuring metrics."""

from evalgate.messages.message import Message

MESSAGES: dict[str, Message] = {
    "gate-cannot-be-judged": Message(
        "error",
        "The run lacks something that a gate needs, such as a baseline, a repeated run or the result of a command. "
        "This usually happens when a saved run is judged by a spec with more gates than it was made with. The message "
        "names what is missing. Run again with the present spec.",
    ),
    "flattered-sample": Message(
        "warning",
        "The sample of a `sampled_precision` gate with `confidence` would hold findings that were reviewed as false, "
        "but the detector no longer gives them. If the fix dealt with only those findings, the sample is now better "
        "than the rest, and its bound does not hold. Set another `statistics.seed`, and review the fresh sample. If "
        "findings that were fixed before you chose the seed fall into that sample too, they bias nothing, and you can "
        "remove their verdicts from the file of reviews.",
    ),
    "fixed-in-sample": Message(
        "note",
        "The sample of a `sampled_precision` gate would hold findings that were reviewed as false, but the detector "
        "no longer gives them. If the fix dealt with only those findings, the figure is higher than the precision of "
        "the rest. Another `statistics.seed` draws a fresh sample.",
    ),
}
