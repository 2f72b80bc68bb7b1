"""The entry point, and the one place that turns endings into exit codes."""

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
        code = _complain("interrupted.", stop, 128 + stop.signal_number)
    except EvalgateError as error:
        code = _complain(f"{error.headline} [{error.code}]{error.output}", error)
    except OSError as error:
        code = _complain(f"{error.filename or 'a file cannot be written or read'}: {error.strerror or error}.", error)
    except BaseException as error:
        if os.environ.get("EVALGATE_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        code = _complain(
            f"a fault of its own ({type(error).__name__}: {error}). Please report it; EVALGATE_DEBUG=1 shows where.",
            error,
        )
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
        usage = error.ctx.get_usage() + "\n" if isinstance(error, click.UsageError) and error.ctx else ""
        say(
            error.format_message()
            if error.format_message().startswith("Usage:")
            else f"{usage}evalgate: {error.format_message()}"
        )
        return NO_VERDICT
    return code


def _interrupt(number: int, _: FrameType | None) -> NoReturn:
    # A second signal must not cut the clean-up short.
    for each in _STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    raise Interrupted(number)


def _complain(message: str, error: BaseException, code: int = NO_VERDICT) -> int:
    say("\n".join([f"evalgate: {message}", *getattr(error, "__notes__", ())]))
    return code
