"""Guesses from what a program printed that it crashed or never started, where its exit code does not say so."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from evalgate.detectors.programs.launch import find_program
from evalgate.support import shell
from evalgate.support.process import Finished, as_log


def _any_line(*patterns: str) -> re.Pattern[str]:
    return re.compile("^(?:" + "|".join(patterns) + ")", re.MULTILINE)


_SHELL = r"(?:(?:\S*/)?(?:ba|da|a|k|z)?sh:|\S+: (?:line )?\d+:)"
_NOT_STARTED = _any_line(
    r"(?:/.*/|\S*/)?(?:python|pypy)[\w.]*: (?:No module named|can't open file|can't find '__main__'|Error while find)",
    _SHELL + r".*: (?:(?:command )?not found|Permission denied|Exec format error|No such file(?: or directory)?)$",
    _SHELL + r".* (?:command not found: |bad interpreter|cannot execute|Syntax error: |syntax error near )",
    r"(?:\S*/)?env: .*: (?:No such file or directory|Permission denied)$",
    r"\S+: error while loading shared libraries: ",
    r"Error: (?:Could not find or load main class|Unable to access jarfile|Invalid or corrupt jarfile|Main method not)",
    r"Error: (?:LinkageError occurred|Unable to initialize main class|Could not create the Java Virtual Machine)",
    r"no main manifest attribute, in |\S*ruby[\d.]*: .*\(LoadError\)$|Can't open perl script ",
)
_NO_MODULE = _any_line(
    r"Error(?: \[ERR_MODULE_NOT_FOUND\])?: Cannot find (?:module|package) ", r"Can't locate \S+ in @"
)
_DIED = _any_line(
    r"Exception in thread \S",
    r"Fatal Python error: ",
    r"(?:" + _SHELL + r" +(?:line \d+: +)?\d+ )?(?:Segmentation fault|Aborted|Killed)(?: +\(core dumped\)|$| {2})",
)
# The same, with what no ordinary log line has: a stack, or a shell's report of a process.
_SURELY_DIED = _any_line(
    r"Exception in thread \S.*\n(?:Traceback |(?:.*\n){0,20}?\s+at )",
    r"Fatal Python error: ",
    _SHELL + r" +(?:line \d+: +)?\d+ (?:Segmentation fault|Aborted|Killed)",
    r"(?:Segmentation fault|Aborted) +\(core dumped\)",
)
_UNCAUGHT = _any_line(
    r"Node\.js v\d",
    r"(?:panic|fatal error): (?s:.*?)^goroutine \d+ ",
    r"thread '.*'(?: \(\d+\))? (?:panicked at|has overflowed)",
    r"\S+:\d+:in [`'].*': (?s:.*?)\((?:[A-Z]\w*::)*[A-Z]\w*\)$",
    r"Unhandled exception\. |PHP Fatal error: ",
)
_PYTHON_FRAME = re.compile(r'^[ |]*File ".*", line \d+(?:, in (.*))?$', re.MULTILINE)
_PYTHON_HEADER = _any_line(r"(?:  \+ Exception Group )?Traceback \(most recent call last\):")
_STACK_END = re.compile(r"^\s+(?:at .*:\d+\)?|at .*\(.*\)|\.\.\. \d+ more)\Z", re.MULTILINE)
_SIGNS = (_NOT_STARTED, _NO_MODULE, _DIED, _UNCAUGHT, _PYTHON_FRAME, _STACK_END, _PYTHON_HEADER)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_CRASHED = "crashed with an uncaught exception"


def crash_of(done: Finished, argv: Sequence[str], folder: Path, inputs: Iterable[bytes], answered: bool) -> str | None:
    """Returns what went wrong, worded to follow "the command", or None.

    `answered` says that it wrote an answer. With its own exit code 0, that outweighs any sign. Where a shell may have
    hidden a failure, or a crash would give the same code, the answer may be a part or a fallback.
    """
    if done.code in (126, 127) and any(map(shell.is_shell, argv)):
        return f"did not start: the shell exited with code {done.code}"
    log = _COLOUR.sub("", as_log(done.stderr))
    if not log or not any(sign.search(log) for sign in _SIGNS):
        return None
    is_hidden = hides_exit_codes(argv, folder)
    if answered and not (done.code or is_hidden):
        return None
    log = _without_echoes(log, inputs)
    if _NOT_STARTED.search(log) and (is_hidden or not answered):
        return f"did not start: {_line_with(_NOT_STARTED, log)}"
    if _DIED.search(log) and (not answered or _SURELY_DIED.search(log)):
        return f"crashed: {_line_with(_DIED, log)}"
    looks_uncaught, is_last = _last_traceback(log)
    if looks_uncaught and (done.code or is_hidden):
        return f"did not start: {_line_with(_NO_MODULE, log)}" if _NO_MODULE.search(log) else _CRASHED
    return "ended in a traceback" if is_last and not answered else None


def crash_at_end(output: bytes) -> str | None:
    """Returns what went wrong if a log ends in a crash.

    It is for a test suite or linter, whose earlier output may rightly quote any failure.
    """
    log = _COLOUR.sub("", as_log(output))
    if _NOT_STARTED.search(log.rpartition("\n")[2]):
        return "a program in it did not start"
    return "it ended in a traceback" if _last_traceback(log)[1] else None


def hides_exit_codes(argv: Sequence[str], folder: Path) -> bool:
    """Says whether a shell stands between us and a program whose failure it may not pass on."""
    if script := shell.script_of(argv):
        return not script.is_one_command
    if any(map(shell.is_shell, argv)):
        return True
    try:
        with (find_program(argv[0], folder) or folder / argv[0]).open("rb") as program:
            first_line = program.readline(200).decode(errors="replace")
    except OSError:
        return False
    return first_line.startswith("#!") and any(map(shell.is_shell, first_line[2:].split()))


def _without_echoes(log: str, inputs: Iterable[bytes]) -> str:
    """Returns the log without the lines that only repeat the case."""
    lines = log.splitlines()
    own = {line: (line.strip().encode(), msgspec.json.encode(line.strip())[1:-1]) for line in lines if line.strip()}
    for data in inputs:
        own = {line: forms for line, forms in own.items() if not any(form in data for form in forms)}
    return "\n".join(line for line in lines if line in own)


def _last_traceback(log: str) -> tuple[bool, bool]:
    """Says whether the last traceback looks uncaught, and whether the log ends with it."""
    if found := _UNCAUGHT.search(log) or _NO_MODULE.search(log):
        return True, found.re is _UNCAUGHT and _nothing_follows(log[found.end() :].partition("\n")[2])
    *earlier, last = _PYTHON_HEADER.split(log)
    has_header = bool(earlier)
    frames = list(_PYTHON_FRAME.finditer(last))
    if not frames:
        return has_header, bool(_STACK_END.search(log)) or (has_header and _nothing_follows(last))
    # A handled exception's frames begin where it was caught. A syntax error, or a long traceback's end, has no header.
    from_the_top = not has_header or frames[0][1] in ("<module>", "_run_module_as_main", None)
    return from_the_top, _nothing_follows(last[frames[-1].end() :])


def _nothing_follows(rest: str) -> bool:
    """One line at the margin is the exception's own."""
    return sum(bool(line) and not line[0].isspace() for line in rest.splitlines()) <= 1


def _line_with(sign: re.Pattern[str], log: str) -> str:
    return next((line for line in log.splitlines() if sign.match(line)), "")[:300]
