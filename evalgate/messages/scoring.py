"""The codes of the errors about scoring answers and measuring metrics."""

from evalgate.messages.message import Message

MESSAGES: dict[str, Message] = {
    "gate-cannot-be-judged": Message(
        "error",
        "The run lacks something that a gate needs, such as a baseline, a repeated run or the result of a command. "
        "This usually happens when a saved run is judged by a spec with more gates than it was made with. The message "
        "names what is missing. Run again with the present spec.",
    ),
}
