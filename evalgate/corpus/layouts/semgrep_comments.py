"""Reads semgrep-style label comments, and takes them out of the text."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_WORD = r"(?:todo)?(?:(?:pro|deep)(?:todo)?)?(?:ruleid|ok)"
_ANY_KEYWORD = re.compile(r"(?:ruleid|ok)[ \t]*:", re.IGNORECASE)
_KEYWORDS = re.compile(rf"\b(?:{_WORD}[ \t]*:[ \t]*)+", re.IGNORECASE)
_OPEN_SOURCE_WORDS = ("ruleid", "ok", "todoruleid", "todook")
_OPENER = re.compile(r"(?:(?:\{?/\*+|\(\*|<!--|\{#|//+!?|#+|--)|(?:^|(?<=\s))(?P<alone>[*']|;+|%+|!|REM))$")
_WIDEST_GAP = 200
_CLOSER = re.compile(r"\*/\}?|\*\)|-->|#\}")
_RULE = re.compile(r"[\w./:@-]+(?: [\w./:@-]+)*")
_KNOWN_AS = {"todoruleid": "missed", "todook": "false"}


@dataclass
class Comments:
    """A text without its label comments, and what those comments say."""

    blanked: str
    expected: list[dict[str, object]] = field(default_factory=list)
    named: list[str] = field(default_factory=list)
    perhaps_named: list[str] = field(default_factory=list)
    """Words after `ok:` that are a rule if some `ruleid:` names them, and otherwise prose."""
    todos: list[str] = field(default_factory=list)
    known_findings: list[tuple[str, str, int]] = field(default_factory=list)
    faults: list[tuple[int, str]] = field(default_factory=list)
    idle: list[int] = field(default_factory=list)
    """The lines of comments that name no rule and that semgrep passes over too."""


class _Comment(NamedTuple):
    word: str
    """The keyword that holds for semgrep's open-source engine."""
    rules: list[str]
    is_readable: bool
    is_prose: bool
    rest: str
    """The line without the comment."""


def read_comments(text: str, *, keep_prose: bool = False) -> Comments:
    """Returns what a text's label comments say. With `keep_prose`, an `ok:` comment in plain words stays."""
    found = Comments(text)
    if not _ANY_KEYWORD.search(text):
        return found
    lines = _LINE.findall(text)
    waiting: list[tuple[str, str]] = []
    for number, line in enumerate(lines, 1):
        comment = _split_comment(line)
        if not comment or comment.rest.strip():
            found.expected += [{"label": rule, "line": number} for word, rule in waiting if word != "todook"]
            found.known_findings += [(_KNOWN_AS[word], rule, number) for word, rule in waiting if word in _KNOWN_AS]
            waiting = []
        if not comment or (comment.is_prose and keep_prose):
            continue
        lines[number - 1] = comment.rest
        if comment.is_prose:
            found.perhaps_named += comment.rules
        elif comment.is_readable:
            found.named += comment.rules
            waiting += [(comment.word, rule) for rule in comment.rules if comment.word != "ok"]
            if comment.word in _KNOWN_AS:
                found.todos.append(f"{comment.word} at line {number}: {', '.join(comment.rules)}")
        elif comment.word == "ruleid":
            found.faults.append((number, "write 'ruleid: RULE, RULE' with nothing else in the comment."))
        else:
            found.idle.append(number)
    if any(word != "todook" for word, _ in waiting):
        found.faults.append((len(lines), "no line follows this comment. Put it above the line that it labels."))
    found.blanked = "".join(lines)
    return found


def _split_comment(line: str) -> _Comment | None:
    for keywords in _KEYWORDS.finditer(line):
        gap = len(line[max(0, keywords.start() - _WIDEST_GAP) : keywords.start()].rstrip(" \t"))
        end = max(0, keywords.start() - _WIDEST_GAP) + gap
        opener = _OPENER.search(line, max(0, end - _WIDEST_GAP), end)
        # These also occur inside code, so they open a comment only at the start of a line.
        if not opener or (opener["alone"] and line[: opener.start()].strip()):
            continue
        code, body = line[: opener.start()], line[keywords.end() :].rstrip("\r\n")
        closer = _CLOSER.search(body)
        rules = [rule.strip() for rule in body[: closer.start() if closer else None].split(",") if rule.strip()]
        words = keywords[0].lower().replace(":", " ").split()
        is_readable = bool(rules) and all(map(_RULE.fullmatch, rules))
        is_prose = words == ["ok"] and not (is_readable and all(map(_looks_like_a_name, rules)))
        if is_prose and code.strip():
            continue
        # A block comment that opens or closes on another line must stay whole.
        opens_block = "*" in opener[0][1:] or opener[0] in ("<!--", "{#")
        code += opener[0] if opens_block and not closer else ""
        after = body[closer.end() if opens_block else closer.start() :] if closer else ""
        rest = (code + after).rstrip(" \t") + line[len(line.rstrip("\r\n")) :]
        # What only the paid engines find, the open-source one must not.
        word = next((word for word in words if word in _OPEN_SOURCE_WORDS), "ok")
        return _Comment(word, rules, is_readable, is_prose, rest)
    return None


def _looks_like_a_name(rule: str) -> bool:
    """Says whether a text is one word, or capitalised words like `AWS Access Key`."""
    return " " not in rule or not any(word[0].islower() for word in rule.split())
