"""The codes of the errors, warnings and notes about reading a spec."""

from evalgate.messages.message import Message

MESSAGES: dict[str, Message] = {
    "unreadable-spec": Message(
        "error",
        "The spec file is missing, too large, not UTF-8, or not one YAML document. Name the right file, or write one "
        "with `evalgate init`.",
    ),
    "unknown-key": Message("error", "The spec has a key that evalgate does not know. Check its spelling and indent."),
    "missing-key": Message("error", "A section of the spec lacks a key that it needs. Add the key that is named."),
    "invalid-setting": Message(
        "error", "A key of the spec has a value that it cannot take. The message names the line and what to write."
    ),
    "conflicting-settings": Message(
        "error",
        "A key of the spec contradicts another, or would do nothing where it stands. Remove one of them, since "
        "evalgate ignores no setting silently.",
    ),
    "unknown-metric": Message(
        "error",
        "A gate names no metric that evalgate has. Check its spelling. A gate with a name of your own needs `metric` "
        "or `command`.",
    ),
    "invalid-threshold": Message(
        "error",
        "A gate has no threshold, or one that is ambiguous or impossible. Write a rate like `95%` or `0.95`, and a "
        "count as a whole number.",
    ),
    "command-needs-shell": Message(
        "error",
        "A command has a pipe, a redirection or several lines, but commands run without a shell. Write `[bash, -o, "
        'pipefail, -ec, "a | b"]`.',
    ),
    "answer-needs-wrapper": Message(
        "note",
        "A Python function gave an answer of a shape that is not read, so its case is an error. Name the answer's "
        "parts in `fields`, or paste the wrapper from the note beside the function and name the wrapper in the spec.",
    ),
    "unknown-warning-code": Message(
        "error",
        "`allow_warnings` lists something that is not the code of a warning. Copy the code that the report prints "
        "beside the warning. Errors cannot be allowed.",
    ),
}
