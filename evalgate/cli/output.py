"""Writes to the terminal. Stdout holds only the report, and all else goes to stderr."""

import os
import sys
from contextlib import suppress

from evalgate.support.safetext import no_commands, printable_lines


def reopen_closed_streams() -> None:
    """Opens the null device in place of each standard stream that is closed.

    After `>&-`, the next file opened would take stdout's number, and receive what is printed.
    """
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        try:
            os.fstat(number)
        except OSError:
            # The lower numbers are open by now, so this one is the first that is free.
            os.set_inheritable(os.open(os.devnull, os.O_RDWR), True)
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(number, "w" if number else "r", errors="backslashreplace", closefd=False))


def show(text: str) -> None:
    """Writes text to stdout."""
    # A reader that has seen enough, such as `head`, does not change the verdict.
    with suppress(BrokenPipeError):
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()


def say(text: str) -> None:
    """Writes a message to stderr, with its unsafe characters escaped."""
    with suppress(OSError):
        print(no_commands("\n".join(printable_lines(text))), file=sys.stderr, flush=True)


def wants_colour() -> bool:
    """Says whether stdout is a terminal that should get colour."""
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
