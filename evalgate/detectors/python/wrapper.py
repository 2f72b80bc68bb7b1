"""Suggests a wrapper for a function whose answers have a shape that is not read."""

from evalgate.model.detector_settings import Job
from evalgate.model.notices import Notice


def wrapper_note(job: Job) -> Notice:
    """Returns a note with a wrapper to paste. It quotes no answer, so `redact` keeps it.

    A note has no line breaks, so the function is written on one line.
    """
    member = job.members[0]
    function = member.target.partition(":")[2]
    function = function if all(map(str.isidentifier, function.split("."))) else "detect"
    arguments = "value, finding" if job.role == "validator" else "values" if member.batch else "value"
    call = f"{function}({arguments}{', **options' if getattr(member, 'options', None) else ''})"
    result = "result" if member.batch else call
    if job.role == "validator" or job.reading.yes_no:
        answer = f"{result}.flagged"
    elif job.reading.one_class:
        answer = f"{result}.name"
    else:
        answer = f'[{{"label": item.name}} for item in {result}]'
    if member.batch:
        answer = f"[{answer} for result in {call}]"
    return Notice(
        "answer-needs-wrapper",
        f"The {job.role} gave an answer of a shape that is not read, so its case is an error. "
        "Use a wrapper like this, changed to pick the right part of your answer: "
        f"`def wrapped{call.removeprefix(function)}: return {answer}`",
    )
