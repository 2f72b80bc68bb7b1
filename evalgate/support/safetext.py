"""Keeps users' text from acting as a terminal escape, a GitHub workflow command or a formula."""

import re

# Controls, line separators, direction overrides, and what XML forbids.
_UNSAFE = "\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff"
_UNPRINTABLE = re.compile(f"[\x00-\x1f{_UNSAFE}]")
_UNSAFE_IN_JSON = re.compile(f"[{_UNSAFE}]|(?<=##)\\[")
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
_COMMAND_START = re.compile(r"^([^\S\n]*):(?=:)", re.MULTILINE)


def printable(text: str) -> str:
    """Returns the text as one line, with every unsafe character as a visible escape."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text).replace("##[", "##\\[")


def printable_lines(text: str) -> list[str]:
    """Returns the lines of a text, each made printable."""
    return [printable(line.expandtabs(4)) for line in text.replace("\r\n", "\n").split("\n")]


def no_commands(text: str) -> str:
    """Escapes `::` at the start of a line. It takes whole output, since wrapping decides where lines start."""
    return _COMMAND_START.sub(lambda found: found[1][:-1] + "\\:", text)


def spreadsheet_text(cell: str) -> str:
    """Returns a cell that a spreadsheet reads as text, and never as a formula."""
    lines = cell.replace("\r\n", "\n").split("\n")
    text = "\n".join("\t".join(map(printable, line.split("\t"))) for line in lines)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def safe_json(text: str) -> str:
    """Returns the same JSON value, with unsafe characters escaped."""
    if text.isascii() and "\x7f" not in text and "##[" not in text:
        return text  # The pattern is slow on a long report.
    return _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
