"""The codes of the errors, warnings and notes about starting and asking a detector."""

from evalgate.messages.message import Message

MESSAGES: dict[str, Message] = {
    "results-without-case": Message(
        "warning",
        "A saved SARIF file has results for files that are no case, and they count in no figure. Check that it "
        "scanned this corpus.",
    ),
    "parameter-refused": Message(
        "warning",
        "The server refused a parameter of the request, so the model was asked without it. Set that parameter in "
        "`request` to accept this.",
        is_caveat=True,
    ),
    "reply-outside-choices": Message(
        "warning",
        "The model's own reply was none of the `choices`, so the answer rests on less likely tokens. Improve the "
        "prompt, or raise `min_mass` to make such cases errors.",
        is_caveat=True,
    ),
}
