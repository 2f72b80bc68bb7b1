"""Reads just enough of a shell's command line to tell whether a failure can hide in it."""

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
_SEQUENCE = re.compile(r"[^\s;&|][ \t]*[;\n]\s*[^\s;]")
_MINDS_FAILURES = re.compile(r"\bset\s+-[a-zA-Z]*e|\berrexit\b|\$\?|\b(?:exit|if|case|while|until)\b")


class Script(NamedTuple):
    code: str
    """Without its comments and quoted text."""
    starts_with_pipefail: bool
    starts_with_errexit: bool

    @property
    def goes_on_after_failure(self) -> bool:
        """A script that looks at exit codes itself is taken to know what it does."""
        return (
            not self.starts_with_errexit and bool(_SEQUENCE.search(self.code)) and not _MINDS_FAILURES.search(self.code)
        )

    @property
    def has_unguarded_pipe(self) -> bool:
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
    return PurePosixPath(word).name in _SHELLS


def script_of(argv: Sequence[str]) -> Script | None:
    """What follows `sh -c`, also behind a program such as `env` or `timeout`."""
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
    """Commands still run inside double quotes."""
    commands = _SUBSTITUTION.findall(inert[0]) if inert[0].startswith('"') else []
    return "q" + "".join(_INERT.sub("q", command) for command in commands)
