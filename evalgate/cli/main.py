"""The entry point, which turns errors and signals into exit codes. `printing.py` gives the verdict's 0 or 1."""

import gc
import os
import signal
import sys
from contextlib import suppress
from types import FrameType
from typing import NoReturn

from evalgate.cli.output import reopen_closed_streams, say
from evalgate.support.errors import EvalgateError, Interrupted
from evalgate.support.platforms import require_posix

NO_VERDICT = 2
_STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def main() -> NoReturn:
    """Runs the command, prints any error, and exits the process."""
    reopen_closed_streams()
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    # A run makes millions of small objects and no cycles to speak of.
    gc.set_threshold(1_000_000)
    try:
        require_posix()
        code = _run_command()
    except Interrupted as stop:
        code = 128 + stop.signal_number
        _complain(EvalgateError("interrupted.", code="interrupted"), stop)
    except BaseException as error:
        code = NO_VERDICT
        _complain(_as_evalgate_error(error), error)
    with suppress(OSError):
        sys.stdout.flush()
    # Everything is closed by now, and freeing a large run's objects one by one takes a while.
    os._exit(code)


def _run_command() -> int:
    import click

    from evalgate.cli.commands import evalgate

    try:
        code: int = evalgate.main(prog_name="evalgate", standalone_mode=False)
    except click.ClickException as error:
        message = error.format_message()
        # Without a command, click's message is the help.
        if message.startswith("Usage:"):
            say(message)
            message = "name a command."
        elif isinstance(error, click.UsageError) and error.ctx:
            say(error.ctx.get_usage())
        _complain(EvalgateError(message, code="usage"), error)
        return NO_VERDICT
    return code


def _interrupt(number: int, _: FrameType | None) -> NoReturn:
    # A second signal must not cut the clean-up short.
    for each in _STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    raise Interrupted(number)


def _as_evalgate_error(error: BaseException) -> EvalgateError:
    """Words an exception as an error with a code. Under EVALGATE_DEBUG, a fault of our own prints its traceback."""
    if isinstance(error, EvalgateError):
        return error
    if isinstance(error, OSError):
        place = str(error.filename or "a file cannot be written or read")
        return EvalgateError(f"{error.strerror or error}.", code="os-error", place=place)
    if os.environ.get("EVALGATE_DEBUG"):
        sys.excepthook(type(error), error, error.__traceback__)
    return EvalgateError(
        "this is a bug in evalgate",
        code="internal-error",
        detail=f"({type(error).__name__}: {error}).",
        fix="Please report it; EVALGATE_DEBUG=1 shows where.",
    )


def _complain(error: EvalgateError, raised: BaseException) -> None:
    """Prints an error with its code, and the notes that were added to the exception on its way up."""
    code = f" [{error.code}]" if error.code else ""
    say("\n".join([f"evalgate: {error.headline}{code}{error.output}", *getattr(raised, "__notes__", ())]))
