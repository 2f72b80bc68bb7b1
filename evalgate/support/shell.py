"""Reads just enough of a shell's command line to tell whether a failure can hide in it.

There is one rule: a script of several commands needs -e, and a pipe needs pipefail. This is a guess, so it only warns.
"""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

_SHELLS = {"sh", "bash", "dash", "ash", "ksh", "zsh"}
_FLAGS_WITH_VALUE = re.compile(r"[-+][a-zA-Z]*[oO][a-zA-Z]*|--rcfile|--init-file")
_INERT = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<!\S)#[^\n]*""", re.DOTALL)
_SUBSTITUTION = re.compile(r"(?<!\\)(?:\$\((?!\()(?:[^()]|\([^()]*\))*\)|`[^`]*`)")
_CASE_PATTERN = re.compile(r"(?:(?<!\S)in\s|;;)\s*\(?[^\s();|]+(?:\s*\|\s*[^\s();|]+)+\)")
_PIPE_OR_OPTION = re.compile(r"(?<![|>])\|(?!\|)|\bset\s[^;&|\n]*?(?<!\S)([-+])[a-zA-Z]*o\s+pipefail\b")
# The parts of one `if` are one command.
_SEQUENCE = re.compile(r"[^\s;&|][ \t]*[;\n]\s*(?!(?:then|elif|else|fi)\b)[^\s;]")
_BRANCH_START = re.compile(r"\b(then|else)\s+")
_SETS_ERREXIT = re.compile(r"\bset\s[^;&|\n]*?(?<!\S)-(?:[a-zA-Z]*e|[a-zA-Z]*o\s+errexit\b)")


class Script(NamedTuple):
    """The script that follows a shell's -c, with the options that the shell starts with."""

    code: str
    """Without its comments and quoted text."""
    starts_with_pipefail: bool
    starts_with_errexit: bool

    @property
    def goes_on_after_failure(self) -> bool:
        """Says whether the script runs several commands without -e."""
        if self.starts_with_errexit or _SETS_ERREXIT.search(self.code):
            return False
        return bool(_SEQUENCE.search(_BRANCH_START.sub(r"\1 ", self.code)))

    @property
    def has_unguarded_pipe(self) -> bool:
        """Says whether a pipe runs while pipefail is off."""
        guarded = self.starts_with_pipefail
        for found in _PIPE_OR_OPTION.finditer(_CASE_PATTERN.sub(";", self.code)):
            if found[1]:
                guarded = found[1] == "-"
            elif not guarded:
                return True
        return False

    @property
    def is_one_command(self) -> bool:
        return not re.search(r"[|;\n`(]|(?<![>&])&(?![>&])", self.code.strip())


def is_shell(word: str) -> bool:
    """Says whether a word of a command names a POSIX shell."""
    return PurePosixPath(word).name in _SHELLS


def script_of(argv: Sequence[str]) -> Script | None:
    """Returns the script that follows `sh -c`, also behind a program such as `env` or `timeout`."""
    for place in (place for place, word in enumerate(argv) if is_shell(word)):
        words, is_inline, pipefail = iter(argv[place + 1 :]), False, False
        for word in words:
            if not word.startswith(("-", "+")):
                if is_inline:
                    flags = argv[place + 1 : argv.index(word, place + 1)]
                    errexit = any(re.fullmatch(r"-[a-zA-Z]*e[a-zA-Z]*|errexit", flag) for flag in flags)
                    return Script(_INERT.sub(_live_part, word), pipefail, errexit)
                break
            is_inline |= bool(re.fullmatch(r"-[a-zA-Z]*c[a-zA-Z]*", word))
            if _FLAGS_WITH_VALUE.fullmatch(word) and next(words, "") == "pipefail":
                pipefail = word.startswith("-")
    return None


def _live_part(inert: re.Match[str]) -> str:
    """Returns a stand-in for quoted text that keeps the commands which run inside double quotes."""
    commands = _SUBSTITUTION.findall(inert[0]) if inert[0].startswith('"') else []
    return "q" + "".join(_INERT.sub("q", command) for command in commands)
